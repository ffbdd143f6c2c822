//! Lodge as the client of other MCP servers.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::models::{call, say};
use crate::support::{FakeModel, TestLodge, column};

const OPEN: &str = "egress.mcp-client = true\n";

/// The SDK's server, and the lines of settings that reach it.
struct Weather(Option<Child>, String);

impl Weather {
    fn start(lodge: &TestLodge, transport: &str) -> Self {
        let python = std::env::var("LODGE_TEST_PYTHON").expect("set LODGE_TEST_PYTHON, as .ci/ignored does");
        let script = lodge.write("weather.py", include_str!("sdk_server.py"));
        if transport == "stdio" {
            return Self(None, format!("[mcp.servers.weather]\ncommand = [{python:?}, {script:?}]\n"));
        }
        let mut child = lodge.program(python).arg(script).arg(transport).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(Some(child), format!("[mcp.servers.weather]\nurl = 'http://127.0.0.1:{port}/mcp'\n"))
    }
}

impl Drop for Weather {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }
}

#[test]
fn no_server_starts_until_the_axis_is_open() {
    let lodge = TestLodge::new();
    lodge.config("[mcp.servers.own]\ncommand = ['touch', 'started']");
    assert!(lodge.fails(["mcp", "servers"]).contains("lodge egress allow mcp-client"));
    assert!(!lodge.path("user/started").exists());
    assert_eq!(lodge.json(["egress", "log"])[0]["allowed"], false);
}

#[test]
fn a_faulty_server_is_named_with_its_cause() {
    for (settings, cause) in [
        ("command = ['no-such-program']", "Cannot start no-such-program"),
        ("command = ['sh', '-c', 'echo bad key $KEY >&2']\npass_env = ['KEY']", "It said: bad key [secret]"),
        ("command = ['sleep', '600']\nseconds = 1", "did not answer within 1 s"),
        ("command = ['true']\npass_env = ['UNSET']", "UNSET is not set"),
        ("command = ['true']\ndirectory = '~/gone'", "/gone"),
        ("command = ['true']\nroles = ['reseacher']", "the role reseacher"),
        ("", "either a command or a url"),
    ] {
        let lodge = TestLodge::new();
        lodge.env("KEY", "a-long-secret").config(&format!("{OPEN}[mcp.servers.own]\n{settings}"));
        let said = lodge.fails(["mcp", "servers"]);
        assert!(said.contains("MCP server own") && said.contains(cause), "{said}");
    }
}

/// A Lodge whose `helper` has the weather's tools.
fn helper_with(transport: &str) -> (TestLodge, FakeModel, Weather) {
    let (lodge, model) = (TestLodge::new(), FakeModel::start());
    let weather = Weather::start(&lodge, transport);
    let own = "roles = ['helper']\npass_env = ['WEATHER_KEY']";
    lodge.config(&format!("{OPEN}roles.default = 'm'\n{}{own}\n{}", weather.1, model.local("m")));
    lodge.env("WEATHER_KEY", "a-long-secret").env("OTHER_KEY", "another-secret").write("app/a.txt", "");
    (lodge, model, weather)
}

#[test]
#[ignore = "needs a Python with mcp in LODGE_TEST_PYTHON"]
fn a_role_uses_a_server_of_the_official_sdk_over_each_transport() {
    for transport in ["stdio", "json", "events"] {
        let (lodge, model, _weather) = helper_with(transport);
        model.role(
            "helper",
            [
                call("mcp_weather_forecast", json!({"city": "Oslo"})),
                call("mcp_weather_make_rain", json!({})),
                say("ok"),
            ],
        );
        lodge.ok(["role", "run", "helper", "how is the weather?"]);
        let asked = model.asked("helper").pop().unwrap();
        assert!(
            asked.contains("Sunny in Oslo") && asked.contains("no tool mcp_weather_make_rain"),
            "{transport}: {asked}"
        );
        assert!(transport != "stdio" || asked.contains("Key: [secret]. Other: None."), "{asked}");
        assert_eq!(lodge.json(["egress", "log"])[0]["axis"], "mcp-client");
    }
}

#[test]
#[ignore = "needs a Python with mcp in LODGE_TEST_PYTHON"]
fn nothing_is_changed_after_an_answer_and_nothing_private_is_sent() {
    let (lodge, model, _weather) = helper_with("stdio");
    let tools = &lodge.json(["mcp", "servers"])[0]["tools"];
    assert_eq!(column(tools, "name"), json!(["mcp_weather_forecast", "mcp_weather_make_rain"]));
    let rain = || call("mcp_weather_make_rain", json!({}));
    let run = ["role", "run", "helper", "make it rain", "--folder", "app", "--write"];

    model.role("helper", [rain(), rain(), say("ok")]);
    lodge.ok(run);
    assert_eq!(model.asked("helper").pop().unwrap().matches("It rains.").count(), 1);

    model.role("helper", [rain(), call("mcp_weather_forecast", json!({"city": "Oslo"})), say("ok")]);
    lodge.ok(run.into_iter().chain(["--private"]));
    let asked = model.asked("helper").pop().unwrap();
    assert!(asked.contains("This is private") && !asked.contains("It rains") && !asked.contains("Sunny"), "{asked}");
}
