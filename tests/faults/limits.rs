//! Each reader, given far too much or far too deep, with little memory.

use std::fs::File;

use crate::support::TestLodge;

/// Each command reads the file of its last word.
const READERS: &[&str] = &[
    "task ingest x.json",
    "import taskwarrior x.json",
    "import todoist x.csv",
    "import todotxt x.txt",
    "calendar busy --freebusy x.ics",
    "calendar busy --freebusy x.json",
    "calendar plan --dry-run --findings x.json",
    "medical import x.xml",
    "medical import-labs --yes x.csv",
    "research job add --question why --opml x.xml",
    "google login --no-wait --client x.json",
    "note --file x.pdf",
    "approve 1 --edit x.txt",
    "restore x.age",
];

fn refuses(lodge: &TestLodge, command: &str) -> Result<(), String> {
    let mut capped = lodge.program("sh");
    capped.args(["-c", "ulimit -d 500000; ulimit -t 20; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_lodge")]);
    let output = capped.env("LODGE_PASSPHRASE", "a long phrase").args(command.split(' ')).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    let is_clear =
        output.status.code() == Some(1) && error.contains("Error: ") && !error.contains("memory") && error.len() < 2000;
    if is_clear { Ok(()) } else { Err(format!("{command}: {}: {error:.300}", output.status)) }
}

fn faults(write: impl Fn(&TestLodge, &str)) -> Vec<String> {
    let lodge = TestLodge::new();
    let fault = |command: &&str| {
        write(&lodge, command.rsplit(' ').next().unwrap());
        refuses(&lodge, command).err()
    };
    READERS.iter().filter_map(fault).collect()
}

#[test]
fn a_file_of_a_hundred_gigabytes_is_refused() {
    let sparse = |lodge: &TestLodge, name: &str| File::create(lodge.path(name)).unwrap().set_len(100 << 30).unwrap();
    assert_eq!(faults(sparse), [""; 0]);
}

#[test]
fn nesting_without_end_is_refused() {
    let nested = |lodge: &TestLodge, name: &str| {
        let (start, level) = match name.split_once('.').unwrap().1 {
            "json" => ("", "[{\"a\":"),
            "xml" => ("<HealthData>", "<outline>"),
            "ics" => ("BEGIN:VCALENDAR\n", "BEGIN:VEVENT\n"),
            _ => ("\0", "\"(["),
        };
        lodge.write(name, format!("{start}{}", level.repeat(500_000)));
    };
    let mut faults = faults(nested);
    // It keeps any file as it is.
    faults.retain(|fault| !fault.starts_with("note "));
    assert_eq!(faults, [""; 0]);
}
