//! Who gets in, and where the token goes.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::support::wait_for;

#[test]
fn the_printed_address_gives_a_plain_client_today() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "post the parcel today"]);
    let mut site = Site::start(&lodge);
    assert!(site.origin.starts_with("http://127.0.0.1:"));
    let (code, html) = answer(site.client.get(&site.address));
    assert_eq!((code, texts(&Document::from(html.as_str()), ".row .title")), (200, vec!["post the parcel".into()]));
    assert!(!html.contains(&site.token));
    assert!(site.daemon.terminate().success());
    assert_eq!(site.daemon.log(), format!("{}\n", site.address));
    assert_eq!(lodge.home().join("web-token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Site::start(&lodge).token, site.token);
}

#[test]
fn nothing_but_assets_is_served_without_the_token() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "post the parcel"]);
    let site = Site::start(&lodge);
    let base = attributes(&site.page("/"), "base", "href").remove(0);
    let short = format!("/?token={}", &site.token[1..]);
    for path in ["/", "/?token=", &short, &base, "/findings/1", "/live", "/metrics", "/api/priority", "/nothing"] {
        let (code, text) = answer(site.bare(path));
        assert_eq!(code, 401, "{path}");
        assert!(text.contains("lodge web") && !text.contains("parcel") && !text.contains(&base), "{text}");
    }
    assert_eq!(status(site.client.post(format!("{}/act", site.origin)).form(&[("text", "let me in")])), 401);
    assert_eq!(status(site.bare("/").bearer_auth("")), 401);
    assert_eq!(status(site.bare("/assets/page.css")), 200);
    assert_eq!(lodge.json(["task", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn other_hosts_and_origins_are_refused_even_with_the_token() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    let on = |host: &str| status(site.get("/").header("host", host));
    assert_eq!(["localhost:9", "[::1]:9", "LOCALHOST"].map(on), [200; 3]);
    assert_eq!(["rebound.example", "127.0.0.1.example", "a@127.0.0.1", "box.example", ""].map(on), [403; 5]);
    lodge.ok(["config", "set", "web.hosts", "box.example"]);
    assert_eq!(on("box.example"), 200);
    lodge.ok(["config", "set", "web.hosts", r#"["box.example:8443", "https://Proxy.example/"]"#]);
    assert_eq!(["box.example:8443", "proxy.example", "https", "example"].map(on), [200, 200, 403, 403]);

    let from = |origin: &str| status(site.post("/act").header("origin", origin).form(&[("text", origin)]));
    assert_eq!(["http://127.0.0.1:9", "https://other.example", "null"].map(from), [403; 3]);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    assert_eq!(from(&site.origin), 200);
}

#[test]
fn the_cookie_is_not_the_token_and_holds_under_one_secret_path() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    let response = site.client.get(&site.address).send().unwrap();
    let header = |name: &str| response.headers()[name].to_str().unwrap().to_owned();
    let (cookie, base) = (header("set-cookie"), attributes(&site.page("/"), "base", "href").remove(0));
    assert!(base.len() > 16 && cookie.contains(&format!("Path={base};")) && cookie.contains("HttpOnly"), "{cookie}");
    assert!(!cookie.contains(&site.token) && !site.token.contains(base.trim_matches('/')));
    assert_eq!([header("referrer-policy"), header("cache-control")], ["same-origin", "no-store"]);
    let policy = header("content-security-policy");
    assert!(
        policy.starts_with("default-src 'none'")
            && policy.contains("frame-ancestors 'none'")
            && !policy.contains("unsafe")
    );

    let pass = format!("other=1; {}", cookie.split(';').next().unwrap());
    let with_cookie = |path: &str| status(site.bare(path).header("cookie", &pass));
    assert_eq!([with_cookie(&format!("{base}list")), with_cookie("/list")], [200, 401]);

    let port = site.origin.rsplit(':').next().unwrap();
    let fresh = lodge.json(["web", "--port", port, "--new-token"]);
    assert_eq!([with_cookie(&base), status(site.get("/"))], [401, 401]);
    assert_eq!(status(site.client.get(fresh["url"].as_str().unwrap())), 200);
}

#[test]
fn a_port_that_is_taken_is_named_and_the_daemon_takes_it_once_it_is_free() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let lodge = TestLodge::new();
    let error = lodge.fails(["web", "--port", &port]);
    assert!(error.contains(&format!("Cannot listen on port {port}")) && error.contains("--port 0"), "{error}");

    lodge.config(&format!("[web]\nserve = true\nport = {port}"));
    let mut daemon = lodge.serve();
    daemon.wait_for_log("The web page is off. Cannot listen");
    drop(taken);
    daemon.wait_for_log(&format!("The web page is on port {port}"));
    assert_eq!(daemon.log().matches("is off").count(), 1);
    assert!(daemon.terminate().success());
}

#[test]
fn the_daemon_serves_the_page_while_the_settings_say_so_and_logs_no_token() {
    let lodge = TestLodge::new();
    let mut daemon = lodge.serve();
    lodge.config("[web]\nserve = true\nport = 0");
    daemon.wait_for_log("prints its address");
    let log = daemon.log();
    let port = log.split_once("is on port ").unwrap().1.split('.').next().unwrap();
    let site = Site::at(daemon, lodge.ok(["web", "--port", port]).trim().into());
    assert!(texts(&site.page("/jobs"), ".warning").is_empty());
    site.assert_live(&lodge);
    assert!(!site.daemon.log().contains(&site.token));

    lodge.config("");
    wait_for("the page to go", || site.get("/").send().err());
}
