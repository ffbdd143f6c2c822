//! Local variables, which hide the symbols of their names and sometimes tell a type.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use super::definitions::{type_name, type_path};
use super::facts::Language;
use super::parse::Source;

/// By name, the latest last: where each holds, and its type or nothing.
#[derive(Default)]
pub(super) struct Locals<'a>(HashMap<&'a str, Vec<(Range<usize>, &'a str)>>);

impl<'a> Locals<'a> {
    pub fn declare(&mut self, name: &'a str, from: usize, until: Option<usize>, declared: &'a str) {
        until.into_iter().for_each(|until| self.0.entry(name).or_default().push((from..until, declared)));
    }

    /// The type of the local that a name means at an offset. Offsets only rise.
    pub fn find(&mut self, name: &str, offset: usize) -> Option<&'a str> {
        let namesakes = self.0.get_mut(name)?;
        while namesakes.pop_if(|(holds, _)| holds.end <= offset).is_some() {}
        namesakes.iter().rev().take(8).find(|(holds, _)| holds.contains(&offset)).map(|(_, declared)| *declared)
    }
}

pub(super) fn opens_scope(kind: &str, language: Language) -> bool {
    match kind {
        "block" => language != Language::Python,
        "function_item"
        | "function_signature_item"
        | "closure_expression"
        | "match_arm"
        | "function_definition"
        | "lambda"
        | "function_declaration"
        | "method_declaration"
        | "func_literal"
        | "function_expression"
        | "arrow_function"
        | "method_definition"
        | "generator_function_declaration"
        | "generator_function"
        | "function_signature"
        | "method_signature"
        | "function_type"
        | "statement_block" => true,
        _ => false,
    }
}

/// From where the names in a node hold, if it declares any. `place` is its parent's kind and its field there.
pub(super) fn binding(
    node: Node<'_>,
    parent: Node<'_>,
    place: (&str, &str),
    inherited: Option<usize>,
) -> Option<usize> {
    match place {
        // `let config = config()` still calls the function.
        ("let_declaration" | "let_condition", "pattern")
        | ("assignment" | "short_var_declaration" | "range_clause", "left")
        | ("variable_declarator" | "var_spec", "name") => Some(parent.end_byte()),
        ("parameter" | "required_parameter" | "optional_parameter" | "for_expression" | "match_arm", "pattern")
        | ("default_parameter" | "typed_default_parameter" | "parameter_declaration", "name")
        | ("for_statement" | "for_in_statement" | "for_in_clause", "left")
        | ("arrow_function" | "catch_clause", "parameter")
        | ("parameters" | "lambda_parameters" | "closure_parameters" | "formal_parameters", _)
        | ("typed_parameter" | "as_pattern_target", "") => Some(node.end_byte()),
        (_, "type" | "right" | "condition") => None,
        (kind, _) => inherited.filter(|_| kind.contains("pattern") || kind == "expression_list"),
    }
}

/// In a Rust pattern, a capital or a path names something that exists.
pub(super) fn can_be_local(word: &str, rest: &str, language: Language) -> bool {
    language != Language::Rust || !word.starts_with(char::is_uppercase) && !rest.starts_with("::")
}

/// The type that a declaration states or plainly constructs, or nothing.
pub(super) fn declared_type<'a>(source: Source<'a>, declaration: Node<'_>) -> &'a str {
    // Go wraps both sides of `:=` in lists.
    let is_single = declaration.kind() == "expression_list" && declaration.named_child_count() == 1;
    let value = match is_single.then(|| declaration.next_named_sibling()).flatten() {
        Some(values) => values.named_child(0),
        None => ["value", "right"].into_iter().find_map(|field| declaration.child_by_field_name(field)),
    };
    let is_element = declaration.kind().starts_with("for_") || declaration.kind().contains("pattern");
    match (source.field(declaration, "type"), value) {
        _ if is_element => "",
        ("", Some(value)) => constructed(source, value.child_by_field_name("operand").unwrap_or(value)),
        (stated, _) => type_path(stated),
    }
}

/// The name and the type of the field that a node declares, or sets as in `self.db = Db()`.
pub(super) fn field<'a>(source: Source<'a>, node: Node<'_>) -> Option<(&'a str, &'a str)> {
    let name = match node.kind() {
        "field_declaration" | "public_field_definition" => source.field(node, "name"),
        // TypeScript's `constructor(private db: Db)`.
        "required_parameter" if node.named_child(0)?.kind() == "accessibility_modifier" => {
            source.field(node, "pattern")
        }
        "assignment" | "assignment_expression" => {
            source.field(node, "left").split_once('.').filter(|(whose, _)| matches!(*whose, "self" | "this"))?.1
        }
        _ => return None,
    };
    Some((name, declared_type(source, node))).filter(|(_, declared)| !declared.is_empty())
}

fn constructed<'a>(source: Source<'a>, value: Node<'_>) -> &'a str {
    let called = source.field(value, "function");
    let is_plain = || called.len() < 100 && type_path(called) == called;
    match value.kind() {
        "new_expression" => type_path(source.field(value, "constructor")),
        "struct_expression" => type_path(source.field(value, "name")),
        "composite_literal" => type_path(source.field(value, "type")),
        "call" if is_plain() && type_name(called).starts_with(char::is_uppercase) => called,
        "call_expression" if is_plain() => {
            called.strip_suffix("::new").or(called.strip_suffix("::default")).unwrap_or("")
        }
        _ => "",
    }
}
