//! The tools that read, find and change files.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, OUTPUT_BYTES, Risk, Tool, Tree, tool};
use crate::error::{Error, Result};
use crate::model::text::one_line;

/// Leaves room for a word on what was left out.
const ROOM: usize = OUTPUT_BYTES - 200;
const LONGEST_LINE: usize = 2000;

#[derive(Deserialize, JsonSchema)]
struct Read {
    path: String,
    /// The first line to show, from 1.
    offset: Option<usize>,
    /// How many lines to show.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// A folder; else the whole project.
    path: Option<String>,
    /// Only files whose paths match this, such as *.rs or src/**/test_*.py.
    glob: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// A regular expression. Begin it with (?i) to ignore case.
    pattern: String,
    #[serde(flatten)]
    among: List,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    path: String,
    /// The exact text to replace, without line numbers, and with enough around it to occur once.
    old: String,
    new: String,
    /// Replace every occurrence.
    all: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Write {
    path: String,
    content: String,
}

pub fn reading<'a>(tree: &Rc<Tree>) -> Result<Vec<Box<dyn Tool + 'a>>> {
    let [one, two, three] = [tree; 3].map(Rc::clone);
    Ok(vec![
        tool(
            "read",
            "Shows a text file with line numbers. Paths are relative to the project.",
            Risk::Read,
            move |args: Read, _| Ok(read(&one, &args)?.into()),
        )?,
        tool(
            "list",
            "Lists files, in all subfolders, without those that git ignores.",
            Risk::Read,
            move |args: List, context| {
                let paths = list(&two, &args, context)?;
                Ok(fitting(paths.into_iter().map(Ok), "No files.", |_| "Name a folder or a glob.".into())?.into())
            },
        )?,
        tool(
            "search",
            "Finds the lines that match a pattern, as path:line:text.",
            Risk::Read,
            move |args: Search, context| Ok(search(&three, &args, context)?.into()),
        )?,
    ])
}

pub fn writing<'a>(tree: &Rc<Tree>) -> Result<Vec<Box<dyn Tool + 'a>>> {
    let [one, two] = [tree; 2].map(Rc::clone);
    Ok(vec![
        tool("edit", "Replaces a piece of text in a file.", Risk::Write, move |args: Edit, _| {
            // A byte order mark has to stay.
            let text = String::from_utf8(one.read(&args.path)?)
                .map_err(|_| Error::invalid(format!("{} is not UTF-8 text.", args.path)))?;
            one.write(&args.path, edited(&text, &args)?.as_bytes())?;
            Ok(format!("Edited {}.", args.path).into())
        })?,
        tool(
            "write",
            "Creates a file and its folders, or replaces all of a file.",
            Risk::Write,
            move |args: Write, _| {
                two.write(&args.path, in_style_of(&two.read(&args.path).unwrap_or_default(), &args)?.as_bytes())?;
                Ok(format!("Wrote {}.", args.path).into())
            },
        )?,
    ])
}

fn text_of(tree: &Tree, path: &str) -> Result<String> {
    let text = encoding_rs::UTF_8.decode(&tree.read(path)?).0.into_owned();
    if text.contains('\0') { Err(Error::invalid(format!("{path} is not text."))) } else { Ok(text) }
}

fn read(tree: &Tree, Read { path, offset, limit }: &Read) -> Result<String> {
    let (text, first) = (text_of(tree, path)?, offset.unwrap_or(1).max(1));
    let total = text.lines().count();
    let line = |(index, line): (usize, &str)| {
        let cut = line.floor_char_boundary(LONGEST_LINE);
        Ok(format!("{}\t{}{}", index + 1, &line[..cut], if cut < line.len() { " [the line goes on]" } else { "" }))
    };
    let lines = text.lines().enumerate().skip(first - 1).take(limit.filter(|limit| *limit > 0).unwrap_or(total));
    let go_on = |shown: usize| format!("It has {total} lines; read on with offset {}.", first + shown);
    fitting(lines.map(line), &format!("It has {total} lines."), go_on)
}

fn list(tree: &Tree, List { path, glob }: &List, context: &mut Context<'_>) -> Result<Vec<String>> {
    let mut paths = tree.files(path.as_deref().unwrap_or("."), context.go_on)?;
    if let Some(glob) = glob.as_deref().filter(|glob| !glob.is_empty()) {
        let anywhere = format!("**/{}", glob.trim_start_matches("./"));
        let glob =
            globset::Glob::new(&anywhere).map_err(|error| Error::invalid(format!("{error}.")))?.compile_matcher();
        paths.retain(|path| glob.is_match(path));
    }
    Ok(paths)
}

fn search(tree: &Tree, Search { pattern, among }: &Search, context: &mut Context<'_>) -> Result<String> {
    let pattern = regex::Regex::new(pattern).map_err(|error| Error::invalid(error.to_string()))?;
    let paths = list(tree, among, context)?;
    let lines = paths.iter().flat_map(|path| {
        if let Err(error) = (context.go_on)() {
            return vec![Err(error)];
        }
        let text = text_of(tree, path).unwrap_or_default();
        let hits = text.lines().enumerate().filter(|(_, line)| pattern.is_match(line)).take(ROOM);
        hits.map(|(index, line)| Ok(format!("{path}:{}:{}", index + 1, one_line(line, 300)))).collect()
    });
    fitting(lines, "No matches.", |_| "Narrow the pattern, the path or the glob.".into())
}

/// As many whole lines as one call may give. `advice` gets their number if there were more.
fn fitting(
    lines: impl Iterator<Item = Result<String>>,
    if_none: &str,
    advice: impl FnOnce(usize) -> String,
) -> Result<String> {
    let mut text = String::new();
    for (shown, line) in lines.enumerate() {
        let line = line?;
        if text.len() + line.len() >= ROOM {
            return Ok(format!("{text}[There is more. {}]", advice(shown)));
        }
        text.extend([&line, "\n"]);
    }
    Ok(if text.is_empty() { if_none.into() } else { text })
}

/// A model writes bare line feeds whatever the file has.
fn crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

/// The new content, with the line ends and the byte order mark of the old, which a model does not see.
fn in_style_of(old: &[u8], Write { path, content }: &Write) -> Result<String> {
    let Ok(old) = str::from_utf8(old) else {
        let lost = || Error::invalid(format!("{path} is not UTF-8, and this would lose its other letters."));
        return if content.contains('\u{fffd}') { Err(lost()) } else { Ok(content.clone()) };
    };
    let mark = if old.starts_with('\u{feff}') && !content.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let is_crlf = old.contains('\n') && crlf(old) == old;
    let styled = format!("{mark}{}", if is_crlf { crlf(content) } else { content.clone() });
    // Where nothing else differs, changing the style is the point.
    Ok(if styled == old { content.clone() } else { styled })
}

fn edited(text: &str, Edit { path, old, new, all }: &Edit) -> Result<String> {
    let is_crlf = text.contains("\r\n") && text.contains(&crlf(old));
    let (old, new) = if is_crlf { (crlf(old), crlf(new)) } else { (old.clone(), new.clone()) };
    match text.matches(&old).count() {
        _ if old.is_empty() => Err(Error::invalid("The old text is empty. To make a file, use write.")),
        0 => Err(Error::invalid(format!("The old text is not in {path}. Read the file, and copy it exactly."))),
        count @ 2.. if *all != Some(true) => {
            Err(Error::invalid(format!("The old text is in {path} {count} times. Add lines around it, or set all.")))
        }
        _ => Ok(text.replace(&old, &new)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_written_anew_keeps_its_style() {
        let anew =
            |old: &[u8], content: &str| in_style_of(old, &Write { path: "f".into(), content: content.into() }).ok();
        assert_eq!(anew("\u{feff}a\r\n".as_bytes(), "b\nc\n").unwrap(), "\u{feff}b\r\nc\r\n");
        assert_eq!(anew(b"a\r\n", "a\n").unwrap(), "a\n");
        assert_eq!([anew(b"", "b\n"), anew(b"caf\xe9", "caf\u{fffd}!")], [Some("b\n".into()), None]);
    }

    #[test]
    fn an_edit_changes_one_place_and_keeps_the_line_endings() {
        for (text, old, new, all, result) in [
            ("a\nb\n", "a\n", "c\n", false, Ok("c\nb\n")),
            ("\u{feff}a\r\nb\r\n", "a\nb", "a\nx\nb", false, Ok("\u{feff}a\r\nx\r\nb\r\n")),
            ("a\r\n", "a", "a\nb", false, Ok("a\r\nb\r\n")),
            ("a a", "a", "b", true, Ok("b b")),
            ("a a", "a", "b", false, Err("2 times")),
            ("a", "z", "b", false, Err("is not in")),
            ("a", "", "b", true, Err("is empty")),
        ] {
            let edit = Edit { path: "f".into(), old: old.into(), new: new.into(), all: Some(all) };
            match (edited(text, &edit), result) {
                (Err(error), Err(words)) => assert!(error.message.contains(words), "{error}"),
                (found, wanted) => assert_eq!(found.ok().as_deref(), wanted.ok()),
            }
        }
    }
}
