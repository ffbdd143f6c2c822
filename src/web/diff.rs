//! A patch, file by file.

use maud::{Markup, html};

use crate::approvals::visible;
use crate::model::words;

/// More than this is left to the plain patch, and the page says so.
const MAX_BYTES: usize = 400_000;

/// `whole` is the address of the plain patch.
pub fn render(patch: &[u8], whole: &str) -> Markup {
    let (shown, rest) = patch.split_at(patch.len().min(MAX_BYTES));
    // Characters that reorder or hide code are spelled out, as in an approval.
    let text = visible(&String::from_utf8_lossy(shown));
    let lines: Vec<&str> = text.lines().collect();
    html! {
        @if !rest.is_empty() {
            p.warning {
                "This page leaves out the last " (words::count(rest.split(|byte| *byte == b'\n').count(), "line")) ". "
                a href=(whole) { "Read the whole patch" } " before you merge."
            }
        }
        @for lines in lines.chunk_by(|_, next| !next.starts_with("diff --git ")) { (file(lines)) }
    }
}

fn file(lines: &[&str]) -> Markup {
    let (head, body) = lines.split_at(lines.iter().position(|line| line.starts_with("@@")).unwrap_or(lines.len()));
    let paths = head.first().map_or("", |line| line.trim_start_matches("diff --git "));
    // "a/NAME b/NAME" is split in the middle, since a name may itself hold " b/".
    let halves = paths
        .split_at_checked(paths.len() / 2)
        .and_then(|(old, new)| old.strip_prefix("a/").zip(new.strip_prefix(" b/")));
    let name = halves.filter(|(old, new)| old == new).map_or(paths, |(name, _)| name);
    let is_telling = |line: &&&str| !["index ", "--- ", "+++ "].iter().any(|plain| line.starts_with(plain));
    let count = |sign: char| body.iter().filter(|line| line.starts_with(sign)).count();
    html! {
        details.file open data-key=(name) {
            summary { span.name { (name) } span.added { "+" (count('+')) } span.removed { "−" (count('-')) } }
            pre.diff tabindex="0" { code {
                @for line in head.iter().skip(1).filter(is_telling) { span.hunk { (line) "\n" } }
                @for line in body {
                    @match line.bytes().next() {
                        Some(b'+') => { ins { (line) "\n" } }
                        Some(b'-') => { del { (line) "\n" } }
                        Some(b'@' | b'\\') => { span.hunk { (line) "\n" } }
                        _ => { span { (line) "\n" } }
                    }
                }
            } }
        }
    }
}
