//! The YAML block at the top of a note.

use yaml_serde::{Mapping, Value};

use super::tags;
use crate::model::text;

/// A larger block is no list of properties, and slow to parse.
const MAX_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 100;
const MOST_SALVAGED: usize = 200;
pub const TAGS: [&str; 2] = ["tags", "tag"];

#[derive(Clone, Debug, Default)]
pub struct Frontmatter(Mapping);

/// The block, if the note has one, and where the rest begins.
pub fn split(text: &str) -> (&str, usize) {
    // After empty lines, a rule opens properties only if one follows it. A private note must not lose its tag to a slip.
    let blank = text.len() - text.trim_start_matches(['\r', '\n']).len();
    let mut lines = text[blank..].split_inclusive('\n');
    let is_property =
        |line: &str| line.split_once(':').is_some_and(|(key, _)| !key.is_empty() && !key.contains(char::is_whitespace));
    if blank > 0 && !lines.clone().nth(1).is_some_and(is_property) {
        return ("", 0);
    }
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else { return ("", 0) };
    let start = blank + opening.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return (&text[start..end], end + line.len());
        }
        end += line.len();
    }
    ("", 0)
}

/// The text of each property, with its further lines.
pub fn entries(block: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in block.lines().filter(|line| !line.starts_with('#')) {
        match entries.last_mut() {
            Some(entry) if line.is_empty() || line.starts_with([' ', '\t', '-']) => entry.extend(["\n", line]),
            _ => entries.push(line.into()),
        }
    }
    entries
}

/// The tags that were typed with their `#`, which YAML takes for comments.
pub fn unquoted_tags(block: &str) -> Vec<String> {
    let has_tags = |entry: &&String| {
        entry.split_once(':').is_some_and(|(key, _)| TAGS.iter().any(|name| name.eq_ignore_ascii_case(key)))
    };
    entries(block).iter().filter(has_tags).flat_map(|entry| tags::names(entry)).map(Into::into).collect()
}

/// Dataview's `key:: value`, as a line of its own or in brackets.
pub fn inline_fields(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = line.split("::");
    parts.clone().zip(parts.skip(1)).map(|(before, after)| match before.rsplit_once(['[', '(']) {
        Some((_, key)) => (text::bare_name(key), after.split([']', ')']).next().unwrap_or_default()),
        None => (text::bare_name(before), after),
    })
}

/// The error says which limit a block is past.
pub fn check_limits(block: &str) -> Result<(), String> {
    if block.len() > MAX_BYTES {
        return Err("it is larger than 256 KiB".into());
    }
    let brackets = block.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(b"]}".contains(&byte).into());
        Some(*depth)
    });
    let indents = block.lines().filter(|line| !line.trim().is_empty()).scan(Vec::new(), |open, line| {
        let indent = line.len() - line.trim_start().len();
        open.truncate(open.partition_point(|outer| *outer < indent));
        open.push(indent);
        Some(open.len() + line.split_whitespace().take_while(|word| matches!(*word, "-" | "?")).count())
    });
    if brackets.chain(indents).max() > Some(MAX_DEPTH) { Err("it is nested too deeply".into()) } else { Ok(()) }
}

impl Frontmatter {
    /// Reads a faulty block one property at a time, so that a slip in one spoils none of the others.
    pub fn salvage(block: &str) -> Self {
        let mut fields = Self::default();
        for entry in entries(block).iter().take(MOST_SALVAGED) {
            let as_typed = || entry.split_once(':').map(|(key, value)| (key.trim().into(), value.into()));
            let parsed = Self::parse(entry).ok().and_then(|one| one.0.into_iter().next());
            let Some((key, value)) = parsed.or_else(as_typed) else { continue };
            fields.add(key, value);
        }
        fields
    }

    /// The properties of a block that is opened and never closed, up to the first empty line.
    pub fn unclosed(text: &str) -> Self {
        let mut lines = text.trim_start().lines();
        let is_opened = lines.next().is_some_and(|line| line.trim_end() == "---");
        let block = lines.take_while(|line| is_opened && !line.trim().is_empty()).take(MOST_SALVAGED);
        Self::salvage(&block.collect::<Vec<_>>().join("\n"))
    }

    /// Each value with its key, with lists taken apart.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().flat_map(|(key, value)| {
            let mut texts = Vec::new();
            flatten(value, &mut texts);
            texts.into_iter().map(|text| (key.as_str().unwrap_or_default(), text))
        })
    }

    fn add(&mut self, key: Value, value: Value) {
        if let Value::Sequence(values) = self.0.entry(key).or_insert(Value::Sequence(Vec::new())) {
            values.push(value);
        }
    }

    /// The error says what is wrong with it.
    pub fn parse(block: &str) -> Result<Self, String> {
        check_limits(block)?;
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
        self.pairs().filter(|(key, _)| wanted(key)).map(|(_, text)| text).collect()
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

#[cfg(test)]
mod tests {
    #[test]
    fn properties_after_an_empty_line_count_and_a_rule_does_not() {
        assert_eq!(super::split("\n---\ntags: [private]\n---\nbody"), ("tags: [private]\n", 25));
        assert_eq!(super::split("\n---\n- [ ] a task\n---\n"), ("", 0));
    }
}
