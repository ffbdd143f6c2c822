//! Which nodes define a symbol, in each language.

use tree_sitter::Node;

use super::facts::{DEFAULT, Kind, Language};
use super::parse::{Source, line_of};

#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings<'a> {
    /// The type whose members are being defined.
    pub owner: Option<&'a str>,
    /// What `self` or `this` is.
    pub own_type: Option<&'a str>,
    /// What a function defines is part of that function.
    in_function: bool,
    in_test: bool,
    /// It is in some block or function, even one without a name.
    pub is_nested: bool,
}

pub(super) struct Found<'a> {
    pub name: &'a str,
    pub name_at: usize,
    pub owner: Option<&'a str>,
    pub kind: Kind,
    pub line: usize,
}

impl<'a> Surroundings<'a> {
    pub fn inside(self, found: &Found<'a>) -> Self {
        match found.kind {
            Kind::Type | Kind::Interface | Kind::Value => Self { owner: Some(found.name), ..self },
            Kind::Module | Kind::File => self,
            kind => Self { owner: None, own_type: found.owner, in_function: true, in_test: kind == Kind::Test, ..self },
        }
    }
}

/// The definition that a node is, if it is one. `place` is its parent's kind and its field there.
pub(super) fn at<'a>(
    source: Source<'a>,
    node: Node<'_>,
    place: (&str, &str),
    around: Surroundings<'a>,
    marked_as_test: bool,
) -> Option<Found<'a>> {
    if source.is_test && (around.in_test || !around.in_function) && node.kind() == "call_expression" {
        return test_call(source, node);
    }
    if around.in_function || place == ("decorated_definition", "definition") {
        return None;
    }
    // Decorators belong to what they decorate.
    let node = if node.kind() == "decorated_definition" { node.child_by_field_name("definition")? } else { node };
    let field = |name: &str| node.child_by_field_name(name);
    let (is_top, mut owner) = (!around.is_nested && around.owner.is_none(), around.owner);
    let is_function = |name: &str| field(name).is_some_and(is_function);
    let (kind, name) = match node.kind() {
        "function_item"
        | "function_signature_item"
        | "function_definition"
        | "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_elem"
        | "abstract_method_signature" => (Kind::Function, field("name")?),
        "method_signature" if place.0 == "interface_body" => (Kind::Function, field("name")?),
        "method_declaration" => {
            owner = Some(type_name(source.field(field("receiver")?.named_child(0)?, "type")));
            (Kind::Function, field("name")?)
        }
        "type_spec" if field("type")?.kind() == "interface_type" => (Kind::Interface, field("name")?),
        "trait_item" | "interface_declaration" => (Kind::Interface, field("name")?),
        "struct_item"
        | "enum_item"
        | "union_item"
        | "type_item"
        | "class_definition"
        | "class_declaration"
        | "abstract_class_declaration"
        | "type_alias_declaration"
        | "enum_declaration"
        | "type_spec"
        | "type_alias" => (Kind::Type, field("name")?),
        "mod_item" | "internal_module" => (Kind::Module, field("name")?),
        "macro_definition" => (Kind::Macro, field("name")?),
        "const_item" | "static_item" => (Kind::Value, field("name")?),
        "const_spec" | "var_spec" if is_top => (Kind::Value, field("name")?),
        "assignment" if is_top => (Kind::Value, field("left").filter(|left| left.kind() == "identifier")?),
        "variable_declarator" if is_top || is_function("value") => {
            let kind = if is_function("value") { Kind::Function } else { Kind::Value };
            (kind, field("name").filter(|name| name.kind() == "identifier")?)
        }
        "pair" | "field_definition" | "public_field_definition" if is_function("value") && !around.is_nested => {
            (Kind::Function, ["key", "property", "name"].into_iter().find_map(field)?)
        }
        "assignment_expression" if source.language.is_dynamic() => return assigned(source, node, is_top),
        "if_statement" if source.field(node, "condition").starts_with("__name__") => {
            return Some(unnamed("__main__", Kind::Function, node));
        }
        "export_statement" => return field("value").map(|value| unnamed(DEFAULT, kind_of(value), node)),
        _ => return None,
    };
    let text = source.of(name).trim_matches(['"', '\'']);
    let is_test = match source.language {
        Language::Rust => marked_as_test,
        Language::Python => source.is_test && text.starts_with("test"),
        Language::Go => source.is_test && ["Test", "Fuzz", "Example"].iter().any(|start| text.starts_with(start)),
        Language::JavaScript | Language::TypeScript => false,
    };
    let kind = match kind {
        Kind::Function if is_test => Kind::Test,
        Kind::Function if owner.is_some() => Kind::Method,
        kind => kind,
    };
    Some(Found { name: text, name_at: name.start_byte(), owner, kind, line: line_of(name) })
}

/// `exports.a = …`, `module.exports = …` and `A.prototype.b = function …`.
fn assigned<'a>(source: Source<'a>, node: Node<'_>, is_top: bool) -> Option<Found<'a>> {
    let (left, value) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
    let name = left.child_by_field_name("property")?;
    let (owner, kind) = match source.field(left, "object") {
        "module" if value.kind() == "object" => return None,
        "module" if is_top => return Some(unnamed(DEFAULT, kind_of(value), node)),
        "exports" | "module.exports" if is_top => (None, kind_of(value)),
        object if is_function(value) => (Some(type_name(object.trim_end_matches(".prototype"))), Kind::Method),
        _ => return None,
    };
    Some(Found { name: source.of(name), name_at: name.start_byte(), owner, kind, line: line_of(name) })
}

/// `it("adds", () => …)` and its like.
fn test_call<'a>(source: Source<'a>, node: Node<'_>) -> Option<Found<'a>> {
    let called = source.field(node, "function");
    let is_test = |name: &&str| called.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    ["it", "test", "describe", "suite", "Deno.test"].into_iter().find(is_test)?;
    let title =
        node.child_by_field_name("arguments")?.named_child(0).filter(|title| title.kind().ends_with("string"))?;
    Some(unnamed(source.of(title).trim_matches(['"', '\'', '`']), Kind::Test, node))
}

fn unnamed<'a>(name: &'a str, kind: Kind, node: Node<'_>) -> Found<'a> {
    Found { name, name_at: usize::MAX, owner: None, kind, line: line_of(node) }
}

fn is_function(value: Node<'_>) -> bool {
    matches!(value.kind(), "function_expression" | "arrow_function" | "generator_function")
}

fn kind_of(value: Node<'_>) -> Kind {
    if is_function(value) { Kind::Function } else { Kind::Value }
}

/// The path in a type as it is written, without references, lifetimes or arguments.
pub(super) fn type_path(written: &str) -> &str {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | ':' | '\'');
    let mut words = written.trim_start_matches([':', ' ', '&', '*', '"']).split(|c| !is_part(c));
    words
        .find(|word| !word.starts_with('\'') && !matches!(*word, "mut" | "dyn" | "impl" | "Arc" | "Rc" | "Box"))
        .unwrap_or_default()
}

pub(super) fn type_name(written: &str) -> &str {
    type_path(written).rsplit([':', '.']).next().unwrap_or_default()
}
