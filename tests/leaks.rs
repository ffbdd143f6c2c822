//! A tour of every feature, with markers planted as secrets and as private data.

use std::path::Path;

use serde_json::json;

use crate::support::models::{KEY, KEY_VARIABLE};
use crate::support::telegram::TOKEN;
use crate::support::web::Reply;
use crate::support::workshop::{FIX, Workshop};
use crate::support::{FakeModel, FakeTelegram, FakeWeb, Output};

const PRIVATE: &str = "zq7private";
/// In ordinary data, to show that the search would find a leak.
const ORDINARY: &str = "zq7ordinary";
const PASSPHRASE: &str = "zq7 pass phrase";
const INHERITED: &str = "zq7inherited";

/// Each line is a command. It may fail, but only where Lodge refuses: its words must be understood.
const TOUR: &str = r#"
task add "greeting card for zq7private #private tomorrow 9:00"
task add "greeting card for zq7ordinary tomorrow"
note "greeting from zq7private #private"
note "greeting from zq7ordinary"
facts add --scope medical --subject greeting --predicate is --value zq7private
learn "greeting is zq7private #private"
medical profile set conditions zq7private
vault reindex
hub priority --judge
hub decide "greeting card vs fix the greeting"
search greeting
ask "who is the greeting card for"
vet "a greeting card shop"
memory dream
memory distill
skill list
calendar plan
approve 1
calendar add team $WEB/team.ics
calendar refresh
task from-gmail 18c2f0a9b3d4e5f6
medical recommend "which greeting is healthy"
medical research --marker ldl
medical whoop sync
research job add --question "greeting news" --source $WEB/feed
research tick
note $WEB/page
do 1 --yes
runs wait 1
do 2 --yes
do 3 --workflow default --yes
runs wait 2
retro
brief --all
project principles app --draft "be kind"
project setup app
ship 1
fleet expand "two greetings"
role run helper "read the greeting" --folder repo
audit repo --tickets
security-audit repo
graph init repo
onboard
incident start "greeting is down" --check $WEB/health
incident start "zq7private is down #private"
incident status
postmortem generate
seo technical-audit $WEB/
seo ai-visibility --url $WEB/ --prompt "which greeting"
mcp servers
models test
jobs run morning-brief
jobs run research-digest
doctor
status
usage
tick
backup --to home.age
"#;

struct Scene {
    shop: Workshop,
    model: FakeModel,
    web: FakeWeb,
}

impl Scene {
    /// The only model behind an API is a cloud one. The agent and the check print their variables.
    fn new() -> Self {
        let (shop, model, web) =
            (Workshop::new(&format!("{FIX}; env >> $TRAY/env")), FakeModel::start(), FakeWeb::start());
        let server = format!("[mcp.servers.other]\nurl = '{}'\nroles = ['helper']\n", web.url("/mcp"));
        let health = format!("[health]\nmedlineplus_url = '{}'\n", web.url("/medline"));
        shop.model(&format!("local = true\n{}{server}{health}{}", model.settings("far", "anthropic"), web.settings()));
        shop.env(KEY_VARIABLE, KEY).env("LODGE_PASSPHRASE", PASSPHRASE).env("CLOUD_SECRET", INHERITED);
        shop.checks(&["env"]);
        shop.ok(["config", "set", "roles.default", "far"]);
        shop.ok(["telemetry", "on"]);
        shop.write("lodge/vault/list.md", "- [ ] greeting for zq7hidden +medical #task\n");
        web.serve("/feed", Reply::rss(["<title>A greeting</title>"]));
        web.serve("/page", Reply::html("<title>Greetings</title><p>Some words.</p>"));
        Self { shop, model, web }
    }

    fn tour(&self) -> Vec<Vec<String>> {
        let lines = TOUR.trim().replace("$WEB", &self.web.url(""));
        lines.lines().map(|line| shlex::split(line).unwrap()).collect()
    }
}

fn text_under(folder: &Path) -> String {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|file| std::fs::read(file.path()).ok());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[track_caller]
fn assert_free_of(markers: &[&str], places: &[(&str, &str)]) {
    for ((place, text), marker) in places.iter().flat_map(|place| markers.iter().map(move |marker| (place, marker))) {
        let line = text.lines().find(|line| line.contains(marker));
        assert!(line.is_none(), "{marker} is in {place}: {:.2000}", line.unwrap());
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn with_the_axes_open_no_marker_gets_where_it_should_not() {
    let (scene, telegram) = (Scene::new(), FakeTelegram::start());
    let Scene { shop, model, web } = &scene;
    // Those whose services have a fake here.
    let axes = "cloud-inference online-research literature-retrieval cloud-calendar mcp-client operations site-crawl";
    shop.with_telegram(&telegram).ok(["egress", "allow"].into_iter().chain(axes.split(' ')));
    let outputs: Vec<Output> = scene.tour().iter().map(|words| shop.run(words)).collect();
    let misread: Vec<&String> = outputs.iter().map(|own| &own.stderr).filter(|said| said.contains("Usage:")).collect();
    assert!(misread.is_empty(), "{misread:#?}");

    let mut daemon = shop.serve();
    for command in "/today /priority /list /pending /runs /status /doctor /usage /review /stats /export".split(' ') {
        telegram.ask(command);
    }
    telegram.ask("/search greeting");
    daemon.terminate();
    let call = |(tool, arguments)| json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client});
    let [ranking, search] = [("hub_priority", json!({})), ("search", json!({"query": "greeting"}))].map(call);
    let mcp = shop.run_with_input(["mcp"], format!("{hello}\n{ranking}\n{search}\n")).to_string();

    let bodies: String = model.calls().iter().map(|call| call.text() + "\n").collect();
    let shown: String = telegram.messages().iter().map(|message| format!("{message:?}\n")).collect();
    let records =
        [["egress", "log"], ["jobs", "history"], ["telemetry", "export"]].map(|command| shop.ok(command)).concat();
    let outside = [
        ("a request to the cloud model", &*bodies),
        ("a request to the web", &format!("{:#?}", web.visits())),
        ("Telegram", &shown),
        ("MCP", &mcp),
        ("the vault", &text_under(&shop.path("lodge/vault"))),
        ("the calendar", &shop.read("lodge/calendar.ics")),
        ("git", &shop.git(&["log", "--all", "--decorate", "-p"])),
        ("the daemon's log", &daemon.log()),
        ("the ledger, the jobs' history or the event log", &records),
    ];
    assert!([0, 2, 3, 4].iter().all(|place| outside[*place].1.contains(ORDINARY)), "{outside:#?}");
    assert_free_of(&[PRIVATE], &outside);
    // This one is in the vault because the owner wrote it there.
    assert_free_of(&["zq7hidden"], &outside[..4]);

    let printed: String = outputs.iter().map(|output| format!("{output}\n")).collect();
    let inside = [
        ("a command's output", &*printed),
        ("the home", &text_under(&shop.home())),
        ("an agent's variables", &shop.read("tray/env")),
    ];
    assert_free_of(&[TOKEN, KEY, PASSPHRASE, INHERITED], &[&outside[..], &inside].concat());
}

#[test]
#[ignore = "needs bubblewrap and strace"]
fn with_every_axis_closed_nothing_connects_or_looks_a_name_up() {
    let scene = Scene::new();
    let trace = |words: &[String]| {
        let mut strace = scene.shop.program("strace");
        strace.args(["-f", "--seccomp-bpf", "-o", "trace", "-e", "trace=connect,sendto,sendmsg,sendmmsg,openat"]);
        strace.arg(env!("CARGO_BIN_EXE_lodge")).args(words).output().unwrap();
        let trace = scene.shop.read("trace");
        let is_sign =
            |line: &&str| ["AF_INET", "/etc/hosts", "/etc/resolv.conf"].iter().any(|sign| line.contains(sign));
        trace.lines().filter(is_sign).map(|line| format!("{}: {line}", words.join(" "))).collect::<Vec<_>>()
    };
    assert_eq!(scene.tour().iter().flat_map(|words| trace(words)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!((scene.model.requests(), scene.web.visits().len()), (0, 0));
    scene.shop.ok(["egress", "allow", "online-research"]);
    assert!(!trace(&["note".into(), scene.web.url("/page")]).is_empty(), "the trace would show nothing");
}
