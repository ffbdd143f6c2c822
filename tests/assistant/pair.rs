//! The pair programmer.

use serde_json::json;

use super::{assert_prompt_is_small, last_request};
use crate::support::models::{answer, call, say};
use crate::support::workshop::Workshop;
use crate::support::{FakeModel, Script, Terminal, column};

fn pairing(model: &FakeModel) -> (Workshop, Terminal) {
    let shop = Workshop::new("true");
    shop.config(&model.local("home"));
    let mut command = shop.command(["chat"]);
    command.current_dir(shop.path("repo"));
    let mut chat = Terminal::start(command);
    chat.expect("Pairing on app");
    (shop, chat)
}

fn fix() -> Script {
    call("edit", json!({"path": "greeting.txt", "old": "helo", "new": "hello"}))
}

#[test]
fn edits_are_shown_and_undone_but_never_over_the_owners() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    let write = |path, content| call("write", json!({"path": path, "content": content}));
    let read = |path| call("read", json!({"path": path}));
    model.script([read("greeting.txt"), fix(), write("new/a.txt", "a"), write("new/a.txt", "b")]);
    model.script([read("notes.txt"), write("notes.txt", "two\n"), say("Fixed.")]);
    let shown = chat.enter("fix the greeting").expect("[1] Undo");
    assert!(["+hello", "Edited greeting.txt", "Created new/a.txt"].iter().all(|it| shown.contains(it)), "{shown}");
    assert_eq!(shop.read("repo/greeting.txt"), "hello\n");
    assert_prompt_is_small(&model);

    shop.write("repo/notes.txt", "mine\n");
    chat.enter("/add buy milk").expect("Added");
    chat.enter("/undo").expect("Undid \"added\"");
    chat.enter("/undo").expect("was left as it is");
    assert_eq!(shop.git(&["status", "--short"]), " M notes.txt");
    assert_eq!([shop.read("repo/notes.txt"), shop.read("lodge/undone/notes.txt")], ["mine\n", "one\n"]);
}

#[test]
fn a_plan_changes_nothing_and_is_known_afterwards() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    model.script([fix(), say("Step 1: add an l.")]);
    chat.enter("/plan fix the greeting").expect("Step 1");
    let tools = model.calls()[0].body["tools"].clone();
    assert_eq!(column(&column(&tools, "function"), "name").to_string().matches("edit").count(), 0);
    assert_eq!(shop.read("repo/greeting.txt"), "helo\n");
    chat.enter("go ahead").expect("OK");
    assert!(last_request(&model).contains("add an l"));
}

#[test]
fn a_spawned_role_reports_back_from_a_fresh_context() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    shop.write("lodge/roles/scout.toml", "tools = ['read']");
    shop.write("lodge/roles/scout.md", "You look around.");
    chat.enter("my own words").expect("OK");
    model.role("scout", [call("read", json!({"path": "greeting.txt"})), say("It lacks an l.")]);
    chat.enter("/spawn scout look at the greeting").expect("It lacks an l.");
    assert!(model.asked("scout")[1].contains("helo") && !model.asked("scout")[0].contains("my own words"));
    chat.press("/agents\r").expect("look at the greeting — done");
    chat.enter("what did it find").expect("OK");
    assert!(last_request(&model).contains("It lacks an l."));
    chat.enter("/spawn juggler three balls").expect("juggler");
    chat.enter("/runs").expect("run");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_needs_consent_unless_it_is_a_check() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    let shell = |command| call("shell", json!({"command": command}));
    let check = shell(crate::support::workshop::CHECK);
    model.script([check, shell("rm notes.txt"), shell("touch made"), shell("touch made"), say("Finished.")]);
    assert!(chat.enter("tidy up").expect("Allow it?").contains("rm notes.txt"));
    assert!(last_request(&model).contains("found helo"));
    chat.press("\n").expect("Allow it?");
    chat.press("a\n").expect("Finished.");
    assert_eq!(shop.git(&["status", "--short"]), "?? made");

    model.script([shell("rm notes.txt"), say("I may not.")]);
    shop.run_with_input(["chat", "--project", "app"], "tidy up\ny\n").ok();
    assert!(shop.path("repo/notes.txt").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn verify_needs_passing_checks_and_real_probes() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    assert!(chat.enter("/verify").expect("FAIL").contains("found helo"));
    assert_eq!(model.requests(), 0);

    shop.write("repo/greeting.txt", "hello\n");
    let pass = |passed| {
        let probe = json!({"command": "wc -l greeting.txt", "observed": "1", "passed": passed});
        answer(json!({"probes": [probe], "summary": "It holds.", "verdict": "PASS"}))
    };
    let probe = || call("shell", json!({"command": "wc -l greeting.txt; rm notes.txt"}));
    model.role("verifier", [pass(true), probe(), pass(false), probe(), pass(true)]);
    chat.enter("/verify").expect("PARTIAL The verifier ran nothing.");
    chat.enter("/verify").expect("FAIL");
    chat.enter("/verify the last line").expect("PASS It holds.");
    assert!(last_request(&model).contains("1 greeting.txt") && shop.path("repo/notes.txt").exists());
}

#[test]
fn overwriting_a_file_shows_what_goes() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    shop.write("repo/notes.txt", "stays\ngoes\n");
    let write = call("write", json!({"path": "notes.txt", "content": "stays\n"}));
    model.script([call("read", json!({"path": "notes.txt"})), write, say("Cut.")]);
    let shown = chat.enter("cut it").expect("[1] Undo");
    assert!(shown.contains("-goes") && !shown.contains("+stays"), "{shown}");
    chat.enter("/remember Notes stay short.").expect("fact · project app");
}

#[test]
fn a_spawned_role_fetches_nothing_unasked() {
    let model = FakeModel::start();
    let (shop, mut chat) = pairing(&model);
    shop.write("lodge/roles/scout.toml", "tools = ['read', 'fetch']");
    shop.write("lodge/roles/scout.md", "You look around.");
    model.role("scout", [call("fetch", json!({"url": "unused"})), say("I may not.")]);
    chat.enter("/spawn scout look it up").expect("Allow it?");
    chat.press("n\n").expect("I may not.");
}

#[test]
#[ignore = "needs bubblewrap"]
fn undo_takes_back_this_conversations_edit_though_a_check_has_reformatted_it() {
    let (model, check) = (FakeModel::start(), "sed -i 's/ *$//' notes.txt");
    let (shop, mut chat) = pairing(&model);
    shop.checks(&[check]).write("repo/notes.txt", "unsaved\n");
    model.script([
        call("read", json!({"path": "notes.txt"})),
        call("write", json!({"path": "notes.txt", "content": "new  \n"})),
    ]);
    model.script([call("shell", json!({"command": check})), say("Done.")]);
    chat.enter("rewrite the notes").expect("[1] Undo");
    assert_eq!(shop.read("repo/notes.txt"), "new\n");
    chat.enter("/status").expect("app");
    shop.ok(["task", "add", "buy milk"]);
    chat.enter("/undo").expect("notes.txt is as it was");
    assert_eq!(
        (shop.read("repo/notes.txt"), &shop.json(["task", "show", "2"])["status"]),
        ("unsaved\n".into(), &json!("open"))
    );
}
