//! The page in a real browser.

use super::driver::{Browser, ENTER, ESCAPE};
use super::*;
use crate::support::FakeWeb;
use crate::support::web::Reply;
use crate::support::workshop::{FIX, HOLD, Workshop};

#[test]
#[ignore = "needs Chromium, ChromeDriver and bubblewrap"]
fn chromium_captures_approves_and_follows_a_run() {
    let shop = Workshop::new(&format!("echo 'reading <b>the</b> file'; {HOLD}; {FIX}; echo '{MARKUP}' > page.html"));
    let (site, browser) = (Site::start(&shop), Browser::start());
    browser.open(&site.address);
    browser.keys(&format!("cgreet properly p1{ENTER}"));
    browser.see("#tray", "Added #2 greet properly");
    browser.see(".row", "greet properly");

    browser.click("greet properly");
    browser.click("Do in app");
    browser.click("Adjust");
    browser.keys(&format!("keep it short{ENTER}"));
    browser.see("#approval-2", "keep it short");
    browser.click("Approve");
    browser.click("Follow the run");

    browser.see(".log pre", "reading <b>the</b> file");
    browser.eval("window.stayed = true");
    browser.see(".top .state", "running");
    shop.release();
    browser.see(".diff ins", MARKUP);
    browser.click("Approve and merge");
    browser.see(".top .state", "merged");
    assert_eq!(shop.git(&["show", "main:greeting.txt"]), "hello");
    assert_eq!(browser.eval("[window.stayed, window.ran]"), json!([true, null]));
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_page_is_live_keeps_what_is_typed_and_gives_other_ports_nothing() {
    let lodge = TestLodge::new();
    let other = FakeWeb::start();
    other.serve("/", Reply::html("<p>another local program</p>"));
    lodge.write("lodge/vault/Links.md", format!("[elsewhere]({0}) ![pixel]({0}pixel.png) {MARKUP}", other.url("/")));
    let (mut site, browser) = (Site::start(&lodge), Browser::start());
    browser.open(&site.address);
    assert!(!browser.eval("location.href").to_string().contains(&site.token));

    browser.keys("chalf a thou");
    lodge.ok(["task", "add", "--raw", MARKUP]);
    browser.see(".row", MARKUP);
    browser.keys(&format!("ght{ENTER}"));
    browser.see(".row", "half a thought");

    browser.keys(&format!("{ESCAPE}jjx"));
    browser.see(".done", "half a thought");
    browser.keys("u");
    browser.see(".row", "half a thought");

    browser.keys("gn");
    browser.click("Links");
    browser.click("elsewhere");
    crate::support::wait_for("the link to open", || other.visits().pop());
    assert_eq!((browser.eval("window.ran"), browser.complaints()), (Value::Null, json!([])));
    for request in other.visits() {
        let told = request
            .headers
            .keys()
            .any(|name| name == "cookie" || name == "referer" && !request.path.contains("favicon"));
        assert!(!told && !request.path.contains("pixel"), "{} {:?}", request.path, request.headers);
    }

    browser.open(&site.address);
    site.daemon.terminate();
    browser.keys(&format!("cnot lost{ENTER}"));
    browser.see("#tray", "did not answer");
    assert_eq!(browser.eval("document.querySelector('#capture').value"), "not lost");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_bare_address_opens_once_signed_in_and_a_double_click_finishes_one_task() {
    let lodge = TestLodge::new();
    ["buy rice p1", "buy beans p2", "buy salt"].iter().for_each(|text| _ = lodge.ok(["task", "add", text]));
    let (site, browser) = (Site::start(&lodge), Browser::start());
    browser.open(&site.origin);
    browser.see("main", "access token");
    browser.open(&site.address);
    browser.open(&site.origin);
    browser.see(".row", "buy rice");

    browser.double_click(".check");
    browser.see(".done", "buy rice");
    browser.keys(&format!("cbuy oil{ENTER}"));
    browser.see(".row", "buy oil");
    assert_eq!(lodge.json(["task", "show", "2"])["status"], "open");
}
