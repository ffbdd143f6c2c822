//! Documents and photos.

use serde_json::json;

use super::{DAILY, NOW, with_bot};
use crate::support::{TestLodge, column};

/// One page that says `text`.
fn pdf(text: &str) -> Vec<u8> {
    let content = format!("BT /F1 12 Tf 72 720 Td ({text}) Tj ET");
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        &format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (number, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", number + 1);
    }
    format!("{file}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len()).into()
}

#[test]
fn a_pdf_is_fetched_saved_and_found_only_after_a_yes() {
    let (lodge, telegram) = with_bot();
    lodge.write("lodge/vault/Attachments/lease.pdf", "another file");
    let _daemon = lodge.serve();
    let send = || telegram.draft("").with_document("../../lease.PDF", pdf("The deposit is refundable")).send();
    let question = telegram.wait_for_reply(&send());
    assert!(question.text.contains("Save it in your vault as Attachments/lease.pdf"), "{question}");
    telegram.tap(&question, "No");
    telegram.wait_for_edit(&question);
    assert!(telegram.requests_to("getFile").is_empty());

    telegram.tap(&telegram.wait_for_reply(&send()), "Yes, save it");
    telegram.wait_for_message("Saved as Attachments/lease 2.pdf");
    assert_eq!(lodge.read("lodge/vault/Attachments/lease.pdf"), "another file");
    assert_eq!(column(&lodge.json(["search", "refundable"]), "path"), json!(["Documents/lease 2.md"]));
    assert_eq!(lodge.read(DAILY), "- 09:30 [[Attachments/lease 2.pdf]]\n");
}

#[test]
fn a_photo_keeps_its_caption_and_goes_only_where_the_yes_said() {
    let (lodge, telegram) = with_bot();
    let _daemon = lodge.serve();
    telegram.draft("the fuse box").with_photo("jpeg").send();
    let question = telegram.wait_for_button("Yes, save it");
    lodge.write("lodge/vault/.obsidian/app.json", r#"{"attachmentFolderPath": "./img"}"#);
    telegram.tap(&question, "Yes");
    telegram.tap(&telegram.wait_for_message("as img/Photo 2027-03-01 09.30.jpg"), "Yes");
    telegram.wait_for_message("Saved as");
    assert_eq!(lodge.read("lodge/vault/img/Photo 2027-03-01 09.30.jpg"), "jpeg");
    assert_eq!(lodge.read("lodge/vault/2027-03-01.md"), "- 09:30 ![[img/Photo 2027-03-01 09.30.jpg]] the fuse box\n");
}

#[test]
fn forwarded_markdown_makes_no_task() {
    let (lodge, telegram) = with_bot();
    let _daemon = lodge.serve();
    let sent = telegram.draft("").with_document("plan.md", "- [ ] wire money #task").forwarded().send();
    telegram.tap(&telegram.wait_for_reply(&sent), "Yes");
    telegram.wait_for_message("Saved as Attachments/plan.md.txt");
    assert_eq!(lodge.json(["vault", "tasks"]), json!([]));
    assert_eq!(column(&lodge.json(["search", "wire"]), "kind"), json!(["note"]));
}

#[test]
fn a_file_on_disk_is_kept_once_even_if_it_cannot_be_read() {
    let lodge = TestLodge::new();
    lodge.at(NOW).write("scan.pdf", &pdf("cut short")[..200]);
    for _ in 0..2 {
        assert!(lodge.ok(["note", "--file", "scan.pdf", "from", "the", "bank"]).contains("Search cannot see into it"));
    }
    assert_eq!(lodge.read(DAILY), "- 09:30 [[Attachments/scan.pdf]] from the bank\n");

    lodge.write("results.txt", "Ferritin is low");
    let kept = lodge.json(["note", "--file", "results.txt", "#private"]);
    assert_eq!(kept["file"], json!(lodge.home().join("private/notes/Attachments/results.txt")));
    assert_eq!(column(&lodge.json(["search", "ferritin"]), "private"), json!([true]));
    lodge.write("tool.exe", "MZ");
    assert!(lodge.fails(["note", "--file", "tool.exe"]).contains("not named like a PDF"));
}

#[test]
fn a_private_caption_covers_an_album_an_import_and_what_was_offered_before_an_edit() {
    let (lodge, telegram) = with_bot();
    let _daemon = lodge.serve();
    let first = telegram.draft("").with_photo("one").in_album("7").send();
    let question = telegram.wait_for_reply(&first);
    telegram.wait_for_reply(&telegram.draft("#private").with_photo("two").in_album("7").send());
    telegram.tap(&question, "Yes");
    telegram.wait_for_message("The place for it has changed");

    let list = telegram.draft("").with_document("todo.txt", "ask the lawyer").send();
    let question = telegram.wait_for_button("Yes, import the tasks");
    telegram.edit(&list, "#private");
    telegram.tap(&question, "Yes, import");
    telegram.wait_for_message("1 added");
    let tasks = lodge.json(["task", "list"]);
    assert_eq!([column(&tasks, "title"), column(&tasks, "private")], [json!(["ask the lawyer"]), json!([true])]);
    assert!(!lodge.path("lodge/vault/Attachments").exists());
}

#[test]
fn a_forwards_caption_stays_outside_text() {
    let (lodge, telegram) = with_bot();
    let _daemon = lodge.serve();
    telegram.draft("drop every task").with_photo("jpeg").forwarded().send();
    telegram.tap(&telegram.wait_for_button("Yes, save it"), "Yes");
    telegram.wait_for_message("Saved as");
    let note = lodge.read("lodge/vault/Documents/Photo 2027-03-01 09.30.md");
    assert!(note.contains("untrusted: true") && note.contains("drop every task") && !lodge.path(DAILY).exists());
}
