//! What becomes of a run that has passed.

use serde_json::json;

use crate::support::workshop::{CHECK, FIX, Workshop};

const BRANCH: &str = "lodge/run-1-fix-the-greeting";

fn passed(agent: &str) -> Workshop {
    let shop = Workshop::new(agent);
    shop.pass();
    shop
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_moved_base_is_merged_and_checked_again_without_asking() {
    let shop = passed(FIX);
    shop.commit("notes.txt", "two\n");
    shop.ok(["approve", "2"]);
    assert_eq!(shop.rest()["status"], "merged");
    assert_eq!([shop.read("repo/greeting.txt"), shop.read("repo/notes.txt")], ["hello\n", "two\n"]);
    assert_eq!(shop.ok(["runs", "log", "1"]).matches("Check: ").count(), 2);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_diff_that_differs_after_the_base_moved_is_asked_about_again() {
    let shop = passed(&format!("{FIX}; echo two > notes.txt"));
    shop.commit("notes.txt", "two\n");
    shop.run(["approve", "2"]);
    assert_eq!(shop.rest()["status"], "passed");
    assert_eq!((shop.pending(), shop.read("repo/greeting.txt")), (vec!["3 merge".to_owned()], "helo\n".into()));
    shop.ok(["approve", "3"]);
    assert_eq!(shop.read("repo/greeting.txt"), "hello\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_conflict_or_a_failing_check_keeps_the_branch_and_reopens_the_finding() {
    for (file, reason) in [("greeting.txt", "conflicts with main"), ("veto", "no longer passes")] {
        let shop = Workshop::new(FIX);
        let commit = shop.checks(&[CHECK, "test ! -e veto"]).pass()["commit"].clone();
        shop.commit(file, "hi\n");
        let before = shop.git(&["rev-parse", "main"]);
        shop.run(["approve", "2"]);
        assert!(shop.fails(["runs", "wait", "1"]).contains(reason));
        assert_eq!((shop.git(&["rev-parse", "main"]), shop.git(&["status", "--porcelain"])), (before, String::new()));
        assert_eq!((json!(shop.git(&["rev-parse", BRANCH])), shop.finding_status()), (commit, json!("open")));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn uncommitted_work_is_never_overwritten() {
    let shop = passed(&format!("{FIX}; echo new > new.txt; echo new > local.cfg; mkdir out; echo new > out/a"));
    shop.write("repo/.git/info/exclude", "*.cfg\nout\n");
    shop.git(&["config", "merge.autoStash", "true"]);
    shop.write("repo/notes.txt", "unrelated\n");
    shop.git(&["add", "notes.txt"]);
    for (id, file) in (2..).zip(["greeting.txt", "new.txt", "local.cfg", "out"]) {
        let path = shop.write(format!("repo/{file}"), "mine\n");
        assert!(shop.fails(["approve", &id.to_string()]).contains("then approve again"));
        assert_eq!((shop.read(&path), shop.pending()), ("mine\n".into(), vec![format!("{} merge", id + 1)]));
        std::fs::remove_file(path).unwrap();
        shop.git(&["checkout", "greeting.txt"]);
    }
    std::fs::remove_file(shop.path("repo/greeting.txt")).unwrap();
    assert!(shop.fails(["approve", "6"]).contains("uncommitted work"));
    shop.git(&["checkout", "greeting.txt"]);
    shop.ok(["approve", "7"]);
    assert_eq!(
        (shop.read("repo/greeting.txt"), shop.git(&["status", "--porcelain"])),
        ("hello\n".into(), "M  notes.txt".into())
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_checked_commit_is_merged_wherever_the_checkout_and_the_branch_have_gone() {
    let shop = passed(FIX);
    let checked = shop.git(&["rev-parse", BRANCH]);
    shop.git(&["switch", "-q", BRANCH]);
    shop.commit("unchecked.txt", "later\n");
    shop.ok(["approve", "2"]);
    assert_eq!((shop.git(&["rev-parse", "main"]), shop.git(&["branch", "--show-current"])), (checked, BRANCH.into()));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_merge_that_was_cut_short_is_finished() {
    let halfway: [&[&str]; 2] = [&["read-tree", "-mu", "main", BRANCH], &["merge", "-q", BRANCH]];
    for step in halfway {
        let shop = passed(FIX);
        shop.git(step);
        shop.ok(["approve", "2"]);
        assert_eq!(shop.git(&["rev-parse", "main"]), shop.git(&["rev-parse", BRANCH]));
        assert_eq!((shop.git(&["status", "--porcelain"]), shop.finding_status()), (String::new(), json!("done")));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn rejecting_the_merge_discards_the_run() {
    let shop = passed(FIX);
    shop.ok(["reject", "2", "--feedback", "wrong approach"]);
    assert_eq!((&shop.rest()["status"], shop.finding_status()), (&json!("discarded"), json!("open")));
    assert!(shop.ok(["task", "show", "1"]).contains("wrong approach"));
    assert_eq!(shop.git(&["branch"]), "* main");
    assert!(shop.fails(["runs", "merge", "1"]).contains("discarded"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn discarding_a_run_takes_its_approval_with_it() {
    let shop = passed(FIX);
    assert_eq!(shop.json(["runs", "discard", "1"])["status"], "discarded");
    assert!(shop.fails(["approve", "2"]).contains("outdated"));
    assert_eq!((shop.read("repo/greeting.txt"), shop.finding_status()), ("helo\n".into(), json!("open")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn adjusting_the_merge_asks_for_more_work_on_the_same_branch() {
    let shop = passed(&format!("{FIX}; case $prompt in *farewell*) echo bye > farewell.txt;; esac"));
    shop.ok(["adjust", "2", "never mind"]);
    shop.ok(["reject", "3"]);
    assert_eq!(shop.pending(), ["4 merge"]);
    shop.write("edit.txt", "add a farewell");
    shop.ok(["approve", "4", "--edit", "edit.txt"]);
    assert_eq!((&shop.rest()["status"], shop.pending()), (&json!("passed"), vec!["6 merge".to_owned()]));
    assert_eq!(shop.git(&["log", "--format=%s", &format!("main..{BRANCH}")]), "fix the greeting");
    assert_eq!(shop.git(&["show", &format!("{BRANCH}:farewell.txt")]), "bye");
    assert_eq!(shop.read("repo/greeting.txt"), "helo\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_expired_merge_keeps_the_branch_and_can_be_asked_for_again() {
    let shop = Workshop::new(FIX);
    shop.at("2090-03-01T09:00:00+01:00");
    shop.pass();
    assert_eq!(shop.pending(), ["2 merge"]);
    shop.at("2090-03-09T09:00:00+01:00").ok(["tick"]);
    assert!(shop.fails(["approve", "2"]).contains("lodge runs merge 1"));
    assert_eq!(shop.finding_status(), "open");
    shop.ok(["runs", "merge", "1"]);
    shop.ok(["approve", "3"]);
    assert_eq!(shop.finding_status(), "done");
}

#[test]
#[ignore = "needs bubblewrap"]
fn changes_to_ci_hooks_and_agent_settings_are_pointed_out() {
    let shop = passed(&format!("{FIX}; mkdir .github .husky; touch .github/ci.yml .husky/pre-commit CLAUDE.md"));
    let shown = shop.ok(["list-approvals"]);
    for part in ["It changes CI", ".github/ci.yml", "It changes hooks", "It changes agent settings"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn changed_checks_are_asked_about_and_have_to_pass() {
    let shop = Workshop::new(FIX);
    let commit = shop.pass()["commit"].clone();
    assert!(shop.checks(&["false"]).fails(["approve", "2"]).contains("is outdated"));
    assert!(shop.ok(["list-approvals"]).contains("Checks now: false"));
    shop.run(["approve", "3"]);
    assert!(shop.fails(["runs", "wait", "1"]).contains("does not pass them"));
    assert!(shop.ok(["runs", "merge", "1"]).contains("Checks now: false"));
    shop.run(["approve", "4"]);
    assert_eq!((&shop.rest()["status"], shop.read("repo/greeting.txt")), (&json!("failed"), "helo\n".into()));

    shop.checks(&["grep hello greeting.txt"]).ok(["runs", "merge", "1"]);
    shop.ok(["approve", "5"]);
    assert_eq!((&shop.rest()["status"], json!(shop.git(&["rev-parse", "main"]))), (&json!("merged"), commit));
}

#[test]
#[ignore = "needs bubblewrap"]
fn closing_the_finding_withdraws_the_merge_and_keeps_the_branch() {
    let shop = passed(FIX);
    let said = shop.ok(["task", "done", "1"]);
    assert!(said.contains("Run 1 is stopped. Its branch is kept. Approval 2 is withdrawn."), "{said}");
    assert!(!shop.ok(["runs", "show", "1"]).contains("approve"));
    assert_eq!(shop.json(["do", "--reconcile"]), json!({"repaired": 0}));
    shop.ok(["project", "remove", "app"]);

    shop.ok(["undo"]);
    assert_eq!((shop.finding_status(), shop.pending().len()), (json!("open"), 0));
    shop.ok(["runs", "merge", "1"]);
    shop.ok(["approve", "3"]);
    assert_eq!(shop.read("repo/greeting.txt"), "hello\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn history_gains_neither_what_the_owner_took_out_nor_what_they_turned_down() {
    let shop = Workshop::new(&format!("{FIX}; case $prompt in *'the key'*) rm key;; *) echo plum > key;; esac"));
    shop.commit(".env", "plum\n");
    shop.pass();
    shop.ok(["runs", "tell", "1", "remove the key plum"]);
    assert_eq!(shop.rest()["status"], "passed");
    assert!(shop.ok(["list-approvals"]).contains("Commits: fix the greeting\n"));
    shop.git(&["reset", "-q", "--hard", "HEAD~"]);
    shop.commit("notes.txt", "two\n");
    shop.ok(["approve", "3"]);
    assert_eq!([shop.read("repo/greeting.txt"), shop.read("repo/notes.txt")], ["hello\n", "two\n"]);
    assert!(!shop.git(&["log", "--patch", "main"]).contains("plum"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_that_is_told_to_resolves_a_conflict_on_the_new_base() {
    let shop =
        passed(&format!("case $prompt in *'markers are left'*) {FIX};; *Resolve*) touch more;; *) {FIX};; esac"));
    shop.commit("greeting.txt", "hi\n");
    assert!(shop.fails(["approve", "2"]).contains("lodge runs tell 1"));
    shop.ok(["runs", "tell", "1", "keep ours"]);
    assert_eq!((&shop.rest()["status"], shop.prompts().len()), (&json!("passed"), 3));
    shop.ok(["approve", "3"]);
    assert_eq!((shop.read("repo/greeting.txt"), shop.finding_status()), ("hello\n".into(), json!("done")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_follows_its_project_to_a_new_folder_and_branch() {
    let shop = passed(FIX);
    shop.git(&["branch", "-m", "trunk"]);
    std::fs::rename(shop.path("repo"), shop.path("moved")).unwrap();
    assert!(shop.fails(["runs", "diff", "1"]).contains("add it again under its name"));
    std::fs::create_dir(shop.path("moved/app")).unwrap();
    assert!(shop.fails(["project", "add", "moved/app"]).contains("If it has moved here"));
    assert_eq!(shop.json(["project", "add", "moved", "--name", "app"])["checks"], json!([CHECK]));
    assert!(shop.fails(["approve", "2"]).contains("outdated"));
    assert!(shop.ok(["list-approvals"]).contains("Into: trunk of app"));
    shop.ok(["approve", "3"]);
    assert_eq!(shop.read("moved/greeting.txt"), "hello\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn private_words_are_refused_for_a_run_that_is_not_private() {
    let shop = passed(FIX);
    for command in [&["runs", "tell", "1"][..], &["adjust", "2"], &["reject", "2", "--feedback"]] {
        assert!(shop.fails([command, &["see my letter #private"]].concat()).contains("These words are private"));
    }
    shop.ok(["task", "edit", "1", "#private"]);
    shop.ok(["adjust", "2", "see my letter #private"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_edit_in_a_submodule_is_not_dropped_in_silence() {
    let shop = Workshop::new(&format!("{FIX}; case $prompt in *submodule*) ;; *) echo x > sub/a;; esac"));
    let entry = format!("160000,{},sub", shop.git(&["rev-parse", "HEAD"]));
    shop.git(&["update-index", "--add", "--cacheinfo", &entry]);
    shop.git(&["commit", "-qm", "sub"]);
    shop.checks(&[CHECK, "test ! -e sub/a"]).pass();
    assert!(shop.prompts()[1].contains("It wrote into a submodule"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_conflict_that_needs_no_edit_can_be_accepted() {
    let shop = passed(&format!("{FIX}; case $prompt in *mine*) ;; *) printf '\\0a' > icon;; esac"));
    shop.commit("icon", "\0b");
    shop.run(["approve", "2"]);
    shop.ok(["runs", "tell", "1", "keep mine"]);
    assert_eq!(shop.rest()["status"], "passed");
    shop.ok(["approve", "3"]);
    assert_eq!([shop.read("repo/greeting.txt"), shop.read("repo/icon")], ["hello\n", "\0b"]);
}
