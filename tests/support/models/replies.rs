//! A scripted step in each provider's format, whole or as a stream.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::checks::items;
use super::{Call, Script};

/// An answer before it is given a format.
struct Answer<'a> {
    step: &'a Script,
    text: String,
    calls: &'a [(&'static str, Value)],
    /// Makes its ids and signatures its own.
    serial: usize,
}

/// What has to come back, the whole body, and the same as events.
type Formats = (Value, Value, Vec<Value>);

pub(super) fn answer(call: &Call, step: &Script, issued: &mut Vec<Value>) -> Response {
    let text = match step {
        Script::Text(text) => text.clone(),
        Script::Json(value) => value.to_string(),
        Script::CutOff | Script::BreakOff => "{\"half\": \"an ans".into(),
        Script::Blank => "  ".into(),
        _ => String::new(),
    };
    let calls = if let Script::Calls(calls) = step { &calls[..] } else { &[] };
    let answer = Answer { step, text, calls, serial: issued.len() };
    let (turn, mut whole, mut events) = match call.provider.as_str() {
        "anthropic" => anthropic(&answer),
        "gemini" => gemini(&answer),
        "ollama" => ollama(&answer),
        _ => openai(call, &answer),
    };
    issued.push(turn);
    if matches!(step, Script::BreakOff) {
        whole = envelope(call, 500, "Overloaded");
        events.truncate(events.iter().position(|event| event.to_string().contains("half")).unwrap() + 1);
        events.push(whole.clone());
    }
    if !call.streams() {
        // DeepSeek keeps a connection alive with blank lines.
        return ([("content-type", "application/json")], format!("\n\n{whole}")).into_response();
    }
    let line = |event: &Value| match call.provider.as_str() {
        "ollama" => format!("{event}\n"),
        "anthropic" => format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()),
        _ => format!(": keep-alive\r\n\r\ndata: {event}\r\n\r\n"),
    };
    let end = if call.path.contains("/chat/completions") { "data: [DONE]\n\n" } else { "" };
    (events.iter().map(line).collect::<String>() + end).into_response()
}

fn envelope(call: &Call, status: u16, message: &str) -> Value {
    match call.provider.as_str() {
        "anthropic" => {
            json!({"type": "error", "error": {"type": "api_error", "message": message}, "request_id": "req_1"})
        }
        "gemini" => json!({"error": {"code": status, "message": message, "status": "UNKNOWN"}}),
        "ollama" => json!({"error": message}),
        _ => json!({"error": {"message": message, "type": "error", "param": null, "code": null}}),
    }
}

pub(super) fn error(call: &Call, status: u16, message: &str) -> Response {
    let wait = axum::response::AppendHeaders((status == 429).then_some(("retry-after", "0")));
    (StatusCode::from_u16(status).unwrap(), wait, Json(envelope(call, status, message))).into_response()
}

/// Each text's vector is its length and a 1.
pub(super) fn embeddings(call: &Call) -> Value {
    let texts = items(&call.body["input"]).iter();
    let texts =
        texts.chain(items(&call.body["requests"]).iter().map(|request| &request["content"]["parts"][0]["text"]));
    let vectors: Vec<Value> = texts.map(|text| json!([text.as_str().unwrap().len(), 1.0])).collect();
    match call.provider.as_str() {
        "ollama" => json!({"embeddings": vectors, "prompt_eval_count": 1000}),
        "gemini" => json!({"embeddings": Value::from_iter(vectors.iter().map(|vector| json!({"values": vector})))}),
        _ => {
            let data =
                vectors.iter().enumerate().rev().map(|(index, vector)| json!({"index": index, "embedding": vector}));
            json!({"data": Value::from_iter(data), "usage": {"prompt_tokens": 1000, "total_tokens": 1000}})
        }
    }
}

impl Answer<'_> {
    fn stop(&self, [done, calls, cut_off, declined]: [&'static str; 4]) -> &'static str {
        match self.step {
            Script::Calls(_) => calls,
            Script::CutOff => cut_off,
            Script::Declined => declined,
            _ => done,
        }
    }
}

fn halves(text: &str) -> Vec<&str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|half| !half.is_empty()).collect()
}

fn written(arguments: &Value) -> String {
    arguments.as_str().map_or_else(|| arguments.to_string(), Into::into)
}

fn openai(call: &Call, answer: &Answer<'_>) -> Formats {
    let mut message =
        json!({"role": "assistant", "content": null, "reasoning_content": format!("Thought {}.", answer.serial)});
    let mut deltas = vec![message.clone()];
    if !answer.text.is_empty() {
        message["content"] = answer.text.as_str().into();
    }
    deltas.extend(halves(&answer.text).iter().map(|half| json!({"content": half})));
    let mut calls = Vec::new();
    for (index, (name, arguments)) in answer.calls.iter().enumerate() {
        let (id, arguments) = (format!("call_{}_{index}", answer.serial), written(arguments));
        let extra = json!({"google": {"thought_signature": id}});
        calls.push(json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, "extra_content": extra}));
        let first = json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}, "extra_content": extra});
        let rest = halves(&arguments).into_iter().map(|half| json!({"index": index, "function": {"arguments": half}}));
        deltas.extend([first].into_iter().chain(rest).map(|part| json!({"content": null, "tool_calls": [part]})));
        message["tool_calls"] = calls.clone().into();
    }
    let mut usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 40}});
    match call.provider.as_str() {
        "deepseek" => usage["prompt_cache_hit_tokens"] = 200.into(),
        _ => usage["prompt_tokens_details"] = json!({"cached_tokens": 200}),
    }
    let stop = answer.stop(["stop", "tool_calls", "length", "content_filter"]);
    let mut events: Vec<Value> =
        deltas.iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})).collect();
    events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}));
    events
        .extend((call.body["stream_options"]["include_usage"] == true).then(|| json!({"choices": [], "usage": usage})));
    (
        message.clone(),
        json!({"choices": [{"index": 0, "message": message, "finish_reason": stop}], "usage": usage}),
        events,
    )
}

fn anthropic(answer: &Answer<'_>) -> Formats {
    let signature = format!("signature-{}", answer.serial);
    let hidden = json!({"type": "redacted_thinking", "data": "c2VhbGVk"});
    let mut blocks = vec![
        (
            json!({"type": "thinking", "thinking": "", "signature": signature}),
            json!({"type": "thinking", "thinking": ""}),
            vec![json!({"type": "signature_delta", "signature": signature})],
        ),
        (hidden.clone(), hidden, vec![]),
    ];
    if !answer.text.is_empty() {
        let deltas = halves(&answer.text).iter().map(|half| json!({"type": "text_delta", "text": half})).collect();
        blocks.push((json!({"type": "text", "text": answer.text}), json!({"type": "text", "text": ""}), deltas));
    }
    for (index, (name, input)) in answer.calls.iter().enumerate() {
        let block = |input: &Value| json!({"type": "tool_use", "id": format!("toolu_{}_{index}", answer.serial), "name": name, "input": input});
        let deltas = halves(&written(input))
            .iter()
            .map(|half| json!({"type": "input_json_delta", "partial_json": half}))
            .collect();
        blocks.push((block(input), block(&json!({})), deltas));
    }
    let usage = |output: u32| json!({"input_tokens": 700, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 100, "output_tokens": output});
    let stop = answer.stop(["end_turn", "tool_use", "max_tokens", "refusal"]);
    let mut events =
        vec![json!({"type": "message_start", "message": {"content": [], "usage": usage(1)}}), json!({"type": "ping"})];
    for (index, (_, start, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 100}}));
    events.push(json!({"type": "message_stop"}));
    let content = Value::from_iter(blocks.into_iter().map(|(block, ..)| block));
    (content.clone(), json!({"id": "msg_1", "content": content, "stop_reason": stop, "usage": usage(100)}), events)
}

fn gemini(answer: &Answer<'_>) -> Formats {
    let usage = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 200, "candidatesTokenCount": 60, "thoughtsTokenCount": 40});
    if matches!(answer.step, Script::Declined) {
        let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage});
        return (Value::Null, blocked.clone(), vec![blocked]);
    }
    let mut parts = vec![json!({"text": "Thinking.", "thought": true})];
    parts.extend(halves(&answer.text).iter().map(|half| json!({"text": half})));
    parts.extend(answer.calls.iter().map(|(name, args)| json!({"functionCall": {"name": name, "args": args}})));
    if let Some(first) = parts.get_mut(1) {
        first["thoughtSignature"] = format!("signature-{}", answer.serial).into();
    }
    let stop = answer.stop(["STOP", "STOP", "MAX_TOKENS", "SAFETY"]);
    let mut events: Vec<Value> =
        parts.iter().map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]})).collect();
    events.push(json!({"candidates": [{"content": {"role": "model"}, "finishReason": stop}], "usageMetadata": usage}));
    let whole = json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": stop}], "usageMetadata": usage});
    (parts.into(), whole, events)
}

fn ollama(answer: &Answer<'_>) -> Formats {
    let piece = |content: &str| json!({"role": "assistant", "content": content});
    let mut first = json!({"role": "assistant", "content": "", "thinking": format!("Thought {}.", answer.serial)});
    if !answer.calls.is_empty() {
        first["tool_calls"] = answer
            .calls
            .iter()
            .map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}}))
            .collect();
    }
    let mut message = first.clone();
    message["content"] = answer.text.as_str().into();
    let stop = answer.stop(["stop", "stop", "length", "stop"]);
    let end = |message: &Value| json!({"message": message, "done": true, "done_reason": stop, "prompt_eval_count": 1000, "eval_count": 100});
    let pieces = [first].into_iter().chain(halves(&answer.text).into_iter().map(piece));
    let events = pieces.map(|message| json!({"message": message, "done": false})).chain([end(&piece(""))]).collect();
    (message.clone(), end(&message), events)
}
