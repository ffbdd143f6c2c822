//! Ollama's own chat route, the only one on which the context can be set.

use serde_json::{Value, json};
use url::Url;

use super::{Dialect, Draft, Embedder, Piece, Said, Stop, append, count, items, openai, string};
use crate::llm::{Effort, Model, Tokens, ToolResult};

pub(super) const DIALECT: Dialect = Dialect {
    write,
    read,
    tokens,
    fold,
    plain_turn: openai::DIALECT.plain_turn,
    embedder: Some(Embedder {
        write: |model, texts| (url(model, "/api/embed"), json!({"model": model.id, "input": texts, "truncate": false})),
        read: |body| items(&body["embeddings"]).iter().collect(),
        tokens,
    }),
};

pub(in crate::llm) fn url(model: &Model, route: &str) -> Url {
    model.url(&["/v1", "/api", "/api/chat", "/v1/chat/completions"], route)
}

fn write(draft: &Draft<'_>) -> (Url, Value) {
    let (model, request) = (draft.model, draft.request);
    let result = |result: &ToolResult| {
        let mut message = json!({"role": "tool", "tool_name": result.name, "content": openai::result_text(result)});
        result.id.iter().for_each(|id| message["tool_call_id"] = id.as_str().into());
        message
    };
    // Left to itself, Ollama drops the start of a long conversation and says nothing.
    let mut body = json!({"model": model.id, "messages": openai::messages(draft, result), "stream": draft.stream, "truncate": false});
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(openai::tool).collect();
    }
    // Each change of size loads the model again, so sizes go in big steps.
    let needed = (body.to_string().len() / 3 + request.max_tokens as usize).next_power_of_two().clamp(8192, 65_536);
    let context = model.settings.context.map_or(needed, |context| context.get() as usize);
    body["options"] = json!({"num_ctx": context, "num_predict": request.max_tokens});
    if let Some(shape) = draft.shape.filter(|_| draft.local) {
        body["format"] = shape.schema().clone();
    }
    if let Some(effort) = draft.effort {
        body["think"] = if effort == Effort::None { false.into() } else { json!(effort) };
    }
    (url(model, "/api/chat"), body)
}

fn read(body: &Value) -> Said {
    openai::said(&body["message"], if body["done_reason"] == "length" { Stop::CutOff } else { Stop::Done })
}

fn tokens(body: &Value) -> Option<Tokens> {
    let (input, output) = (count(&body["prompt_eval_count"]), count(&body["eval_count"]));
    input.or(output).map(|_| Tokens { input: input.unwrap_or(0), output: output.unwrap_or(0), ..Tokens::default() })
}

fn fold(whole: &mut Value, event: &Value) -> Piece {
    append(whole, event);
    Piece { text: string(&event["message"]["content"]).into(), last: event["done"] == true }
}
