//! Workflows, roles and teams as data.

use super::*;

#[test]
fn every_workflow_and_option_that_comes_with_lodge_can_be_ordered() {
    let studio = Studio::new();
    let listed = studio.json(["workflows"]);
    assert_eq!(listed["workflows"].as_array().unwrap().len(), 7);
    for workflow in listed["workflows"].as_array().unwrap() {
        let options =
            workflow["options"].as_array().unwrap().iter().flat_map(|option| ["--with", option.as_str().unwrap()]);
        let shown = studio
            .ok(["do", "1", "--dry-run", "--workflow", workflow["name"].as_str().unwrap()].into_iter().chain(options));
        assert!(!shown.contains("Its prompt"), "{shown}");
    }
}

#[test]
fn a_plan_keeps_the_usual_workflow_if_that_can_plan() {
    let studio = Studio::new();
    studio.settings(
        "[pipeline]\nworkflow = 'quick'\n[teams.wary]\nworkflow = 'secure'\n[teams.hasty]\nwith = ['secuirty']",
    );
    assert!(studio.ok(["plan", "greet", "--dry-run"]).contains("Workflow: default"));
    assert!(studio.ok(["plan", "greet", "--dry-run", "--team", "wary"]).contains("Workflow: secure"));
    assert!(studio.fails(["plan", "greet", "--team", "hasty"]).contains("has no option secuirty"));
}

#[test]
fn a_faulty_workflow_or_option_is_refused_with_its_cause() {
    let studio = Studio::new();
    for (file, cause) in [
        ("[[sprint]]\ndoes = 'judge'", "Stage 1 has no role"),
        ("[[once]]\nrole = 'curator'\n[[once]]\nrole = 'curator'", "Stage 2 has the name of an earlier one"),
        ("[[once]]\nrole = 'oracle'", "There is no role oracle"),
        ("[[once]]\nrole = 'curator'\ndoes = 'build'", "The role curator may not write"),
        ("[[once]]\nrole = 'generator'\ndoes = 'judge'", "The role generator has no schema"),
        ("[[sprint]]\nrole = 'planner'\ndoes = 'plan'", "belongs under [[once]]"),
        ("[[sprint]]\nrole = 'reviewer'\nback_to = 'later'", "names no earlier stage"),
        ("[[sprint]]\ndoes = 'build'\npath = ['src']", "unknown field `path`"),
        ("[[sprint]]\ndoes = 'build'\nsees = ['reserch']", "sees reserch"),
        ("extends = 'mine'", "does not lead back"),
        ("prompt = '../config.toml'", "is missing"),
    ] {
        studio.write("lodge/workflows/mine.toml", file);
        let error = studio.fails(["do", "1", "--workflow", "mine"]);
        assert!(error.contains(cause), "{error}");
    }
    assert!(studio.run(["workflows"]).stderr.contains("mine.toml"));
    assert!(studio.fails(["do", "1", "--with", "architct"]).contains("It has: architect, panels, review, security."));
    assert!(
        studio.fails(["do", "1", "--workflow", "quick", "--approve-gates", "plan"]).contains("has no checkpoint plan")
    );
    assert!(studio.fails(["do", "1", "--team", "red"]).contains("There is no team red"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_project_s_own_role_and_workflow_and_a_team_need_no_code() {
    let studio = Studio::new();
    studio.commit(".lodge/roles/poet.toml", "description = 'Finds the words'");
    studio.commit(".lodge/roles/poet.md", "You are a poet.");
    studio.commit(".lodge/workflows/lyric.toml", "[[once]]\nrole = 'poet'\n[[sprint]]\ndoes = 'build'");
    // Only what is committed counts.
    studio.write("repo/.lodge/roles/poet.md", "You are a hack.");
    studio.settings(&format!(
        "{}[roles]\ndefault = 'scripted'\n[teams.bards]\nworkflow = 'lyric'\nroles.poet = 'bard'",
        studio.model.local("bard")
    ));
    studio.model.role("poet", [say("Say hello, simply.")]);
    assert_eq!(studio.start(&["--team", "bards"])["status"], "passed");
    let models: Vec<Value> = studio.model.calls().iter().map(|call| call.body["model"].clone()).collect();
    assert_eq!(models, ["bard", "scripted", "scripted"]);
    assert!(
        studio.briefs("poet")[0].contains("You are a poet.")
            && studio.briefs("generator")[0].contains("Say hello, simply.")
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_workflow_may_be_just_a_role_a_number_of_attempts_and_a_prompt() {
    let shop = Workshop::new("echo more >> notes.txt");
    shop.write("lodge/workflows/mine.toml", "role = 'coder'\nattempts = 2\nprompt = 'mine.md'");
    shop.write("lodge/workflows/mine.md", "Work in haste.");
    shop.ok(["do", "1", "--workflow", "mine", "--yes"]);
    assert_eq!((&shop.rest()["status"], shop.prompts().len()), (&json!("failed"), 2));
    assert!(shop.prompts()[0].contains("Work in haste."));
}
