//! Gemini's generateContent.

use serde_json::{Value, json};
use url::Url;

use super::{Dialect, Draft, Embedder, Piece, Said, Stop, append, call, count, items, string};
use crate::llm::{Effort, Model, Tokens, Tool, ToolResult, Turn};

pub(super) const DIALECT: Dialect = Dialect {
    write,
    read,
    tokens,
    fold,
    plain_turn: |text| json!([{"text": text}]),
    embedder: Some(Embedder {
        write: |model, texts| {
            let request = |text: &&str| json!({"model": resource(model), "content": {"parts": [{"text": text}]}});
            (url(model, "batchEmbedContents"), json!({"requests": Value::from_iter(texts.iter().map(request))}))
        },
        read: |body| items(&body["embeddings"]).iter().map(|embedding| &embedding["values"]).collect(),
        tokens,
    }),
};

fn resource(model: &Model) -> String {
    format!("models/{}", model.id.trim_start_matches("models/"))
}

fn url(model: &Model, method: &str) -> Url {
    model.url(&["/v1beta"], &format!("/v1beta/{}:{method}", resource(model)))
}

fn write(draft: &Draft<'_>) -> (Url, Value) {
    let result = |result: &ToolResult| {
        let key = if result.failed { "error" } else { "output" };
        let mut response = json!({"name": result.name, "response": {key: result.text}});
        result.id.iter().for_each(|id| response["id"] = id.as_str().into());
        json!({"functionResponse": response})
    };
    let contents = draft.turns.iter().map(|turn| match turn {
        Turn::User(text) => json!({"role": "user", "parts": [{"text": text}]}),
        Turn::Model(reply) => json!({"role": "model", "parts": reply.raw}),
        Turn::Results(results) => json!({"role": "user", "parts": Value::from_iter(results.iter().map(result))}),
    });
    let mut settings = json!({"maxOutputTokens": draft.request.max_tokens});
    if let Some(shape) = draft.shape {
        settings["responseMimeType"] = "application/json".into();
        settings["responseJsonSchema"] = shape.strict().unwrap_or_else(|| shape.schema().clone());
    }
    match draft.effort {
        None => {}
        Some(Effort::None) => settings["thinkingConfig"] = json!({"thinkingBudget": 0}),
        Some(effort) => settings["thinkingConfig"] = json!({"thinkingLevel": effort}),
    }
    let mut body = json!({"contents": Value::from_iter(contents), "generationConfig": settings});
    if !draft.system.is_empty() {
        body["systemInstruction"] = json!({"parts": [{"text": draft.system}]});
    }
    if !draft.request.tools.is_empty() {
        let tool = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.arguments.schema()});
        body["tools"] = json!([{"functionDeclarations": Value::from_iter(draft.request.tools.iter().map(tool))}]);
    }
    if !draft.stream {
        return (url(draft.model, "generateContent"), body);
    }
    let mut url = url(draft.model, "streamGenerateContent");
    url.query_pairs_mut().append_pair("alt", "sse");
    (url, body)
}

fn read(body: &Value) -> Said {
    let candidate = &body["candidates"][0];
    let parts = &candidate["content"]["parts"];
    let calls = items(parts).iter().filter_map(|part| part.get("functionCall"));
    Said {
        raw: parts.clone(),
        text: text(parts),
        calls: calls.map(|one| call(&one["id"], &one["name"], &one["args"])).collect(),
        stop: match string(&candidate["finishReason"]) {
            _ if is_blocked(body) => Stop::Declined,
            "MAX_TOKENS" => Stop::CutOff,
            "SAFETY" | "RECITATION" | "PROHIBITED_CONTENT" | "BLOCKLIST" | "SPII" | "LANGUAGE" => Stop::Declined,
            "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" | "OTHER" => Stop::Failed,
            _ => Stop::Done,
        },
    }
}

fn is_blocked(body: &Value) -> bool {
    body["promptFeedback"]["blockReason"].is_string()
}

fn text(parts: &Value) -> String {
    items(parts).iter().filter(|part| part["thought"] != true).map(|part| string(&part["text"])).collect()
}

fn tokens(body: &Value) -> Option<Tokens> {
    let usage = &body["usageMetadata"];
    let [cached, answer, thoughts] = ["cachedContentTokenCount", "candidatesTokenCount", "thoughtsTokenCount"]
        .map(|key| count(&usage[key]).unwrap_or(0));
    Some(Tokens { input: count(&usage["promptTokenCount"])?, cached, newly_cached: 0, output: answer + thoughts })
}

/// Parts are kept apart, since a signature has to go back on the very part that it came on.
fn fold(whole: &mut Value, event: &Value) -> Piece {
    let new = &event["candidates"][0];
    if whole["candidates"].is_null() {
        whole["candidates"] = json!([{}]);
    }
    let candidate = &mut whole["candidates"][0];
    append(&mut candidate["content"]["parts"], &new["content"]["parts"]);
    let last = new["finishReason"].is_string();
    if last {
        candidate["finishReason"] = new["finishReason"].clone();
    }
    append(whole, &json!({"usageMetadata": event["usageMetadata"], "promptFeedback": event["promptFeedback"]}));
    Piece { text: text(&new["content"]["parts"]), last: last || is_blocked(event) }
}
