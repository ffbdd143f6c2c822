//! Writing a role's answer out for people.

use serde_json::Value;

/// Fields a line each, with the naming ones first and the empty ones left out.
pub fn outline(answer: &Value) -> String {
    match answer {
        Value::String(text) => text.trim().into(),
        Value::Array(items) => {
            items.iter().map(|item| format!("\n- {}", outline(item).replace('\n', "\n  "))).collect()
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), outline(value))).collect();
            fields.retain(|(_, text)| !text.is_empty());
            fields.sort_by_key(|(name, _)| !["summary", "question", "title", "name", "path"].contains(name));
            let line = |(name, text): (&str, String)| {
                format!("{name}:{}{text}", if text.starts_with('\n') { "" } else { " " })
            };
            fields.into_iter().map(line).collect::<Vec<_>>().join("\n")
        }
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
