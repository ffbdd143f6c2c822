//! What `project add` and `import bober` find.

use serde_json::{Value, json};

use super::{git, repository};
use crate::support::TestLodge;

const VENV: &str = "python3 -m venv ~/.venv";
const RUST_CI: &str = "on: push\njobs:\n  a:\n    steps:\n      - run: |\n          cargo fmt --check\n          \
    cargo clippy --all-targets -- -D warnings\n";

type Files<'a> = &'a [(&'a str, &'a str)];

fn discovered(files: Files) -> Value {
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
fn no_test_is_left_out_of_the_checks() {
    let (case, tested) = ("import unittest", r#"{"scripts": {"test": "node --test"}}"#);
    let cases: [(Files, &[&str]); 11] = [
        (&[("tests/test_a.py", "from unittest.mock import patch\ndef test_a(): pass")], &["python3 -m pytest"]),
        (&[("test_a.py", case), ("test_b.py", "import unittest\nclass TestB:\n  pass")], &["python3 -m pytest"]),
        (
            &[
                ("test_a.py", case),
                ("tests/one/test_b.py", case),
                ("tests/two/__init__.py", ""),
                ("tests/two/test_c.py", case),
            ],
            &[
                "python3 -m unittest discover",
                "python3 -m unittest discover -s tests",
                "python3 -m unittest discover -s tests/one",
            ],
        ),
        (&[("package.json", tested), ("tests/fixtures/test_a.py", "")], &["npm test"]),
        (
            &[("pyproject.toml", "[tool.ruff]"), ("backend/requirements.txt", "flask"), ("backend/test_a.py", "")],
            &["cd ./backend && python3 -m pytest"],
        ),
        (
            &[
                ("package.json", r#"{"workspaces": ["packages/*"]}"#),
                ("packages/a/package.json", tested),
                ("packages/b/package.json", "{}"),
            ],
            &["cd ./packages/a && npm run test"],
        ),
        (&[("package.json", "{}"), ("engine/Cargo.toml", "")], &["cd ./engine && cargo test"]),
        (
            &[("apps/web/package.json", tested), ("services/api/Cargo.toml", "")],
            &["cd ./apps/web && npm test", "cd ./services/api && cargo test"],
        ),
        (
            &[("package.json", r#"{"scripts": {"lint": "eslint"}}"#), ("Makefile", "test: all")],
            &["npm run lint", "make test"],
        ),
        (&[("Makefile", "test:=1\nlint check : all\n")], &["make check"]),
        (&[("Cargo.toml", "[package]\n[workspace]")], &["cargo test --workspace"]),
    ];
    for (files, checks) in cases {
        assert_eq!(discovered(files)["checks"], json!(checks), "{files:?}");
    }
}

#[test]
fn the_app_is_what_serves() {
    let package = r#"{"scripts": {"dev": "tsc --watch", "start": "node dist"}}"#;
    assert_eq!(discovered(&[("package.json", package)])["app"], "npm run start");
    assert_eq!(discovered(&[("go.mod", ""), ("cmd/api/main.go", "")])["app"], "go run ./cmd/api");
}

#[test]
fn adding_again_keeps_the_branch_and_the_commands_that_were_given() {
    let lodge = TestLodge::new();
    repository(&lodge, "app", &[("Cargo.toml", "")]);
    lodge.ok(["project", "add", "app", "--check", "make", "--app", "serve"]);
    repository(&lodge, "app", &[("Cargo.toml", "[dependencies]\na = '1'")]);
    git(&lodge, "app", &["switch", "-qc", "draft"]);
    let facts = |flags: &[&str]| {
        let project = lodge.json(["project", "add", "app"].iter().chain(flags));
        json!([project["branch"], project["checks"], project["app"], project["setup"]])
    };
    assert_eq!(facts(&[]), json!(["main", ["make"], "serve", ["cargo fetch"]]));
    assert_eq!(facts(&["--fresh"]), json!(["draft", ["cargo test"], null, ["cargo fetch"]]));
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

#[test]
fn a_ci_file_that_cannot_be_read_is_named() {
    let lodge = TestLodge::new();
    repository(
        &lodge,
        "app",
        &[(".github/workflows/ci.yml", "jobs:\n\tt: 1\n"), ("Jenkinsfile", "pipeline { a: b: }")],
    );
    let warnings = lodge.run(["project", "add", "app"]).stderr;
    assert!(warnings.contains("ci.yml cannot be read") && !warnings.contains("Jenkinsfile"), "{warnings}");
}
