//! The JSON Schema that an answer or a tool's arguments have to fit.

use std::fmt;
use std::sync::Arc;

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::model::text;

/// The schema of an object. Models write its fields in alphabetical order, so name a reason to sort before its verdict.
#[derive(Clone)]
pub struct Shape {
    schema: Value,
    compiled: Arc<(Schemas, SchemaIndex)>,
}

impl Shape {
    /// The shape of a struct. Doc comments on its fields reach the model.
    pub fn of<T: JsonSchema>() -> Result<Self> {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        Self::new(schema.to_value())
    }

    pub fn new(schema: Value) -> Result<Self> {
        const PLACE: &str = "lodge://shape/";
        if schema["type"] != "object" {
            return Err(Error::invalid("A schema for a model has to describe an object."));
        }
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        // The default loader would read whatever file a `$ref` names.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let invalid = |error: boon::CompileError| Error::invalid(format!("The schema is not valid: {error:#}."));
        compiler.add_resource(PLACE, schema.clone()).map_err(invalid)?;
        let index = compiler.compile(PLACE, &mut schemas).map_err(invalid)?;
        Ok(Self { schema, compiled: Arc::new((schemas, index)) })
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Says what does not fit. That quotes the value, so it is for the model and not for a log.
    pub fn check(&self, value: Value) -> Result<Value, String> {
        let (schemas, index) = &*self.compiled;
        let problems = |error: boon::ValidationError<'_, '_>| {
            let listed: Vec<String> = error.causes.iter().map(ToString::to_string).collect();
            text::one_line(&listed.join("; "), 600).into_owned()
        };
        schemas.validate(&value, *index).map_err(problems)?;
        Ok(value)
    }

    /// Finds the object in an answer, which may have thinking before it and a code fence around it.
    pub fn read(&self, answer: &str) -> Result<Value, String> {
        let thought = answer.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
        let answer = thought.map_or(answer, |(_, answer)| answer);
        let object = answer.find('{').zip(answer.rfind('}')).and_then(|(start, end)| answer.get(start..=end));
        let value = serde_json::from_str(object.ok_or("it holds no JSON object")?);
        self.check(value.map_err(|error| format!("it is not JSON ({error})"))?)
    }

    /// The schema in the subset that providers enforce, with its limits moved into words. None if it cannot be said there.
    pub(super) fn strict(&self) -> Option<Value> {
        strict(&self.schema)
    }
}

fn strict(schema: &Value) -> Option<Value> {
    let (mut kept, mut words) = (Map::new(), Vec::new());
    for (key, value) in schema.as_object()? {
        let (key, value) = match key.as_str() {
            "type" | "enum" => (key.as_str(), value.clone()),
            "const" => ("enum", json!([value])),
            "items" => ("items", strict(value)?),
            "anyOf" | "oneOf" => ("anyOf", value.as_array()?.iter().map(strict).collect::<Option<_>>()?),
            "properties" => {
                let fields = value.as_object()?.iter().map(|(name, field)| Some((name.clone(), strict(field)?)));
                ("properties", fields.collect::<Option<_>>()?)
            }
            "description" => {
                words.insert(0, value.as_str()?.to_owned());
                continue;
            }
            "additionalProperties" if *value == false => continue,
            "required" | "title" | "default" | "$schema" => continue,
            "additionalProperties" | "patternProperties" | "prefixItems" | "allOf" | "$ref" => return None,
            _ => {
                words.push(format!("({key}: {value})"));
                continue;
            }
        };
        kept.insert(key.into(), value);
    }
    let is_object =
        |kind: &Value| kind == "object" || kind.as_array().is_some_and(|all| all.contains(&"object".into()));
    if is_object(&schema["type"]) {
        let names: Vec<String> = kept.get("properties")?.as_object()?.keys().cloned().collect();
        kept.extend([("required".into(), names.into()), ("additionalProperties".into(), false.into())]);
    }
    if !["type", "enum", "anyOf"].iter().any(|key| kept.contains_key(*key)) {
        return None;
    }
    kept.extend((!words.is_empty()).then(|| ("description".into(), words.join(" ").into())));
    Some(kept.into())
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.schema)
    }
}
