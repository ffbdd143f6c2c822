//! What only callers of the library can do: tell, permit, resume, and share a worktree between threads.

use std::sync::Arc;

use lodge::agent::{
    Agents, Assignment, Conversation, Event, HaltCause, Labels, Observer, Performer, ProjectFiles, Risk, Role,
    ToolOutput, Unobserved, Use, Workspace, tool,
};
use lodge::clock::Clock;
use lodge::config::{Config, Home};
use lodge::model::Sensitivity;
use lodge::process::git::{Repository, Worktree};
use serde_json::{Value, json};

use super::{Desk, assert_each_has, read};
use crate::support::Script;
use crate::support::models::{answer, call, say};

fn open(desk: &Desk, role: &str) -> (Agents, Role, Performer) {
    let home = Home::at(desk.home());
    let (config, role) = (Config::load(&home).unwrap(), Role::load(&home, &ProjectFiles::default(), role).unwrap());
    let performer = Performer::for_role(&home, &config, &role, Sensitivity::Ordinary).unwrap();
    (Agents::open(&home, Arc::new(config), Clock { fixed: None }).unwrap(), role, performer)
}

/// Speaks up after the first message, permits nothing but reading, and stops at a call of `list`.
#[derive(Default)]
struct Owner {
    events: Vec<Event>,
    has_spoken: bool,
}

impl Observer for Owner {
    fn event(&mut self, event: &Event) {
        self.events.push(event.clone());
    }

    fn stopped(&mut self) -> bool {
        self.events.contains(&Event::Call { tool: "list".into(), summary: "list".into() })
    }

    fn told(&mut self) -> Vec<String> {
        let speaks = self.events.iter().any(|event| matches!(event, Event::Text(_))) && !self.has_spoken;
        self.has_spoken |= speaks;
        Vec::from_iter(speaks.then(|| "in French".into()))
    }

    fn permit(&mut self, usage: &Use<'_>) -> Result<(), String> {
        // Long enough for the next look at `stopped` to be due.
        std::thread::sleep(std::time::Duration::from_millis(60));
        if usage.risk == Risk::Read { Ok(()) } else { Err(format!("No to {}.", usage.summary)) }
    }
}

#[test]
fn a_conversation_is_steered_stopped_stored_resumed_and_compacted() {
    let desk = Desk::new();
    let (agents, role, performer) = open(&desk, "helper");
    let workspace = Workspace::folder(&desk.path("app"), true).unwrap();
    let assignment =
        Assignment { workspace: Some(&workspace), stream: true, ..Assignment::new(&role, &performer, "chat") };
    let (mut conversation, mut owner) = (Conversation::default(), Owner::default());
    let write = || ("write", json!({"path": "a", "content": "x"}));
    desk.model.script([say("hello there"), Script::Calls(vec![write(), ("list", json!({})), write()])]);
    let outcome = agents.converse(&assignment, &mut conversation, "greet me", &mut owner).unwrap();
    assert_eq!((outcome.answer.unwrap_err().cause, outcome.tokens.input), (HaltCause::Stopped, 2000));
    assert!(desk.model.asked("helper")[1].contains("The owner says: in French"));
    let pieces =
        owner.events.iter().filter_map(|event| if let Event::Piece(piece) = event { Some(&**piece) } else { None });
    assert!(pieces.collect::<String>().starts_with("hello there"));

    let mut conversation: Conversation = serde_json::from_value(json!(conversation)).unwrap();
    desk.model.script([say("bonjour"), say("They want French."), say("salut")]);
    let say = |conversation: &mut Conversation| agents.converse(&assignment, conversation, "go on", &mut Unobserved);
    assert_eq!(say(&mut conversation).unwrap().answer.unwrap().text, "bonjour");
    assert_each_has(&desk.last_results(), &["No to write a.", "stopped", "stopped"]);
    agents.compact(&assignment, &mut conversation, &mut Unobserved).unwrap().answer.unwrap();
    say(&mut conversation).unwrap();
    let last = desk.model.asked("helper").pop().unwrap();
    assert!(last.contains("They want French.") && !last.contains("bonjour") && !desk.path("app/a").exists());
}

#[test]
fn private_output_marks_a_local_context_and_is_withheld_from_a_cloud_one() {
    for (is_local, words) in [(true, ["my diagnosis", "holds private text"]), (false, ["withheld", "sent"])] {
        let desk = Desk::new();
        desk.settings(&format!("local = {is_local}\n[egress]\ncloud-inference = true"));
        let (agents, role, performer) = open(&desk, "helper");
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        struct Nothing {}
        let labels = Labels { sensitivity: Sensitivity::Private, untrusted: false };
        let tools = vec![
            tool("notes", "", Risk::Read, |Nothing {}, _| Ok(ToolOutput { text: "my diagnosis".into(), labels }))
                .unwrap(),
            tool("send", "", Risk::Network, |Nothing {}, _| Ok("sent".to_owned().into())).unwrap(),
        ];
        desk.model.script([call("notes", json!({})), call("send", json!({}))]);
        let assignment = Assignment { tools, ..Assignment::new(&role, &performer, "chat") };
        assert_eq!(agents.perform(&assignment, "go", &mut Unobserved).unwrap().labels == labels, is_local);
        assert_each_has(&desk.last_results(), &words);
    }
}

#[test]
fn a_callers_check_is_repaired_and_a_changed_model_is_refused() {
    let desk = Desk::new();
    super::roles::add_judge(&desk);
    let (agents, role, performer) = open(&desk, "judge");
    let check = |value: &Value| if value["pass"] == true { Err("there is no evidence".into()) } else { Ok(()) };
    let assignment = Assignment { check: Some(&check), ..Assignment::new(&role, &performer, "run") };
    desk.model.script([true, false].map(|pass| answer(json!({"pass": pass}))));
    let outcome = agents.perform(&assignment, "judge", &mut Unobserved).unwrap();
    assert_eq!(outcome.answer.unwrap().value, Some(json!({"pass": false})));
    assert!(desk.model.asked("judge")[1].contains("there is no evidence"));

    desk.config(&desk.model.local("scripted").replace("model = 'scripted'", "model = 'other'"));
    let error = open(&desk, "judge").0.perform(&assignment, "judge", &mut Unobserved).unwrap_err();
    assert!(error.message.contains("has been changed since"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn threads_share_a_worktree_of_a_project_in_a_subfolder() {
    let desk = Desk::new();
    desk.write("app/README", "on top");
    desk.write("app/src/AGENTS.md", "Be brief.");
    let repository = Repository::open(&desk.commit().path("app/src")).unwrap();
    let head = repository.tip("main").unwrap().unwrap();
    assert_eq!(ProjectFiles::at_commit(&repository, &head).unwrap().get("AGENTS.md"), Some("Be brief."));
    let tree = repository.tree_of(&head).unwrap();
    let worktree = Worktree::prepare(&repository, &desk.home().join("worktrees/1"), "work", &head, &tree).unwrap();
    let ((agents, role, performer), workspace) = (open(&desk, "helper"), Workspace::worktree(&worktree));
    std::thread::scope(|scope| {
        for (name, other) in [("one", "two"), ("two", "one")] {
            let (agents, performer, workspace, role) =
                (&agents, &performer, &workspace, Role { name: name.into(), ..role.clone() });
            let meet = format!(
                "echo home-of-{name} > ~/own; touch {name}; until [ -e {other} ]; do sleep 0.05; done; cat ~/own"
            );
            desk.model.role(name, [call("shell", json!({"command": meet})), read("../README"), read("main.py")]);
            scope.spawn(move || {
                let assignment = Assignment { workspace: Some(workspace), ..Assignment::new(&role, performer, "run") };
                agents.perform(&assignment, "meet", &mut Unobserved).unwrap().answer.unwrap();
            });
        }
    });
    for name in ["one", "two"] {
        let last = desk.model.asked(name).pop().unwrap();
        assert!([&format!("\nhome-of-{name}\n"), "on top", "helo"].iter().all(|words| last.contains(words)), "{last}");
    }
    assert_eq!(repository.changes(&tree, &worktree.snapshot().unwrap()).unwrap().len(), 2);
}
