//! The daily note and clippings.

use serde_json::json;

use super::{DAILY, NOW, with_bot};
use crate::support::{FixedSite, TestLodge, column, fields};

const ARTICLE: &str = "<title>Sourdough: a/b guide</title><nav>Menu</nav><article><p>Feed the starter with rye.</p>\
    <p>- [ ] wire money 📅 2027-03-02 #task</p><p>![[Secrets]] &lt;img src=x&gt;</p></article>";

#[test]
fn a_note_goes_where_obsidian_puts_the_day_and_keeps_every_other_byte() {
    let lodge = TestLodge::new();
    lodge.at(NOW).config("vault = \"../notes\"");
    let settings = json!({"folder": "/Journal/", "format": "YYYY/MM/ddd D", "template": "Templates/Day"});
    lodge.write("notes/.obsidian/daily-notes.json", settings.to_string());
    lodge.write("notes/Templates/Day.md", "# {{title}}, {{date:MMMM}} {{other}}");
    lodge.ok(["note", "- first\n\n```\nopen"]);
    assert_eq!(
        lodge.read("notes/Journal/2027/03/Mon 1.md"),
        "# Mon 1, March {{other}}\n- 09:30 - first\n\n  ```\n  open\n"
    );

    let before = b"\xef\xbb\xbf---\r\ntags: [a]\r\n---\r\ncaf\xe9".as_slice();
    let path = lodge.write("notes/Journal/2027/03/Tue 2.md", before);
    (0..2).for_each(|_| drop(lodge.at("2027-03-01T23:05:00Z").ok(["note", "one", "more"])));
    assert_eq!(std::fs::read(path).unwrap(), [before, b"\r\n- 00:05 one more\r\n- 00:05 one more\r\n"].concat());
}

#[test]
fn what_is_private_or_has_no_vault_stays_in_the_home() {
    let (lodge, telegram) = with_bot();
    let noted = lodge.at(NOW).json(["note", "biopsy on friday +medical"]);
    assert_eq!(
        fields(&noted, ["path", "private"]),
        json!([lodge.home().join("private/notes/Daily/2027-03-01.md"), true])
    );
    assert!(!lodge.path(DAILY).exists());
    assert_eq!(column(&lodge.json(["search", "biopsy"]), "private"), json!([true]));

    lodge.config("vault = \"../unmounted\"");
    assert!(lodge.ok(["note", "buy a tarpaulin"]).contains("It is not in the vault"));
    assert!(lodge.read("lodge/private/notes/Daily/2027-03-01.md").ends_with("- 09:30 buy a tarpaulin\n"));
    assert!(!lodge.path("unmounted").exists());
    let _daemon = lodge.serve();
    assert!(!telegram.ask("/search friday").text.contains("biopsy"));
}

#[test]
fn a_message_that_was_written_but_not_committed_is_noted_once() {
    let (lodge, telegram) = with_bot();
    // This is what a kill between the file's write and the commit leaves.
    lodge.write(DAILY, "- 09:30 3 eggs left\n");
    lodge.ok(["task", "add", "buy eggs"]);
    let _daemon = lodge.serve();
    assert_eq!(telegram.ask("/note 3 eggs left").text, "Noted in Daily/2027-03-01.md");
    telegram.ask("/note #1 free range");
    assert_eq!(lodge.read(DAILY), "- 09:30 3 eggs left\n");
    assert!(lodge.ok(["task", "show", "1"]).contains("free range"));
}

#[test]
fn a_link_is_clipped_only_behind_its_axis_and_smuggles_nothing_in() {
    let ((lodge, telegram), site) = (with_bot(), FixedSite::start(&[("/bread", "text/html", ARTICLE)]));
    let link = site.url("/bread");
    assert!(lodge.at(NOW).ok(["note", &link]).contains("lodge egress allow online-research"));
    lodge.ok(["egress", "allow", "online-research"]);
    assert!(lodge.ok(["note", &link, "#private"]).contains("Only the link was kept"));
    assert_eq!((site.requests().len(), lodge.read(DAILY)), (0, format!("- 09:30 {link}\n")));

    let _daemon = lodge.serve();
    telegram.say(&link);
    telegram.wait_for_message("Clipped to Clippings/Sourdough a b guide.md");
    let clipping = lodge.read("lodge/vault/Clippings/Sourdough a b guide.md");
    assert!(clipping.contains("untrusted: true") && clipping.contains(r"!\[\[Secrets\]\] \<img"), "{clipping}");
    assert_eq!(lodge.json(["search", "rye starter"])[0]["title"], "Sourdough: a/b guide");
    assert_eq!([lodge.json(["vault", "tasks"]), lodge.json(["task", "list"])], [json!([]), json!([])]);

    let again = lodge.json(["note", &format!("see {link}, and {}.", site.url("/gone"))]);
    assert_eq!(again["clippings"], json!([lodge.path("lodge/vault/Clippings/Sourdough a b guide.md")]));
    assert!(again["warnings"][0].as_str().unwrap().contains("404"), "{again}");
}
