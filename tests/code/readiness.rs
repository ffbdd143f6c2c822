//! `audit` and `pack`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Twin::{Clean, Faulty};
use super::{assert_nowhere_in_home, git, plant, planted, random, register};
use crate::support::{TestLodge, column, fields};

/// Each gap with its first place.
fn gaps(lodge: &TestLodge, pack: &str) -> String {
    let report = lodge.json(["audit", "repo", "--pack", pack]);
    let line = |gap: &Value| format!("{} {}\n", gap["check"].as_str().unwrap(), gap["evidence"][0].as_str().unwrap());
    report["gaps"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn planted_faults_are_found() {
    insta::assert_snapshot!(gaps(&planted("express", Faulty), "saas-starter,revenue"), @r"
    committed-secret src/orders.js:1: a Stripe key
    password-hashing src/app.js:9
    webhook-signature src/app.js:14
    client-price src/orders.js:9
    authentication src/app.js:4
    command-injection src/orders.js:13
    input-validation src/app.js:8
    sql-injection src/orders.js:5
    tls-verification src/db.js:1
    webhook-idempotency src/app.js:14
    log-redaction src/app.js:8
    tests tests/ (missing)
    cancellations src/orders.js:11
    failed-payments src/orders.js:11
    payment-idempotency src/orders.js:9
    cookie-flags src/app.js:10
    cors src/app.js:6
    dependency-scanning package.json:4
    rate-limit src/app.js:4
    security-headers src/app.js:4
    configuration src/app.js:4
    error-handler src/app.js:4
    timeouts src/orders.js:6
    error-tracking src/app.js:4
    health-check src/app.js:4
    logging src/app.js:4
    ci .github/workflows/ (missing, as is any other CI)
    lockfile package.json:4
    migrations package.json:4
    float-money src/orders.js:10
    graceful-shutdown src/app.js:4
    swallowed-errors src/orders.js:14
    static-analysis the top folder (no configuration for one)
    refunds src/orders.js:9
    ");
    let others = ["flask", "go", "rust"].map(|tree| gaps(&planted(tree, Faulty), "baseline"));
    insta::assert_snapshot!(others.join("\n"), @r"
    committed-secret .env:1: a secret setting
    input-validation blog/app.py:13
    sql-injection blog/app.py:14
    debug-mode blog/app.py:29
    webhook-signature blog/app.py:24
    dependency-scanning requirements.txt:1
    rate-limit blog/app.py:7
    security-headers blog/app.py:7
    configuration blog/app.py:7
    error-handler blog/app.py:7
    timeouts blog/app.py:16
    webhook-idempotency blog/app.py:24
    health-check blog/app.py:7
    logging blog/app.py:7
    ci-runs-tests .github/workflows/ci.yml
    swallowed-errors blog/app.py:20
    static-analysis the top folder (no configuration for one)

    input-validation main.go:15
    log-redaction main.go:18
    dependency-scanning go.mod:3
    rate-limit main.go:11
    security-headers main.go:11
    configuration main.go:11
    error-handler main.go:11
    timeouts main.go:19
    health-check main.go:11
    logging main.go:11
    ci .github/workflows/ (missing, as is any other CI)
    static-analysis the top folder (no configuration for one)

    committed-secret src/rates.rs:6: a hard-coded secret
    dependency-scanning Cargo.toml:4
    timeouts src/rates.rs:5
    ci .github/workflows/ (missing, as is any other CI)
    static-analysis the top folder (no configuration for one)
    ");
}

#[test]
fn clean_twins_score_100() {
    for (tree, pack) in
        [("express", "saas-starter,revenue"), ("flask", "baseline"), ("go", "baseline"), ("rust", "revenue")]
    {
        let report = planted(tree, Clean).json(["audit", "repo", "--pack", pack]);
        assert_eq!(fields(&report, ["score", "gaps"]), json!([100, []]), "{tree}");
    }
}

#[test]
fn a_library_skips_the_checks_of_a_server_and_can_be_held_to_a_score() {
    let lodge = planted("rust", Faulty);
    insta::assert_snapshot!(lodge.run(["audit", "repo", "--min-score", "80"]), @r"
    repo: 22 of 100 (baseline, 6 files)
    security 13, reliability 25, operability 100, change-safety 55

    critical: Secrets are in the repository (committed-secret)
      src/rates.rs:6: a hard-coded secret
      Revoke each one, since git's history keeps it. Read the new one from the environment, and have git ignore local settings.

    medium: Nothing scans the dependencies (dependency-scanning)
      Cargo.toml:4
      Turn on Dependabot or Renovate, or run npm audit, pip-audit, cargo audit or govulncheck in CI.

    medium: Outgoing requests have no timeout (timeouts)
      src/rates.rs:5
      Give each call or its client one: timeout= in Python, AbortSignal.timeout() for fetch, Timeout in Go, .timeout() in Rust.

    medium: No CI runs on each change (ci)
      .github/workflows/ (missing, as is any other CI)
      Add a workflow, such as .github/workflows/ci.yml, that builds and tests every push.

    low: No linter or type checker is set up (static-analysis)
      the top folder (no configuration for one)
      Set up ESLint or strict TypeScript, Ruff or mypy, clippy or golangci-lint, and run it in CI.

    Checks: 4 passed, 5 failed, 13 skipped.
    Error: The score is 22, which is below 80.
    Hint: Close the gaps, the worst first.
    [exit 2]
    ");
    assert_eq!(lodge.json(["task", "list"]), json!([]));
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let lodge = planted("flask", Faulty);
    let before = lodge.json(["audit", "repo"]);
    for file in walkdir::WalkDir::new(lodge.path("repo")).into_iter().flatten().filter(|own| own.path().is_file()) {
        lodge.write(file.path(), format!("\u{feff}{}", lodge.read(file.path()).replace('\n', "\r\n")));
    }
    lodge.write("repo/logo.png", [0x89, 0, 0xff]);
    std::os::unix::fs::symlink("..", lodge.path("repo/loop")).unwrap();
    assert_eq!(fields(&lodge.json(["audit", "repo"]), ["score", "gaps"]), fields(&before, ["score", "gaps"]));
}

#[test]
fn a_secret_that_was_committed_and_then_ignored_is_found_and_never_repeated() {
    let lodge = planted("flask", Clean);
    register(&lodge);
    assert_eq!(gaps(&lodge, "baseline"), "");
    git(&lodge, "add -f .env");
    assert_eq!(gaps(&lodge, "baseline"), "committed-secret .env:1: a secret setting\n");
    let printed = lodge.ok(["audit", "shop", "--tickets"]) + &lodge.ok(["audit", "shop", "--json"]);
    assert!(printed.contains("#1 shop: Secrets") && !printed.contains(&random()[..8]), "{printed}");
    assert_nowhere_in_home(&lodge, &random());
}

#[test]
fn tickets_follow_their_causes_and_respect_the_owner() {
    let lodge = planted("rust", Faulty);
    let tickets = || lodge.json(["audit", "repo", "--tickets"])["tickets"].take();
    assert_eq!(tickets(), json!({"open": [1, 2, 3, 4, 5], "added": 5, "closed": 0}));
    lodge.ok(["task", "start", "1"]);
    lodge.ok(["task", "drop", "2"]);
    assert_eq!(tickets(), json!({"open": [1, 3, 4, 5], "added": 0, "closed": 0}));
    plant(&lodge, "rust", Clean);
    assert_eq!(tickets(), json!({"open": [], "added": 0, "closed": 4}));
    plant(&lodge, "rust", Faulty);
    assert_eq!(tickets(), json!({"open": [1, 3, 4, 5], "added": 4, "closed": 0}));
}

#[test]
fn an_applied_pack_holds_for_the_job_and_the_chat() {
    let lodge = planted("express", Faulty);
    register(&lodge);
    assert_eq!(column(&lodge.json(["pack", "list"]), "name"), json!(["baseline", "revenue", "saas-starter"]));
    let filed = lodge.json(["pack", "apply", "revenue", "shop"])["tickets"]["added"].as_u64().unwrap();
    // The baseline knows nothing of that pack's checks, so it closes none of them.
    assert_eq!(lodge.json(["audit", "shop", "--pack", "baseline", "--tickets"])["tickets"]["closed"], 0);
    let said = lodge.run_with_input([""; 0], "/audit\n").ok();
    assert!(said.contains("The buyer's request sets the price"), "{said}");
    plant(&lodge, "express", Clean);
    let note = lodge.json(["jobs", "run", "readiness-audit"])["note"].take();
    assert_eq!(note, format!("shop: 0 findings open: 0 new, {filed} closed"));
}

#[test]
fn a_pack_of_ones_own_adds_checks_and_turns_them_off() {
    let lodge = planted("rust", Clean);
    let pack = "checks.ci.off = true\nchecks.licence = { area = 'change-safety', severity = 'low', \
        title = 'No licence', fix = 'Add one.', require = 'licence' }\n";
    lodge.write("lodge/packs/ours.toml", pack);
    assert!(
        lodge.fails(["audit", "repo", "--pack", "ours"]).contains("licence names the sign licence, and there is none")
    );
    lodge.write("lodge/packs/ours.toml", format!("{pack}signs.licence = [{{ files = ['LICENSE*'] }}]"));
    std::fs::remove_dir_all(lodge.path("repo/.github")).unwrap();
    assert!(gaps(&lodge, "ours").contains("licence the whole repository\n"));
    assert!(!gaps(&lodge, "ours").contains("ci "));
    assert!(lodge.fails(["audit", "repo", "--pack", "theirs"]).contains("baseline, ours, revenue"));
    assert!(lodge.fails(["audit", "user"]).contains("no files to audit"));
}

/// In `spellings.txt`, each line that a check must point at ends with `!CHECK` in a comment.
#[test]
fn faults_are_found_in_their_usual_spellings_and_nowhere_else() {
    let lodge = planted("spellings", Faulty);
    let mut expected = BTreeSet::new();
    for file in std::fs::read_dir(lodge.path("repo")).unwrap().flatten() {
        for (at, line) in lodge.read(file.path()).lines().enumerate() {
            let place = format!("{}:{}", file.file_name().display(), at + 1);
            expected.extend(line.rsplit_once(" !").map(|(_, check)| (check.to_owned(), place)));
        }
    }
    let (report, mut found) = (lodge.json(["audit", "repo"]), BTreeSet::new());
    for gap in report["gaps"].as_array().unwrap() {
        let check = gap["check"].as_str().unwrap();
        let places = gap["evidence"].as_array().unwrap().iter().filter_map(|place| place.as_str()?.split(": ").next());
        let is_marked = expected.iter().any(|(marked, _)| marked == check);
        found.extend(places.filter(|_| is_marked).map(|place| (check.to_owned(), place.to_owned())));
    }
    assert_eq!(Vec::from_iter(found.symmetric_difference(&expected)), Vec::<&(String, String)>::new());
}

#[test]
fn neither_another_language_nor_an_empty_test_file_passes_for_tested() {
    let lodge = TestLodge::new();
    lodge.write("repo/main.c", "int main() {}\n");
    lodge.write("repo/tests/__init__.py", "");
    assert!(gaps(&lodge, "baseline").starts_with("tests "));
    lodge.write("repo/tests/sums.c", "int main() { assert(1 + 1 == 2); }\n");
    assert!(gaps(&lodge, "baseline").starts_with("ci "));
}
