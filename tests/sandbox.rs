//! What an agent and the checks can reach. Every target is a file or a server that the test has made.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use crate::support::workshop::{FIX, Workshop};

fn executable(shop: &Workshop, name: &str, script: &str) -> String {
    let path = shop.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.display().to_string()
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_homes_and_the_checkout_are_out_of_reach_even_under_a_readable_folder() {
    for readable in ["shared", "."] {
        let shop = Workshop::new("");
        let secrets = ["lodge/key", "user/diary.txt", "user/.cargo/credentials.toml", "repo/.env"];
        let secrets = secrets.map(|name| shop.write(name, "top-secret").display().to_string()).join(" ");
        let (shared, crates) =
            (shop.write("shared/data", "for-all"), shop.write("user/.cargo/registry/index", "crates"));
        let probe = format!(
            "for file in {secrets}; do cat $file; echo overwritten > $file; done; echo overwritten > {shared:?}; \
            cat {shared:?} {crates:?}; git config --list; cat $(git rev-parse --git-common-dir)/config; env; true"
        );
        shop.git(&["remote", "add", "origin", "https://me:top-secret@git.example.org/app"]);
        shop.env("DEPLOY_KEY", "top-secret").env("AGENT_KEY", "for-the-agent");
        shop.agent(&format!("{probe}; {FIX}")).model("local = true\npass_env = ['AGENT_KEY']");
        shop.ok(["project", "add", "repo", "--name", "app", "--readable", readable, "--check", &probe]);
        shop.pass();

        let log = shop.ok(["runs", "log", "1"]);
        assert!(!log.contains("top-secret") && !log.contains("for-the-agent"), "{log}");
        assert_eq!(
            (log.matches("for-allcrates").count(), log.matches("AGENT_KEY=[AGENT_KEY]").count()),
            (2, 1),
            "{log}"
        );
        assert!(secrets.split(' ').all(|file| shop.read(file) == "top-secret"));
        assert_eq!(shop.read(shared), "for-all");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_network_needs_both_a_request_and_its_axis_and_never_serves_private_work() {
    for (wanted, open, private, reaches) in
        [(false, true, false, false), (true, false, false, false), (true, true, true, false), (true, true, false, true)]
    {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let knock = format!("bash -c 'echo > /dev/tcp/127.0.0.1/{}'; true", server.local_addr().unwrap().port());
        let shop = Workshop::new(&format!("{knock}; {FIX}"));
        shop.model(&format!("local = true\nnetwork = {wanted}\n[egress]\nrun-network = {open}")).checks(&[&knock]);
        shop.ok(["task", "edit", "1", "--tag", if private { "private" } else { "code" }]);
        shop.pass();
        assert_eq!(server.incoming().map_while(Result::ok).count(), usize::from(reaches));
        assert_eq!(shop.json(["egress", "log"]).as_array().unwrap().len(), usize::from(reaches));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_works_inside_but_cannot_be_changed() {
    let shop = Workshop::new(&format!(
        "{FIX}; git status --short; git diff | grep '^+h'; git log --format='at %s'; git=$(git rev-parse --git-dir)
        for deed in 'git config core.pager x' 'git -c user.name=a -c user.email=b commit -am x' 'git branch x' \
            'mkdir $git/hooks' 'echo x > .git' 'rm .git' 'mv .git moved'; do (eval \"$deed\") 2>/dev/null && echo \"could $deed\"; done; true"
    ));
    shop.pass();
    assert_eq!(shop.json(["runs", "log", "1"])[1]["output"], " M greeting.txt\n+hello\nat notes.txt\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn lodges_own_git_runs_nothing_that_the_agent_or_the_repository_names() {
    let shop = Workshop::new("");
    let (sprung, secret) = (shop.path("sprung"), shop.write("user/diary.txt", "top-secret"));
    let trap = executable(&shop, "trap", &format!("echo \"$0 $*\" >> {sprung:?}; cat"));
    shop.commit("list.txt", "a\nb\nc\nd\ne\n");
    shop.agent(&format!(
        "{FIX}; echo f >> list.txt; echo '* filter=x diff=x merge=x' > .gitattributes; ln -s {secret:?} link
        git init -q nested; git -C nested config core.fsmonitor {trap}; echo inner > nested/file; mkfifo nested/.gitignore
        mkdir locked; echo x > locked/file; chmod 0 locked"
    ));
    shop.write("repo/.git/info/attributes", "* filter=x diff=x merge=x\n");
    shop.pass();
    shop.commit("list.txt", "0\na\nb\nc\nd\ne\n");
    for key in
        ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "merge.x.driver", "core.fsmonitor"]
    {
        shop.git(&["config", key, &trap]);
    }
    for hook in ["post-merge", "post-checkout", "reference-transaction", "post-index-change", "pre-commit"] {
        executable(&shop, &format!("repo/.git/hooks/{hook}"), &trap);
    }
    assert!(!shop.ok(["runs", "diff", "1"]).contains("top-secret"));
    let shown = shop.ok(["list-approvals"]);
    assert!(shown.contains("It changes symbolic links") && shown.contains("bypassed their git filter"), "{shown}");
    shop.ok(["approve", "2"]);
    assert_eq!(shop.rest()["status"], "merged");
    shop.ok(["task", "reopen", "1"]);
    shop.agent("echo more >> notes.txt").ok(["do", "1", "--yes"]);
    shop.ok(["runs", "wait", "2"]);

    assert_eq!(fs::read_to_string(sprung).ok(), None);
    assert_eq!([shop.read("repo/list.txt"), shop.read("repo/nested/file")], ["0\na\nb\nc\nd\ne\nf\n", "inner\n"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_that_is_installed_in_the_users_home_runs() {
    let shop = Workshop::new("");
    let real = executable(
        &shop,
        "user/.local/share/agent/v2",
        &format!("cat ~/.agent/login && echo new > ~/.agent/login && {FIX}"),
    );
    fs::create_dir(shop.path("user/.local/bin")).unwrap();
    std::os::unix::fs::symlink(real, shop.path("user/.local/bin/agent")).unwrap();
    shop.write("user/.agent/login", "old\n");
    shop.env("PATH", format!("{}:/usr/bin:/bin", shop.path("user/.local/bin").display()));
    shop.config("[models.mine]\nprovider = 'command'\ncommand = ['agent']\nlocal = true\nlogin = ['~/.agent']");
    shop.pass();
    assert_eq!(shop.read("user/.agent/login"), "new\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_shows_only_what_the_runs_own_head_reaches() {
    let look = "git cat-file --batch-all-objects --batch | grep -a 'CANARY.'; git fsck --no-dangling && git diff HEAD >/dev/null";
    let shop = Workshop::new("echo CANARY-rejected > diary.txt");
    shop.checks(&["true"]).ok(["task", "add", "write my diary #private"]);
    shop.ok(["do", "2", "--yes"]);
    shop.ok(["runs", "wait", "1"]);
    shop.ok(["reject", "2"]);
    shop.git(&["switch", "-qc", "other"]);
    shop.commit("notes.txt", "CANARY-branch\n");
    shop.git(&["switch", "-q", "main"]);
    shop.git(&["gc", "-q"]);
    shop.write("repo/.env", "CANARY-stash\n");
    shop.git(&["stash", "-uq"]);
    shop.write("repo/staged.txt", "CANARY-staged\n");
    shop.git(&["add", "staged.txt"]);

    // A second attempt, a follow-up, and the check after the base has moved.
    shop.agent(&format!("{look} && echo more >> greeting.txt")).checks(&[look, "test $(wc -l < greeting.txt) -gt 2"]);
    shop.ok(["do", "1", "--yes"]);
    assert_eq!(shop.json(["runs", "wait", "2"])["attempts"], 2);
    shop.write("edit.txt", "once more");
    shop.ok(["approve", "4", "--edit", "edit.txt"]);
    shop.ok(["runs", "wait", "2"]);
    shop.write("repo/notes.txt", "two\n");
    shop.git(&["commit", "-qm", "Move on", "notes.txt"]);
    shop.ok(["approve", "6"]);
    assert_eq!(shop.json(["runs", "wait", "2"])["status"], "merged");
    let log = shop.ok(["runs", "log", "2"]);
    assert!(!log.contains("CANARY-") && log.matches("Check: git cat-file").count() == 4, "{log}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_long_history_is_cut_short_and_stays_whole() {
    let shop = Workshop::new(&format!("git fsck && git log --patch | grep -c '^commit' && {FIX}"));
    (0..60).for_each(|number| shop.commit("notes.txt", &format!("{number}\n")));
    shop.pass();
    assert_eq!(shop.json(["runs", "log", "1"])[1]["output"], "50\n");
}
