//! Describing a tool's arguments to a model, and reading what it gives.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::Call;
use crate::error::{Error, Result};
use crate::model::text;

pub(super) fn read<T: Call>(arguments: &Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        Error::invalid(format!("The arguments do not fit {}: {}.", T::NAME, text::one_line(&error.to_string(), 300)))
    })
}

/// The value in the schema's types, where its meaning is plain: models write "#12" for 12, and 12 for [12].
pub(super) fn fitted(value: Value, schema: &Value) -> Value {
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("object", Value::Null) => json!({}),
        ("object", Value::Object(fields)) => {
            // Some fill in every field that they have no use for.
            let given = fields.into_iter().filter(|(_, field)| !field.is_null() && *field != "");
            Value::Object(
                given.map(|(name, field)| (name.clone(), fitted(field, &schema["properties"][&name]))).collect(),
            )
        }
        ("array", Value::Array(items)) => items.into_iter().map(|item| fitted(item, &schema["items"])).collect(),
        ("array", item) => json!([fitted(item, &schema["items"])]),
        ("integer", Value::String(text)) => {
            text.trim().trim_start_matches('#').parse::<i64>().map_or(json!(text), Value::from)
        }
        ("integer", Value::Number(number)) => {
            number.to_string().trim_end_matches(".0").parse::<i64>().map_or(json!(number), Value::from)
        }
        ("boolean", Value::String(text)) => text.parse::<bool>().map_or(json!(text), Value::from),
        ("string", value @ (Value::Number(_) | Value::Bool(_))) => value.to_string().into(),
        (_, value) => value,
    }
}

/// The schema without what costs tokens and tells a model nothing. Some clients also refuse a list of types.
pub(super) fn schema_of<T: JsonSchema>() -> Value {
    let trim = |schema: &mut schemars::Schema| {
        for key in ["title", "format", "default", "minimum", "maximum", "additionalProperties"] {
            schema.remove(key);
        }
        if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
            schema.insert("type".into(), first);
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
    };
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(trim)).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    schema
}
