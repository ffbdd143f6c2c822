//! Roles as data, who serves them, and their answers.

use serde_json::json;

use super::{Desk, read};
use crate::support::models::{KEY, KEY_VARIABLE, PROVIDERS, answer, say};
use crate::support::{TestLodge, fields};

pub const VERDICT: &str = r#"{"type": "object", "properties": {"pass": {"type": "boolean"}}, "required": ["pass"]}"#;

pub fn add_judge(lodge: &TestLodge) {
    lodge
        .write("lodge/roles/judge.toml", "description = 'Judges'\ntier = 'strong'\ntools = ['read', 'write', 'shell']");
    lodge.write("lodge/roles/judge.md", "Judge it.");
    lodge.write("lodge/roles/judge.json", VERDICT);
}

#[test]
fn every_shipped_role_loads() {
    let listed = TestLodge::new().run(["role", "list"]);
    assert!(listed.ok().contains("helper") && listed.stderr.is_empty(), "{}", listed.stderr);
}

#[test]
fn a_new_role_needs_only_files_and_its_answer_is_checked_with_one_repair() {
    let desk = Desk::new();
    add_judge(&desk);
    let run = ["role", "run", "judge", "is it right?", "--folder", "app"];
    desk.model.role("judge", [read("src/main.py"), answer(json!({"pass": "no"})), answer(json!({"pass": false}))]);
    assert_eq!(desk.json(run)["value"], json!({"pass": false}));
    assert!(desk.model.asked("judge")[2].contains("That answer cannot be used"));
    // It lists more tools than its permission allows.
    assert_eq!(desk.model.calls()[0].body["tools"].as_array().unwrap().len(), 1);
    desk.model.role("judge", [say("yes"), say("YES")]);
    assert!(desk.fails(run).contains("did not answer in the form"));
    assert!(desk.fails([&run[..], &["--write"]].concat()).contains("The judge role may not write."));
}

#[test]
fn a_prompt_alone_is_a_role_that_reads_or_in_a_build_stage_writes() {
    let desk = Desk::new();
    desk.write("lodge/roles/poet.md", "Rhyme it.");
    desk.write("lodge/roles/._poet.md", "");
    desk.write("lodge/workflows/verse.toml", "role = 'poet'");
    desk.write("app/.lodge/roles/bard.md", "Sing it.");
    desk.commit().ok(["project", "add", "app", "--name", "app", "--check", "true"]);
    for (name, prompt) in [("poet", "Rhyme it."), ("bard", "Sing it.")] {
        let role = desk.json(["role", "show", name, "--project", "app"]);
        assert_eq!(
            fields(&role, ["prompt", "permission", "tools"]),
            json!([prompt, "read", ["read", "list", "search", "git"]])
        );
    }
    assert_eq!(desk.run(["role", "list"]).stderr, "");
    assert!(desk.ok(["run", "a sonnet", "--workflow", "verse", "--dry-run"]).contains("roles/poet.md"));
}

#[test]
fn a_project_overrides_the_home_from_its_base_branch_only() {
    let desk = Desk::new();
    desk.write("lodge/roles/helper.toml", "\u{feff}turns = 7\r\neffort = 'low'\r\n");
    desk.write("lodge/rules.md", "Owner's rule.");
    desk.write("app/.lodge/roles/helper.toml", "turns = 9");
    desk.write("app/.lodge/roles/helper.md", "Committed prompt.");
    desk.write("app/.lodge/rules.md", "Project's rule.");
    for file in ["AGENTS", "CLAUDE", "CONVENTIONS"] {
        desk.write(format!("app/{file}.md"), format!("Said in {file}."));
    }
    desk.commit().ok(["project", "add", "app", "--name", "app", "--check", "true"]);
    desk.write("app/.lodge/roles/helper.md", "Uncommitted prompt.");

    assert_eq!(fields(&desk.json(["role", "show", "helper"]), ["turns", "effort"]), json!([7, "low"]));
    assert_eq!(
        fields(&desk.json(["role", "show", "helper", "--project", "app"]), ["turns", "effort"]),
        json!([9, "low"])
    );
    desk.ok(["role", "run", "helper", "hello", "--project", "app"]);
    desk.ok(["role", "run", "helper", "hello", "--folder", "app"]);
    let asked = desk.model.asked("helper");
    for words in ["Owner's rule.", "Never weaken", "Said in AGENTS.", "Said in CLAUDE.", "Said in CONVENTIONS."] {
        assert!(asked.iter().all(|text| text.contains(words)), "{words}");
    }
    assert!(asked[0].contains("Committed prompt.") && asked[0].contains("Project's rule."));
    assert!(!asked[1].contains("mitted prompt.") && !asked[1].contains("Project's rule."));
}

#[test]
fn a_fault_in_a_role_names_its_file() {
    for (file, text, words) in [
        ("judge.toml", "permission = 'root'", "roles/judge.toml: unknown variant `root`"),
        ("judge.toml", "turns = 0", "roles/judge.toml"),
        ("judge.toml", "tools = [", "roles/judge.toml: line 1"),
        ("judge.json", "{", "roles/judge.json"),
        ("judge.md", "\n", "Role judge has no prompt."),
        ("judge.json", "{\"type\": \"string\"}", "has to describe an object"),
    ] {
        let lodge = TestLodge::new();
        add_judge(&lodge);
        lodge.write(format!("lodge/roles/{file}"), text);
        assert!(lodge.fails(["role", "show", "judge"]).contains(words), "{text}");
        assert!(lodge.ok(["role", "list"]).contains("helper"));
    }
    assert!(TestLodge::new().fails(["role", "run", "../x", "hi"]).contains("There is no role ../x."));
    assert!(TestLodge::new().fails(["role", "run", "helper", "hi"]).contains("No model has the helper role."));
}

#[test]
fn a_role_goes_to_its_own_model_then_its_tiers_then_the_default() {
    let desk = Desk::new();
    add_judge(&desk);
    for (settings, served_by) in [
        ("", "scripted"),
        ("[roles]\ndefault = 'sonnet'", "sonnet"),
        ("[roles]\ndefault = 'sonnet'\n[tiers]\nstrong = 'codex'", "codex"),
        ("[roles]\njudge = 'cheap'\n[tiers]\nstrong = 'codex'\ncheap = 'claude-code/haiku'", "claude-code/haiku"),
    ] {
        assert_eq!(desk.settings(settings).json(["role", "show", "judge"])["model"], served_by);
    }
}

#[test]
fn the_loop_works_on_every_provider_and_only_adds_to_its_requests() {
    for provider in PROVIDERS {
        let desk = Desk::new();
        desk.env(KEY_VARIABLE, KEY).write("lodge/roles/helper.toml", "turns = 3");
        desk.config(&format!(
            "{}input_price = 1\noutput_price = 1\n[egress]\ncloud-inference = true",
            desk.model.settings("m", provider)
        ));
        assert_eq!(desk.helper([read("src/main.py"), read("none"), say("It says helo.")], &[]).ok(), "It says helo.\n");
        let calls = desk.model.calls();
        assert!(calls[1].text().contains("return 'helo'") && calls[2].text().contains("your last turn"), "{provider}");
        for pair in calls.windows(2) {
            let turns =
                |n: usize| pair[n].body.get("messages").unwrap_or(&pair[n].body["contents"]).as_array().unwrap();
            assert!(turns(1).starts_with(turns(0)), "{provider}");
            assert!(["tools", "system", "systemInstruction"].iter().all(|key| pair[0].body[key] == pair[1].body[key]));
        }
    }
}

#[test]
fn a_prompt_is_private_however_the_tag_is_set_off() {
    let desk = Desk::new();
    for (prompt, private) in
        [("why (#private)", true), ("\"#Private\" why", true), ("why #private/work", true), ("why", false)]
    {
        assert_eq!(desk.json(["role", "run", "helper", prompt])["private"], private, "{prompt}");
    }
}
