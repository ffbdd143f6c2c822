//! Anthropic's Messages.

use serde_json::{Value, json};
use url::Url;

use super::{Dialect, Draft, Piece, Said, Stop, append, call, count, items, string};
use crate::llm::{Effort, Shape, Tokens, Tool, ToolResult, Turn};

pub(super) const DIALECT: Dialect =
    Dialect { write, read, tokens, fold, plain_turn: |text| json!([{"type": "text", "text": text}]), embedder: None };

fn write(draft: &Draft<'_>) -> (Url, Value) {
    let (model, request) = (draft.model, draft.request);
    let result = |result: &ToolResult| json!({"type": "tool_result", "tool_use_id": result.id, "content": result.text, "is_error": result.failed});
    let messages = draft.turns.iter().map(|turn| match turn {
        Turn::User(text) => json!({"role": "user", "content": text}),
        Turn::Model(reply) => json!({"role": "assistant", "content": reply.raw}),
        Turn::Results(results) => json!({"role": "user", "content": Value::from_iter(results.iter().map(result))}),
    });
    let mut body = json!({"model": model.id, "max_tokens": request.max_tokens, "messages": Value::from_iter(messages)});
    // One mark keeps the tools and the system text for other conversations; the other moves with this one.
    let cache = json!({"type": "ephemeral"});
    match (draft.system.as_str(), request.cache) {
        ("", _) => {}
        (text, true) => body["system"] = json!([{"type": "text", "text": text, "cache_control": cache}]),
        (text, false) => body["system"] = text.into(),
    }
    if request.cache {
        body["cache_control"] = cache;
    }
    if !request.tools.is_empty() {
        let tool = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.arguments.schema()});
        body["tools"] = request.tools.iter().map(tool).collect();
    }
    if let Some(schema) = draft.shape.and_then(Shape::strict) {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    if let Some(effort) = draft.effort.filter(|effort| *effort != Effort::None) {
        body["thinking"] = json!({"type": "adaptive"});
        body["output_config"]["effort"] = json!(effort);
    }
    if draft.stream {
        body["stream"] = true.into();
    }
    (model.url(&["/v1", "/v1/messages"], "/v1/messages"), body)
}

fn read(body: &Value) -> Said {
    let blocks = |kind: &'static str| items(&body["content"]).iter().filter(move |block| block["type"] == kind);
    Said {
        raw: body["content"].clone(),
        text: blocks("text").map(|block| string(&block["text"])).collect(),
        calls: blocks("tool_use").map(|block| call(&block["id"], &block["name"], &block["input"])).collect(),
        stop: match string(&body["stop_reason"]) {
            "max_tokens" => Stop::CutOff,
            "pause_turn" => Stop::Paused,
            "refusal" => Stop::Declined,
            "model_context_window_exceeded" => Stop::Overflow,
            _ => Stop::Done,
        },
    }
}

fn tokens(body: &Value) -> Option<Tokens> {
    let usage = &body["usage"];
    let [cached, newly_cached] =
        ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|key| count(&usage[key]).unwrap_or(0));
    let input = count(&usage["input_tokens"])? + cached + newly_cached;
    Some(Tokens { input, cached, newly_cached, output: count(&usage["output_tokens"])? })
}

fn fold(whole: &mut Value, event: &Value) -> Piece {
    let delta = &event["delta"];
    let block = event["index"].as_u64().and_then(|index| whole.get_mut("content")?.get_mut(index as usize));
    match (string(&event["type"]), block.filter(|block| block.is_object())) {
        ("message_start", _) => whole["usage"] = event["message"]["usage"].clone(),
        ("content_block_start", _) => append(&mut whole["content"], &json!([event["content_block"]])),
        ("content_block_delta", Some(block)) => {
            append(block, delta);
            return Piece { text: string(&delta["text"]).into(), last: false };
        }
        ("content_block_stop", Some(Value::Object(block))) => {
            let written = block.remove("partial_json").unwrap_or_default();
            if !string(&written).is_empty() {
                block.insert("input".into(), serde_json::from_str(string(&written)).unwrap_or(written));
            }
        }
        ("message_delta", _) => {
            whole["stop_reason"] = delta["stop_reason"].clone();
            append(&mut whole["usage"], &event["usage"]);
        }
        ("message_stop", _) => return Piece { last: true, ..Piece::default() },
        _ => {}
    }
    Piece::default()
}
