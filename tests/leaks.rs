//! The tour of every feature in `faults/scripts/tour.txt`, with markers planted as secrets and as private data.

use std::collections::BTreeSet;
use std::path::Path;

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::faults::stage::{self, Stage, first_word};
use crate::projects::forge::{self, FakeForge};
use crate::support::{Daemon, FakeTelegram, models, telegram, wait_for};

const PRIVATE: &str = "zq7private";
/// Private too, but in the vault, because the owner wrote it there.
const HIDDEN: &str = "zq7hidden";
/// In ordinary data, to show that the search would find a leak.
const ORDINARY: &str = "zq7ordinary";
/// Begins every password and token that the scripts set or serve.
const SECRET: &str = "zq7secret";
const PAGES: &str = "/ /needs /list /search?q=greeting /notes /digests /week /runs /health /jobs /spending /ledger \
    /findings/2 /findings/zq7private /runs/2 /runs/2/patch /note?path=zq7private /api/priority /api/zq7private";

struct Tour {
    stage: Stage,
    telegram: FakeTelegram,
    forge: FakeForge,
    opens_axes: bool,
}

/// What the web page gave out.
struct Browsed {
    to_owner: String,
    to_strangers: String,
    metrics: String,
    log: String,
    token: String,
}

impl Tour {
    fn new(opens_axes: bool) -> Self {
        let (stage, telegram) = (Stage::new(), FakeTelegram::start());
        let forge = FakeForge::start(stage.path("acme/app.git"));
        stage.with_telegram(&telegram).env("FORGE", forge.url()).env("GITHUB_TOKEN", forge::TOKEN);
        stage.env(models::KEY_VARIABLE, models::KEY).ok(["egress", "deny", "telegram"]);
        let tour = Self { stage, telegram, forge, opens_axes };
        tour.walk("markers");
        tour
    }

    /// Gives what the commands of a section print. With the axes open, each ends as the script says.
    fn walk(&self, section: &str) -> String {
        let (mut printed, mut surprises) = (String::new(), Vec::new());
        for line in stage::section("tour", section) {
            match first_word(&line) {
                ("+", rest) if self.opens_axes => assert!(self.stage.sets(rest)),
                ("+", _) => {}
                _ if self.stage.sets(&line) => {}
                _ => {
                    let (status, said) = self.stage.sh(&format!("lodge {}", line.trim_start_matches("! ")));
                    if said.contains("Usage:") || self.opens_axes && status.success() == line.starts_with('!') {
                        surprises.push(format!("{line}: {status}: {said:.500}"));
                    }
                    printed += &said;
                }
            }
        }
        assert!(surprises.is_empty(), "{surprises:#?}");
        printed
    }

    fn start(&self, command: &str) -> Daemon {
        let mut daemon = Daemon::spawn(&mut self.stage.shell(&format!("exec $UNDER \"$LODGE\" {command}")));
        daemon.wait_for_log("\n");
        daemon
    }

    /// Calls every MCP tool, and gives the answers.
    fn use_tools(&self) -> String {
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let (mut requests, calls) =
            (vec![("initialize", client), ("tools/list", json!({}))], stage::section("tour", "tools"));
        requests.extend(calls.iter().map(|line| first_word(line)).map(|(tool, arguments)| {
            ("tools/call", json!({"name": tool, "arguments": arguments.parse::<Value>().unwrap()}))
        }));
        let line = |(id, (method, params)): (usize, &(&str, Value))| {
            format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
        };
        self.stage.write("requests", requests.iter().enumerate().map(line).collect::<String>());
        let said = self.stage.must("lodge mcp < requests");
        let answers: Vec<Value> = said.lines().filter_map(|line| line.parse().ok()).collect();
        assert_eq!(answers.iter().filter(|answer| answer["result"].is_object()).count(), requests.len(), "{said}");
        for tool in answers.iter().find_map(|answer| answer["result"]["tools"].as_array()).unwrap() {
            assert!(calls.iter().any(|line| tool["name"] == first_word(line).0), "the tour lacks {}", tool["name"]);
        }
        said
    }

    /// Says all that the bot takes in the capture box, calls the API, and opens every page, also without the token.
    fn browse(&self) -> Browsed {
        let mut daemon = self.start("web --port 0");
        let address = daemon.log().lines().next().unwrap().to_owned();
        let (origin, token) = address.split_once("/?token=").unwrap();
        let client = Client::builder().no_proxy().timeout(None).build().unwrap();
        let (get, post) =
            (|path: &str| client.get(origin.to_owned() + path), |path: &str| client.post(origin.to_owned() + path));
        let mut requests: Vec<_> = self.messages().iter().map(|text| post("/act").form(&[("text", text)])).collect();
        requests.extend([
            post("/notes").form(&[("text", "zq7private #private")]),
            post("/act").form(&[("tap", PRIVATE)]),
            post("/jobs/run").form(&[("job", PRIVATE)]),
            post("/api/capture").json(&json!({"text": "post the zq7private #private"})),
            post("/api/capture").json(&json!({"text": [PRIVATE]})),
            post("/api/ingest").body(PRIVATE),
            post("/api/roles/helper").json(&json!({"prompt": PRIVATE, "private": true})),
            get("/?token=zq7private").header("origin", "null"),
        ]);
        requests.extend(PAGES.split(' ').map(get));
        let send = |request: RequestBuilder| {
            let response = request.send().unwrap();
            format!("{:?}\n{}\n", response.headers().clone(), response.text().unwrap())
        };
        let to_strangers = requests.iter().map(|request| send(request.try_clone().unwrap())).collect();
        let to_owner = requests.into_iter().map(|request| send(request.bearer_auth(token))).collect();
        let metrics = send(get("/metrics").bearer_auth(token));
        daemon.terminate();
        Browsed { to_owner, to_strangers, metrics, log: daemon.log().replacen(&address, "", 1), token: token.into() }
    }

    fn messages(&self) -> Vec<String> {
        stage::section("tour", "messages").iter().map(|text| text.replace("$WEB", &self.stage.web.url(""))).collect()
    }
}

fn text_under(folder: &Path) -> String {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    let text = |file: walkdir::DirEntry| {
        format!(
            "{:?}\n{}\n",
            file.file_name(),
            String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default())
        )
    };
    files.map(text).collect()
}

/// Each place that has one of the markers, with the words around it.
fn finds(markers: &[&str], places: &[(&str, &str)]) -> Vec<String> {
    let find = |(place, text): &(&str, &str), marker: &str| {
        let at = text.to_ascii_lowercase().find(&marker.to_ascii_lowercase())?;
        Some(format!("{marker} is in {place}: {:.600}", &text[text.floor_char_boundary(at.saturating_sub(400))..]))
    };
    places.iter().flat_map(|place| markers.iter().filter_map(move |marker| find(place, marker))).collect()
}

#[test]
fn the_tour_has_every_command() {
    let lines = ["commands", "erasing"].map(|section| stage::section("tour", section)).concat();
    let missing = stage::commands_missing_from(lines.iter().map(|line| line.trim_start_matches("! ")));
    // The tests below start these themselves; `telegram` is `serve`.
    assert_eq!(missing, BTreeSet::from(["mcp", "serve", "telegram", "web"].map(String::from)));
    let messages = stage::section("tour", "messages");
    for name in lodge::chat::command_menu().map(|(name, _)| format!("/{name}")) {
        assert!(messages.iter().any(|text| first_word(text).0 == name), "the tour lacks {name}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn with_the_axes_open_no_marker_gets_where_it_should_not() {
    let tour = Tour::new(true);
    let Tour { stage, telegram, forge, .. } = &tour;
    let mut printed = tour.walk("commands");
    let (mcp, page) = (tour.use_tools(), tour.browse());
    let mut daemon = tour.start("serve");
    for text in tour.messages() {
        telegram.ask(&text);
        wait_for("the errands", || (stage.rows("errands") == 0).then_some(()));
    }
    daemon.terminate();

    let records = stage.must("lodge egress log --json; lodge jobs history; lodge telemetry export; lodge usage --json");
    let [home, vault, user] = ["lodge", "lodge/vault", "user"].map(|folder| text_under(&stage.path(folder)));
    let (calendar, history) = (stage.read("lodge/calendar.ics"), stage.git(&["log", "--all", "--decorate", "-p"]));
    printed += &tour.walk("erasing");
    let bodies: String = stage.model.calls().iter().map(|call| call.text() + "\n").collect();
    let content = |request: &telegram::Request| {
        let files = request.uploads.values().map(|file| String::from_utf8_lossy(&file.bytes));
        format!("{}\n{}\n", request.params, files.collect::<String>())
    };
    let shown: String = telegram.requests().iter().map(content).collect();
    let (visits, pulls) = (stage.web.visits(), format!("{:?}", forge.hub().pulls));
    let log = daemon.log();
    let outside = [
        ("a request to the cloud model", &*bodies),
        ("Telegram", &shown),
        ("MCP", &mcp),
        ("the calendar", &calendar),
        ("a pull request", &pulls),
        ("git", &history),
        ("an editor's or the service's file", &user),
    ];
    let wordless = [
        ("the daemon's log", &*log),
        ("the page's log", &page.log),
        ("the metrics", &page.metrics),
        ("the page without its token", &page.to_strangers),
        ("the ledger, the jobs' history, the spending or the event log", &records),
    ];
    let (web, vault) = ([("a request to the web", &*format!("{visits:#?}"))], [("the vault", &*vault)]);
    let variables = stage.read("tray/env");
    let inside = [("the page", &*page.to_owner), ("an agent's variables", &variables), ("the home", &home)];
    assert_eq!(finds(&[ORDINARY], &[&outside[..4], &vault].concat()).len(), 5, "the search would find no leak");
    assert!(visits.iter().any(|visit| visit.body.contains(SECRET)), "no secret was in use");
    assert!(page.to_owner.contains(PRIVATE) && page.metrics.contains("lodge_findings") && pulls.contains("greeting"));

    // A service is given its own secret, and no other.
    let own: Vec<String> = stage::section("tour", "secrets");
    let strays = visits.iter().map(|visit| {
        let owed = own.iter().map(|line| first_word(line)).filter(|(path, _)| visit.path.starts_with(path));
        owed.fold(format!("{visit:?}\n"), |text, (_, secret)| text.replace(secret, ""))
    });
    let strays = [("a request to another service", &*strays.collect::<String>())];
    let everywhere = [&outside[..], &wordless, &strays, &vault, &inside, &[("a command's output", &*printed)]].concat();
    let leaks = [
        finds(&[PRIVATE, HIDDEN], &[&outside[..], &wordless, &web].concat()),
        finds(&[PRIVATE], &vault),
        finds(&[ORDINARY], &wordless),
        finds(&[SECRET, telegram::TOKEN, models::KEY, forge::TOKEN], &everywhere),
        finds(&[&page.token], &[&outside[..], &wordless, &web, &inside[..2]].concat()),
    ];
    assert!(leaks.iter().all(Vec::is_empty), "{leaks:#?}");
}

#[test]
#[ignore = "needs bubblewrap and strace"]
fn with_every_axis_closed_nothing_connects_or_looks_a_name_up() {
    let tour = Tour::new(false);
    let stage = &tour.stage;
    let calls = "trace=connect,sendto,sendmsg,sendmmsg,openat";
    stage.env("UNDER", format!("strace -D -f --seccomp-bpf -A -o {} -e {calls}", stage.path("trace").display()));
    tour.walk("commands");
    tour.use_tools();
    tour.browse();
    let mut daemon = tour.start("serve");
    stage.must("lodge task add last; lodge tick");
    daemon.terminate();
    tour.walk("erasing");

    // Looking for a local model is allowed.
    let ollama = stage.must("printf 'htons(%s)' ${OLLAMA_HOST##*:}");
    let signs = || {
        let is_sign =
            |line: &&str| ["AF_INET", "/etc/hosts", "/etc/resolv.conf"].iter().any(|sign| line.contains(sign));
        stage
            .read("trace")
            .lines()
            .filter(is_sign)
            .filter(|line| !line.contains(&ollama))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(signs(), "");
    let requests =
        [stage.model.requests(), stage.web.visits().len(), tour.telegram.requests().len(), tour.forge.count("")];
    assert_eq!(requests, [0; 4]);
    stage.must("lodge egress allow online-research; lodge note $WEB/page");
    assert_ne!(signs(), "", "the trace would show nothing");
}
