//! The web page, its API and the event log.

mod access;
mod api;
mod browser;
mod driver;
mod pages;
mod steering;
mod telemetry;

use dom_query::Document;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Daemon, TestLodge};

/// It would run a script, load a picture and end an attribute, if it were taken for markup.
const MARKUP: &str = r#""><script>window.ran=1</script><img src=x onerror="window.ran=1"> R&D"#;

/// A running `lodge web`, and a client that keeps no cookies and follows no redirects.
struct Site {
    daemon: Daemon,
    /// As it was printed.
    address: String,
    origin: String,
    token: String,
    client: Client,
}

impl Site {
    fn start(lodge: &TestLodge) -> Self {
        let mut daemon = lodge.spawn(["web", "--port", "0"]);
        daemon.wait_for_log("\n");
        let address = daemon.log().lines().next().unwrap().to_owned();
        Self::at(daemon, address)
    }

    fn at(daemon: Daemon, address: String) -> Self {
        let (origin, token) = address.split_once("/?token=").unwrap_or_else(|| panic!("no address: {address}"));
        let client =
            Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(None).build().unwrap();
        Self { origin: origin.into(), token: token.into(), daemon, address, client }
    }

    /// Without the token.
    fn bare(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.origin))
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.bare(path).bearer_auth(&self.token)
    }

    fn post(&self, path: &str) -> RequestBuilder {
        self.client.post(format!("{}{path}", self.origin)).bearer_auth(&self.token)
    }

    #[track_caller]
    fn page(&self, path: &str) -> Document {
        let (status, html) = answer(self.get(path));
        assert_eq!(status, 200, "{path}: {html}");
        Document::from(html)
    }

    /// Adds a task from elsewhere, and waits for it as an open page does.
    fn assert_live(&self, lodge: &TestLodge) {
        let stamp = attributes(&self.page("/"), "body", "data-stamp").remove(0);
        let version = |stamp: &str| stamp.split('-').nth(1).unwrap().to_owned();
        std::thread::scope(|scope| {
            scope.spawn(|| lodge.ok(["task", "add", "buy rice"]));
            let mut latest = stamp.clone();
            // The turn of a minute is a change too.
            while version(&latest) == version(&stamp) {
                latest = answer(self.get("/live").query(&[("since", &latest)])).1;
            }
        });
        assert_eq!(texts(&self.page("/"), ".row .title"), ["buy rice"]);
    }

    /// Posts a form, and gives the words of its answer.
    fn send(&self, path: &str, fields: &[(&str, &str)]) -> String {
        Document::from(answer(self.post(path).form(fields)).1).select("#answer").text().to_string()
    }

    /// Presses the first button with this label that is a form by itself.
    #[track_caller]
    fn press(&self, page: &Document, label: &str) -> String {
        let found = page.select("form.tap button").iter().find(|button| &*button.text() == label);
        let button = found.unwrap_or_else(|| panic!("no {label} among {:?}", texts(page, "button")));
        let field = [button.attr("name").unwrap(), button.attr("value").unwrap()];
        self.send(&format!("/{}", button.parent().attr("action").unwrap()), &[(&field[0], &field[1])])
    }
}

fn answer(request: RequestBuilder) -> (u16, String) {
    let response = request.send().unwrap();
    (response.status().as_u16(), response.text().unwrap())
}

fn status(request: RequestBuilder) -> u16 {
    answer(request).0
}

fn json_answer(request: RequestBuilder) -> (u16, Value) {
    let (status, text) = answer(request);
    (status, serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text}")))
}

fn texts(page: &Document, selector: &str) -> Vec<String> {
    page.select(selector).iter().map(|element| element.text().trim().to_owned()).collect()
}

fn attributes(page: &Document, selector: &str, name: &str) -> Vec<String> {
    page.select(selector).iter().filter_map(|element| Some(element.attr(name)?.to_string())).collect()
}
