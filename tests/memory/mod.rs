//! Lessons, memories and skills.

mod bober;
mod dream;
mod lessons;
mod skills;

use serde_json::{Value, json};

use crate::assistant::{household, last_request};
use crate::support::models::{call, say};
use crate::support::{FakeModel, FakeTelegram, TestLodge, column, fields};

fn in_use(lodge: &TestLodge) -> Value {
    column(&lodge.json(["memory", "list"]), "text")
}

/// The files in the home that hold these words.
fn holders(lodge: &TestLodge, words: &str) -> Vec<String> {
    let files = walkdir::WalkDir::new(lodge.home()).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let holds =
        |entry: &walkdir::DirEntry| String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).contains(words);
    files.filter(holds).map(|entry| entry.path().display().to_string()).collect()
}

#[test]
fn only_what_bears_on_the_message_is_recalled() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    for text in ["Meetings go in the afternoon.", "The plumber is called Kim.", "I prefer window seats on flights."] {
        lodge.ok(["learn", "--kind", "preference", text]);
    }
    lodge.ok(["learn", "--always", "Answer in Dutch."]);
    lodge.ok(["ask", "I would prefer to have the meeting moved"]);
    let seen = last_request(&model);
    assert_eq!(["afternoon", "Dutch", "Kim", "window"].map(|word| seen.contains(word)), [true, true, false, false]);

    // A passage matches this question, and only a memory answers it.
    lodge.ok(["task", "add", "pay the plumber"]);
    lodge.ok(["ask", "Who is my plumber?"]);
    assert!(last_request(&model).contains("Kim"));
}

#[test]
fn a_correction_takes_the_place_of_a_memory_and_names_its_origin() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    lodge.ok(["learn", "The plumber is called Kim."]);
    model.script([
        call("remember", json!({"text": "The plumber is Jo.", "kind": "correction", "replaces": 1})),
        say("Ok."),
    ]);
    assert!(lodge.ok(["ask", "no, the plumber is Jo"]).contains("correction · from conversation 1"));
    assert_eq!(in_use(&lodge), json!(["The plumber is Jo."]));
    assert_eq!(
        fields(&lodge.json(["memory", "show", "1"]), ["status", "reason"]),
        json!(["retired", "Memory 2 took its place."])
    );
    lodge.ok(["undo"]);
    assert_eq!(in_use(&lodge), json!(["The plumber is called Kim."]));
}

#[test]
fn what_is_learned_from_private_text_is_private_and_goes_with_a_health_purge() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    lodge.ok(["task", "add", "collect the insulin +medical"]);
    lodge.ok(["learn", "--private", "The spare key is with Sam."]);
    let remember = call("remember", json!({"text": "The owner takes insulin.", "kind": "fact"}));
    model.script([call("hub_priority", json!({})), remember, say("Ok.")]);
    assert_eq!(lodge.json(["ask", "learn from my list"])["remembered"][0]["private"], true);
    lodge.ok(["medical", "forget", "--yes"]);
    assert_eq!(holders(&lodge, "insulin"), [""; 0]);
    assert_eq!(in_use(&lodge), json!(["The spare key is with Sam."]));
}

#[test]
fn a_forgotten_memory_is_in_no_file() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    let mut daemon = lodge.with_telegram(&telegram).serve();
    model.script([call("remember", json!({"text": "The owner dislikes Zanzibar.", "kind": "preference"})), say("Ok.")]);
    telegram.say("/ask keep in mind that Zanzibar is not for me");
    telegram.wait_for_button("Undo");
    telegram.ask("/today");
    daemon.kill9();
    lodge.ok(["learn", "The owner dislikes queues."]);
    lodge.ok(["ask", "tell me what the owner dislikes"]);
    assert!(last_request(&model).contains("Zanzibar"));
    lodge.ok(["jobs", "run", "snapshot"]);
    assert!(holders(&lodge, "Zanzibar").len() >= 3);

    assert_eq!(lodge.json(["memory", "forget", "1"]), json!({"memories": [1], "conversations": [1], "informed": [2]}));
    assert_eq!(holders(&lodge, "Zanzibar"), [""; 0]);
    assert_eq!(column(&lodge.json(["chat", "--list"]), "id"), json!([2]));
    assert!(lodge.fails(["memory", "forget", "1", "2"]).contains("There is no memory 1"));
    assert_eq!(in_use(&lodge), json!(["The owner dislikes queues."]));
}

#[test]
fn the_same_words_count_once_and_bad_input_is_refused() {
    let lodge = TestLodge::new();
    assert!(lodge.ok(["memory", "list"]).contains("Nothing is remembered") && !lodge.path("lodge/memory.db").exists());
    for text in ["Use tabs, not spaces.", "use  tabs not spaces", "Use spaces, not tabs.", "Write C", "Write C++"] {
        lodge.ok(["learn", text]);
    }
    assert_eq!(column(&lodge.json(["memory", "list"]), "occurrences"), json!([1, 1, 1, 2]));
    assert!(lodge.fails(["learn", " "]).contains("between 1 and 600"));
    assert!(lodge.fails(["learn", &"é".repeat(601)]).contains("between 1 and 600"));
    assert!(lodge.fails(["learn", "x", "--project", "nowhere"]).contains("No project"));
}

#[test]
fn the_chat_goes_on_after_forgetting_what_was_said_in_it() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    model.script([call("remember", json!({"text": "The owner likes tea.", "kind": "preference"})), say("Ok.")]);
    model.script([say("Hello again.")]);
    let shown = lodge.run_with_input(["chat"], "I like oolong\n/forget 1\nhello\n").ok();
    assert!(shown.contains("Hello again.") && !last_request(&model).contains("oolong"), "{shown}");
}

#[test]
fn a_team_with_a_private_namespace_is_private_throughout() {
    let model = FakeModel::start();
    let lodge = household(&format!("{}[egress]\ncloud-inference = true\n[teams.medical]", model.cloud("far")));
    assert_eq!(lodge.json(["learn", "--team", "medical", "The dose is 10."])["private"], true);
    let shown = lodge.run_with_input(["chat", "medical"], "/remember No grapefruit.\nabout my rash\n").ok();
    assert!(shown.contains("team medical · from you · private"), "{shown}");
    assert_eq!(model.requests(), 0);
}

/// A cloud model that has listed the tasks in conversation 1, and has drawn a memory from them.
fn after_a_listing() -> (TestLodge, FakeModel) {
    let model = FakeModel::start();
    let lodge = household(&format!("{}[egress]\ncloud-inference = true", model.cloud("far")));
    let remember = call("remember", json!({"text": "The railings are peeling.", "kind": "fact", "always": true}));
    model.script([call("hub_priority", json!({"filter": "+house"})), remember, say("Ok.")]);
    lodge.ok(["ask", "learn from my list"]);
    (lodge, model)
}

#[test]
fn a_task_that_is_made_private_takes_its_conversations_and_memories_along() {
    let (lodge, model) = after_a_listing();
    lodge.ok(["learn", "--always", "Wear gloves to Paint the Fence."]);
    lodge.ok(["learn", "--always", "Answer in Dutch."]);
    lodge.ok(["task", "edit", "3", "--tag", "private"]);
    lodge.ok(["ask", "--continue", "go on"]);
    assert!(["railings", "gloves"].iter().all(|word| last_request(&model).contains(word)));

    lodge.ok(["task", "edit", "1", "--tag", "private"]);
    let before = model.requests();
    assert!(lodge.fails(["ask", "--continue", "and now"]).contains("private"));
    assert_eq!(model.requests(), before);
    lodge.ok(["ask", "say hello"]);
    let seen = last_request(&model);
    assert_eq!(["Dutch", "railings", "gloves"].map(|word| seen.contains(word)), [true, false, false]);
    assert_eq!(column(&lodge.json(["memory", "list"]), "private"), json!([false, true, true]));
}

#[test]
fn so_does_one_that_is_renamed_as_it_is_hidden() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "HIV test"]);
    lodge.ok(["learn", "--kind", "fact", "The HIV test is on Friday."]);
    lodge.ok(["task", "edit", "1", "--title", "errand", "--tag", "private"]);
    assert_eq!(column(&lodge.json(["memory", "list"]), "private"), json!([true]));
}

#[test]
fn so_does_a_domain_that_the_settings_make_private() {
    let (lodge, _model) = after_a_listing();
    lodge.ok(["config", "set", "privacy.domains", r#"["house"]"#]);
    assert!(lodge.fails(["ask", "--continue", "and now"]).contains("private"));
    assert_eq!(lodge.json(["memory", "show", "1"])["private"], true);
}

#[test]
fn such_a_domain_takes_along_an_earlier_memory_that_holds_one_of_its_titles() {
    let lodge = TestLodge::new();
    lodge.at("2020-03-01T08:00:00Z").ok(["task", "add", "pay the bailiff +Ärger/money"]);
    lodge.ok(["learn", "--kind", "fact", "I pay the bailiff in cash."]);
    lodge.ok(["learn", "--kind", "fact", "I pay the baker by card."]);
    lodge.ok(["config", "set", "privacy.domains", "ärger"]);
    assert_eq!(["1", "2"].map(|id| lodge.json(["memory", "show", id])["private"].take()), [true, false]);
}

#[test]
fn a_later_change_of_other_settings_relabels_nothing() {
    let lodge = TestLodge::new();
    lodge.ok(["config", "set", "privacy.domains", "legal"]);
    let settings = std::fs::File::options().append(true).open(lodge.path("lodge/config.toml")).unwrap();
    settings.set_modified(std::time::UNIX_EPOCH).unwrap();
    lodge.at("2020-03-01T08:00:00Z").ok(["task", "add", "call mum +legal"]);
    lodge.ok(["learn", "--kind", "fact", "I call mum on Sundays."]);
    lodge.ok(["egress", "allow", "online-research"]);
    assert_eq!(lodge.json(["memory", "show", "1"])["private"], false);
}

#[test]
fn so_does_a_note() {
    let (lodge, model) = after_a_listing();
    lodge.write("lodge/vault/Shed.md", "The code is 4711.");
    model.script([call("show", json!({"path": "Shed.md"})), say("Read.")]);
    lodge.ok(["ask", "read about the shed"]);
    assert!(last_request(&model).contains("4711"));
    lodge.write("lodge/vault/Shed.md", "The code is 4711. #private");
    assert!(lodge.fails(["ask", "--continue", "and now"]).contains("private"));
}

#[test]
fn a_health_purge_reaches_what_was_read_before_it_became_health_data() {
    let (lodge, _model) = after_a_listing();
    lodge.ok(["task", "edit", "1", "--domain", "medical"]);
    lodge.ok(["medical", "forget", "--yes"]);
    assert_eq!((in_use(&lodge), lodge.json(["chat", "--list"])), (json!([]), json!([])));
}

#[test]
fn a_short_code_is_erased_from_cards_and_from_answers_that_repeat_it() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    let daemon = lodge.with_telegram(&telegram).serve();
    telegram.ask("/remember PIN is zeb471");
    for answer in ["It is zeb471.", "I would rather not say."] {
        model.script([say(answer)]);
        telegram.say("/ask tell me the PIN");
        telegram.wait_for_message(answer);
    }
    let erased = telegram.ask("/forget 1").text;
    assert!(erased.contains("Erased conversation 1 too") && erased.contains("Conversation 2 had it too"), "{erased}");
    drop(daemon);
    assert_eq!(holders(&lodge, "zeb471"), [""; 0]);
}
