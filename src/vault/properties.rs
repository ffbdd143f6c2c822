//! A note's properties as keys with texts, one at a time, so that `title: Rust: what is new?` spoils none of the others.

use serde_json::Value;

use super::frontmatter;

/// In the order of the note. A list is JSON, and a property without a value is left out.
pub fn of(note: &str) -> Vec<(String, String)> {
    let note = super::note::regular(note.into());
    frontmatter::entries(frontmatter::split(&note).0).iter().filter_map(|entry| read(entry)).collect()
}

fn read(entry: &str) -> Option<(String, String)> {
    let (key, typed) = entry.split_once(':')?;
    let parsed = yaml_serde::from_str::<serde_json::Map<String, Value>>(entry).ok();
    let (key, value) = match parsed.and_then(|fields| fields.into_iter().next()) {
        Some((key, Value::String(text))) => (key, text),
        Some((_, Value::Null)) => return None,
        // YAML takes [[Note]] for a list in a list.
        Some((key, value @ (Value::Array(_) | Value::Object(_)))) if !typed.trim().starts_with("[[") => {
            (key, value.to_string())
        }
        // As typed, version 3.10 stays 3.10.
        Some((key, Value::Number(_) | Value::Bool(_))) => (key, typed.split(" #").next()?.into()),
        _ => (key.trim().into(), typed.into()),
    };
    Some((key, value.trim().to_owned())).filter(|(_, value)| !value.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_property_is_read_by_itself() {
        let note = "---\r\ntitle: Rust: what is new?\r\nversion: 3.10 # pinned\r\ntags:\r\n  - a\r\n  - 2\r\n\
            none:\r\n# a remark\r\nup: [[Home]]\r\n\"a: b\": 'quoted'\r\nlist: [x, y]\r\n---\r\nbody: no";
        let read: Vec<String> = super::of(note).iter().map(|(key, value)| format!("{key}={value}")).collect();
        let expected = [
            "title=Rust: what is new?",
            "version=3.10",
            "tags=[\"a\",2]",
            "up=[[Home]]",
            "a: b=quoted",
            "list=[\"x\",\"y\"]",
        ];
        assert_eq!(read, expected);
    }
}
