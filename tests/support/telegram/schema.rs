//! Checks requests against the published Bot API specification, when the public data is at hand.

use std::sync::LazyLock;

use serde_json::Value;

use super::request::Request;
use crate::support::public_data;

static SPECIFICATION: LazyLock<Option<Result<Value, String>>> = LazyLock::new(|| {
    std::env::var_os("LODGE_TEST_DATA")?;
    let path = public_data().join("telegram-api.json");
    let bytes = std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()));
    Some(bytes.map(|bytes| serde_json::from_slice(&bytes).unwrap()))
});

pub(super) fn violations(request: &Request) -> Vec<String> {
    let specification = match &*SPECIFICATION {
        None => return Vec::new(),
        Some(Err(unreadable)) => return vec![unreadable.clone()],
        Some(Ok(specification)) => specification,
    };
    let mut methods = specification["methods"].as_object().unwrap().iter();
    match methods.find(|(name, _)| name.eq_ignore_ascii_case(&request.method)) {
        Some((name, method)) => check_fields(&specification["types"], method, &request.params, name),
        None => vec![format!("{} is not a method", request.method)],
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn check_fields(types: &Value, definition: &Value, object: &Value, path: &str) -> Vec<String> {
    let fields = list(&definition["fields"]);
    let mut found = Vec::new();
    for field in fields {
        let name = field["name"].as_str().unwrap();
        match object.get(name) {
            Some(value) => found.extend(check_any(types, list(&field["types"]), value, &format!("{path}.{name}"))),
            None if field["required"] == true => found.push(format!("{path}.{name} is missing")),
            None => {}
        }
    }
    let unknown = object.as_object().unwrap().keys().filter(|key| !fields.iter().any(|field| field["name"] == **key));
    found.extend(unknown.map(|key| format!("{path}.{key} is not a field")));
    found
}

/// The violations under the alternative that fits best.
fn check_any(types: &Value, alternatives: &[Value], value: &Value, path: &str) -> Vec<String> {
    let attempts = alternatives.iter().map(|name| check(types, name.as_str().unwrap(), value, path));
    attempts.min_by_key(Vec::len).unwrap_or_default()
}

fn check(types: &Value, name: &str, value: &Value, path: &str) -> Vec<String> {
    match (name, name.strip_prefix("Array of "), value) {
        ("Integer", _, Value::Number(number)) if number.is_i64() => Vec::new(),
        ("Float", _, Value::Number(_)) | ("String", _, Value::String(_)) | ("Boolean", _, Value::Bool(_)) => Vec::new(),
        ("InputFile", _, Value::String(text)) if text.starts_with("attach://") => Vec::new(),
        (_, Some(item), Value::Array(items)) => {
            items.iter().enumerate().flat_map(|(i, value)| check(types, item, value, &format!("{path}[{i}]"))).collect()
        }
        (_, None, Value::Object(_)) if types.get(name).is_some() && name != "InputFile" => {
            match list(&types[name]["subtypes"]) {
                [] => check_fields(types, &types[name], value, path),
                subtypes => check_any(types, subtypes, value, path),
            }
        }
        _ => vec![format!("{path} should be {name}, not {value}")],
    }
}
