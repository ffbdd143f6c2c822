//! Where health data goes, where it never does, and that it can be erased.

use std::path::Path;

use serde_json::json;

use super::services::Services;
use super::{NOW, daily, export, import, import_labs, lodge, record};
use crate::support::workshop::{FIX, Workshop};
use crate::support::{FakeModel, FakeTelegram, Script, TestLodge, column};

const MARKER: &str = "zq7marker";

/// The files under a folder that hold a text, in any case, in their bytes or their name.
pub fn holding(folder: &Path, text: &str) -> Vec<String> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let holds = |path: &Path| {
        let bytes = std::fs::read(path).unwrap_or_default();
        format!("{}{}", path.display(), String::from_utf8_lossy(&bytes)).to_lowercase().contains(text)
    };
    files
        .filter(|file| holds(file.path()))
        .map(|file| file.path().strip_prefix(folder).unwrap().display().to_string())
        .collect()
}

/// Puts the marker in every kind of health data.
fn plant(lodge: &TestLodge, services: &Services) {
    let at = ("2027-03-01 08:00", "2027-03-01 08:00");
    import(lodge, &(record(MARKER, MARKER, at, 1.0, MARKER) + &daily("BloodPressureSystolic", "mmHg", [163.0; 125])));
    import_labs(lodge, &format!("2026-10-01,{MARKER},9,{MARKER},1-2\n2026-10-01,LDL,187,{MARKER},<130\n"));
    lodge.ok(["medical", "profile", "set", "conditions", MARKER]);
    lodge.ok(["medical", "supplements", "add", MARKER, "--dose", MARKER, "--remind", "13:00"]);
    lodge.ok(["task", "add", &format!("ask about {MARKER} today 13:00 +health")]);
    lodge.ok(["facts", "add", "--scope", "medical", "--subject", "me", "--predicate", "has", "--value", MARKER]);
    services.sign_in(lodge);
    let workout = json!({"id": "w", "start": "2027-03-05T16:00:00.000Z", "end": "2027-03-05T16:45:00.000Z", "sport_name": MARKER});
    services.world().records.insert("activity/workout", vec![workout]);
    for job in ["whoop-sync", "health-review"] {
        lodge.ok(["jobs", "run", job]);
    }
    lodge.ok(["medical", "show", MARKER]);
    lodge.ok(["medical", "report", "--json"]);
    assert!(lodge.ok(["search", MARKER]).contains(MARKER));
}

#[test]
fn a_marker_in_health_data_leaves_by_no_way_even_with_cloud_inference_open() {
    let (lodge, telegram, services) = (lodge(), FakeTelegram::start(), Services::start());
    let (cloud, local) = (FakeModel::start(), FakeModel::start());
    let open = format!(
        "[egress]\ncloud-inference = true\nliterature-retrieval = true\n[roles]\ndefault = \"far\"\n{}{}",
        services.settings(),
        cloud.cloud("far")
    );
    plant(lodge.with_telegram(&telegram).config(&open), &services);
    let (question, mut logs) = (format!("is {MARKER} bad for cholesterol?"), String::new());
    logs += &lodge.fails(["medical", "recommend", &question]);
    logs += &lodge.fails(["medical", "review", "--dig-deeper"]);
    logs += &lodge.fails(["medical", "research", "--marker", MARKER]);
    lodge.write("cut.xml", format!("<HealthData><Record type=\"{MARKER}\"></{MARKER}>"));
    logs += &lodge.fails(["medical", "import", "cut.xml"]);
    local.answer_with(|call| match call.schema() {
        Some(_) => Script::Json(json!({"reason": MARKER, "approve": true})),
        None => Script::Text(MARKER.into()),
    });
    assert_eq!(lodge.config(&(open + &local.local("home"))).json(["medical", "recommend", &question])["model"], "home");
    lodge.ok(["medical", "research"]);
    lodge.ok(["medical", "research", &question]);
    lodge.ok(["hub", "priority"]);
    lodge.ok(["approve", &lodge.json(["calendar", "plan"])["approval"].to_string()]);
    assert!(lodge.read("lodge/calendar.ics").contains("SUMMARY:Private item"));
    logs += &lodge.read("lodge/calendar.ics");
    for job in ["morning-brief", "evening-wrap-up", "weekly-review"] {
        lodge.ok(["jobs", "run", job]);
    }
    logs += &lodge.at("2027-03-10T13:00:30+01:00").run(["tick"]).to_string();
    telegram.wait_for_message("Supplement reminder");
    telegram.wait_for_message("The health review has 4 new findings.");

    let mut daemon = lodge.serve();
    for command in [
        "/today",
        "/priority",
        "/list",
        "/show 1",
        "/show 3",
        "/review",
        "/export",
        "/export ics",
        "/search repeat test",
        "/health ldl",
        "/done 1",
        "/undo",
    ] {
        telegram.ask(command);
    }
    let file = export(&record(MARKER, MARKER, ("2027-03-02 08:00", "2027-03-02 08:00"), 2.0, MARKER));
    let offer = telegram.wait_for_reply(&telegram.draft("").with_document("export.xml", file).send());
    assert!(offer.text.contains("not end-to-end encrypted") && telegram.requests_to("getFile").is_empty());
    telegram.tap(&offer, "Yes, import health data");
    telegram.wait_for_message("Read 1 record and 0 workouts: 1 new, 0 skipped.");
    daemon.terminate();

    logs += &[
        daemon.log(),
        lodge.ok(["egress", "log"]),
        lodge.ok(["jobs", "history"]),
        lodge.ok(["export", "--format", "ics"]),
    ]
    .concat();
    let sent = format!("{:?}{:?}{:?}", telegram.requests(), cloud.calls(), services.world().requests);
    let files: String = telegram
        .messages()
        .iter()
        .filter_map(|message| Some(String::from_utf8_lossy(&message.document.as_ref()?.bytes).into_owned()))
        .collect();
    for text in [logs, sent, files] {
        assert!(!text.to_lowercase().contains(MARKER) && !text.contains("LDL") && !text.contains("163 mmHg"), "{text}");
    }
    assert_eq!((cloud.calls().len(), holding(&lodge.home().join("vault"), MARKER)), (0, Vec::new()));
    assert!(holding(&lodge.home().join("private"), MARKER).len() >= 2);
}

#[test]
fn the_bot_names_the_other_route_for_a_large_file_and_answers_with_a_chart_after_an_opt_in() {
    let (lodge, telegram) = (lodge(), FakeTelegram::start());
    import(&lodge, &daily("BodyMass", "kg", [70.0, 72.0]));
    let _daemon = lodge.with_telegram(&telegram).config("[privacy]\nshow_in = [\"telegram\"]\n").serve();
    let large = telegram.draft("").with_document("export.zip", vec![0; 21 << 20]).send();
    assert!(telegram.wait_for_reply(&large).text.contains("lodge medical import FILE"));
    assert!(telegram.ask("/health i cant breathe").text.contains("Seek medical care now"));
    telegram.say("/health average weight in November 2026");
    assert!(telegram.wait_for_message("average 71 kg").photo.is_some());
}

#[test]
fn forget_leaves_no_trace_in_the_home_and_names_the_backup() {
    let (lodge, telegram, services) = (lodge(), FakeTelegram::start(), Services::start());
    plant(lodge.with_telegram(&telegram).config(&services.settings()), &services);
    let kept = lodge.json(["task", "add", "paint the fence"])["id"].to_string();
    lodge.ok(["task", "edit", &kept, "--blocked-by", "2"]);
    lodge.ok(["task", "edit", "3", "--domain", "home", "--title", &format!("moved {MARKER}")]);
    let mut daemon = lodge.serve();
    assert!(telegram.ask(&format!("another {MARKER} +medical")).text.contains("#"));
    telegram.wait_for_reply(&telegram.draft("").with_document(&format!("{MARKER}.zip"), "PK").send());
    lodge.at(NOW).ok(["jobs", "run", "snapshot"]);
    lodge.env("LODGE_PASSPHRASE", "a long phrase").ok(["backup", "--to", "home.age"]);
    assert!(lodge.ok(["medical", "export"]).matches(MARKER).count() > 10);
    assert!(lodge.fails(["medical", "forget"]).contains("--yes"));
    assert!(holding(&lodge.home(), MARKER).iter().any(|file| file.starts_with("snapshots/")));

    assert!(lodge.ok(["medical", "forget", "--yes"]).contains("the backup $TMP/home.age"));
    assert_eq!(holding(&lodge.home(), MARKER), [""; 0]);
    assert!(!lodge.path("lodge/secrets.key").exists() && daemon.is_running());
    assert_eq!(column(&lodge.json(["task", "list", "--all"]), "title"), json!(["paint the fence"]));
    assert_eq!(lodge.json(["medical", "show"]), json!([]));
    lodge.ok(["undo"]);
    telegram.ask("/today");
}

#[test]
#[ignore = "needs bubblewrap"]
fn forget_takes_the_approvals_and_runs_that_quote_a_finding() {
    let shop = Workshop::new(&format!("{FIX}; echo \"$prompt\""));
    shop.ok(["task", "edit", "1", "--domain", "health", "--title", &format!("fix the {MARKER} greeting")]);
    shop.pass();
    assert!(shop.fails(["medical", "forget", "--yes"]).contains("lodge runs discard 1"));
    shop.ok(["runs", "discard", "1"]);
    shop.rest();
    shop.ok(["medical", "forget", "--yes"]);
    assert_eq!((holding(&shop.home(), MARKER), shop.run_count(), shop.pending().len()), (Vec::new(), 0, 0));
}

#[test]
#[ignore = "needs bubblewrap"]
fn forget_takes_requests_and_fleets_that_say_health_before_any_has_begun() {
    let shop = Workshop::new(FIX);
    let children = json!([{"folder": "repo", "task": format!("chart my {MARKER} +Health"), "workflow": "quick"}]);
    shop.write("fleet.json", json!({"children": children}).to_string());
    shop.ok(["fleet", "fleet.json"]);
    shop.ok(["run", &format!("log {MARKER} (+medical/heart)")]);
    shop.ok(["task", "add", "a present #private"]);
    shop.ok(["research", "job", "add", "--question", "statins +health", "--source", "hn"]);
    shop.ok(["note", "slept badly +health"]);
    let said = shop.ok(["medical", "forget", "--yes"]);
    assert!(said.contains("the research job private-") && said.contains("private/notes"), "{said}");
    assert_eq!((holding(&shop.home(), MARKER), shop.pending().len()), (Vec::new(), 0));
    assert_eq!(shop.json(["task", "list"]).as_array().unwrap().len(), 2);
}
