//! `security-audit`, and the graph's tools for roles.

use serde_json::{Value, json};

use super::Twin::{Clean, Faulty};
use super::{assert_nowhere_in_home, plant, planted, random, register};
use crate::support::models::{answer, call, say};
use crate::support::{FakeModel, Script, TestLodge, column, fields};

const AUDITOR: &str = "security-auditor";

fn with_auditor(tree: &str, twin: super::Twin) -> (TestLodge, FakeModel) {
    let (lodge, model) = (planted(tree, twin), FakeModel::start());
    lodge.config(&model.local("scripted"));
    (lodge, model)
}

pub(super) fn claim(severity: &str, path: &str, line: i64, quote: &str) -> Value {
    json!({"title": "Notes reach the log", "category": "data-exposure", "severity": severity, "path": path, "line": line,
        "quote": quote, "attack": "Whoever reads the log sees tokens.", "fix": "Log an id."})
}

pub(super) fn verdict(findings: &[Value]) -> Script {
    answer(json!({"findings": findings, "unexamined": []}))
}

/// The exit status and the report.
fn audit(lodge: &TestLodge, flags: &[&str]) -> (i32, Value) {
    let output = lodge.run(["security-audit", "repo", "--json"].iter().chain(flags));
    (output.code.unwrap(), serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output}")))
}

#[test]
fn only_lines_that_exist_count_and_the_threshold_blocks() {
    let (lodge, model) = with_auditor("go", Faulty);
    lodge.write("outside.go", "package outside\n");
    std::os::unix::fs::symlink("../outside.go", lodge.path("repo/link.go")).unwrap();
    let invented =
        [("main.go", 900), ("main.go", 0), ("gone.go", 1), ("../outside.go", 1), ("link.go", 1), ("store", 1)];
    let mut claims = invented.map(|(path, line)| claim("critical", path, line, "exec.Command")).to_vec();
    claims.push(claim("medium", "./main.go", 15, "log.Printf(\"from"));
    model.role(
        AUDITOR,
        [call("write", json!({"path": "main.go", "content": ""})), verdict(&claims), verdict(&claims[6..])],
    );
    let (code, report) = audit(&lodge, &[]);
    assert_eq!((code, report["setAside"].as_array().unwrap().len()), (0, 6));
    assert_eq!(fields(&report["findings"][0], ["path", "line"]), json!(["main.go", 18]));
    assert!(lodge.read("repo/main.go").contains("func main"));
    insta::assert_snapshot!(lodge.run(["security-audit", "repo", "--threshold", "medium"]), @r"
    repo: 1 finding

    medium: Notes reach the log (data-exposure)
      main.go:18
      Whoever reads the log sees tokens.
      Log an id.
    Error: The audit blocks, with 1 finding at medium or worse.
    Hint: With --tickets they go to the hub, where `lodge do` can take them on.
    [exit 2]
    ");
}

#[test]
fn an_audit_that_cannot_finish_blocks() {
    let (lodge, model) = with_auditor("go", Clean);
    model.role(
        AUDITOR,
        [verdict(&[]), say("Fine."), say("Really."), answer(json!({"findings": [], "unexamined": ["store/"]}))],
    );
    let outcome = || {
        let (code, report) = audit(&lodge, &[]);
        (code, report["passed"].as_bool().unwrap(), report["unfinished"].as_array().unwrap().len())
    };
    assert_eq!([outcome(), outcome(), outcome()], [(0, true, 0), (2, false, 1), (2, false, 1)]);
    lodge.config("");
    assert_eq!(outcome(), (2, false, 1));
    assert_eq!(lodge.run(["security-audit", "nowhere"]).code, Some(2));
}

#[test]
fn secrets_block_whatever_the_model_says_and_are_never_repeated() {
    let (lodge, model) = with_auditor("rust", Faulty);
    lodge.write("repo/src/db.rs", "fn open() { login(\"admin\", \"swordfish\") }\n");
    let mut told = claim("low", "src/db.rs", 1, "swordfish");
    (told["category"], told["title"]) = ("secret".into(), "The password swordfish is in the code".into());
    let mut repeated = claim("low", "src/rates.rs", 1, "");
    repeated["attack"] = format!("It is {}.", random()).into();
    model.role(AUDITOR, [verdict(&[told, repeated])]);
    let (code, report) = audit(&lodge, &["--tickets"]);
    assert_eq!((code, column(&report["findings"], "severity")), (2, json!(["critical", "low", "low"])));
    for secret in [&random(), "swordfish"] {
        assert!(!report.to_string().contains(secret), "{report}");
        assert_nowhere_in_home(&lodge, secret);
    }
}

#[test]
fn a_finding_closes_when_its_file_changes_and_not_when_the_model_forgets() {
    let (lodge, model) = with_auditor("go", Faulty);
    register(&lodge);
    let seen = || verdict(&[claim("high", "main.go", 18, "r.Header")]);
    model.role(AUDITOR, [seen(), seen(), verdict(&[]), verdict(&[])]);
    let job = || lodge.json(["jobs", "run", "security-audit"])["note"].take();
    assert!(lodge.run_with_input([""; 0], "/security\n").ok().contains("1 finding open: 1 new"));
    lodge.write("repo/main.go", format!("// Notes.\n{}", lodge.read("repo/main.go")));
    assert_eq!([job(), job()], ["shop: 1 finding open: 0 new, 0 closed", "shop: 0 findings open: 0 new, 0 closed"]);
    assert_eq!(fields(&lodge.json(["task", "show", "1"]), ["status"]), json!(["open"]));
    plant(&lodge, "go", Clean);
    assert_eq!(job(), "shop: 0 findings open: 0 new, 1 closed");
}

fn semgrep() -> Value {
    json!({"version": "1.90.0", "errors": [{"level": "warn"}], "results": [{"check_id": "go.log", "path": "main.go",
        "start": {"line": 18}, "extra": {"severity": "ERROR", "message": format!("Found ghp_{}", random()), "lines": "quoted"}}]})
}

#[test]
fn reports_become_leads_without_their_secrets() {
    let (lodge, model) = with_auditor("go", Faulty);
    let uri = format!("file://{}/store/my%20store.go", lodge.path("repo").display());
    let place = json!([{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 7}}}]);
    let results = json!([{"ruleIndex": 0, "message": {"text": "Unchecked"}, "locations": place},
        {"ruleId": "quiet", "message": {"text": "No"}, "suppressions": [{"kind": "inSource"}]}]);
    let sarif =
        json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"rules": [{"id": "G104"}]}}, "results": results}]});
    lodge.write("a.sarif", format!("\u{feff}{sarif:#}"));
    lodge.write("b.json", semgrep().to_string());
    let (code, report) = audit(&lodge, &["--leads", "a.sarif", "--leads", "b.json"]);
    assert_eq!((code, &report["leads"]), (0, &json!(2)));
    let asked = model.asked(AUDITOR).concat();
    assert!(asked.contains("main.go:18 [go.log] Found [secret]\nstore/my store.go:7 [G104] Unchecked"), "{asked}");
    lodge.write("b.json", "{\"issues\": []}");
    assert!(audit(&lodge, &["--leads", "b.json"]).1["unfinished"][0].as_str().unwrap().contains("neither SARIF nor"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn scanners_run_in_the_sandbox_and_a_broken_one_blocks() {
    let (lodge, model) = with_auditor("go", Faulty);
    lodge.write("repo/report.json", semgrep().to_string().replace("ghp_", "") + &" ".repeat(300_000));
    let scanner = |command: &str| {
        lodge.config(&format!("{}\n[security.scanners.mine]\ncommand = '{command}'", model.local("scripted")));
        audit(&lodge, &[])
    };
    let (code, report) = scanner("touch written; echo scanning >&2; cat report.json; exit 1");
    assert_eq!((code, &report["leads"], lodge.path("repo/written").exists()), (0, &json!(1), false), "{report}");
    let (code, report) = scanner("echo no rules >&2; exit 7");
    assert_eq!(
        (code, &report["unfinished"][0]),
        (2, &json!("The scanner mine: It failed with exit status 7. no rules"))
    );
}

#[test]
fn a_role_can_ask_the_graph() {
    let (lodge, model) = with_auditor("go", Clean);
    model.role(
        AUDITOR,
        [call("code_impact", json!({"target": "Memory.Save"})), call("code_tour", json!({})), verdict(&[])],
    );
    assert_eq!(audit(&lodge, &[]).0, 0);
    let asked = model.asked(AUDITOR).pop().unwrap();
    assert!(asked.contains("store/store_test.go:5 TestSave") && asked.contains("## Where it starts"), "{asked}");
}

#[test]
fn a_weak_password_is_hidden_whatever_the_claim_is_about() {
    let (lodge, model) = with_auditor("go", Clean);
    lodge.write("repo/compose.yml", "POSTGRES_PASSWORD: marzipan\n");
    lodge.write("repo/db.py", "connect(password='swordfish')\n");
    let mut claims = [claim("low", "main.go", 1, ""), claim("low", "db.py", 99, "")];
    (claims[0]["attack"], claims[1]["title"]) = ("Sign in with marzipan.".into(), "It is swordfish".into());
    model.role(AUDITOR, [verdict(&claims)]);
    let report = audit(&lodge, &["--tickets"]).1;
    assert_eq!(report["findings"][0]["attack"], "Sign in with [secret].");
    assert_eq!(report["setAside"][0]["title"], "It is [secret]");
    assert_nowhere_in_home(&lodge, "marzipan");
}

#[test]
fn a_real_line_with_an_invented_quote_does_not_count() {
    let (lodge, model) = with_auditor("go", Clean);
    lodge.write("repo/db.py", "import os\nos.system(\n    'ls ' + name)\n");
    let invented = ["eval(name)", "os.system(command)", "%s"];
    let sloppy = ["os.system(\"ls \" + name)", "2: os.system(", "`os.system(...)`", "+os.system(\n    'ls '"];
    for (quotes, counts) in [(&invented[..], false), (&sloppy[..], true)] {
        for quote in quotes {
            model.role(AUDITOR, [verdict(&[claim("high", "db.py", 2, quote)])]);
            let (code, report) = audit(&lodge, &[]);
            let expected = if counts { (2, json!([2]), json!([])) } else { (0, json!([]), json!([2])) };
            assert_eq!(
                (code, column(&report["findings"], "line"), column(&report["setAside"], "line")),
                expected,
                "{quote}"
            );
        }
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_program_that_cannot_audit_is_named_with_its_last_words() {
    let lodge = planted("go", Clean);
    for (script, said) in [("echo edited", "It printed no report."), ("echo no login >&2; exit 3", "“no login”")] {
        lodge.config(&format!("[models.mine]\nprovider = 'command'\nlocal = true\ncommand = ['sh', '-c', '{script}']"));
        let cause = audit(&lodge, &[]).1["unfinished"][0].to_string();
        assert!(["model mine", said, "roles.security-auditor"].iter().all(|part| cause.contains(part)), "{cause}");
    }
}
