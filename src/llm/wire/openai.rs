//! OpenAI's chat completions, which DeepSeek, Azure, llama.cpp and many others speak too.

use serde_json::{Value, json};
use url::Url;

use super::{Dialect, Draft, Embedder, Piece, Said, Stop, append, call, count, items, string};
use crate::config::MaxTokensField;
use crate::llm::{Api, Effort, Model, Tokens, Tool, ToolResult, Turn};

pub(super) const DIALECT: Dialect = Dialect {
    write,
    read,
    tokens,
    fold,
    plain_turn: |text| json!({"role": "assistant", "content": text}),
    embedder: Some(Embedder {
        write: |model, texts| {
            (url(model, "/embeddings"), json!({"model": model.id, "input": texts, "encoding_format": "float"}))
        },
        read: |body| {
            let mut data: Vec<&Value> = items(&body["data"]).iter().collect();
            data.sort_by_key(|item| item["index"].as_u64());
            data.into_iter().map(|item| &item["embedding"]).collect()
        },
        tokens,
    }),
};

pub(super) const DEEPSEEK: Dialect = Dialect {
    plain_turn: |text| json!({"role": "assistant", "content": text, "reasoning_content": ""}),
    embedder: None,
    ..DIALECT
};

/// More calls than any model makes at once.
const MOST_CALLS: usize = 256;

pub fn url(model: &Model, route: &str) -> Url {
    let prefix = match (model.base.path(), &model.settings.api_version) {
        ("/", Some(_)) => format!("/openai/deployments/{}", model.id),
        ("/", None) if model.is_azure() => "/openai/v1".into(),
        ("/", None) if model.api != Api::Deepseek => "/v1".into(),
        _ => String::new(),
    };
    let mut url = model.url(&["/chat/completions", "/embeddings"], &format!("{prefix}{route}"));
    if let Some(version) = &model.settings.api_version {
        url.query_pairs_mut().append_pair("api-version", version);
    }
    url
}

fn write(draft: &Draft<'_>) -> (Url, Value) {
    let model = draft.model;
    let is_openai = model.api == Api::Openai || model.is_azure();
    let result =
        |result: &ToolResult| json!({"role": "tool", "tool_call_id": result.id, "content": result_text(result)});
    let mut body = json!({"model": model.id, "messages": messages(draft, result)});
    let usual = if is_openai { MaxTokensField::MaxCompletionTokens } else { MaxTokensField::MaxTokens };
    body[model.settings.max_tokens_field.unwrap_or(usual).to_string()] = draft.request.max_tokens.into();
    if !draft.request.tools.is_empty() {
        body["tools"] = draft.request.tools.iter().map(tool).collect();
    }
    if let Some(shape) = draft.shape {
        // A local server compiles the whole schema into a grammar, limits included. Hosted ones take the subset.
        let strict = shape.strict().filter(|_| !draft.local || is_openai);
        let format =
            json!({"name": "answer", "strict": strict.is_some(), "schema": strict.as_ref().unwrap_or(shape.schema())});
        body["response_format"] = match model.api {
            Api::Deepseek => json!({"type": "json_object"}),
            _ => json!({"type": "json_schema", "json_schema": format}),
        };
    }
    match (draft.effort, model.api) {
        (None, _) => {}
        (Some(Effort::None), Api::Deepseek) => body["thinking"] = json!({"type": "disabled"}),
        (Some(effort), _) => body["reasoning_effort"] = json!(effort),
    }
    if draft.stream {
        append(&mut body, &json!({"stream": true, "stream_options": {"include_usage": true}}));
    }
    (url(model, "/chat/completions"), body)
}

pub(super) fn messages(draft: &Draft<'_>, result: impl Fn(&ToolResult) -> Value) -> Vec<Value> {
    let mut messages =
        Vec::from_iter((!draft.system.is_empty()).then(|| json!({"role": "system", "content": draft.system})));
    for turn in draft.turns.iter() {
        match turn {
            Turn::User(text) => messages.push(json!({"role": "user", "content": text})),
            Turn::Model(reply) => {
                let mut turn = reply.raw.clone();
                // DeepSeek wants the field back even where it sent none.
                if draft.model.api == Api::Deepseek && turn.is_object() {
                    append(&mut turn, &json!({"reasoning_content": ""}));
                }
                messages.push(turn);
            }
            Turn::Results(results) => messages.extend(results.iter().map(&result)),
        }
    }
    messages
}

pub(super) fn result_text(result: &ToolResult) -> String {
    format!("{}{}", if result.failed { "Error: " } else { "" }, result.text)
}

pub(super) fn tool(tool: &Tool) -> Value {
    let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.arguments.schema()});
    json!({"type": "function", "function": function})
}

fn read(body: &Value) -> Said {
    let choice = &body["choices"][0];
    let stop = match string(&choice["finish_reason"]) {
        _ if !string(&choice["message"]["refusal"]).is_empty() => Stop::Declined,
        "length" => Stop::CutOff,
        "content_filter" => Stop::Declined,
        "insufficient_system_resource" | "error" => Stop::Failed,
        _ => Stop::Done,
    };
    said(&choice["message"], stop)
}

pub(super) fn said(message: &Value, stop: Stop) -> Said {
    let calls = items(&message["tool_calls"]).iter();
    let calls = calls.map(|one| call(&one["id"], &one["function"]["name"], &one["function"]["arguments"]));
    Said { raw: message.clone(), text: text(&message["content"]), calls: calls.collect(), stop }
}

/// Some compatible servers give the content as a list of parts.
fn text(content: &Value) -> String {
    items(content).iter().map(|part| string(&part["text"])).chain(content.as_str()).collect()
}

fn tokens(body: &Value) -> Option<Tokens> {
    let usage = &body["usage"];
    let cached = count(&usage["prompt_tokens_details"]["cached_tokens"]).or(count(&usage["prompt_cache_hit_tokens"]));
    let input = count(&usage["prompt_tokens"]).filter(|input| *input > 0)?;
    // A few servers count reasoning in the total only.
    let beyond_input = count(&usage["total_tokens"]).map(|total| total.saturating_sub(input));
    let output = count(&usage["completion_tokens"]).max(beyond_input).unwrap_or(0);
    Some(Tokens { input, cached: cached.unwrap_or(0), newly_cached: 0, output })
}

fn fold(whole: &mut Value, event: &Value) -> Piece {
    if whole["choices"].is_null() {
        whole["choices"] = json!([{"message": {"role": "assistant"}}]);
    }
    if event["usage"].is_object() {
        whole["usage"] = event["usage"].clone();
    }
    let (choice, new) = (&mut whole["choices"][0], &event["choices"][0]);
    let mut delta = new["delta"].as_object().cloned().unwrap_or_default();
    let parts = delta.remove("tool_calls").unwrap_or_default();
    for mut part in items(&parts).iter().filter_map(Value::as_object).cloned() {
        let mut calls = match choice["message"]["tool_calls"].take() {
            Value::Array(calls) => calls,
            _ => Vec::new(),
        };
        // Without an index, an id starts a new call.
        let next = calls.len().saturating_sub(usize::from(!part.contains_key("id")));
        let index = part.remove("index").and_then(|index| index.as_u64()).map_or(next, |index| index as usize);
        match calls.get_mut(index.min(MOST_CALLS)) {
            Some(call) => append(call, &part.into()),
            None => calls.push(part.into()),
        }
        choice["message"]["tool_calls"] = calls.into();
    }
    append(&mut choice["message"], &delta.into());
    let last = !string(&new["finish_reason"]).is_empty();
    if last {
        choice["finish_reason"] = new["finish_reason"].clone();
    }
    Piece { text: text(&new["delta"]["content"]), last }
}
