//! The JSON API and the metrics.

use std::io::{Read, Write};

use super::*;
use crate::support::models::say;
use crate::support::{FakeModel, column, fields};

#[test]
fn capture_and_ingest_answer_as_their_commands_do() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    let (code, added) =
        json_answer(site.post("/api/capture").json(&json!({"text": "call the vet #phone p1", "domain": "home"})));
    assert_eq!((code, fields(&added, ["title", "tags", "domain"])), (201, json!(["call the vet", ["phone"], "home"])));
    assert_eq!(
        json_answer(site.post("/api/capture").json(&json!({"text": "read p1", "raw": true}))).1["title"],
        "read p1"
    );

    let line = json!({"id": "disk", "domain": "ops", "title": "disk is full", "kind": "risk", "urgency": 5, "severity": 5,
        "evidence": [], "surfacedAt": "2026-06-01T00:00:00Z", "tags": [], "status": "open"});
    let ingest = || fields(&json_answer(site.post("/api/ingest").body(format!("{line}\n"))).1, ["added", "unchanged"]);
    assert_eq!([ingest(), ingest()], [json!([1, 0]), json!([0, 1])]);

    let ranked = json_answer(site.get("/api/priority")).1;
    assert_eq!(column(&ranked, "title"), json!(["disk is full", "call the vet", "read p1"]));
    assert_eq!(ranked, lodge.json(["hub", "priority"]));
    assert_eq!(column(&json_answer(site.get("/api/priority?q=%23phone&limit=1")).1, "id"), json!([1]));
}

#[test]
fn a_role_answers_and_a_private_prompt_reaches_no_cloud_model() {
    let (lodge, model) = (TestLodge::new(), FakeModel::start());
    lodge.config(&model.local("scripted"));
    model.role("helper", [say("Forty-two.")]);
    let site = Site::start(&lodge);
    let ask = |role: &str, body: Value| json_answer(site.post(&format!("/api/roles/{role}")).json(&body));
    let (code, said) = ask("helper", json!({"prompt": "How many?"}));
    assert_eq!((code, fields(&said, ["role", "text", "private"])), (200, json!(["helper", "Forty-two.", false])));
    assert!(model.asked("helper")[0].contains("How many?"));
    assert_eq!(ask("nobody", json!({"prompt": "Hello"})).0, 404);
    assert_eq!(ask("helper", json!({"prompt": "Change it", "write": true})).0, 400);

    lodge.ok(["config", "set", "models.scripted.local", "false"]);
    lodge.ok(["egress", "allow", "cloud-inference"]);
    let (code, error) = ask("helper", json!({"prompt": "My results?", "private": true}));
    assert!(code == 409 && error.to_string().contains("private"), "{code} {error}");
    assert_eq!(model.asked("helper").len(), 1);
}

#[test]
fn bad_requests_name_their_cause_and_store_nothing() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    let cases: [(&str, &[u8], u16, &str); 6] = [
        ("/api/capture", b"text=milk", 400, "Send JSON"),
        ("/api/capture", br#"{"title": "milk"}"#, 400, "unknown field"),
        ("/api/capture", br#"{"text": " "}"#, 400, "error"),
        ("/api/capture", b"\xff\xff\xff", 400, "UTF-8"),
        ("/api/ingest", b"{\"title\": ", 400, "line 1"),
        ("/api/nothing", b"", 404, "/api/capture"),
    ];
    for (path, body, code, cause) in cases {
        let (got, error) = json_answer(site.post(path).body(body));
        assert!(got == code && error.to_string().contains(cause), "{path}: {got} {error}");
    }
    assert_eq!(status(site.post("/api/capture").body("x".repeat((4 << 20) + 1))), 413);
    let (code, error) = json_answer(site.get("/api/priority?domain=work"));
    assert!(code == 400 && error.to_string().contains("domain"), "{code} {error}");
    assert_eq!(status(site.client.delete(format!("{}/live", site.origin)).bearer_auth(&site.token)), 405);
    assert_eq!(status(site.get("/api/capture?text=milk")), 404);
    assert_eq!(status(site.get("/act?text=milk")), 404);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
}

#[test]
fn a_client_that_sends_all_before_it_reads_learns_why_it_was_refused() {
    let lodge = TestLodge::new();
    let (site, body) = (Site::start(&lodge), vec![b'x'; 16 << 20]);
    for (token, code) in [(site.token.as_str(), "HTTP/1.1 413"), ("wrong", "HTTP/1.1 401")] {
        let mut stream = std::net::TcpStream::connect(site.origin.trim_start_matches("http://")).unwrap();
        let head = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {}", body.len());
        write!(stream, "POST /api/capture HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        stream.write_all(&body).unwrap();
        let mut line = [0; 12];
        stream.read_exact(&mut line).unwrap();
        assert_eq!(String::from_utf8_lossy(&line), code);
    }
}

#[test]
fn a_failing_job_counts_until_it_is_paused() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    lodge.ok(["jobs", "resume", "gmail-label"]);
    let failed = Document::from(answer(site.post("/jobs/run").form(&[("job", "gmail-label")])).1);
    assert_eq!(texts(&failed, "#answer.failed code"), ["lodge egress allow gmail"]);
    assert!(texts(&site.page("/jobs"), "[data-key=gmail-label] .late")[0].starts_with("failed"));
    assert!(answer(site.get("/metrics")).1.contains("lodge_jobs_failing 1"));
    lodge.ok(["jobs", "pause", "gmail-label"]);
    assert!(answer(site.get("/metrics")).1.contains("lodge_jobs_failing 0"));
}

#[test]
fn metrics_count_and_name_nothing_of_the_owners() {
    let lodge = TestLodge::new();
    ["see the doctor +medical", "buy stamps"].iter().for_each(|text| _ = lodge.ok(["task", "add", text]));
    lodge.ok(["task", "done", "2"]);
    lodge.ok(["egress", "allow", "gmail"]);
    lodge.write("lodge/jobs/doctor-visit.toml", "not toml");
    let (code, text) = answer(Site::start(&lodge).get("/metrics"));
    assert_eq!(code, 200);
    let expected = [
        r#"lodge_findings{state="open"} 1"#,
        r#"lodge_findings{state="done"} 1"#,
        r#"lodge_egress_open{axis="gmail"} 1"#,
        r#"lodge_model_budget_dollars{period="day"} 10"#,
        "lodge_jobs_failing 1",
        "lodge_daemon_up 0",
    ];
    assert!(expected.iter().all(|wanted| text.lines().any(|line| line == *wanted)), "{text}");
    let form = regex::Regex::new(r#"^(# (HELP|TYPE) lodge_\w+ .+|lodge_\w+(\{\w+="[a-z-]+"\})? [0-9.]+)$"#).unwrap();
    assert!(text.lines().all(|line| form.is_match(line)) && !text.contains("doctor"), "{text}");
}
