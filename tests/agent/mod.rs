//! Roles at work, through `role run`. Every target is a file or a server that the test has made.

mod limits;
mod programs;
mod real;
mod roles;
mod steering;
mod tools;

use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::models::{call, say};
use crate::support::{FakeModel, Output, Script, TestLodge};

/// A Lodge with a scripted local model and a project in `app/`.
struct Desk {
    lodge: TestLodge,
    model: FakeModel,
}

impl Desk {
    fn new() -> Self {
        let desk = Self { lodge: TestLodge::new(), model: FakeModel::start() };
        desk.settings("").write("app/src/main.py", "def greet():\n    return 'helo'\n");
        desk
    }

    /// With these lines at the end of the model's table.
    fn settings(&self, lines: &str) -> &Self {
        self.config(&format!("{}{lines}\n", self.model.local("scripted")));
        self
    }

    fn helper(&self, steps: impl IntoIterator<Item = Script>, flags: &[&str]) -> Output {
        self.model.role("helper", steps);
        self.run(["role", "run", "helper", "the task", "--folder", "app"].iter().chain(flags))
    }

    /// Has the helper make these calls in one turn, and gives their results.
    #[track_caller]
    fn results(&self, calls: Vec<(&'static str, Value)>, flags: &[&str]) -> Vec<String> {
        self.helper([Script::Calls(calls), say("done")], flags).ok();
        self.last_results()
    }

    fn last_results(&self) -> Vec<String> {
        let body = self.model.calls().pop().unwrap().body;
        let results = body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    fn commit(&self) -> &Self {
        for args in [&["init", "-qb", "main"][..], &["add", "-A"], &["commit", "-qm", "Greet"]] {
            assert!(self.program("git").current_dir(self.path("app")).args(args).status().unwrap().success());
        }
        self
    }
}

impl Deref for Desk {
    type Target = TestLodge;
    fn deref(&self) -> &TestLodge {
        &self.lodge
    }
}

fn read(path: &str) -> Script {
    call("read", json!({"path": path}))
}

#[track_caller]
fn assert_each_has(results: &[String], words: &[&str]) {
    assert_eq!(results.len(), words.len(), "{results:#?}");
    for (result, words) in results.iter().zip(words) {
        assert!(result.contains(words), "{words:?} is not in {result:?}");
    }
}
