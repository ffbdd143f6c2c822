//! The rules about layers that one package cannot leave to the compiler.

use std::path::Path;

/// From the top down. A module may import from the layers below its own.
const LAYERS: &[&[&str]] = &[
    &["main", "lib", "build"],
    &["cli"],
    &["daemon"],
    SURFACES,
    &["chat"],
    &["ops"],
    // Features, which meet only in `ops`.
    &[
        "approvals",
        "audit",
        "backup",
        "calendar",
        "capture",
        "facts",
        "health",
        "gmail",
        "graph",
        "hub",
        "incident",
        "memory",
        "pipeline",
        "research",
        "schedule",
        "search",
        "seo",
        "tasks",
        "transfer",
        "vault",
    ],
    &["agent"],
    &["llm", "local_models"],
    &["process"],
    &["egress"],
    &["store"],
    BASE,
];
const SURFACES: &[&str] = &["mcp", "telegram", "web"];
const BASE: &[&str] =
    &["chart", "clock", "codebase", "config", "dates", "error", "files", "log", "model", "sheet", "telemetry"];

/// Each source file's top-level module, path and code without comments.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        (name.split(['/', '.']).next().unwrap().to_owned(), name, code)
    };
    let sources: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).map(source).collect();
    assert!(sources.len() > 50, "the sources were not found");
    sources
}

fn layer(module: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("{module} belongs to no layer"))
}

/// The top-level modules that code names as `crate::a` or `crate::{a, b::c}`.
fn imports(code: &str) -> Vec<String> {
    let word =
        |text: &str| text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect::<String>();
    let mut found = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                found.push(word(rest));
                break;
            }
            if depth == 1 && matches!(c, '{' | ',') {
                found.push(word(&rest[at + 1..]));
            }
        }
    }
    found.retain(|name| !name.is_empty());
    found
}

#[test]
fn imports_are_read_in_both_spellings() {
    assert_eq!(imports("use crate::{a, b::{c, d}, e};\nlet x = crate::f::g(y, z);"), ["a", "b", "e", "f"]);
}

#[test]
fn imports_point_down() {
    let mut upward = Vec::new();
    for (module, file, code) in sources() {
        let is_allowed = |other: &str| other == module || layer(other) > layer(&module) || BASE.contains(&other);
        upward.extend(
            imports(&code)
                .into_iter()
                .filter(|other| !is_allowed(other))
                .map(|other| format!("{file} imports {other}")),
        );
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn effects_stay_behind_their_gates() {
    let gates: [(&str, &[&str]); 3] = [
        (
            "egress",
            &[
                "reqwest::",
                "TcpStream",
                "UdpSocket",
                "lookup_host",
                "to_socket_addrs",
                "Bot::new",
                "Bot::with_client",
                "Bot::from_env",
            ],
        ),
        ("process", &["process::Command", "process::{Command", "tokio::process"]),
        ("store", &["Connection::open"]),
    ];
    let mut breaches = Vec::new();
    for (module, file, code) in sources() {
        let mut banned: Vec<&str> =
            gates.iter().filter(|(gate, _)| *gate != module).flat_map(|(_, names)| names.iter().copied()).collect();
        // Nor may anything but a gate switch the lints off.
        banned.extend(gates.iter().all(|(gate, _)| *gate != module).then_some("clippy::disallowed"));
        breaches.extend(banned.into_iter().filter(|name| code.contains(name)).map(|name| format!("{file} has {name}")));
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn surfaces_hold_no_sql() {
    let above_features = sources().into_iter().filter(|(module, ..)| layer(module) <= layer("chat"));
    let with_sql = above_features.filter(|(.., code)| {
        ["rusqlite", "\"SELECT ", "\"INSERT ", "\"UPDATE ", "\"DELETE "].iter().any(|sql| code.contains(sql))
    });
    assert_eq!(with_sql.map(|(_, file, _)| file).collect::<Vec<_>>(), [""; 0]);
}
