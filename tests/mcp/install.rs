//! Registering with editors, in a scratch home.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::TestLodge;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lodge");

fn fate(report: &Value, ending: &str) -> Value {
    let mut files = report.as_array().unwrap().iter();
    files.find(|file| file["path"].as_str().unwrap().ends_with(ending)).map_or(Value::Null, |file| file["fate"].clone())
}

#[test]
fn each_editor_gets_the_server_and_commands_and_its_own_files_back() {
    let json = "{\n    // mine\n    \"zebra\": 1.50,\n    \"mcpServers\": {\n        \"own\": {\"command\": \"x\"}\n    },\n    \"apple\": []\n}\n";
    let jsonc = "\u{feff}{\r\n\t/* mine */\r\n\t\"mcp\": {\r\n\t\t\"own\": {\"type\": \"remote\"},\r\n\t},\r\n}";
    let toml = "# mine\r\nmodel = 'o3' # too\r\n\r\n[mcp_servers.own]\r\ncommand = 'x'\r\n\r\n[apple]\r\nb = 1\r\n";
    for (editor, settings, own, command) in [
        ("claude", ".claude.json", json, ".claude/skills/lodge-quick/SKILL.md"),
        ("cursor", ".cursor/mcp.json", json, ".cursor/skills/lodge-quick/SKILL.md"),
        ("codex", ".codex/config.toml", toml, ".agents/skills/lodge-quick/SKILL.md"),
        ("windsurf", ".codeium/windsurf/mcp_config.json", json, ".codeium/windsurf/global_workflows/lodge-quick.md"),
        ("opencode", ".config/opencode/opencode.jsonc", jsonc, ".config/opencode/commands/lodge-quick.md"),
    ] {
        let lodge = TestLodge::new();
        let path = lodge.write(format!("user/{settings}"), own);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        let report = lodge.json(["mcp", "install", editor]);
        assert_eq!([fate(&report, settings), fate(&report, command)], ["added", "added"], "{editor}");
        let installed = lodge.read(&path);
        assert!(installed.contains(PROGRAM) && installed.contains(lodge.home().to_str().unwrap()), "{installed}");
        assert!(lodge.read(format!("user/{command}")).contains("run_start"));

        let again = lodge.json(["mcp", "install", editor]);
        assert!(again.as_array().unwrap().iter().all(|file| file["fate"] == "unchanged"), "{again}");
        assert_eq!(lodge.read(&path), installed);

        lodge.ok(["mcp", "uninstall", editor]);
        assert_eq!(lodge.read(&path), own);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert!(!lodge.path(format!("user/{command}")).exists());
    }
}

#[test]
fn an_update_keeps_what_the_user_added_or_edited() {
    let lodge = TestLodge::new();
    let entry = json!({"command": "/old/lodge", "args": ["mcp"], "timeout": 5, "env": {"TZ": "UTC"}});
    let real = lodge.write("dotfiles/mcp.json", json!({"mcpServers": {"lodge": entry}}).to_string());
    lodge.write("user/.cursor/skills/lodge-mine/SKILL.md", "my own");
    std::os::unix::fs::symlink(&real, lodge.path("user/.cursor/mcp.json")).unwrap();
    assert_eq!(fate(&lodge.json(["mcp", "install", "cursor"]), "mcp.json"), "updated");
    let entry = &serde_json::from_str::<Value>(&lodge.read(&real)).unwrap()["mcpServers"]["lodge"];
    assert_eq!(
        [&entry["command"], &entry["timeout"], &entry["env"]["TZ"]],
        [&json!(PROGRAM), &json!(5), &json!("UTC")]
    );

    let skill = "user/.cursor/skills/lodge-quick/SKILL.md";
    let edited = lodge.read(skill).replace("Do not", "Never");
    lodge.write(skill, &edited);
    assert_eq!(fate(&lodge.json(["mcp", "install", "cursor"]), skill), "kept");
    lodge.ok(["mcp", "uninstall", "cursor"]);
    assert_eq!([lodge.read(skill), lodge.read("user/.cursor/skills/lodge-mine/SKILL.md")], [edited, "my own".into()]);
}

#[test]
fn odd_settings_are_extended_or_left_alone() {
    for (editor, text, outcome) in [
        ("cursor", "", "added"),
        ("cursor", "// nothing yet\n", "added"),
        ("cursor", r#"{"mcpServers": {"lodge": {"command": "ssh", "args": ["box", "lodge", "mcp"]}}}"#, "kept"),
        ("cursor", r#"{"mcpServers": {"lodge": {"command": "/bin/lodge-with-keys", "args": ["mcp"]}}}"#, "kept"),
        ("codex", "[mcp_servers.lodge]\ncommand = '/bin/lodge-with-keys'\nargs = ['mcp']", "kept"),
        ("cursor", r#"{"mcpServers": {"#, "it is not JSON"),
        ("cursor", r#"{"mcpServers": []}"#, "mcpServers is not an object"),
        ("codex", "", "added"),
        ("codex", "mcp_servers = { own = { command = 'x' } }", "added"),
        ("codex", "mcp_servers.own.command = 'x'\n", "added"),
        (
            "codex",
            "[mcp_servers.lodge]\ncommand = '/old/lodge'\nargs = ['mcp']\n[mcp_servers.lodge.env]\nTZ = 'UTC'",
            "updated",
        ),
        ("codex", "[mcp_servers]\nlodge = 3", "kept"),
        ("codex", "a = 1\nb =", "line 2 is not TOML"),
    ] {
        let lodge = TestLodge::new();
        let settings = if editor == "codex" { "user/.codex/config.toml" } else { "user/.cursor/mcp.json" };
        lodge.write(settings, text);
        let output = lodge.run(["mcp", "install", editor, "--json"]);
        match outcome {
            "added" | "updated" => {
                assert_eq!(fate(&output.json(), settings), outcome, "{text}");
                assert_eq!(fate(&lodge.json(["mcp", "install", editor]), settings), "unchanged", "{text}");
                continue;
            }
            "kept" => assert_eq!(fate(&output.json(), settings), outcome),
            cause => assert!(output.fails().contains(cause), "{output}"),
        }
        assert_eq!(lodge.read(settings), text);
    }
}
