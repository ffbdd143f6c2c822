//! Reading a file's facts in one walk over its syntax tree.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point, Range};

use super::definitions::{self, Surroundings};
use super::facts::{Definition, Facts, Form, Kind, Language, Mention, is_component};
use super::imports;
use super::locals::{self, Locals};
use crate::codebase::ending_of;
use crate::model::text;

/// Recovering from errors can take a parser very long.
const PARSE_LIMIT: Duration = Duration::from_secs(20);
/// How deep macros that hold items, and paths, are followed.
const MAX_MACROS: usize = 4;
const MAX_PATH_BYTES: usize = 200;

/// Rust's uses that are no tokens: `"{LIMIT}"` in a macro, and `#[serde(default = "port")]`.
static CAPTURED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([A-Z][A-Z0-9_]*)[:}]").expect("it is valid"));
static ATTRIBUTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:default|default_value|default_value_t|with|_if|value_parser)\s*=\s*"?([\w:]+)"#)
        .expect("it is valid")
});

/// A file's text, with the ways of reading its nodes.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub text: &'a str,
    pub language: Language,
    pub is_test: bool,
}

impl<'a> Source<'a> {
    pub fn of(self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of a node's field, or nothing.
    pub fn field(self, node: Node<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.of(child))
    }
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

pub(super) fn line_of(node: Node<'_>) -> usize {
    node.start_position().row + 1
}

/// What a node's children inherit.
#[derive(Clone, Copy, Default)]
struct Frame<'a> {
    within: Option<usize>,
    around: Surroundings<'a>,
    /// Where the innermost function or block ends.
    scope_end: Option<usize>,
    /// How many inline modules are around it.
    modules: usize,
    /// It is part of a pattern, whose names hold from this offset on.
    binds_from: Option<usize>,
}

/// The tokens just before the current one. Paths are read from tokens, because in a macro there is nothing else.
#[derive(Default)]
struct Trail {
    path: String,
    is_value: bool,
    after_joint: bool,
}

struct Reader<'a> {
    source: Source<'a>,
    grammar: tree_sitter::Language,
    facts: Facts,
    locals: Locals<'a>,
    trail: Trail,
    seen: HashSet<(String, Option<usize>, Form)>,
    /// Where the name of the latest definition stands, which is no use of it.
    naming: usize,
    /// The attributes before the coming item mark a test.
    marked_as_test: bool,
}

pub(super) fn read(path: &str, source: Source<'_>) -> Facts {
    let grammar = match source.language {
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::TypeScript if ending_of(path) == "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
    };
    let mut reader = Reader {
        source,
        grammar: grammar.into(),
        facts: Facts {
            lines: source.text.lines().count(),
            about: about(source.text, source.language),
            ..Facts::default()
        },
        locals: Locals::default(),
        trail: Trail::default(),
        seen: HashSet::new(),
        naming: usize::MAX,
        marked_as_test: false,
    };
    let tree = reader.tree(&if is_component(path) { scripts(source.text) } else { Vec::new() });
    reader.facts.is_partial = tree.as_ref().is_none_or(|tree| tree.root_node().has_error());
    tree.iter().for_each(|tree| reader.walk(tree.root_node(), Frame::default(), 0));
    reader.facts
}

/// Where a component's scripts stand. The first range is empty, since no range at all would mean the whole text.
fn scripts(text: &str) -> Vec<Range> {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<!--.*?-->|<script(?:\s(?:[^>"]|"[^"]*")*)?>(.*?)</script>"#).expect("it is valid")
    });
    let (mut counted, mut row) = (0, 0);
    let mut point = |at: usize| {
        row += text[std::mem::replace(&mut counted, at)..at].matches('\n').count();
        Point { row, column: 0 }
    };
    let bodies = SCRIPT.captures_iter(text).filter_map(|found| Some(found.get(1)?.range()));
    std::iter::once(0..0)
        .chain(bodies)
        .map(|body| Range {
            start_byte: body.start,
            end_byte: body.end,
            start_point: point(body.start),
            end_point: point(body.end),
        })
        .collect()
}

impl<'a> Reader<'a> {
    /// The tree of these parts of the text, or without any, of all of it.
    fn tree(&self, parts: &[Range]) -> Option<tree_sitter::Tree> {
        let (mut parser, began, bytes) = (Parser::new(), Instant::now(), self.source.text.as_bytes());
        parser.set_language(&self.grammar).ok()?;
        parser.set_included_ranges(parts).ok()?;
        let mut go_on = |_: &ParseState| {
            if began.elapsed() < PARSE_LIMIT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut go_on);
        parser.parse_with_options(&mut |offset, _| bytes.get(offset..).unwrap_or_default(), None, Some(options))
    }

    /// Keeps its own stack, since code can nest deeper than a thread's.
    fn walk(&mut self, root: Node<'_>, outer: Frame<'a>, macros: usize) {
        let (mut cursor, mut stack) = (root.walk(), vec![(root, outer)]);
        if !cursor.goto_first_child() {
            return;
        }
        while let Some(&(parent, frame)) = stack.last() {
            let node = cursor.node();
            let place = (parent.kind(), cursor.field_name().unwrap_or_default());
            if let Some(frame) = self.enter(node, parent, place, frame, macros)
                && cursor.goto_first_child()
            {
                stack.push((node, frame));
                continue;
            }
            while !cursor.goto_next_sibling() && stack.pop().is_some() {
                cursor.goto_parent();
            }
        }
    }

    /// Takes in a node, and gives its children's frame if they are to be read.
    fn enter(
        &mut self,
        node: Node<'_>,
        parent: Node<'_>,
        place: (&str, &str),
        mut frame: Frame<'a>,
        macros: usize,
    ) -> Option<Frame<'a>> {
        let (kind, source) = (node.kind(), self.source);
        if kind.ends_with("comment") {
            return None;
        }
        frame.binds_from = locals::binding(node, parent, place, frame.binds_from);
        if node.child_count() == 0 {
            self.token(node, parent, place, frame);
            return None;
        }
        if kind == "attribute_item" {
            let name = source.of(node).split(['(', ']']).next().unwrap_or_default();
            self.marked_as_test |= name.ends_with("test") || name.ends_with("test_case");
            self.mentions_in(node, &ATTRIBUTED, frame);
            return None;
        }
        match (kind, place.0) {
            ("string_literal", "token_tree") => self.mentions_in(node, &CAPTURED, frame),
            ("package_clause", _) => self.facts.go_package = node.named_child(0).map(|name| source.of(name).into()),
            _ => {}
        }
        if imports::read(source, node, frame.modules, &mut self.facts.imports)
            || self.items_in_macro(node, frame, macros)
        {
            self.trail = Trail::default();
            return None;
        }
        frame.around.is_nested = frame.scope_end.is_some();
        if let Some(found) =
            definitions::at(source, node, place, frame.around, std::mem::take(&mut self.marked_as_test))
        {
            let (name, owner) = (found.name.to_owned(), found.owner.map(Into::into));
            frame.within = Some(self.facts.definitions.len());
            self.facts.definitions.push(Definition { name, owner, kind: found.kind, line: found.line });
            self.naming = found.name_at;
            frame.modules += usize::from(found.kind == Kind::Module);
            frame.around = frame.around.inside(&found);
        } else if kind == "impl_item" {
            frame.around.owner = Some(definitions::type_name(source.field(node, "type")));
        }
        if let Some(((name, declared), owner)) =
            locals::field(source, node).zip(frame.around.own_type.or(frame.around.owner))
        {
            self.facts.fields.push([owner.into(), name.into(), declared.replace("::", ".")]);
        }
        if locals::opens_scope(kind, source.language) {
            frame.scope_end = Some(node.end_byte());
        }
        Some(frame)
    }

    /// Reads the body of a macro such as `cfg_unix! { fn … }` as code, if it parses as code.
    fn items_in_macro(&mut self, node: Node<'_>, frame: Frame<'a>, macros: usize) -> bool {
        let is_outer = node.kind() == "macro_invocation" && frame.scope_end.is_none() && macros < MAX_MACROS;
        let body =
            is_outer.then(|| children(node).pop()).flatten().filter(|body| self.source.of(*body).starts_with('{'));
        let Some(mut inner) = body.map(|body| body.range()).filter(|body| body.end_byte > body.start_byte + 2) else {
            return false;
        };
        (inner.start_byte, inner.end_byte) = (inner.start_byte + 1, inner.end_byte - 1);
        let Some(tree) = self.tree(&[inner]).filter(|tree| !tree.root_node().has_error()) else { return false };
        self.mention(self.source.field(node, "macro").replace("::", "."), frame, line_of(node), Form::Call);
        self.walk(tree.root_node(), frame, macros + 1);
        true
    }

    fn token(&mut self, node: Node<'_>, parent: Node<'_>, place: (&str, &str), frame: Frame<'a>) {
        let (kind, source, word) = match self.source.of(node) {
            "$crate" => ("crate", self.source, "crate"),
            word => (node.kind(), self.source, word),
        };
        let mut trail = std::mem::take(&mut self.trail);
        if matches!(kind, "." | "::" | "?.") {
            trail.is_value |= trail.path.is_empty() || kind == "." && source.language == Language::Rust;
            self.trail = Trail { after_joint: true, ..trail };
            return;
        }
        let is_name = kind.contains("identifier") || matches!(kind, "self" | "this" | "crate" | "super");
        if !is_name || node.start_byte() == self.naming || word.is_empty() {
            return;
        }
        let rest = source.text.get(node.end_byte()..).unwrap_or_default();
        let is_call = rest.starts_with('(')
            || !source.language.is_dynamic() && rest.starts_with('!') && !rest.starts_with("!=")
            || rest.starts_with("::<");
        if trail.after_joint {
            if trail.path.len() > MAX_PATH_BYTES {
                (trail.path, trail.is_value) = (String::new(), true);
            }
            trail.path.extend([".", word]);
        } else if let Some(from) = frame.binds_from.filter(|_| locals::can_be_local(word, rest, source.language)) {
            // Each name in `const { a, b } = …` at the top is a value of its own.
            let is_one_of_several = place.0.contains("pattern") && place.1 != "key" && frame.within.is_none();
            if frame.scope_end.is_none() && (is_one_of_several || place.0 == "var_spec") {
                let (name, line) = (word.to_owned(), line_of(node));
                self.facts.definitions.push(Definition { name, owner: None, kind: Kind::Value, line });
            }
            self.locals.declare(word, from, frame.scope_end, locals::declared_type(source, parent));
            // Pytest hands a test the fixtures that its parameters name.
            if source.is_test && source.language == Language::Python && place.0.contains("parameter") {
                self.mention(word.into(), frame, line_of(node), Form::Name);
            }
            return;
        } else if matches!(kind, "property_identifier" | "field_identifier") || place == ("keyword_argument", "name") {
            return;
        } else {
            trail = self.head(word, rest, node.start_byte(), frame);
        }
        // Go hands methods on without calling them, as in `mux.HandleFunc("/", server.home)`.
        let may_be_method = is_call
            || source.language.is_dynamic()
            || source.language == Language::Go && rest.starts_with([')', ',', '}']);
        let form = match (trail.is_value, is_call) {
            (true, _) => (trail.after_joint && may_be_method).then_some(Form::Member),
            (false, _) if matches!(word, "crate" | "super" | "self") => None,
            (false, true) => Some(Form::Call),
            (false, false) => Some(Form::Name),
        };
        form.into_iter().for_each(|form| self.mention(trail.path.clone(), frame, line_of(node), form));
        self.trail = Trail { after_joint: false, ..trail };
    }

    /// The start of a path, with a value's type in place of the value.
    fn head(&mut self, word: &str, rest: &str, offset: usize, frame: Frame<'a>) -> Trail {
        let (owner, is_path) =
            (frame.around.own_type.or(frame.around.owner).unwrap_or_default(), rest.starts_with("::"));
        let (path, is_value) = match word {
            "super" if is_path && frame.modules > 0 => ("self".into(), false),
            "self" | "this" | "cls" if !is_path => (owner.into(), true),
            "Self" => (owner.into(), false),
            _ => match self.locals.find(word, offset).filter(|_| !is_path) {
                Some(declared) => (declared.replace("::", "."), true),
                None => (word.into(), false),
            },
        };
        Trail { path, is_value, after_joint: false }
    }

    fn mentions_in(&mut self, node: Node<'_>, pattern: &Regex, frame: Frame<'a>) {
        for found in pattern.captures_iter(self.source.of(node)) {
            self.mention(found[1].replace("::", "."), frame, line_of(node), Form::Name);
        }
    }

    fn mention(&mut self, path: String, frame: Frame<'a>, line: usize, form: Form) {
        if self.seen.insert((path.clone(), frame.within, form)) {
            self.facts.mentions.push(Mention(path, frame.within, line, form));
        }
    }
}

/// The first sentence of a file's opening documentation.
fn about(text: &str, language: Language) -> String {
    let lines = || text.lines().take(80);
    let comment = |start: &str, mark: &str| {
        let block = lines().skip_while(|line| !line.starts_with(start)).map_while(|line| line.strip_prefix(mark));
        block.map(str::trim).collect::<Vec<_>>().join("\n")
    };
    let opening = match language {
        Language::Rust => comment("//!", "//!"),
        Language::Go => comment("// Package ", "//"),
        Language::Python => {
            let code =
                lines().skip_while(|line| line.is_empty() || line.starts_with('#')).collect::<Vec<_>>().join("\n");
            code.strip_prefix("\"\"\"").and_then(|rest| rest.split("\"\"\"").next()).unwrap_or_default().into()
        }
        // There it is nearly always a licence.
        Language::JavaScript | Language::TypeScript => String::new(),
    };
    let paragraph = opening.trim_start().split("\n\n").next().unwrap_or_default().replace('`', "");
    let words: Vec<&str> = paragraph.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).collect();
    let sentence = words.split_inclusive(|word| word.ends_with('.')).next().unwrap_or_default().join(" ");
    text::one_line(&sentence, 200).into_owned()
}
