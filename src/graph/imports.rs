//! Reading import statements, in each language.

use tree_sitter::Node;

use super::facts::{DEFAULT, EVERYTHING, Import, Language};
use super::parse::{Source, children, line_of};

/// Takes a name, its module and the path from there.
type Add<'a> = &'a mut dyn FnMut(&str, &str, &str);

/// Adds what a node imports or passes on, and says whether that is all there is to it.
pub(super) fn read(source: Source<'_>, node: Node<'_>, inline_modules: usize, imports: &mut Vec<Import>) -> bool {
    let add: Add<'_> = &mut |name, module, path| {
        imports.push(Import { name: name.into(), module: module.into(), path: path.into(), line: line_of(node) });
    };
    match (source.language.family(), node.kind()) {
        (Language::Rust, "use_declaration") => rust(source, node, inline_modules, add),
        (Language::Rust, "mod_item") if node.child_by_field_name("body").is_none() => {
            add("", "", source.field(node, "name"));
        }
        (Language::Python, "import_statement" | "import_from_statement") => python(source, node, add),
        (Language::Go, "import_spec") => {
            let module = unquoted(source.field(node, "path"));
            let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
            match source.field(node, "name") {
                "" => add(module.rsplit('/').find(|part| !is_version(part)).unwrap_or_default(), module, ""),
                "." => add(EVERYTHING, module, ""),
                name => add(name, module, ""),
            }
        }
        (Language::JavaScript, _) => return javascript(source, node, add).unwrap_or(false),
        _ => return false,
    }
    true
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\'', '`'])
}

fn rust(source: Source<'_>, node: Node<'_>, inline_modules: usize, add: Add<'_>) {
    let mut trees = Vec::from_iter(node.child_by_field_name("argument").map(|tree| (String::new(), tree)));
    while let Some((prefix, tree)) = trees.pop() {
        let joined = |written: &str| {
            let parts =
                prefix.split('.').chain(written.split("::")).map(str::trim).filter(|part| !matches!(*part, "" | "*"));
            parts
                .enumerate()
                .filter(|(at, part)| *at == 0 || *part != "self")
                .map(|(_, part)| part)
                .collect::<Vec<_>>()
                .join(".")
        };
        let (name, path) = match tree.kind() {
            "use_list" | "scoped_use_list" if prefix.len() < 1000 => {
                let list = tree.child_by_field_name("list").unwrap_or(tree);
                trees.extend(children(list).into_iter().map(|item| (joined(source.field(tree, "path")), item)));
                continue;
            }
            "use_as_clause" => (Some(source.field(tree, "alias")), joined(source.field(tree, "path"))),
            "use_wildcard" => (Some(EVERYTHING), joined(source.of(tree))),
            kind if kind.ends_with("comment") => continue,
            _ => (None, joined(source.of(tree))),
        };
        // An inline module is read as part of its file, so its parent is the file too.
        let path =
            if inline_modules > 0 && path.starts_with("super") { path.replacen("super", "self", 1) } else { path };
        add(name.unwrap_or(path.rsplit('.').next().unwrap_or_default()), "", &path);
    }
}

fn python(source: Source<'_>, node: Node<'_>, add: Add<'_>) {
    let from = source.field(node, "module_name");
    for item in children(node).into_iter().skip(usize::from(!from.is_empty())) {
        let (name, alias) = match item.kind() {
            "aliased_import" => (source.field(item, "name"), Some(source.field(item, "alias"))),
            "dotted_name" | "wildcard_import" => (source.of(item), None),
            _ => continue,
        };
        match (from, alias) {
            ("", Some(alias)) => add(alias, name, ""),
            ("", None) => {
                let top = name.split('.').next().unwrap_or(name);
                add(top, top, "");
                add("", name, "");
            }
            _ if name == EVERYTHING => add(name, from, ""),
            _ => add(alias.unwrap_or(name), from, name),
        }
    }
}

fn javascript(source: Source<'_>, node: Node<'_>, add: Add<'_>) -> Option<bool> {
    let field = |name: &str| node.child_by_field_name(name);
    match node.kind() {
        "export_statement" if field("declaration").is_some() => {
            let name = source.field(field("declaration")?, "name");
            source.of(node).starts_with("export default").then(|| add(DEFAULT, "", name));
            return None;
        }
        "export_statement" if field("value").is_some() => {
            add(DEFAULT, "", source.of(field("value").filter(|value| value.kind() == "identifier")?));
        }
        "import_statement" | "export_statement" => clauses(source, node, add),
        "variable_declarator" => {
            let ((module, path), names) = (required(source, field("value")?)?, field("name")?);
            match names.kind() {
                "object_pattern" => pairs(source, names).for_each(|(name, local)| add(local, module, name)),
                _ => add(source.of(names), module, path),
            }
        }
        "assignment_expression" => {
            let (left, value) = (source.field(node, "left"), field("right")?);
            let named = left.strip_prefix("module.").unwrap_or(left).strip_prefix("exports")?;
            let name = if named.is_empty() { DEFAULT } else { named.strip_prefix('.')? };
            match (required(source, value), value.kind()) {
                (Some((module, path)), _) => {
                    add(name, module, path);
                    named.is_empty().then(|| add(EVERYTHING, module, path));
                }
                (None, "identifier") => add(name, "", source.of(value)),
                (None, "object") if named.is_empty() => {
                    pairs(source, value).for_each(|(name, local)| add(name, "", local));
                    return Some(pairs(source, value).count() == value.named_child_count());
                }
                _ => return None,
            }
        }
        "call_expression" => add("", required(source, node)?.0, ""),
        _ => return None,
    }
    Some(true)
}

/// What `import …` and `export { … }` list.
fn clauses(source: Source<'_>, statement: Node<'_>, add: Add<'_>) {
    let module = unquoted(source.field(statement, "source"));
    add(if source.of(statement).starts_with("export * from") { EVERYTHING } else { "" }, module, "");
    let mut parts = children(statement);
    while let Some(part) = parts.pop() {
        match (part.kind(), source.field(part, "name"), source.field(part, "alias")) {
            ("import_specifier" | "export_specifier", name, "") => add(name, module, name),
            ("import_specifier" | "export_specifier", name, alias) => add(alias, module, name),
            ("identifier", ..) => add(source.of(part), module, ""),
            _ => parts.extend(children(part)),
        }
    }
}

/// The module and the path in `require("a")`, `require("a").b` or `await import("a")`.
fn required<'a>(source: Source<'a>, value: Node<'_>) -> Option<(&'a str, &'a str)> {
    let (call, path) = match value.kind() {
        "member_expression" => (value.child_by_field_name("object")?, source.field(value, "property")),
        "await_expression" => (value.named_child(0)?, ""),
        _ => (value, ""),
    };
    matches!(source.field(call, "function"), "require" | "import").then_some(())?;
    let module = call.child_by_field_name("arguments")?.named_child(0).filter(|module| module.kind() == "string")?;
    Some((unquoted(source.of(module)), path))
}

/// The keys of `{ a, b: c }`, each with the plain name that stands for it.
fn pairs<'a>(source: Source<'a>, object: Node<'_>) -> impl Iterator<Item = (&'a str, &'a str)> {
    children(object).into_iter().filter_map(move |item| match item.child_by_field_name("value") {
        Some(value) => (value.kind() == "identifier").then(|| (source.field(item, "key"), source.of(value))),
        None => item.kind().starts_with("shorthand").then(|| (source.of(item), source.of(item))),
    })
}
