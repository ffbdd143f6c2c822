//! The egress gate, as research meets it.

use serde_json::json;

use super::*;
use crate::support::web::BRAVE_KEY;
use crate::support::{FakeModel, FakeTelegram, column, fields};

#[test]
fn a_closed_axis_puts_zero_bytes_on_the_wire_and_is_told_of_once() {
    let (lodge, web, model, telegram) = (TestLodge::new(), FakeWeb::start(), FakeModel::start(), FakeTelegram::start());
    lodge.at(NOW).with_telegram(&telegram).config(&(web.settings() + "articles = 0\n" + &model.local("home")));
    let url = web.serve("/feed", stories(&["One"]));
    let added = lodge.run(["research", "job", "add", "--question", "sqlite", "--online-research", "--source", &url]);
    assert!(added.stderr.contains("The job waits until the online-research axis is open."), "{added}");
    insta::assert_snapshot!(lodge.run(["research", "run", "sqlite"]), @r"
    Error: The online-research axis is closed, so nothing was sent.
    Hint: Open it with `lodge egress allow online-research`.
    [exit 1]
    ");
    assert_eq!(fields(&lodge.json(["egress", "log"])[0], ["axis", "allowed"]), json!(["online-research", false]));
    for day in ["01", "02", "08", "16"] {
        let ticked = lodge.at(&format!("2027-03-{day}T10:00:00+01:00")).run(["research", "tick"]);
        assert!(ticked.stderr.contains("sqlite has to wait"), "{ticked}");
    }
    assert_eq!((web.visits().len(), model.requests(), telegram.messages().len()), (0, 0, 1));

    lodge.ok(["egress", "allow", "online-research"]);
    assert_eq!(lodge.json(["research", "tick"])["jobs"][0]["status"], "done");
    assert_eq!(column(&lodge.json(["task", "list"]), "title"), json!(["Research: sqlite"]));
}

#[test]
fn a_private_job_sends_its_question_nowhere_and_keeps_its_notes_out_of_the_vault() {
    for (question, domain) in [("melanoma trials #private", "research"), ("melanoma trials", "health.skin")] {
        let (model, searches, telegram) = (FakeModel::start(), FakeWeb::start(), FakeTelegram::start());
        let (lodge, web) = (TestLodge::new(), FakeWeb::start());
        let settings = format!("{}searxng_url = '{}'\n{}", searches.settings(), searches.url(""), model.cloud("far"));
        lodge.at(NOW).with_telegram(&telegram).env("BRAVE_API_KEY", BRAVE_KEY);
        lodge.config(&(settings + "[egress]\nonline-research = true\ncloud-inference = true"));
        let url = web
            .serve("/feed", Reply::rss([format!("<title>Melanoma study</title><link>{}</link>", web.url("/study"))]));
        let sources = ["hn", "arxiv:melanoma", "brave", "searxng", &url].map(|source| format!("--source={source}"));
        let args = ["research", "job", "add", "--question", question, "--domain", domain].map(String::from);
        let job = lodge.json(args.iter().chain(&sources))["id"].as_str().unwrap().to_owned();

        let ran = run(&lodge, &job);
        assert_eq!((titles(&ran), ran["failures"].as_array().unwrap().len()), (vec!["Melanoma study"], 4));
        assert!(note(&lodge, &ran).contains("No answer from far"));
        assert_eq!((searches.visits().len(), model.requests(), web.take_paths()), (0, 0, vec!["/feed".into()]));
        assert_eq!(files(&lodge, "lodge/private/research"), [format!("2027-03-01-{job}.md")]);

        lodge.at("2027-03-02T08:00:00+01:00").ok(["tick"]);
        assert!(telegram.wait_for_message("Research digest").text.contains("Private item 1 · 1 new"));
        assert_eq!(files(&lodge, "lodge/vault"), ["priority.md"]);
        let shown = format!("{job} {:?} {}", telegram.messages(), lodge.read("lodge/vault/priority.md"));
        assert!(!shown.to_lowercase().contains("melanoma"), "{shown}");
    }
}

#[test]
fn a_source_cannot_lead_to_a_private_address_that_was_not_configured() {
    let ((lodge, web), other) = (online(""), FakeWeb::start());
    let inside = other.serve("/feed", stories(&["Internal"]));
    let named = |url: &str| Reply::html(&format!("<link rel=alternate type=application/atom+xml href='{url}'>Hello"));
    let by_name = inside.replace("127.0.0.1", "localhost");
    for reply in [Reply::redirect(301, &inside), Reply::redirect(307, &by_name), named(&inside), named(&by_name)] {
        let job = add(&lodge, "anything", &[&web.serve("/site", reply)]);
        assert!(lodge.fails(["research", "run", &job]).contains("is not a public address"));
    }
    let file = format!("file://{}", lodge.write("feed.xml", "<rss/>").display());
    web.serve("/site", Reply::redirect(302, &file));
    assert!(lodge.fails(["research", "run", "research"]).contains("does not fetch file:"));
    assert_eq!(other.visits().len(), 0);
    let log = lodge.json(["egress", "log"]);
    assert_eq!(log.as_array().unwrap().iter().filter(|entry| entry["allowed"] == false).count(), 5);
}

#[test]
fn redirects_size_and_time_are_capped_and_spoil_no_other_source() {
    let ((lodge, web), slow) = (online("fetch_seconds = 2\nfetch_megabytes = 1"), FakeWeb::start());
    let sources = [
        web.serve("/loop", Reply::redirect(302, "/loop")),
        web.serve("/big", Reply::html(&"word ".repeat(300_000))),
        slow.serve("/slow", Reply::hang()),
        web.serve("/deep", Reply::rss(["<a>".repeat(100_000)])),
        web.serve("/good", stories(&["One"])),
    ];
    let ran = run(&lodge, &add(&lodge, "anything", &sources.each_ref().map(String::as_str)));
    assert_eq!(titles(&ran), ["One"]);
    let causes = ["redirects more than 8 times", "larger than the limit", "timed out", "nest more than 200 deep"];
    for (index, cause) in causes.into_iter().enumerate() {
        assert!(ran["failures"][index]["error"].as_str().unwrap().contains(cause), "{ran}");
    }
}

#[test]
fn a_private_job_that_keeps_failing_gives_away_neither_its_name_nor_its_source() {
    let ((lodge, web), telegram) = (online(""), FakeTelegram::start());
    let job = format!(
        "kind = 'research'\nquestion = 'q'\ndomain = 'medical'\ncron = '0 9 * * *'\nsources = ['{}']",
        web.url("/asthma")
    );
    lodge.with_telegram(&telegram).write("lodge/jobs/asthma.toml", job);
    for time in ["01T09:00", "01T09:01", "01T09:06", "01T09:36", "02T08:00"] {
        lodge.at(&format!("2027-03-{time}:00+01:00")).ok(["tick"]);
    }
    telegram.wait_for_message("A private research job keeps failing");
    telegram.wait_for_message("1 source could not be read");
    assert!(!format!("{:?}", telegram.messages()).contains("asthma"));
}

#[test]
fn a_job_that_takes_over_a_private_finding_is_private_from_its_first_run() {
    let (lodge, web) = online("");
    let feed = web.serve("/feed", stories(&["One"]));
    let job = add(&lodge, "melanoma", &[&feed]);
    run(&lodge, &job);
    lodge.ok(["task", "edit", "1", "--domain", "health"]);
    lodge.ok(["research", "job", "remove", &job]);
    let ran = run(&lodge, &add(&lodge, "melanoma", &[&feed, "hn"]));
    assert_eq!(web.take_paths(), ["/feed", "/feed"]);
    assert_eq!(fields(&lodge.json(["task", "show", "1"]), ["id", "private"]), json!([ran["finding"], true]));
}

#[test]
fn a_private_job_goes_to_no_cloud_model_but_the_one_chosen_for_it() {
    for (default, calls) in [("home", 0), ("far", 1)] {
        let (lodge, home, far) = (TestLodge::new(), FakeModel::start(), FakeModel::start());
        let models = format!("{}fallback = ['spare']\n{}{}", home.local("home"), far.cloud("far"), far.cloud("spare"));
        let open = "[egress]\ncloud-inference = true\nprivate-inference = true";
        lodge.at(NOW).config(&format!("{models}[roles]\ndefault = '{default}'\n{open}"));
        run(&lodge, &add(&lodge, "melanoma #private", &[]));
        assert_eq!(far.calls().len(), calls);
    }
}
