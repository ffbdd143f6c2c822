//! Skills.

use serde_json::json;

use crate::assistant::{household, last_request};
use crate::support::models::{call, say};
use crate::support::{FakeModel, TestLodge, column};

#[test]
fn a_skill_is_loaded_only_on_demand_and_only_while_enabled() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    let create = ["skill", "create", "packing", "--description", "Pack for a trip: by \"train\"", "--from", "-"];
    lodge.run_with_input(create, "Roll the socks. See list.md.").ok();
    lodge.write("lodge/skills/packing/list.md", "Toothbrush");
    std::os::unix::fs::symlink(lodge.path("lodge/config.toml"), lodge.path("lodge/skills/packing/link")).unwrap();
    let load = |file: Option<&str>| call("skill", json!({"name": "packing", "file": file}));
    model.script([None, Some("list.md"), Some("../../config.toml"), Some("link")].map(load)).script([say("Packed.")]);
    lodge.ok(["ask", "help me with my trip"]);
    let (first, last) = (model.calls()[0].text(), last_request(&model));
    assert!(first.contains("by \"train\"") && first.contains("weekly-review") && !first.contains("socks"));
    assert!(last.contains("socks") && last.contains("Toothbrush") && !last.contains("base_url"));

    lodge.ok(["skill", "disable", "packing"]);
    model.script([load(None), say("No.")]);
    lodge.ok(["ask", "help me with my trip"]);
    assert!(!last_request(&model).contains("train") && !last_request(&model).contains("socks"));
    assert_eq!(lodge.json(["skill", "enable", "packing"])["enabled"], true);
    assert!(lodge.fails(["skill", "create", "packing"]).contains("already"));
    assert!(lodge.fails(["skill", "create", "../up"]).contains("cannot be the name"));
}

#[test]
fn skills_are_imported_as_people_write_them() {
    let lodge = TestLodge::new();
    assert!(column(&lodge.json(["skill", "list"]), "enabled").as_array().unwrap().iter().all(|it| *it == true));
    lodge.write(
        "in/a/SKILL.md",
        "\u{feff}---\r\nname: PDF Forms\r\ndescription: Fill forms: any #2\r\n---\r\nStep one\r\n",
    );
    lodge.write("in/a/scripts/fill.py", "pass");
    lodge.write("in/group/tax/skill.md", "---\ndescription: >\n  File\n  taxes\nlicense: MIT\n---\nStep two");
    lodge.write("in/bare/SKILL.md", "\n");
    let report = lodge.json(["skill", "import", "in"]);
    assert_eq!(report["imported"], json!(["pdf-forms", "tax"]));
    assert!(report["skipped"][0].as_str().unwrap().contains("needs a description"));
    assert_eq!(lodge.ok(["skill", "show", "pdf-forms"]), "Fill forms: any #2\n\nStep one\n");
    assert_eq!(lodge.ok(["skill", "show", "tax"]), "File taxes\n\nStep two\n");
    assert_eq!(lodge.read("lodge/skills/pdf-forms/scripts/fill.py"), "pass");

    assert!(lodge.fails(["skill", "import", "in/a/SKILL.md"]).contains("--replace"));
    lodge.ok(["skill", "import", "in/a/SKILL.md", "--replace"]);
    assert!(lodge.fails(["skill", "import", "user"]).contains("no SKILL.md"));
}

#[test]
fn skills_come_from_the_folders_of_other_programs() {
    let lodge = TestLodge::new();
    let skill = |folder: &str, text: &str| drop(lodge.write(format!("{folder}/SKILL.md"), text));
    skill("store/linked", "---\ndescription: Linked\n---\nStep");
    skill("in/cache/market/plugin/1.0/skills/deep", "# Deep\n\nGoes by this.\n\nStep");
    skill("in/deploy", "---\ndescription: Deploy\ndisable-model-invocation: Yes\n---\nStep");
    skill("in/mine", "Step");
    skill("in/wordy", &format!("---\nname: 写作\ndescription: {}\n---\nStep", "word ".repeat(300)));
    for link in ["in/a-link", "in/b-link"] {
        std::os::unix::fs::symlink(lodge.path("store/linked"), lodge.path(link)).unwrap();
    }
    lodge.write("lodge/skills/mine/draft.md", "Precious");
    let report = lodge.json(["skill", "import", "in"]);
    assert_eq!(report["imported"], json!(["linked", "deep", "deploy", "wordy"]));
    assert_eq!(report["skipped"].as_array().unwrap().len(), 1);
    assert_eq!(lodge.read("lodge/skills/mine/draft.md"), "Precious");
    assert_eq!(lodge.json(["skill", "show", "deep"])["description"], "Goes by this.");
    assert_eq!(lodge.json(["skill", "show", "deploy"])["enabled"], false);
    assert!(lodge.fails(["skill", "import", "lodge/skills/deep", "--replace"]).contains("in the home already"));

    lodge.ok(["skill", "create", "copy", "--from", "store/linked/SKILL.md"]);
    assert_eq!(lodge.ok(["skill", "show", "copy"]), "Linked\n\nStep\n");
}

#[test]
fn a_long_skill_comes_in_pages() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    lodge.write("lodge/skills/long/SKILL.md", format!("{0}the middle{0}", "Step.\n".repeat(3000)));
    let load = |offset: usize| call("skill", json!({"name": "long", "offset": offset}));
    model.script([load(0), load(16_000), load(usize::MAX), say("Read.")]);
    lodge.ok(["ask", "go"]);
    assert!(model.calls()[1].text().contains("goes on at offset 16000") && last_request(&model).contains("the middle"));
}

#[test]
fn a_skill_may_have_any_line_ends_but_no_endless_nesting() {
    let lodge = TestLodge::new();
    lodge.write("a/SKILL.md", "---\rname: old\rdescription: From a Mac\r---\rOne\rTwo\r");
    lodge.ok(["skill", "import", "a"]);
    assert_eq!(lodge.ok(["skill", "show", "old"]), "From a Mac\n\nOne\nTwo\n");
    let indented: String = (1..200).map(|depth| format!("\n{}a:", " ".repeat(depth))).collect();
    for nested in ["[".repeat(50_000), format!("\n{}a", "- ".repeat(50_000)), indented] {
        lodge.write("b/SKILL.md", format!("---\ndescription: Deep\nmore: {nested}\n---\nOne"));
        assert!(lodge.fails(["skill", "import", "b"]).contains("nested too deeply"));
    }
}
