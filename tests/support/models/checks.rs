//! What each provider rejects.

use serde_json::Value;

use super::{Call, KEY};

type Verdict = Result<(), String>;

fn require(holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.into()) }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn only(object: &Value, known: &str) -> Verdict {
    let mut keys = object.as_object().into_iter().flatten().map(|(key, _)| key);
    keys.find(|key| !known.split(' ').any(|known| known == *key))
        .map_or(Ok(()), |key| Err(format!("unknown field {key}")))
}

pub(super) fn has_key(call: &Call) -> bool {
    let (header, value) = match call.provider.as_str() {
        "anthropic" => ("x-api-key", KEY.into()),
        "gemini" => ("x-goog-api-key", KEY.into()),
        "azure" => ("api-key", KEY.into()),
        "openai" | "deepseek" => ("authorization", format!("Bearer {KEY}")),
        _ => return true,
    };
    call.headers.get(header) == Some(&value)
}

pub(super) fn request(call: &Call, issued: &[Value]) -> Verdict {
    let body = &call.body;
    require(call.headers.get("content-type").is_some_and(|kind| kind == "application/json"), "the body must be JSON")?;
    require(call.provider != "azure" || call.path.contains("?api-version="), "api-version is required")?;
    if call.path.to_lowercase().contains("embed") {
        let inputs = items(body.get("input").unwrap_or(&body["requests"]));
        require((1..=100).contains(&inputs.len()), "a batch holds 1 to 100 texts")?;
        return require(inputs.iter().all(|input| input != ""), "an input is empty");
    }
    match call.provider.as_str() {
        "anthropic" => anthropic(call, issued),
        "gemini" => gemini(body, issued),
        "ollama" => {
            only(body, "model messages tools format think truncate options stream")?;
            require(body["truncate"] == false && body["options"]["num_ctx"].is_u64(), "an overflow would be silent")?;
            messages(call, issued)
        }
        _ => openai(call, issued),
    }
}

/// The subset that strict modes take.
fn strict(schema: &Value) -> Verdict {
    only(schema, "type enum items anyOf properties required additionalProperties description")?;
    if let Some(fields) = schema["properties"].as_object() {
        require(schema["additionalProperties"] == false, "additionalProperties must be false")?;
        require(items(&schema["required"]).len() == fields.len(), "every property must be required")?;
        fields.values().try_for_each(strict)?;
    }
    items(&schema["anyOf"]).iter().chain(schema.get("items")).try_for_each(strict)
}

fn openai(call: &Call, issued: &[Value]) -> Verdict {
    let (body, provider) = (&call.body, call.provider.as_str());
    let own = match provider {
        "openai" | "azure" => "max_completion_tokens",
        "deepseek" => "max_tokens thinking",
        _ => "max_tokens",
    };
    only(body, &format!("model messages tools response_format reasoning_effort stream stream_options {own}"))?;
    require(body["model"].is_string(), "model is required")?;
    require(body["stream_options"].is_null() || call.streams(), "stream_options needs stream")?;
    let format = &body["response_format"];
    if provider == "deepseek" && !format.is_null() {
        require(format["type"] == "json_object", "this response_format is unavailable")?;
        require(body["messages"].to_string().contains("json"), "the prompt must contain the word json")?;
    } else if format["json_schema"]["strict"] == true {
        strict(&format["json_schema"]["schema"])?;
    }
    messages(call, issued)
}

fn messages(call: &Call, issued: &[Value]) -> Verdict {
    let messages = items(&call.body["messages"]);
    require(messages.last().is_some_and(|last| last["role"] != "assistant"), "the last message is not the model's")?;
    for tool in items(&call.body["tools"]) {
        require(tool["type"] == "function" && tool["function"]["parameters"].is_object(), "a tool is malformed")?;
    }
    let mut open: &[Value] = &[];
    for message in messages {
        if message["role"] == "tool" {
            let (first, rest) = open.split_first().ok_or("a tool message answers no call")?;
            require(
                message["tool_call_id"] == first["id"] && message["content"].is_string(),
                "a tool message is malformed",
            )?;
            open = rest;
            continue;
        }
        require(open.is_empty(), "a tool call has no answer")?;
        open = items(&message["tool_calls"]);
        require(open.is_empty() || issued.contains(message), "a turn came back changed")?;
        let needs_reasoning = call.provider == "deepseek" && message["role"] == "assistant";
        require(!needs_reasoning || message["reasoning_content"].is_string(), "reasoning_content must be passed back")?;
    }
    require(open.is_empty(), "a tool call has no answer")
}

fn anthropic(call: &Call, issued: &[Value]) -> Verdict {
    let body = &call.body;
    require(call.headers.get("anthropic-version").is_some_and(|version| version == "2023-06-01"), "no version")?;
    only(body, "model max_tokens system messages tools thinking output_config cache_control stream")?;
    require(body["max_tokens"].as_u64().is_some_and(|most| most <= 21_000 || call.streams()), "max_tokens is wrong")?;
    require(body["thinking"].is_null() || body["thinking"]["type"] == "adaptive", "thinking must be adaptive")?;
    require(body.to_string().matches("\"cache_control\"").count() <= 4, "too many cache marks")?;
    require(items(&body["tools"]).iter().all(|tool| tool["input_schema"].is_object()), "a tool is malformed")?;
    strict(&body["output_config"]["format"]["schema"])?;
    let messages = items(&body["messages"]);
    let resumes = |last: &Value| last["role"] == "user" || last["content"][0]["text"] == "Paused. ";
    require(messages.last().is_some_and(resumes), "prefill is not supported")?;
    let ids = |message: &Value, kind: &str, key: &str| -> Vec<Value> {
        items(&message["content"])
            .iter()
            .filter(|block| block["type"] == kind)
            .map(|block| block[key].clone())
            .collect()
    };
    let mut open = Vec::new();
    for message in messages {
        require(message["content"] != "" && message["content"] != Value::Array(vec![]), "a message is empty")?;
        require(ids(message, "tool_result", "tool_use_id") == open, "each tool_use needs its tool_result next")?;
        open = ids(message, "tool_use", "id");
        require(open.is_empty() || issued.contains(&message["content"]), "thinking blocks cannot be modified")?;
    }
    Ok(())
}

fn gemini(body: &Value, issued: &[Value]) -> Verdict {
    only(body, "systemInstruction contents tools generationConfig")?;
    let settings = &body["generationConfig"];
    only(settings, "maxOutputTokens responseMimeType responseJsonSchema thinkingConfig")?;
    require(
        settings["responseJsonSchema"].is_null() || settings["responseMimeType"] == "application/json",
        "no MIME type",
    )?;
    let mut open = Vec::new();
    for turn in items(&body["contents"]) {
        require(
            (turn["role"] == "user" || turn["role"] == "model") && !items(&turn["parts"]).is_empty(),
            "a turn is malformed",
        )?;
        let of = |kind: &'static str| items(&turn["parts"]).iter().filter_map(move |part| part.get(kind));
        let named = |kind| of(kind).map(|part| (part["name"].clone(), part["id"].clone())).collect::<Vec<_>>();
        require(named("functionResponse") == open, "each functionCall needs its functionResponse next")?;
        require(of("functionResponse").all(|part| part["response"].is_object()), "a response must be an object")?;
        open = named("functionCall");
        require(
            open.is_empty() || issued.contains(&turn["parts"]),
            "a function call is missing its thought signature",
        )?;
    }
    Ok(())
}
