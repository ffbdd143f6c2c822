//! The models that Lodge runs itself.
#![cfg(feature = "local-models")]

use std::path::Path;

use serde_json::json;

use crate::support::{FakeTelegram, FixedSite, TestLodge, column};

/// A home that may download from the hub, into a folder that all runs of the tests share.
fn with_hub() -> TestLodge {
    let (lodge, shared) = (TestLodge::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("models"));
    for folder in [&shared, &lodge.home().join("cache")] {
        std::fs::create_dir_all(folder).unwrap();
    }
    std::os::unix::fs::symlink(shared, lodge.home().join("cache/models")).unwrap();
    for name in ["HF_ENDPOINT", "SSL_CERT_FILE", "SSL_CERT_DIR"] {
        std::env::var_os(name).map(|value| lodge.env(name, value));
    }
    lodge.ok(["egress", "allow", "model-download"]);
    lodge
}

#[test]
fn a_download_needs_its_axis_and_leaves_no_half_file() {
    let (lodge, hub) = (TestLodge::new(), FixedSite::start(&[("/a/b/resolve/main/config.json", "text/plain", "{}")]));
    lodge.env("HF_ENDPOINT", hub.url("/")).config("[local_models]\nembedding = \"a/b\"");
    assert!(lodge.fails(["vault", "embed"]).contains("lodge egress allow model-download"));
    assert!(hub.requests().is_empty());
    lodge.ok(["egress", "allow", "model-download"]);
    assert!(lodge.fails(["vault", "embed"]).contains("404 Not Found for its tokenizer.json"));
    assert_eq!(lodge.read("lodge/cache/models/a--b/config.json"), "{}");
    assert_eq!(lodge.home().join("cache/models/a--b").read_dir().unwrap().count(), 1);
}

#[test]
fn a_folder_of_ones_own_that_is_no_model_is_named() {
    let lodge = TestLodge::new();
    lodge.config("[local_models]\nembedding = \"../mine\"").write("lodge/vault/a.md", "text");
    assert!(lodge.fails(["vault", "embed"]).contains("There is no config.json in"));
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        lodge.write(format!("mine/{file}"), "junk");
    }
    assert!(lodge.fails(["vault", "embed"]).contains("mine cannot run"));
}

#[test]
#[ignore = "downloads all-MiniLM-L6-v2"]
fn minilm_finds_a_note_that_shares_no_word_with_the_query() {
    let lodge = with_hub();
    lodge.write("lodge/vault/a.md", "The mechanic replaced the clutch and the brake pads on the Volvo.");
    lodge.write("lodge/vault/b.md", "Feed the sourdough starter with rye flour twice a day.");
    lodge.ok(["task", "add", "renew the passport"]);
    assert_eq!(lodge.json(["vault", "embed"])["added"], 3);
    for (query, expected) in
        [("car repair", json!(["a"])), ("baking bread", json!(["b"])), ("quantum chromodynamics", json!([]))]
    {
        assert_eq!(column(&lodge.json(["search", query]), "title"), expected, "{query}");
    }
}

#[test]
#[ignore = "downloads whisper-base, and needs espeak-ng and opusenc"]
fn a_spoken_sentence_becomes_the_right_task() {
    let (lodge, telegram) = (with_hub(), FakeTelegram::start());
    let speak = "espeak-ng -v en-us -s 140 -w voice.wav 'Water the plants tomorrow at three p m' && \
        opusenc --quiet --bitrate 24 voice.wav voice.ogg";
    assert!(lodge.program("sh").args(["-c", speak]).status().unwrap().success());
    assert!(lodge.fails(["voice", "voice.wav"]).contains("not Ogg Opus"));
    let _daemon = lodge.with_telegram(telegram.at("2027-03-01T09:00:00+01:00")).serve();
    telegram.draft("").with_voice(std::fs::read(lodge.path("voice.ogg")).unwrap()).send();
    let began = std::time::Instant::now();
    while telegram.messages().is_empty() && began.elapsed().as_secs() < 300 {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    let tasks = lodge.json(["task", "list"]);
    assert_eq!(tasks[0]["title"].as_str().map(str::to_lowercase).as_deref(), Some("water the plants"));
    assert_eq!(tasks[0]["dueBy"], "2027-03-02T15:00:00+01:00");
}
