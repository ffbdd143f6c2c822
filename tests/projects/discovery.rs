//! What `project add` and `import bober` find.

use serde_json::{Value, json};

use super::{git, repository};
use crate::support::TestLodge;

const VENV: &str = "python3 -m venv ~/.venv";
const RUST_CI: &str = "on: push\njobs:\n  a:\n    steps:\n      - run: |\n          cargo fmt --check\n          \
    cargo clippy --all-targets -- -D warnings\n";

fn discovered(files: &[(&str, &str)]) -> Value {
    let lodge = TestLodge::new();
    repository(&lodge, "app", files);
    lodge.json(["project", "add", "app"])
}

#[test]
fn each_stack_gets_its_checks_and_its_set_up() {
    let vite = r#"{"scripts": {"dev": "vite", "lint": "eslint .", "test": "vitest"}, "devDependencies": {"vite": "7", "typescript": "5"}}"#;
    let cases: [(&[(&str, &str)], Value); 18] = [
        (
            &[("package.json", r#"{"packageManager": "pnpm@9.15.0+sha512.ab", "workspaces": []}"#)],
            json!([["Node"], [], ["npm install --global --prefix ~/.local pnpm@9.15.0", "pnpm install"]]),
        ),
        (
            &[("package.json", r#"{"scripts": {"test": "tape", "posttest": "npx npm audit"}}"#)],
            json!([["Node"], ["npm test --ignore-scripts"], []]),
        ),
        (&[("Cargo.toml", "[package]\nname = 'a'\n[dependencies]\n")], json!([["Rust"], ["cargo test"], []])),
        (
            &[
                ("Cargo.toml", "[workspace]\nmembers = ['api']"),
                ("api/Cargo.toml", ""),
                (".github/workflows/ci.yml", RUST_CI),
            ],
            json!([
                ["Rust"],
                [
                    "cargo fmt --all --check",
                    "cargo clippy --workspace --all-targets -- -D warnings",
                    "cargo test --workspace"
                ],
                ["cargo fetch"]
            ]),
        ),
        (
            &[("package.json", vite), ("package-lock.json", "{}"), ("tsconfig.json", "{}")],
            json!([["Node", "TypeScript", "Vite"], ["npx tsc --noEmit", "npm run lint", "npm test"], ["npm ci"]]),
        ),
        (
            &[(
                "package.json",
                "\u{feff}{\"scripts\": {\"test\": \"echo \\\"Error: no test specified\\\" && exit 1\"}}\r\n",
            )],
            json!([["Node"], [], []]),
        ),
        (&[("package.json", "{}"), ("test/a.js", "require('node:test')")], json!([["Node"], ["node --test"], []])),
        (
            &[("package.json", r#"{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}"#), ("yarn.lock", "")],
            json!([
                ["Node"],
                ["yarn test"],
                ["command -v yarn || npm install --global --prefix ~/.local yarn", "yarn install"]
            ]),
        ),
        (
            &[("calc.py", ""), ("test_calc.py", "import unittest")],
            json!([["Python"], ["python3 -m unittest discover"], []]),
        ),
        (
            &[("pyproject.toml", "[project]\nname = 'a'"), ("tests/test_a.py", "import unittest")],
            json!([["Python"], ["python3 -m unittest discover -s tests"], []]),
        ),
        (
            &[
                (
                    "pyproject.toml",
                    "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']\ndev = ['ipython']",
                ),
                ("src/a.py", ""),
                ("tests/test_a.py", "def test_a(): pass"),
            ],
            json!([
                ["Python"],
                ["PYTHONPATH=src python3 -m pytest"],
                [VENV, "pip install --quiet -e '.[test]' pytest"]
            ]),
        ),
        (
            &[("manage.py", ""), ("requirements.txt", "Django\n"), ("requirements/dev.txt", "")],
            json!([
                ["Python", "Django"],
                ["python3 manage.py test"],
                [VENV, "pip install --quiet -r requirements.txt -r requirements/dev.txt"]
            ]),
        ),
        (
            &[("go.mod", "module a\nrequire b v1.0.0")],
            json!([["Go"], ["go vet ./...", "go test ./..."], ["go mod download"]]),
        ),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], json!([["Ruby"], ["bundle exec rspec"], ["bundle install"]])),
        (&[("foundry.toml", "")], json!([["Solidity", "Foundry"], ["forge test"], ["forge build"]])),
        (
            &[("Anchor.toml", ""), ("Cargo.toml", "[workspace]\nmembers = ['programs/*']")],
            json!([
                ["Anchor", "Rust"],
                ["anchor build", "cargo test --workspace"],
                ["CARGO_TARGET_DIR=/tmp/target anchor build", "cargo fetch"]
            ]),
        ),
        (
            &[("my api/go.mod", ""), ("examples/Cargo.toml", ""), ("Makefile", "test:\n")],
            json!([["Go"], ["cd ./'my api' && go vet ./...", "cd ./'my api' && go test ./..."], []]),
        ),
        (
            &[(".gitlab-ci.yml", "a:\n  script:\n    - apt-get install bats\n    - ./run tests\n    - ./deploy")],
            json!([[], ["./run tests"], []]),
        ),
    ];
    for (files, expected) in cases {
        let project = discovered(files);
        assert_eq!(json!([project["profile"]["stacks"], project["checks"], project["setup"]]), expected, "{files:?}");
    }
}

#[test]
fn conventions_come_from_the_committed_files_and_given_checks_win() {
    let lodge = TestLodge::new();
    let package = r#"{"type": "module", "scripts": {"test": "node --test", "start": "node ."}}"#;
    let files = [
        ("package.json", package),
        (".editorconfig", "root = true\r\n[*]\r\nindent_style = space\r\nindent_size = 2\r\n"),
        ("playwright.config.ts", ""),
        ("src/a.test.js", ""),
        (".github/workflows/ci.yml", "on: push"),
    ];
    repository(&lodge, "app", &files);
    for subject in ["feat: a", "fix(ui): b", "docs: c"] {
        git(&lodge, "app", &["commit", "--allow-empty", "-qm", subject]);
    }
    lodge.write("app/Cargo.toml", "");
    insta::assert_snapshot!(lodge.ok(["project", "add", "app", "--check", "make", "--no-setup"]), @r"
    Project app is $TMP/app. Runs start from main and merge into it.
    Stack: Node
    Check: make
    App: npm run start
    CI: .github/workflows/ci.yml
    Commits: conventional
    Convention: JavaScript is written as ES modules.
    Convention: Indent with 2 spaces.
    Convention: Tests live beside the code, in files named *.test.*.
    Convention: Browser tests use Playwright.
    ");
    assert_eq!(lodge.json(["project", "show"])["profile"]["playwright"], true);
}

#[test]
fn a_broken_manifest_is_named_and_a_dry_run_stores_nothing() {
    let lodge = TestLodge::new();
    repository(&lodge, "app", &[("web/package.json", "{\"scripts\": ")]);
    let added = lodge.run(["project", "add", "app", "--dry-run"]);
    assert!(added.ok().contains("no checks") && added.stderr.contains("web/package.json cannot be read"), "{added}");
    assert_eq!(lodge.json(["project", "list"]), json!([]));
}

#[test]
fn an_import_brings_the_checks_of_agent_bober_once() {
    let lodge = TestLodge::new();
    let config = json!({
        "project": {"name": "shop", "mode": "brownfield"},
        "commands": {"install": "npm ci", "test": "npm test", "lint": "npm run lint", "dev": "npm start"},
        "evaluator": {"strategies": [{"type": "lint", "command": "eslint ."}, {"type": "k6", "command": "k6 run a.js"}]},
    });
    lodge.write("old/bober.config.json", config.to_string());
    assert!(lodge.ok(["import", "bober", "old"]).contains("No project was registered. $TMP/old is not a git checkout"));
    repository(&lodge, "old", &[]);
    assert!(lodge.ok(["import", "bober", "old", "--dry-run"]).contains("Would add the project shop with 3 checks"));
    assert_eq!(lodge.json(["project", "list"]), json!([]));
    lodge.ok(["import", "bober", "old"]);
    let project = lodge.json(["project", "show", "shop"]);
    assert_eq!(
        json!([project["checks"], project["setup"], project["app"]]),
        json!([["eslint .", "npm test", "k6 run a.js"], ["npm ci"], "npm start"])
    );
    lodge.ok(["project", "add", "old", "--name", "shop", "--check", "make"]);
    lodge.ok(["import", "bober", "old"]);
    assert_eq!(lodge.json(["project", "show"])["checks"], json!(["make"]));
}
