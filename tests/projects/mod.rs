//! Projects: discovering them, setting them up, shipping their runs, and fleets across them.

mod discovery;
mod fleets;
pub mod forge;
mod setup;
mod shipping;
mod work;

use crate::support::TestLodge;

#[track_caller]
fn git(lodge: &TestLodge, folder: &str, args: &[&str]) -> String {
    let output = lodge.program("git").current_dir(lodge.path(folder)).args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

/// Makes a repository with one commit of these files.
fn repository(lodge: &TestLodge, folder: &str, files: &[(&str, &str)]) {
    files.iter().for_each(|(path, text)| _ = lodge.write(format!("{folder}/{path}"), text));
    for args in [&["init", "-q", "-b", "main"][..], &["add", "-A"], &["commit", "-qm", "Start"]] {
        git(lodge, folder, args);
    }
}
