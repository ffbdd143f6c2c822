//! Caps, stalls and a context that fills up.

use rustix::process::Signal;
use serde_json::json;

use super::{Desk, read};
use crate::support::models::{call, say};
use crate::support::{Script, wait_for};

fn parts(desk: &Desk, count: usize, bytes: usize) -> impl Iterator<Item = Script> {
    (0..count).map(move |n| {
        desk.write(format!("app/part{n}"), format!("text of part {n}.\n").repeat(bytes / 16));
        read(&format!("part{n}"))
    })
}

#[test]
fn turns_time_and_money_are_capped() {
    let desk = Desk::new();
    desk.write("lodge/roles/helper.toml", "turns = 3\nmax_tokens = 100");
    assert!(desk.helper(parts(&desk, 3, 16), &[]).fails().contains("did not finish in 3 turns"));
    desk.settings("[pipeline]\nagent_seconds = 1");
    assert!(desk.helper([Script::Hang], &[]).fails().contains("took more than 1 s"));
    // Each answer costs a dollar.
    desk.settings(
        "local = false\ninput_price = 0\noutput_price = 10000\n[egress]\ncloud-inference = true\n[budget]\nper_run = 2",
    );
    assert!(
        desk.helper(parts(&desk, 3, 16), &[]).fails().contains("The per-run budget is $2.00, $2.00 of it is spent")
    );
    assert_eq!(desk.model.calls().len(), 3 + 1 + 2);
}

#[test]
fn a_long_loop_books_only_its_new_bytes_at_their_worst() {
    let desk = Desk::new();
    let priced = "local = false\ninput_price = 10\noutput_price = 0\n[egress]\ncloud-inference = true\n[budget]";
    // Each part could cost a quarter of a dollar, and the model counts a cent for each call.
    desk.settings(&format!("{priced}\nper_run = 0.5"));
    desk.helper(parts(&desk, 8, 16_000).chain([say("Read.")]), &[]).ok();
    desk.settings(&format!("{priced}\nper_run = 0.2"));
    assert!(desk.helper(parts(&desk, 1, 16_000), &[]).fails().contains("$0.01 of it is spent"));
}

#[test]
fn a_stop_does_not_wait_for_the_model() {
    let desk = Desk::new();
    desk.model.script([Script::Hang]);
    let mut child = desk.spawn(["role", "run", "helper", "think"]);
    wait_for("the call", || desk.model.calls().pop());
    assert_eq!(child.stop_with(Signal::INT).code(), Some(1));
    assert!(child.log().contains("The agent was stopped."));
}

#[test]
fn going_round_in_circles_is_warned_of_and_then_ended_but_progress_is_not() {
    let desk = Desk::new();
    assert!(desk.helper(vec![read("src/main.py"); 5], &[]).fails().contains("made one call 5 times"));
    assert!(desk.last_results()[2].contains("3 times, with the same result"));
    assert!(desk.helper((0..8).map(|n| read(&format!("no{n}"))), &[]).fails().contains("every call fail for 8 turns"));
    let write = |n: usize| call("write", json!({"path": "n", "content": n.to_string()}));
    assert!(desk.helper((0..9).map(|n| write(n % 2)), &["--write"]).fails().contains("made one call 5 times"));
    desk.helper((0..7).flat_map(|n| [write(n), read("src/main.py")]), &["--write"]).ok();
}

#[test]
fn a_reply_that_is_cut_off_or_blank_does_not_lose_the_work() {
    let desk = Desk::new();
    assert_eq!(desk.helper([Script::CutOff, read("src/main.py"), Script::Blank], &[]).ok(), "Done.\n");
    assert!(desk.model.asked("helper")[1].contains("Work in smaller steps."));
    assert!(desk.helper(vec![Script::CutOff; 4], &[]).fails().contains("was cut off"));
}

#[test]
fn the_context_shrinks_by_old_output_then_older_turns_then_a_summary() {
    let tight = || {
        let desk = Desk::new();
        desk.settings("context = 10000").write("lodge/roles/helper.toml", "max_tokens = 500");
        desk
    };
    let last = |desk: &Desk| desk.model.asked("helper").pop().unwrap();

    let desk = tight();
    assert!(desk.helper(parts(&desk, 9, 2500), &[]).stderr.contains("old tool output was removed"));
    assert!(!last(&desk).contains("text of part 0.") && last(&desk).contains("text of part 8."));

    let desk = tight();
    let writes = (0..9).map(|n| call("write", json!({"path": format!("file{n}"), "content": "x".repeat(3000)})));
    assert!(desk.helper(writes, &["--write"]).stderr.contains("older turns were shortened"));
    assert!(last(&desk).contains("the task\n\n[Earlier you called: write file0]"));

    let desk = tight();
    desk.model.script([say("Both parts are alike.")]);
    assert!(desk.helper(parts(&desk, 2, 15_000), &[]).stderr.contains("replaced by a summary"));
    assert!(last(&desk).contains("the task\n\n# Your summary") && last(&desk).contains("Both parts are alike."));
    assert!(desk.model.calls().iter().all(|call| call.text().len() < 30_000));
}

#[test]
fn a_context_smaller_than_was_thought_is_shrunk_too() {
    let desk = Desk::new();
    let too_long = Script::Error(400, "This model's maximum context length is 8192 tokens.".into());
    assert_eq!(desk.helper(parts(&desk, 8, 2000).chain([too_long, say("fits")]), &[]).ok(), "fits\n");
    assert!(!desk.model.asked("helper").pop().unwrap().contains("text of part 0."));
}
