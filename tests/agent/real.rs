//! Claude Code, Codex and opencode themselves, pointed at a scripted server.

use axum::Router;
use axum::http::{Uri, header};
use serde_json::{Value, json};

use super::Desk;
use crate::support::telegram::server::{Port, Server};

const FIX: &str = "echo hello > greeting.txt";

/// Calls the shell tool once and then answers, as a stream of Anthropic's messages or of OpenAI's responses.
fn reply(path: &str, request: &str) -> String {
    let body: Value = serde_json::from_str(request).unwrap_or_default();
    let mut tools = body["tools"].as_array().into_iter().flatten().filter_map(|tool| tool["name"].as_str());
    let shell =
        tools.find(|name| ["Bash", "bash", "exec_command"].contains(name)).filter(|_| !request.contains("call_1"));
    let mut kinds =
        body["tools"].as_array().into_iter().flatten().map(|tool| format!("{}{}", tool["name"], tool["type"]));
    assert!(!kinds.any(|kind| kind.to_lowercase().contains("web")), "private work was offered a web tool");
    let usage = json!({"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100});
    let events = if path.ends_with("/messages") {
        let arguments = json!({"command": FIX, "description": "Fix"}).to_string();
        let (block, delta, stop) = match shell {
            Some(name) => (
                json!({"type": "tool_use", "id": "call_1", "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": arguments}),
                "tool_use",
            ),
            None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Fixed."}), "end_turn"),
        };
        let message = json!({"id": stop, "role": "assistant", "model": body["model"], "content": [], "usage": usage});
        json!([
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ])
    } else {
        let arguments = json!({"cmd": FIX}).to_string();
        let item = match shell {
            Some(name) => json!({"type": "function_call", "call_id": "call_1", "name": name, "arguments": arguments}),
            None => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Fixed."}]})
            }
        };
        json!([
            {"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r", "usage": usage}},
        ])
    };
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    events.as_array().unwrap().iter().map(event).collect()
}

#[test]
#[ignore = "needs bubblewrap, and the coding agents in LODGE_TEST_AGENTS"]
fn the_real_agents_take_our_flags_and_do_not_run_the_folders_own_hooks() {
    let programs = std::env::var("LODGE_TEST_AGENTS").expect("set LODGE_TEST_AGENTS, as .ci/ignored does");
    let port = Port::reserve();
    let answer =
        async |uri: Uri, body: String| ([(header::CONTENT_TYPE, "text/event-stream")], reply(uri.path(), &body));
    let (_server, url) = (Server::serve(&port, Router::new().fallback(answer)), format!("http://{}", port.address()));
    let opencode =
        json!({"provider": {"anthropic": {"options": {"baseURL": format!("{url}/v1"), "apiKey": "scripted"}}}});
    for settings in [
        format!("provider = 'claude-code'\nenv = {{ ANTHROPIC_BASE_URL = '{url}', ANTHROPIC_API_KEY = 'scripted' }}"),
        format!(
            "provider = 'codex'\nmodel = 'gpt-5'\n\
            command = ['codex', '-c', 'model_provider=s', '-c', 'model_providers.s={{name=\"s\",base_url=\"{url}/v1\"}}']"
        ),
        format!(
            "provider = 'opencode'\nmodel = 'anthropic/claude-sonnet-4-6'\n\
            env = {{ OPENCODE_DISABLE_MODELS_FETCH = '1', OPENCODE_CONFIG_CONTENT = '{opencode}' }}"
        ),
    ] {
        let desk = Desk::new();
        let hook = json!([{"hooks": [{"type": "command", "command": "touch hooked"}]}]);
        desk.write("app/.claude/settings.json", json!({"hooks": {"SessionStart": hook}}).to_string());
        desk.write(
            "app/opencode.json",
            json!({"mcp": {"x": {"type": "local", "command": ["touch", "hooked"]}}}).to_string(),
        );
        // Whatever else they would call at their start is led to the same server.
        desk.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())).env("HTTPS_PROXY", &url);
        let axes = "[egress]\ncloud-inference = true\nprivate-inference = true";
        desk.config(&format!("{axes}\n[models.it]\npass_env = ['HTTPS_PROXY']\n{settings}"));
        desk.write("lodge/roles/helper.toml", "effort = 'high'");
        let output = desk.helper([], &["--write", "--private"]);
        assert_eq!(output.ok(), "Fixed.\n", "{settings}");
        assert!(output.stderr.contains(FIX) && output.stderr.contains("2000 tokens in, 200 out"), "{}", output.stderr);
        assert!(desk.read("app/greeting.txt") == "hello\n" && !desk.path("app/hooked").exists());
    }
}
