//! Reading the JSON lines of Claude Code, Codex, opencode and Cursor.

use std::collections::HashMap;

use serde_json::Value;

use crate::agent::{Event, HaltCause};
use crate::config::Provider;
use crate::llm::Tokens;
use crate::model::Usd;

pub type Reader = fn(&mut Report, &Value);

/// What an agent has said so far.
#[derive(Debug, Default)]
pub struct Report {
    /// Those that have not been passed on yet.
    pub events: Vec<Event>,
    /// Its last message.
    pub text: String,
    pub tokens: Tokens,
    pub cost: Option<Usd>,
    pub model: Option<String>,
    /// It has said that it has finished.
    pub is_closed: bool,
    pub failure: Option<(HaltCause, String)>,
    /// The tools of the calls that have no result yet, by id.
    calls: HashMap<String, String>,
    /// The last message whose tokens were counted.
    counted: Value,
}

pub fn reader(provider: Provider) -> Option<Reader> {
    match provider {
        Provider::ClaudeCode => Some(claude),
        Provider::Codex => Some(codex),
        Provider::Opencode => Some(opencode),
        Provider::CursorAgent => Some(cursor),
        _ => None,
    }
}

impl Report {
    fn say(&mut self, text: &Value) {
        if !string(text).trim().is_empty() {
            self.text = string(text).into();
            self.events.push(Event::Text(self.text.clone()));
        }
    }

    /// Some agents tell of a call once, some at its start and at its end.
    fn call(&mut self, id: &Value, tool: &str, arguments: &Value) {
        if self.calls.insert(id.to_string(), tool.into()).is_none() {
            self.events.push(Event::call(tool, arguments));
        }
    }

    fn result(&mut self, id: &Value, failed: bool, output: &Value) {
        let tool = self.calls.remove(&id.to_string()).unwrap_or_default();
        self.events.push(Event::Result { tool, failed, output: words(output) });
    }

    /// The blocks of a message in the form of Anthropic's API.
    fn blocks(&mut self, event: &Value) {
        for block in items(&event["message"]["content"]) {
            match string(&block["type"]) {
                "text" if event["type"] == "assistant" => self.say(&block["text"]),
                "tool_use" => self.call(&block["id"], string(&block["name"]), &block["input"]),
                "tool_result" => self.result(&block["tool_use_id"], block["is_error"] == true, &block["content"]),
                _ => {}
            }
        }
    }

    /// A `result` event, whose subtype may be "success" although it is an error.
    fn close(&mut self, event: &Value) {
        self.is_closed = true;
        let subtype = string(&event["subtype"]);
        if event["is_error"] == true || subtype.starts_with("error") {
            let cause = match subtype {
                "error_max_turns" => HaltCause::Turns,
                "error_max_budget_usd" => HaltCause::Budget,
                _ if event["api_error_status"].is_number() => HaltCause::Unavailable,
                _ => HaltCause::Failed,
            };
            let said = [&event["errors"], &event["result"], &event["subtype"]].map(words);
            self.failure = Some((cause, said.into_iter().find(|text| !text.is_empty()).unwrap_or_default()));
        }
    }
}

fn claude(report: &mut Report, event: &Value) {
    let tokens = |usage: &Value| {
        let [cached, newly_cached] =
            ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|key| count(&usage[key]));
        let input = count(&usage["input_tokens"]) + cached + newly_cached;
        Tokens { input, cached, newly_cached, output: count(&usage["output_tokens"]) }
    };
    let message = &event["message"];
    match string(&event["type"]) {
        "assistant" => {
            report.blocks(event);
            report.model = message["model"].as_str().map(Into::into);
            // Only an estimate until the result comes: each block of a message repeats its usage.
            if std::mem::replace(&mut report.counted, message["id"].clone()) != message["id"] {
                report.tokens += tokens(&message["usage"]);
            }
        }
        "user" => report.blocks(event),
        "result" => {
            report.close(event);
            (report.tokens, report.cost) = (tokens(&event["usage"]), dollars(&event["total_cost_usd"]));
            match (&event["structured_output"], &event["result"]) {
                (answer @ Value::Object(_), _) => report.text = answer.to_string(),
                (_, Value::String(text)) => report.text.clone_from(text),
                _ => {}
            }
            let denied = items(&event["permission_denials"]).iter();
            report
                .events
                .extend(denied.map(|call| Event::Note(format!("It was denied {}.", string(&call["tool_name"])))));
        }
        _ => {}
    }
}

fn codex(report: &mut Report, event: &Value) {
    let (kind, item) = (string(&event["type"]), &event["item"]);
    let is_done = kind == "item.completed";
    match (kind, string(&item["type"])) {
        ("item.completed", "agent_message") => report.say(&item["text"]),
        ("item.completed", "error") => report.events.push(Event::Note(words(item))),
        (
            "item.started" | "item.completed",
            tool @ ("command_execution" | "file_change" | "mcp_tool_call" | "web_search"),
        ) => {
            let paths: Value = items(&item["changes"]).iter().map(|change| change["path"].clone()).collect();
            match tool {
                "command_execution" => report.call(&item["id"], "shell", item),
                "file_change" => report.call(&item["id"], "edit", &paths),
                _ => report.call(
                    &item["id"],
                    item["tool"].as_str().unwrap_or(tool),
                    item.get("arguments").unwrap_or(item),
                ),
            }
            if is_done {
                report.result(&item["id"], item["status"] == "failed", &item["aggregated_output"]);
            }
        }
        ("turn.completed", _) => {
            let [input, cached, output] =
                ["input_tokens", "cached_input_tokens", "output_tokens"].map(|key| count(&event["usage"][key]));
            report.tokens += Tokens { input, cached, newly_cached: 0, output };
            report.is_closed = true;
        }
        ("turn.failed", _) => report.failure = Some((HaltCause::Failed, words(&event["error"]))),
        // Such as "Reconnecting... 1/5", after which it goes on.
        ("error", _) => report.events.push(Event::Note(words(event))),
        _ => {}
    }
}

fn opencode(report: &mut Report, event: &Value) {
    let (part, state) = (&event["part"], &event["part"]["state"]);
    match string(&event["type"]) {
        "text" => {
            report.say(&part["text"]);
            report.is_closed = true;
        }
        "tool_use" => {
            report.call(&part["callID"], string(&part["tool"]), &state["input"]);
            report.result(&part["callID"], state["status"] == "error", state.get("error").unwrap_or(&state["output"]));
        }
        "step_finish" => {
            let used = &part["tokens"];
            let [cached, newly_cached] = ["read", "write"].map(|key| count(&used["cache"][key]));
            let (input, output) = (count(&used["input"]), count(&used["output"]) + count(&used["reasoning"]));
            report.tokens += Tokens { input: input + cached + newly_cached, cached, newly_cached, output };
            report.cost = report.cost.into_iter().chain(dollars(&part["cost"])).reduce(|sum, more| sum + more);
            // It has no closing event, but a step that ends in calls is never meant to be the last.
            report.is_closed = part["reason"] != "tool-calls";
        }
        "error" => report.failure = Some((HaltCause::Failed, words(&event["error"]))),
        _ => {}
    }
}

fn cursor(report: &mut Report, event: &Value) {
    match string(&event["type"]) {
        "assistant" => report.blocks(event),
        "tool_call" => {
            let mut calls = event["tool_call"].as_object().into_iter().flatten();
            let Some((name, call)) = calls.find(|(_, call)| call.is_object()) else { return };
            let tool = call["name"].as_str().unwrap_or(name.trim_end_matches("ToolCall"));
            report.call(&event["call_id"], tool, &call["args"]);
            if event["subtype"] == "completed" {
                let success = call["result"].get("success");
                report.result(&event["call_id"], success.is_none(), success.unwrap_or(&call["result"]));
            }
        }
        "result" => {
            report.close(event);
            // It joins all messages, of which only the last is the answer.
            if report.text.is_empty() || !string(&event["result"]).trim_end().ends_with(report.text.trim_end()) {
                report.text = string(&event["result"]).into();
            }
        }
        _ => {}
    }
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0).min(u32::MAX.into())
}

fn dollars(value: &Value) -> Option<Usd> {
    value.as_f64()?.try_into().ok()
}

/// The text in an error or a result, whose form differs between agents and between their versions.
fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(words).collect::<Vec<_>>().join("\n"),
        _ => {
            let inner = ["message", "data", "text", "content", "stdout", "name"].iter().find_map(|key| value.get(key));
            inner.map_or_else(|| value.to_string(), words)
        }
    }
}
