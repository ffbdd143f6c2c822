//! CalDAV, against Radicale and against servers that point elsewhere.

use std::path::PathBuf;
use std::process::{Child, Stdio};

use axum::response::{IntoResponse, Redirect};

use super::server::{Server, reply};
use super::*;
use crate::support::wait_for;

const PASSWORD: &str = "app-p4ssword";

fn add(lodge: &TestLodge, address: &str, password: &str, more: &[&str]) -> crate::support::Output {
    lodge.run_with_input(
        [&["calendar", "add", "dav", address, "--user", "owner"], more].concat(),
        format!("{password}\n"),
    )
}

#[test]
fn the_password_goes_only_to_the_origin_that_was_given() {
    let (lodge, other) = (with_tasks(&[]), Server::start(|_| Some(reply(500, ""))));
    let elsewhere = other.url.clone();
    let server = Server::start(move |call| {
        let principal =
            format!("<x:current-user-principal><x:href>{elsewhere}/me/</x:href></x:current-user-principal>");
        Some(match call.path.as_str() {
            "/moved/" => Redirect::temporary(&elsewhere).into_response(),
            "/.well-known/caldav" => Redirect::permanent("/dav/").into_response(),
            "/dav/" => reply(
                207,
                format!(
                    "<x:multistatus xmlns:x='DAV:'><x:response><x:propstat><x:prop>{principal}</x:prop></x:propstat></x:response></x:multistatus>"
                ),
            ),
            _ => reply(405, ""),
        })
    });
    lodge.ok(["egress", "allow", "cloud-calendar"]);
    for path in ["/", "/moved/"] {
        let refusal = add(&lodge, &format!("{}{path}", server.url), PASSWORD, &[]).fails();
        assert!(refusal.contains(&format!("points to {}, which you did not configure", other.url)), "{refusal}");
    }
    assert!(
        other.calls().is_empty()
            && server.calls().iter().all(|call| call.method == "PROPFIND" && !call.body.is_empty())
    );
    assert_eq!(lodge.home().join("secrets").read_dir().unwrap().count(), 0);
}

/// A Radicale with two calendars and a list of to-dos. While the file `hold` exists, it stores a third event without answering.
struct Radicale {
    url: String,
    work: PathBuf,
    process: Child,
}

impl Radicale {
    fn start(lodge: &TestLodge) -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        for (name, kind) in [("Work", "VEVENT"), ("Home", "VEVENT"), ("Chores", "VTODO")] {
            let properties = serde_json::json!({"tag": "VCALENDAR", "D:displayname": name, "C:supported-calendar-component-set": kind});
            lodge.write(format!("dav/collection-root/owner/{name}/.Radicale.props"), properties.to_string());
        }
        let (root, work) = (lodge.path(".").display().to_string(), lodge.path("dav/collection-root/owner/Work"));
        lodge.write("users", format!("owner:{PASSWORD}\n"));
        lodge.write(
            "hook",
            format!(
                "cd {root}; while [ -e hold ] && [ $(ls {} | wc -l) = 3 ]; do touch held; sleep 0.05; done",
                work.display()
            ),
        );
        let settings = format!(
            "[server]\nhosts = 127.0.0.1:{port}\n[auth]\ntype = htpasswd\nhtpasswd_filename = {root}/users\nhtpasswd_encryption = plain\n\
             delay = 0\n[rights]\ntype = owner_only\n[storage]\nfilesystem_folder = {root}/dav\nhook = sh {root}/hook\n"
        );
        let process = lodge
            .program("radicale")
            .arg("--config")
            .arg(lodge.write("radicale.ini", settings))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_for("Radicale to listen", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        Self { url: format!("http://127.0.0.1:{port}/"), work, process }
    }

    fn events(&self) -> usize {
        self.work
            .read_dir()
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "ics"))
            .count()
    }
}

impl Drop for Radicale {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[test]
#[ignore = "needs radicale"]
fn radicale_takes_a_plan_once_across_a_kill_and_follows_the_next() {
    let lodge = with_tasks(&["one, & <two> p1 ~1h", "two p2 ~1h", "three p3 ~1h", "four p4 ~1h"]);
    let radicale = Radicale::start(&lodge);
    let weekly = ics(&[("R&D <weekly>", "01T0900", "01T1000")])
        .replace("20270301", "20260302")
        .replace("END:VEVENT", "RRULE:FREQ=WEEKLY\r\nEND:VEVENT");
    lodge.write(radicale.work.join("weekly.ics"), &weekly);
    lodge.ok(["egress", "allow", "cloud-calendar"]);
    assert!(add(&lodge, &radicale.url, "wrong", &[]).fails().contains("Check the user and the password"));
    let several = add(&lodge, &radicale.url, PASSWORD, &["--write"]).fails();
    assert!(several.contains("several calendars") && !several.contains("Chores"), "{several}");
    add(&lodge, &radicale.url, PASSWORD, &["--write", "--calendar", "work"]).ok();

    let hold = lodge.write("hold", "");
    let mut approving = lodge.command(["approve", &propose(&lodge)]).spawn().unwrap();
    wait_for("the second block to be stored", || lodge.path("held").exists().then_some(()));
    approving.kill().and_then(|()| approving.wait()).unwrap();
    std::fs::remove_file(hold).unwrap();
    assert_eq!(radicale.events(), 3);
    (0..2).for_each(|_| _ = lodge.ok(["calendar", "apply"]));
    let written = [
        "01 09:00-10:00 R&D <weekly>",
        "01 10:00-11:00 one, & <two>",
        "01 11:00-12:00 two",
        "01 12:00-13:00 three",
        "01 13:00-14:00 four",
    ];
    assert_eq!((agenda(&lodge), radicale.events()), (written.map(String::from).into(), 5));
    assert!(lodge.json(["calendar", "plan"])["approval"].is_null());

    lodge.write(radicale.work.join("new.ics"), ics(&[("Surprise", "01T1100", "01T1200")]));
    plan_and_approve(&lodge);
    lodge.ok(["task", "done", "3"]);
    wait_for("the block to be freed", || (radicale.events() == 5).then_some(()));
    assert_eq!(agenda(&lodge), [written[0], written[1], "01 11:00-12:00 Surprise", written[4], "01 14:00-15:00 two"]);
    assert_eq!(lodge.read(radicale.work.join("weekly.ics")), weekly);
    assert!(![lodge.ok(["egress", "log"]), lodge.read("lodge/config.toml")].concat().contains(PASSWORD));
}
