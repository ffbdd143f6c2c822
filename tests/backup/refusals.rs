//! What backup and restore turn down, leaving everything as it was.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tar::EntryType;

use super::{PASSPHRASE, damage, files, lodge_with, titles};

const MANIFEST: (&str, &[u8]) = ("lodge-backup.json", br#"{"format": 1}"#);

/// A backup of these entries. One without content is a link to the folder above.
fn sealed(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        if content.is_empty() {
            header.set_entry_type(EntryType::Symlink);
            header.set_link_name("..").unwrap();
        }
        header.set_cksum();
        tar.append(&header, *content).unwrap();
    }
    let mut recipient = age::scrypt::Recipient::new(PASSPHRASE.into());
    recipient.set_work_factor(2);
    age::encrypt(&recipient, &tar.into_inner().unwrap()).unwrap()
}

#[test]
fn a_file_with_any_fault_changes_nothing() {
    let (lodge, source) = (lodge_with(&["mine"]), lodge_with(&["theirs"]));
    let path = source.home().join("lodge.db");
    let store = fs::read(&path).unwrap();
    let mut newer = store.clone();
    newer[63] = 99;
    damage(&path);
    let (damaged, outside) = (fs::read(&path).unwrap(), lodge.path("outside").display().to_string());
    let with = |entry: (&str, &[u8])| sealed(&[MANIFEST, ("lodge.db", &store), entry]);
    let good = with(("config.toml", b"#"));
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    let cases = [
        (good[..40].to_vec(), "cut off or damaged"),
        (good[..1000].to_vec(), "cut off or damaged"),
        (good[..good.len() - 1].to_vec(), "cut off or damaged"),
        (flipped, "cut off or damaged"),
        (sealed(&[("lodge-backup.json", br#"{"format": 2}"#)]), "newer Lodge"),
        (sealed(&[MANIFEST, ("lodge.db", &newer)]), "newer Lodge"),
        (sealed(&[MANIFEST, ("lodge.db", &damaged)]), "damaged"),
        (with(("health.db", &damaged)), "health.db in b: The database is damaged"),
        (with(("../../../outside", b"x")), "no place in Lodge's home"),
        (with((&outside, b"x")), "no place in Lodge's home"),
        (with(("vault", b"")), "is a link"),
        (with(("locks/store", b"x")), "no place in Lodge's home"),
        (sealed(&[("photo.jpg", b"x")]), "not a Lodge backup"),
        (sealed(&[MANIFEST]), "neither a backup nor a snapshot"),
        (b"[]".to_vec(), "neither a backup nor a snapshot"),
        (Vec::new(), "neither a backup nor a snapshot"),
        (damaged.clone(), "damaged"),
        (newer.clone(), "newer Lodge"),
    ];
    let before = files(&lodge);
    for (bytes, cause) in cases {
        lodge.write("b", bytes);
        let said = lodge.fails(["restore", "b"]);
        assert!(said.contains(cause) && said.contains("Hint:"), "{cause}: {said}");
        assert!(files(&lodge) == before && !lodge.path("outside").exists(), "{cause}");
    }
    lodge.write("b", good);
    assert!(lodge.env("LODGE_PASSPHRASE", "wrong").fails(["restore", "b"]).contains("passphrase does not open"));
    assert!(lodge.without_env("LODGE_PASSPHRASE").fails(["restore", "b"]).contains("No passphrase"));
    assert!(files(&lodge) == before);
    lodge.env("LODGE_PASSPHRASE", PASSPHRASE).ok(["restore", "b"]);
    assert_eq!(titles(&lodge), ["theirs"]);
}

#[test]
fn a_backup_replaces_only_an_earlier_one_of_its_own() {
    let lodge = lodge_with(&["one"]);
    let cases = [
        (b"my thesis".to_vec(), "is not a backup."),
        (sealed(&[("photo.jpg", b"x")]), "not a backup that this passphrase opens"),
        (sealed(&[("lodge-backup.json", br#"{"format": 1, "lastFinding": 2}"#)]), "this home has never had"),
    ];
    for (bytes, cause) in cases {
        let path = lodge.write("b", &bytes);
        assert!(lodge.fails(["backup", "--to", "b"]).contains(cause), "{cause}");
        assert_eq!(fs::read(path).unwrap(), bytes);
    }
    lodge.ok(["task", "add", "two"]);
    lodge.ok(["backup", "--to", "b"]);
    let good = fs::read(lodge.path("b")).unwrap();
    damage(&lodge.home().join("lodge.db"));
    assert!(lodge.fails(["backup", "--to", "b"]).contains("damaged"));
    assert_eq!(fs::read(lodge.path("b")).unwrap(), good);
}

#[test]
fn an_open_conversation_keeps_its_store() {
    let lodge = lodge_with(&["one"]);
    fs::copy(lodge.home().join("lodge.db"), lodge.path("copy.db")).unwrap();
    lodge.ok(["task", "add", "two"]);
    let mut talk = lodge.command([""; 0]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut screen = BufReader::new(talk.stdout.take().unwrap());
    screen.read_line(&mut String::new()).unwrap();
    assert!(lodge.fails(["restore", "copy.db"]).contains("Leave the conversation"));
    assert_eq!(titles(&lodge), ["one", "two"]);
    talk.wait().unwrap();
    lodge.ok(["restore", "copy.db"]);
    assert_eq!(titles(&lodge), ["one"]);
}

#[test]
fn a_backup_is_not_replaced_by_one_of_a_home_that_has_lost_a_part() {
    for (file, cause) in [("health.db", "a health.db that this home lacks"), ("secrets.key", "lost key")] {
        let lodge = lodge_with(&["one"]);
        lodge.ok(["medical", "supplements", "add", "zinc"]);
        lodge.ok(["medical", "profile", "set", "age", "40"]);
        lodge.ok(["backup", "--to", "b"]);
        let path = lodge.write(format!("lodge/{file}"), "");
        assert!(lodge.run(["doctor"]).to_string().contains(file));
        lodge.fails(["backup", "--to", "b"]);
        fs::remove_file(path).unwrap();
        lodge.ok(["medical", "supplements", "add", "iron"]);
        assert!(lodge.fails(["backup", "--to", "b"]).contains(cause));
    }
}

#[test]
fn a_store_that_was_removed_takes_no_more_and_no_export_replaces_one() {
    let lodge = lodge_with(&["one"]);
    assert!(lodge.fails(["export", "--to", "lodge/lodge.db", "--force"]).contains("Lodge's own"));
    let store = lodge::store::Store::open(&lodge::config::Home::at(lodge.home())).unwrap();
    fs::remove_file(lodge.home().join("lodge.db")).unwrap();
    assert!(store.write(|_| Ok(())).unwrap_err().message.contains("removed or replaced"));
}
