//! Walking XML from outside, to a limited depth.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use regex::Regex;

use crate::error::{Error, ErrorKind, Result};

const MAX_DEPTH: usize = 200;

/// Shows each element to `visit`. Broken XML is [`ErrorKind::Invalid`], and too deep a nest [`ErrorKind::Refused`].
pub fn walk(text: &str, mut visit: impl FnMut(&BytesStart<'_>) -> Result<()>) -> Result<()> {
    let (mut reader, mut depth) = (Reader::from_str(text), 0_usize);
    loop {
        let step = match reader.read_event() {
            Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                Err(Error::refused(format!("Its elements nest more than {MAX_DEPTH} deep.")))
            }
            Ok(Event::Start(tag)) => visit(&tag).map(|()| depth += 1),
            Ok(Event::Empty(tag)) => visit(&tag),
            Ok(Event::End(_)) => {
                depth = depth.saturating_sub(1);
                Ok(())
            }
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Ok(Event::Eof) => Err(Error::invalid("It ends before its elements do.")),
            Ok(_) => Ok(()),
            Err(error) => Err(Error::invalid(format!("It is not XML: {error}."))),
        };
        step.map_err(|error| {
            let read = text.bytes().take(reader.buffer_position() as usize);
            error.at(format!("line {}", read.filter(|byte| *byte == b'\n').count() + 1))
        })?;
    }
}

/// The encoding that the document's declaration names.
pub fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
    let declaration = head.split_once("<?xml")?.1.split_once("?>")?.0;
    let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

/// The first element's name without its prefix, and the document from there on.
pub fn root(text: &str) -> Option<(&str, &str)> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(_) | Event::Empty(_) => break,
            Event::Eof => return None,
            _ => {}
        }
    }
    let rest = &text[text.get(..reader.buffer_position() as usize)?.rfind('<')?..];
    Some((name_in(&rest[1..]).rsplit(':').next()?, rest))
}

/// Refuses too deep a nest, and leaves every other fault to the parser that follows.
pub fn check_depth(text: &str) -> Result<()> {
    walk(text, |_| Ok(())).or_else(|error| if error.kind == ErrorKind::Refused { Err(error) } else { Ok(()) })
}

/// The document with each & that begins no reference escaped, as many a feed's publisher forgets to.
pub fn escape_ampersands(bytes: &[u8]) -> Vec<u8> {
    let (mut escaped, mut is_literal) = (Vec::with_capacity(bytes.len()), false);
    for (at, byte) in bytes.iter().enumerate() {
        let rest = &bytes[at..];
        is_literal = if is_literal { !rest.starts_with(b"]]>") } else { rest.starts_with(b"<![CDATA[") };
        let after_name = || rest[1..].iter().take(32).find(|next| !next.is_ascii_alphanumeric() && **next != b'#');
        escaped.push(*byte);
        if *byte == b'&' && !is_literal && after_name() != Some(&b';') {
            escaped.extend(b"amp;");
        }
    }
    escaped
}

/// The document with the markup inside these elements escaped, so that it is their text. It ends with the item or
/// entry. An element of the type `xhtml` is left as it is, and any other that holds markup gets the type `html`.
pub fn escape_markup(text: &str, elements: &[&str]) -> String {
    static XHTML: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\stype\s*=\s*["']xhtml"#).expect("the pattern is sound"));
    let (mut escaped, mut rest, mut inside) = (String::with_capacity(text.len()), text, None);
    while let Some(at) = rest.find('<') {
        escaped.push_str(&rest[..at]);
        rest = &rest[at..];
        let through = |end: &str| rest.find(end).map_or(rest, |at| &rest[..at + end.len()]);
        let closes = |name: &str| rest.strip_prefix("</").is_some_and(|tag| name_in(tag) == name);
        let (piece, instead): (_, Option<Cow<'_, str>>) = match inside {
            _ if rest.starts_with("<![CDATA[") => (through("]]>"), None),
            _ if rest.starts_with("<!--") => (through("-->"), Some("".into())),
            Some(name) if !closes(name) && !closes("item") && !closes("entry") => ("<", Some("&lt;".into())),
            _ => {
                let (tag, name) = (through(">"), name_in(&rest[1..]));
                let is_prose = elements.contains(&name) && !tag.ends_with("/>") && !XHTML.is_match(tag);
                inside = is_prose.then_some(name);
                let next = rest[tag.len()..].split_once('<').map_or("", |(_, next)| next);
                let holds_markup = is_prose && next.starts_with(char::is_alphabetic);
                (tag, holds_markup.then(|| format!("<{name} type='html'>").into()))
            }
        };
        escaped.push_str(instead.as_deref().unwrap_or(piece));
        rest = &rest[piece.len()..];
    }
    escaped + rest
}

/// The name that a tag begins with, after its `<`.
fn name_in(tag: &str) -> &str {
    tag.split(|c: char| c.is_whitespace() || "/<>".contains(c)).next().unwrap_or(tag)
}
