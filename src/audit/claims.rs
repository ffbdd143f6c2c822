//! Holding what the auditor claims against the files.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{MAX_FILE_BYTES, code, secrets};
use crate::files;
use crate::model::{Gravity, text};

const SECRET: &str = "secret";

/// A weakness, as the auditor's schema has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weakness {
    pub title: String,
    pub category: String,
    pub severity: Gravity,
    pub path: String,
    pub line: i64,
    /// It only serves to find the line, and may hold a secret.
    #[serde(default, skip_serializing)]
    quote: String,
    pub attack: String,
    pub fix: String,
    /// It stays the same when the line moves.
    #[serde(skip)]
    pub key: String,
}

impl Weakness {
    pub(super) fn secret(path: &str, line: usize, kind: &str) -> Self {
        Self {
            title: format!("{} holds {kind}", crate::codebase::name_of(path)),
            category: SECRET.into(),
            severity: Gravity::Critical,
            path: path.into(),
            line: line as i64,
            quote: String::new(),
            attack: "Anyone who can read the repository or its history can use it.".into(),
            fix: "Revoke it, and read its successor from the environment.".into(),
            key: String::new(),
        }
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }

    /// Settles its place in the folder, adds the secrets of its file to `known`, and says whether it is there as quoted.
    pub(super) fn verify(&mut self, root: &Path, known: &mut Vec<String>) -> bool {
        let Some((path, text)) = read(root, &self.path) else { return false };
        let found = secrets::find(&path, text.as_bytes(), text.as_bytes());
        known.extend(found.into_iter().filter_map(|secret| Some(text.get(secret.range)?.to_owned())));
        known.extend(secrets::suspects(&path, &text));
        let lines: Vec<&str> = text.lines().collect();
        let cited = usize::try_from(self.line.saturating_sub(1)).ok();
        let quoted = line_of(&self.quote, &lines, cited);
        let at = quoted.or(cited);
        let Some(at) = at.filter(|at| *at < lines.len()) else { return false };
        // A password such as a plain word has no shape to know it by.
        let is_shapeless = self.category == SECRET && secrets::redact(lines[at], &[]) == lines[at];
        let values = if is_shapeless { values_in(lines[at]) } else { Vec::new() };
        let line = secrets::redact(lines[at].trim(), &values);
        let earlier = lines[..at].iter().filter(|other| other.trim() == lines[at].trim()).count();
        self.key = format!("{}:{path}", text::short_hash(&[&self.category, &line, &earlier.to_string()]));
        (self.path, self.line) = (path, at as i64 + 1);
        known.extend(values);
        quoted.is_some()
    }

    pub(super) fn redact(&mut self, known: &[String]) {
        for (words, limit) in [(&mut self.title, 120), (&mut self.attack, 1000), (&mut self.fix, 1000)] {
            *words = text::one_line(&secrets::redact(words, known), limit).into_owned();
        }
        self.path = text::one_line(&secrets::redact(&self.path, &[]), 300).into_owned();
        self.quote.clear();
    }
}

/// The line nearest to the cited one at which a quote begins. Models miscount lines more often than they miscopy them.
///
/// A weakness that is set aside does not block, so spacing, quotation marks and elisions make no difference.
fn line_of(quote: &str, lines: &[&str], cited: Option<usize>) -> Option<usize> {
    let squeezed = |text: &str| text.replace(|c: char| c.is_whitespace() || "\"'`\\".contains(c), "");
    // It may come with its number in a listing, or its sign in a patch.
    let first = quote.trim().lines().next().unwrap_or_default();
    let first = first.trim_start_matches(|c: char| c.is_ascii_digit() || "+:|".contains(c));
    let pieces = first.split(secrets::HIDDEN).flat_map(|piece| piece.split("...")).flat_map(|piece| piece.split('…'));
    let Some(piece) = pieces.map(squeezed).max_by_key(String::len).filter(|piece| !piece.is_empty()) else {
        return cited;
    };
    let (mut text, mut ends) = (String::new(), Vec::new());
    for line in lines {
        text += &squeezed(line);
        ends.push(text.len());
    }
    let found = text.match_indices(&piece).map(|(start, _)| ends.partition_point(|end| *end <= start));
    // A character or two are everywhere.
    found.filter(|at| piece.len() > 3 || Some(*at) == cited).min_by_key(|at| at.abs_diff(cited.unwrap_or_default()))
}

/// A file's path from the root and its text, if it really lies in there.
pub fn read(root: &Path, path: &str) -> Option<(String, String)> {
    let (root, real) = (root.canonicalize().ok()?, root.join(path.trim()).canonicalize().ok()?);
    let path = real.strip_prefix(root).ok().filter(|_| real.is_file())?.to_string_lossy().into_owned();
    let bytes = files::read_bytes(&real, MAX_FILE_BYTES).ok()?;
    Some((path, crate::codebase::decode(&bytes)))
}

/// The strings in a line, and the bare value that it ends with.
fn values_in(line: &str) -> Vec<String> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| code::built(r#""([^"]*)"|'([^']*)'|`([^`]*)`|[:=][ \t]*([^\s"'`()]+)[ \t]*$"#));
    let values = VALUE.captures_iter(line.as_bytes()).filter_map(|captures| captures.iter().skip(1).flatten().next());
    values.filter(|value| value.len() > 3).map(|value| String::from_utf8_lossy(value.as_bytes()).into()).collect()
}
