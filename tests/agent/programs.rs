//! Commands and coding agents as performers, played by scripts that print what the real ones do.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::Desk;
use super::roles::add_judge;
use crate::support::fields;

/// Installs a script as the provider's program. It notes its arguments, its prompt and its variables in `tray/`.
fn install(desk: &Desk, provider: &str, script: &str, settings: &str) {
    let tray = desk.write("tray/prompts", "").with_file_name("");
    let notes = "echo \"$@\" > $TRAY/arguments; cat >> $TRAY/prompts; env > $TRAY/env";
    let program = desk.write("bin/agent", format!("#!/bin/sh\n{notes}\n{script}\n"));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    desk.config(&format!(
        "[egress]\ncloud-inference = true\n[models.it]\nprovider = '{provider}'\ncommand = [{program:?}]\n\
        login = [{tray:?}]\nenv.TRAY = {tray:?}\n{settings}\n"
    ));
}

fn printing(events: &Value) -> String {
    let lines: String = events.as_array().unwrap().iter().map(|event| format!("{event}\n")).collect();
    format!("echo 'a warning' >&2; cat <<'END'\nnot JSON\n[1]\n{lines}END\n")
}

fn claude_message(id: &str, block: Value) -> Value {
    let usage = json!({"input_tokens": 100_000, "output_tokens": 10});
    json!({"type": "assistant", "message": {"id": id, "model": "claude-opus-4-7", "content": [block], "usage": usage}})
}

fn stream(provider: &str) -> Value {
    let long = "x".repeat(300_000);
    match provider {
        "claude-code" => json!([
            {"type": "system", "subtype": "init", "session_id": "s"},
            claude_message("1", json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}})),
            {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": long}]}},
            claude_message("2", json!({"type": "text", "text": "Fixed."})),
            {"type": "result", "subtype": "success", "is_error": false, "result": "Fixed.", "total_cost_usd": 0.25,
                "usage": {"input_tokens": 800, "cache_read_input_tokens": 200, "output_tokens": 100}},
        ]),
        "codex" => json!([
            {"type": "thread.started", "thread_id": "s"},
            {"type": "error", "message": "Reconnecting... 1/5"},
            {"type": "item.completed", "item": {"id": "0", "type": "agent_message", "text": "Looking."}},
            {"type": "item.started", "item": {"id": "1", "type": "command_execution", "command": "make"}},
            {"type": "item.completed", "item": {"id": "1", "type": "command_execution", "aggregated_output": long}},
            {"type": "item.completed", "item": {"id": "2", "type": "agent_message", "text": "Fixed."}},
            {"type": "turn.completed", "usage": {"input_tokens": 1000, "cached_input_tokens": 200, "output_tokens": 100}},
        ]),
        "opencode" => {
            let tokens = json!({"input": 400, "output": 30, "reasoning": 20, "cache": {"read": 100, "write": 0}});
            let step =
                |reason| json!({"type": "step_finish", "part": {"reason": reason, "cost": 0.125, "tokens": tokens}});
            let state = json!({"status": "completed", "input": {"command": "make"}, "output": long});
            let call = json!({"type": "tool_use", "part": {"callID": "t", "tool": "bash", "state": state}});
            json!([call, step("tool-calls"), {"type": "text", "part": {"text": "Fixed."}}, step("stop")])
        }
        _ => {
            let say = |text| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
            let shell =
                json!({"shellToolCall": {"args": {"command": "make"}, "result": {"success": {"stdout": long}}}});
            let call = |subtype| json!({"type": "tool_call", "subtype": subtype, "call_id": "t", "tool_call": shell});
            let result = json!({"type": "result", "subtype": "success", "is_error": false, "result": "Looking.Fixed."});
            json!([say("Looking."), call("started"), call("completed"), say("Fixed."), result])
        }
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn each_agent_gets_its_flags_and_its_events_and_cost_are_read() {
    for (provider, flags, cost, input) in [
        ("claude-code", "--model m --max-turns 60 --max-budget-usd 5 --permission-mode acceptEdits", 0.25, 1000),
        ("codex", "exec --json --skip-git-repo-check --sandbox danger-full-access - -m m", 0.002025, 1000),
        ("opencode", "run --format json -m m --dangerously-skip-permissions", 0.25, 1000),
        ("cursor-agent", "-p --output-format stream-json --trust --model m --force", 0.0, 0),
    ] {
        let desk = Desk::new();
        // What it leaves running holds its output open.
        install(&desk, provider, &format!("touch made; sleep 600 &\n{}", printing(&stream(provider))), "model = 'm'");
        desk.env("CLAUDECODE", "1").env("ANTHROPIC_API_KEY", "not for an agent with a login");
        let outcome = desk.helper([], &["--write", "--json"]).json();
        assert_eq!(fields(&outcome, ["text", "cost"]), json!(["Fixed.", cost]), "{provider}");
        assert_eq!(outcome["tokens"]["input"], input);
        assert!(desk.read("tray/arguments").contains(flags), "{}", desk.read("tray/arguments"));
        assert!(desk.read("tray/prompts").starts_with("Role: helper\n") && desk.path("app/made").exists());
        assert!(!desk.read("tray/env").contains("CLAUDECODE") && !desk.read("tray/env").contains("API_KEY"));
        assert_eq!(desk.ok(["usage"]).contains("role"), cost > 0.0);

        fs::remove_file(desk.path("app/made")).unwrap();
        assert_eq!(desk.helper([], &[]).stderr.matches(" make\n").count(), 1, "{provider}");
        assert!(!desk.path("app/made").exists());
        assert!(desk.helper([], &["--private"]).fails().contains("private-inference"));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_exit_status_of_zero_is_not_enough() {
    let unclosed = |provider: &str, events: usize| Value::from(&stream(provider).as_array().unwrap()[..events]);
    let overloaded = json!({"type": "result", "subtype": "success", "is_error": true, "result": "Overloaded"});
    for (provider, events, words) in [
        ("claude-code", json!([overloaded]), "The agent failed: Overloaded."),
        ("claude-code", json!([{"type": "result", "subtype": "error_max_turns"}]), "error_max_turns"),
        ("claude-code", unclosed("claude-code", 4), "without saying that it had finished"),
        ("codex", json!([{"type": "turn.failed", "error": {"message": "No quota"}}]), "No quota"),
        ("codex", unclosed("codex", 6), "without saying"),
        ("opencode", json!([{"type": "error", "error": {"name": "Auth", "data": {"message": "No key"}}}]), "No key"),
        ("opencode", unclosed("opencode", 2), "without saying"),
        ("cursor-agent", json!([]), "a warning"),
    ] {
        let desk = Desk::new();
        install(&desk, provider, &printing(&events), "");
        assert!(desk.helper([], &[]).fails().contains(words), "{provider}: {words}");
    }
    let desk = Desk::new();
    desk.config("[egress]\ncloud-inference = true\n[models.it]\nprovider = 'codex'\ncommand = ['false']");
    assert!(desk.helper([], &[]).fails().contains("Give it one in ~/.lodge-agents/codex"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_is_ended_when_it_overspends_or_falls_silent_and_is_still_paid_for() {
    let desk = Desk::new();
    let block = json!({"type": "text", "text": "Thinking."});
    let spending = printing(&json!(["1", "1", "2"].map(|id| claude_message(id, block.clone())))) + "sleep 600";
    install(&desk, "claude-code", &spending, "[budget]\ndaily = 0.75");
    assert!(desk.helper([], &[]).fails().contains("The daily budget is $0.75, and $1.00 is spent."));
    desk.write("tray/prompts", "");
    assert!(desk.helper([], &[]).fails().contains("daily budget") && desk.read("tray/prompts").is_empty());

    let subscribed = "input_price = 0\noutput_price = 0\n[budget]\ndaily = 0.75\n[agent]\nstall_seconds = 1";
    install(&desk, "claude-code", &spending, subscribed);
    assert!(desk.helper([], &[]).fails().contains("reported nothing for 1 s"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_answers_on_its_output_with_one_repair_and_its_key_blotted_out() {
    let desk = Desk::new();
    add_judge(&desk);
    let judge = ["role", "run", "judge", "is it right?"];
    let script = "echo '{log}'; echo '{\"pass\": false}' >&2; \
        if grep -q 'cannot be used' $TRAY/prompts; then printf '{\\n\"pass\": true}\\nbye {}'; fi";
    install(&desk, "command", script, "local = true");
    assert_eq!(fields(&desk.json(judge), ["value", "turns"]), json!([{"pass": true}, 2]));
    assert!(desk.read("tray/prompts").contains("JSON Schema"));

    install(&desk, "command", "echo $LODGE_ROLE $KEY", "local = true\npass_env = ['KEY']");
    assert_eq!(desk.env("KEY", "a-long-secret").ok(["role", "run", "helper", "hi"]), "helper [KEY]\n");
    assert!(desk.fails(judge).contains("did not answer in the form"));
    install(&desk, "command", "echo broken >&2; exit 4", "local = true");
    assert_eq!(desk.fails(judge), "broken\nError: The agent failed with exit status 4.\n");
}
