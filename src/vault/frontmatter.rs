//! The YAML block at the top of a note.

use yaml_serde::{Mapping, Value};

/// A larger block is no list of properties, and slow to parse.
const MAX_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Frontmatter(Mapping);

/// The block, if the note has one, and where the rest begins.
pub fn split(text: &str) -> (&str, usize) {
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else { return ("", 0) };
    let mut end = opening.len();
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return (&text[opening.len()..end], end + line.len());
        }
        end += line.len();
    }
    ("", 0)
}

impl Frontmatter {
    /// The error says what is wrong with it.
    pub fn parse(block: &str) -> Result<Self, String> {
        if block.len() > MAX_BYTES {
            return Err("it is larger than 256 KiB".into());
        }
        let depths = block.bytes().scan(0_usize, |depth, byte| {
            *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(b"]}".contains(&byte).into());
            Some(*depth)
        });
        if depths.max() > Some(MAX_DEPTH) {
            return Err("it is nested too deeply".into());
        }
        match yaml_serde::from_str(block) {
            Ok(Value::Mapping(fields)) => Ok(Self(fields)),
            Ok(Value::Null) => Ok(Self::default()),
            Ok(_) => Err("it is not a list of properties".into()),
            // The parser's own message may quote the note.
            Err(error) => Err(match error.location() {
                Some(place) => format!("line {} is not valid YAML", place.line() + 1),
                None => "it is not valid YAML".into(),
            }),
        }
    }

    /// The values under any of these keys, in any letter case.
    pub fn values(&self, keys: &[&str]) -> Vec<String> {
        self.texts(|key| keys.iter().any(|wanted| wanted.eq_ignore_ascii_case(key)))
    }

    /// The values whose keys are wanted, with lists taken apart.
    pub fn texts(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let mut texts = Vec::new();
        let fields = self.0.iter().filter(|(key, _)| wanted(key.as_str().unwrap_or_default()));
        fields.for_each(|(_, value)| flatten(value, &mut texts));
        texts
    }
}

fn flatten(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) if !text.trim().is_empty() => texts.push(text.trim().into()),
        Value::Number(number) => texts.push(number.to_string()),
        Value::Bool(truth) => texts.push(truth.to_string()),
        Value::Sequence(values) => values.iter().for_each(|value| flatten(value, texts)),
        Value::Mapping(fields) => fields.values().for_each(|value| flatten(value, texts)),
        Value::Tagged(tagged) => flatten(&tagged.value, texts),
        Value::String(_) | Value::Null => {}
    }
}
