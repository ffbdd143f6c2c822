//! The audits and the code graph, on the small repositories in `trees/`.

mod graph;
mod readiness;
mod security;

use std::fs;

use crate::support::TestLodge;

/// What `~~` stands for in a tree. It is in pieces so that no scanner takes it for a secret.
fn random() -> String {
    ["q7Lm", "Zx2R", "w9Tb", "K4nV", "c8Hd", "Y3sJ", "f6Gp", "U5eA", "r1Ni"].concat()
}

#[derive(Clone, Copy)]
enum Twin {
    Faulty,
    Clean,
}

/// Makes `repo/` anew from a tree, in which `== PATH` begins a file, and only one twin has a line with `-|` or `+|`.
fn plant(lodge: &TestLodge, tree: &str, twin: Twin) {
    let text = fs::read_to_string(format!("{}/tests/code/trees/{tree}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (own, other) = if matches!(twin, Twin::Faulty) { ("-|", "+|") } else { ("+|", "-|") };
    for file in format!("\n{text}").replace("~~", &random()).split("\n== ").skip(1) {
        let (path, body) = file.split_once('\n').unwrap();
        let lines = body.lines().filter(|line| !line.starts_with(other));
        match lines.map(|line| line.strip_prefix(own).unwrap_or(line).to_owned() + "\n").collect::<String>() {
            body if body.is_empty() => drop(fs::remove_file(lodge.path("repo").join(path))),
            body => drop(lodge.write(format!("repo/{path}"), body)),
        }
    }
}

fn planted(tree: &str, twin: Twin) -> TestLodge {
    let lodge = TestLodge::new();
    plant(&lodge, tree, twin);
    lodge
}

/// Commits `repo/` and registers it as the project `shop`.
fn register(lodge: &TestLodge) {
    for args in ["init -q -b main", "add -A", "commit -qm first"] {
        git(lodge, args);
    }
    lodge.ok(["project", "add", "repo", "--name", "shop", "--check", "true"]);
}

fn git(lodge: &TestLodge, args: &str) {
    assert!(lodge.program("git").current_dir(lodge.path("repo")).args(args.split(' ')).status().unwrap().success());
}

fn assert_nowhere_in_home(lodge: &TestLodge, secret: &str) {
    for entry in walkdir::WalkDir::new(lodge.home()).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        assert!(!String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).contains(secret), "{entry:?}");
    }
}
