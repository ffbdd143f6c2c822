//! Workflows, with every role played by a scripted model over HTTP.

mod control;
mod files;
mod judging;
mod kinds;
mod lessons;
mod planning;
mod recovery;
mod security;
mod whole;

use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::FakeModel;
use crate::support::models::{Call, Script, answer, call, say};
use crate::support::workshop::Workshop;

/// A workshop whose roles, unless a test scripts them, fix the greeting in one sprint and find no fault with that.
struct Studio {
    shop: Workshop,
    model: FakeModel,
}

impl Studio {
    fn new() -> Self {
        let studio = Self { shop: Workshop::new(""), model: FakeModel::start() };
        studio.model.answer_with(usual);
        studio.settings("");
        studio
    }

    fn settings(&self, more: &str) -> &Self {
        self.config(&format!("{}\n{more}", self.model.local("scripted")));
        self
    }

    /// Starts run 1 on finding 1, and waits for it to come to rest.
    #[track_caller]
    fn start(&self, flags: &[&str]) -> Value {
        self.ok(["do", "1", "--yes"].iter().chain(flags));
        self.rest()
    }

    #[track_caller]
    fn expect(&self, status: &str) -> Value {
        let run = self.rest();
        assert_eq!(run["status"], status, "{}", self.ok(["runs", "log", "1"]));
        run
    }

    /// The role of each fresh context, in order.
    fn stages(&self) -> Vec<String> {
        self.model.calls().iter().filter(|call| is_first_turn(call)).filter_map(Call::role).collect()
    }

    /// What a role was told at the start of each of its contexts.
    fn briefs(&self, role: &str) -> Vec<String> {
        let own = self.model.calls().into_iter().filter(|call| call.role().as_deref() == Some(role));
        own.filter(is_first_turn).map(|call| call.text()).collect()
    }
}

impl Deref for Studio {
    type Target = Workshop;
    fn deref(&self) -> &Workshop {
        &self.shop
    }
}

fn is_first_turn(call: &Call) -> bool {
    call.body["messages"].as_array().unwrap().len() <= 2
}

fn usual(request: &Call) -> Script {
    match request.role().unwrap_or_default().as_str() {
        "planner" => plan([sprint("Correct the greeting", &["greeting.txt"])]),
        "generator" if is_first_turn(request) => write("greeting.txt", "hello\n"),
        "generator" => say("Corrected it."),
        "evaluator" => verdict(true, "cat printed hello"),
        _ => request.any_answer(),
    }
}

fn write(path: &str, content: &str) -> Script {
    call("write", json!({"path": path, "content": content}))
}

/// One attempt of a generator, which runs a command and ends.
fn attempt(command: &str) -> [Script; 2] {
    [call("shell", json!({"command": command})), say("Done.")]
}

fn sprint(title: &str, paths: &[&str]) -> Value {
    json!({"title": title, "scope": "As the title says.", "paths": paths, "criteria": ["It is as the task wants"],
        "nonGoals": ["Anything else"], "checks": [], "dependsOn": []})
}

fn plan<const N: usize>(sprints: [Value; N]) -> Script {
    answer(json!({"summary": "A small fix.", "questions": [], "sprints": sprints.to_vec()}))
}

fn verdict(met: bool, evidence: &str) -> Script {
    answer(json!({"criteria": [{"criterion": 1, "evidence": evidence, "met": met}], "problems": [],
        "summary": if met { "It holds." } else { "It does not hold." }, "verdict": if met { "pass" } else { "fail" }}))
}
