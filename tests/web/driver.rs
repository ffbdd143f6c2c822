//! Headless Chromium through ChromeDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::*;
use crate::support::wait_for;

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";

pub struct Browser {
    driver: Child,
    session: String,
    client: Client,
}

/// ChromeDriver picks a port that is free in IPv6, and exits if the same is taken in IPv4.
fn listening() -> Option<(Child, String)> {
    let mut driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().expect("chromedriver");
    let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port =
        lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
    std::thread::spawn(move || lines.count());
    if port.is_none() {
        driver.wait().unwrap();
    }
    Some((driver, port?))
}

impl Browser {
    pub fn start() -> Self {
        let (driver, port) = wait_for("ChromeDriver to listen", listening);
        let client = Client::builder().no_proxy().timeout(None).build().unwrap();
        let mut browser = Self { driver, session: format!("http://127.0.0.1:{port}/session"), client };

        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --window-size=1280,900";
        let flags: Vec<&str> =
            flags.split_whitespace().chain(rustix::process::geteuid().is_root().then_some("--no-sandbox")).collect();
        let wishes = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let session = browser.call("", &json!({"capabilities": {"alwaysMatch": wishes}})).unwrap();
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn call(&self, path: &str, body: &Value) -> Result<Value, Value> {
        let (status, mut answer) = json_answer(self.client.post(format!("{}{path}", self.session)).json(body));
        if status == 200 { Ok(answer["value"].take()) } else { Err(answer) }
    }

    pub fn open(&self, address: &str) {
        self.call("/url", &json!({"url": address})).unwrap();
    }

    pub fn eval(&self, expression: &str) -> Value {
        self.call("/execute/sync", &json!({"script": format!("return {expression}"), "args": []})).unwrap_or_default()
    }

    /// Waits until an element that the selector matches has these words.
    #[track_caller]
    pub fn see(&self, selector: &str, words: &str) {
        let has = format!(
            "[...document.querySelectorAll({})].some(e => e.innerText.includes({}))",
            json!(selector),
            json!(words)
        );
        wait_for(&format!("{words:?} in {selector}"), || (self.eval(&has) == true).then_some(()));
    }

    /// Clicks the button or link with this label, once it can be.
    #[track_caller]
    pub fn click(&self, label: &str) {
        let path =
            format!("//*[self::button or self::a or self::summary][not(@disabled)][normalize-space()='{label}']");
        wait_for(&format!("a click on {label}"), || {
            let element = self.call("/element", &json!({"using": "xpath", "value": path})).ok()?;
            self.call(&format!("/element/{}/click", element.as_object()?.values().next()?.as_str()?), &json!({})).ok()
        });
    }

    /// Presses keys, wherever the focus is.
    pub fn keys(&self, keys: &str) {
        let strokes: Vec<Value> =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|way| json!({"type": way, "value": key}))).collect();
        self.call("/actions", &json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]})).unwrap();
    }

    /// Clicks twice where the first match is, as slowly as a hand does.
    pub fn double_click(&self, selector: &str) {
        let place = self.eval(&format!("document.querySelector({}).getBoundingClientRect()", json!(selector)));
        let [x, y] = ["x", "y"].map(|axis| place[axis].as_f64().unwrap() as i64 + 8);
        let [down, up] = ["pointerDown", "pointerUp"].map(|way| json!({"type": way, "button": 0}));
        let steps =
            json!([{"type": "pointerMove", "x": x, "y": y}, down, up, {"type": "pause", "duration": 250}, down, up]);
        self.call("/actions", &json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})).unwrap();
    }

    /// What its console has complained of, breaches of the content policy among them.
    pub fn complaints(&self) -> Value {
        self.call("/se/log", &json!({"type": "browser"})).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.client.delete(&self.session).send().ok();
        self.driver.kill().ok();
        self.driver.wait().ok();
    }
}
