//! Voice notes through a provider.

use std::time::Duration;

use serde_json::json;

use super::with_bot;
use crate::support::{FixedSite, TestLodge, column, fields};

fn provider(lodge: &TestLodge) -> FixedSite {
    let site = FixedSite::start(&[(
        "/v1/audio/transcriptions",
        "application/json",
        r#"{"text": " Call the vet tomorrow at 3 p.m."}"#,
    )]);
    let model = format!("provider = \"openai\"\nmodel = \"whisper-1\"\nbase_url = \"{}\"", site.url("/v1"));
    lodge.config(&format!("[roles]\ntranscription = \"ears\"\n[models.ears]\n{model}"));
    site
}

#[test]
fn the_audio_is_kept_until_it_is_a_task_dated_from_when_it_was_sent() {
    let (lodge, telegram) = with_bot();
    let site = provider(&lodge);
    let _daemon = lodge.serve();
    telegram.draft("").with_voice("OggS sound").sent_ago(Duration::from_secs(12 * 3600)).send();
    let failure = telegram.wait_for_button("Try again");
    let kept = std::fs::read_dir(lodge.home().join("private/notes/Voice")).unwrap().next().unwrap().unwrap().path();
    assert!(failure.text.contains(kept.to_str().unwrap()) && failure.text.contains("cloud-inference"), "{failure}");
    assert_eq!((lodge.read(&kept).as_str(), site.requests().len()), ("OggS sound", 0));

    lodge.ok(["egress", "allow", "cloud-inference"]);
    telegram.tap(&failure, "Try again");
    telegram.wait_for_message("Call the vet");
    let tasks = lodge.json(["task", "list", "--all"]);
    assert_eq!(column(&tasks, "title"), json!(["Call the vet"]));
    assert_eq!(fields(&tasks[0], ["dueBy", "fixed"]), json!(["2027-03-01T15:00:00+01:00", true]));
    let form = String::from_utf8(site.requests().remove(0).1).unwrap();
    assert!(form.contains("filename=\"voice.ogg\"\r\nContent-Type: audio/ogg\r\n\r\nOggS sound\r\n--"), "{form}");
    assert!(!kept.exists());
}

#[test]
fn a_private_recording_reaches_no_cloud_model() {
    let lodge = TestLodge::new();
    lodge.write("memo.m4a", "sound");
    let site = provider(&lodge);
    lodge.ok(["egress", "allow", "cloud-inference"]);
    assert!(lodge.fails(["voice", "memo.m4a", "--private"]).contains("withheld"));
    assert!(site.requests().is_empty());
    assert_eq!(lodge.ok(["voice", "memo.m4a", "--print"]).trim(), "Call the vet tomorrow at 3 p.m.");
    assert_eq!(lodge.json(["task", "list"]), json!([]));
}

#[test]
#[cfg(not(feature = "local-models"))]
fn a_build_without_local_models_says_how_to_get_them() {
    let lodge = TestLodge::new();
    lodge.write("memo.ogg", "sound");
    for command in [["voice", "memo.ogg"], ["vault", "embed"]] {
        assert!(lodge.fails(command).contains("--features local-models"));
    }
}

#[test]
fn a_spoken_reply_is_about_the_task_on_that_card() {
    let (lodge, telegram) = with_bot();
    let _site = provider(&lodge);
    lodge.ok(["egress", "allow", "cloud-inference"]);
    let _daemon = lodge.serve();
    let card = telegram.ask("the cat limps");
    telegram.wait_for_reply(&telegram.draft("").with_voice("OggS sound").replying_to(&card).send());
    assert_eq!(column(&lodge.json(["task", "list"]), "title"), json!(["the cat limps"]));
    assert!(lodge.ok(["task", "show", "1"]).contains("Call the vet"));
    telegram.wait_for_reply(&telegram.draft("it may be cancer #private").replying_to(&card).send());
    assert_eq!(lodge.json(["task", "show", "1"])["private"], true);
}
