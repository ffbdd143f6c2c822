//! Telling the code that runs from the comments around it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::codebase::{Purpose, ending_of, name_of};

/// Each syntax matches comments, and also strings, since what looks like a comment in a string is none.
static SLASHES: LazyLock<Regex> = LazyLock::new(|| {
    built(r#"//.*|/\*(?s:.*?)\*/|\\.|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\(?s:.))*`"#)
});
static RUST: LazyLock<Regex> = LazyLock::new(|| {
    built(r###"//.*|/\*(?s:.*?)\*/|r##"(?s:.*?)"##|r#"(?s:.*?)"#|\br"[^"]*"|"(?:[^"\\]|\\(?s:.))*"|'\\?.'"###)
});
static HASHES: LazyLock<Regex> =
    LazyLock::new(|| built(r#"(?:^|[ \t])#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#));
static RUST_TESTS: LazyLock<Regex> =
    LazyLock::new(|| built(r"^#\[cfg\((?:all\()?test\b.*\s+(?:#.*\s+)*(?:pub\S* )?mod \w+ \{"));
static RUST_BRACES: LazyLock<Regex> = LazyLock::new(|| built(&format!("{}|[{{}}]", RUST.as_str())));

/// Patterns work on bytes and know only ASCII, which makes them quick to build and to run.
pub fn pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).unicode(false).multi_line(true).crlf(true).build()
}

pub fn built(text: &str) -> Regex {
    pattern(text).expect("a built-in pattern is valid")
}

/// The text with spaces in place of its comments, so that every offset and line stays where it was.
pub fn without_comments(path: &str, text: &[u8]) -> Vec<u8> {
    let ending = ending_of(path);
    let syntax = match ending {
        "rs" => &RUST,
        "py" | "rb" | "ex" | "sh" | "yml" | "yaml" | "toml" | "ini" | "cfg" | "conf" | "tf" | "" => &HASHES,
        _ if name_of(path).starts_with(".env") => &HASHES,
        _ if crate::codebase::is_program(path) => &SLASHES,
        _ => return text.to_vec(),
    };
    let mut code = text.to_vec();
    for found in syntax.find_iter(text) {
        let is_comment = match found.as_bytes().trim_ascii_start() {
            [b'/' | b'#', ..] => true,
            // A docstring stands alone, where any other string follows an operator or a bracket.
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if ending == "py" => {
                let before = code[..found.start()].strip_suffix(b"r").unwrap_or(&code[..found.start()]);
                !matches!(before.trim_ascii_end().last(), Some(b'=' | b'(' | b',' | b'+' | b'f' | b'['))
            }
            _ => false,
        };
        if is_comment {
            blank(&mut code[found.range()]);
        }
    }
    code
}

fn blank(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// What of a file is the product's own, at the same offsets: all of it but Rust's test modules, or nothing.
pub fn product<'a>(path: &str, text: &'a [u8], purpose: Purpose) -> Cow<'a, [u8]> {
    let (mut own, mut from) = (Cow::Borrowed(if purpose == Purpose::Product { text } else { &text[..0] }), 0);
    while ending_of(path) == "rs"
        && let Some(opening) = RUST_TESTS.find_at(&own, from).map(|found| found.range())
    {
        let mut depth = 1;
        let closing = RUST_BRACES.find_iter(&text[opening.end..]).find(|token| {
            depth += i32::from(token.as_bytes() == b"{") - i32::from(token.as_bytes() == b"}");
            depth == 0
        });
        from = closing.map_or(text.len(), |brace| opening.end + brace.end());
        blank(&mut own.to_mut()[opening.start..from]);
    }
    own
}

/// The line that holds an offset, within reason.
pub fn line_at(text: &[u8], offset: usize) -> &[u8] {
    const REACH: usize = 400;
    let other = |byte: &&u8| **byte != b'\n';
    let before = text[..offset].iter().rev().take(REACH).take_while(other).count();
    &text[offset - before..offset + text[offset..].iter().take(REACH).take_while(other).count()]
}

/// From an offset to the bracket that closes the first one opened after it.
pub fn call_at(text: &[u8], offset: usize) -> &[u8] {
    let rest = &text[offset..text.len().min(offset + 4000)];
    let mut depth = 0;
    let closes = |byte: &u8| {
        depth += i32::from(b"({".contains(byte)) - i32::from(b")}".contains(byte));
        depth <= 0 && b")}".contains(byte)
    };
    rest.iter().position(closes).map_or(rest, |end| &rest[..=end])
}

/// Turns rising offsets into line numbers, in one pass.
pub fn line_counter(text: &[u8]) -> impl FnMut(usize) -> usize {
    let (mut reached, mut line) = (0, 1);
    move |offset| {
        line += text[reached..offset].iter().filter(|byte| **byte == b'\n').count();
        reached = offset;
        line
    }
}

/// Whether the line carries a mark by which its author has accepted what an audit would say of it.
pub fn is_allowed(line: &[u8]) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| built("(?:audit|gitleaks):allow|allowlist secret|nosec|nosemgrep"));
    MARK.is_match(line)
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_go_and_strings_stay() {
        let cases = [
            ("a.js", "get('http://a') // b\n/* c\nd */ e", "get('http://a') e"),
            ("a.rs", "fn a<'a>(b: &'a str) { '\"'; r#\"//\"# } // c", "fn a<'a>(b: &'a str) { '\"'; r#\"//\"# }"),
            ("a.py", "def a():\n    \"\"\"b\"\"\"\n    c = \"\"\"d # e\"\"\" # f", "def a(): c = \"\"\"d # e\"\"\""),
            ("a.yml", "# a\nb: c#d # e", "b: c#d"),
        ];
        for (path, text, expected) in cases {
            let code = String::from_utf8(super::without_comments(path, text.as_bytes())).unwrap();
            assert_eq!(code.len(), text.len());
            assert_eq!(code.split_whitespace().collect::<Vec<_>>().join(" "), expected);
        }
    }
}
