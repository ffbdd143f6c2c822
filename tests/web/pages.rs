//! What the pages show and do, without a script.

use super::*;
use crate::support::FakeWeb;
use crate::support::web::Reply;
use crate::support::workshop::{FIX, Workshop};

const PAGES: [&str; 12] = [
    "/",
    "/needs",
    "/list",
    "/week",
    "/runs",
    "/search",
    "/notes",
    "/digests",
    "/health",
    "/jobs",
    "/spending",
    "/ledger",
];

#[track_caller]
fn assert_inert(page: &Document) {
    assert_eq!(texts(page, "body :is(script, img, iframe, object, style, [style], [onerror], [onclick])"), [""; 0]);
    let links = attributes(page, "body a", "href");
    let has_scheme =
        |link: &&String| url::Url::parse(link).is_ok_and(|url| !["http", "https", "mailto"].contains(&url.scheme()));
    assert_eq!(links.iter().find(has_scheme), None);
    let loaded = [attributes(page, "[src]", "src"), attributes(page, "link", "href")].concat();
    assert!(loaded.iter().all(|address| address.starts_with("/assets/")), "{loaded:?}");
}

#[test]
fn every_page_of_a_new_home_says_what_to_do() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    for path in PAGES {
        let page = site.page(path);
        assert_inert(&page);
        assert_eq!(texts(&page, "#menu [aria-current]").len(), 1, "{path}");
        assert!(page.select(".empty p, .warning, .primary").exists(), "{path}");
    }
    assert!(!lodge.home().join("health.db").exists());
    for path in
        ["/nothing", "/findings/9", "/findings/x", "/runs/9", "/runs/9/patch", "/approvals/9", "/digests/9", "/note"]
    {
        assert_eq!(status(site.get(path)), 404, "{path}");
    }
}

#[test]
fn a_task_is_captured_changed_finished_and_brought_back() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    assert!(site.send("/act", &[("text", "call the dentist #phone p1")]).starts_with("Added #1 call the dentist"));
    site.send("/act", &[("finding", "1"), ("text", "ask about\r\nthe crown")]);
    assert_eq!(texts(&site.page("/findings/1"), ".lines .card"), ["ask about\nthe crown"]);
    assert!(site.press(&site.page("/"), "Finish #1").starts_with("Done: #1"));
    assert_eq!(texts(&site.page("/"), ".done li"), ["call the dentist"]);
    site.send("/act", &[("text", "/undo")]);
    assert_eq!(lodge.json(["task", "show", "1"])["status"], "open");
    assert!(lodge.ok(["task", "show", "1"]).contains("added (web)"));

    let (code, refused) = answer(site.post("/act").form(&[("text", "/done 99")]));
    assert!(code == 422 && Document::from(refused).select("#answer.failed").text().contains("99"));
    assert!(site.send("/jobs/run", &[("job", "a`b")]).starts_with("There is no job a`b."));
    assert_eq!(status(site.post("/act").form(&[("tap", "{")])), 400);
}

#[test]
fn the_list_is_the_ranking_with_its_reasons_page_by_page() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    for number in 0..35 {
        site.send("/act", &[("text", &format!("chore x{number} p{}", number % 4 + 1))]);
    }
    let ranking = lodge.json(["hub", "priority", "--limit", "40"]);
    let shown = ["/list", "/list?page=2"].map(|path| texts(&site.page(path), ".row .title")).concat();
    assert_eq!(json!(shown), crate::support::column(&ranking, "title"));
    let first = site.page("/list");
    assert_eq!(texts(&first, ".score")[0], ranking[0]["score"].to_string());
    assert_eq!(texts(&first, ".reasons")[0], format!("p1 +{}", ranking[0]["reasons"][0]["points"]));
    assert_eq!(texts(&site.page("/list?page=999999"), ".pager span"), ["31 to 35 of 35 findings"]);
    assert_eq!(texts(&site.page("/list?q=x34"), ".row .title"), ["chore x34"]);
    assert!(texts(&site.page("/list?q=is:nonsense"), ".warning")[0].contains("is not a filter"));
}

#[test]
fn today_leads_to_what_it_leaves_out_and_a_long_title_is_no_heading() {
    let lodge = TestLodge::new();
    let (site, long) = (Site::start(&lodge), "word ".repeat(100) + "end");
    for text in [long.as_str(), "a", "b", "c", "d", "e", "f", "post the parcel today"] {
        site.send("/act", &[("text", text)]);
    }
    let today = site.page("/");
    assert_eq!(texts(&today, "[data-key=Next] h2 a"), ["5 of 7"]);
    let rest = site.page(&format!("/{}", attributes(&today, "[data-key=Next] h2 a", "href")[0]));
    assert_eq!(texts(&rest, ".pager span"), ["1 to 7 of 7 findings"]);
    let page = site.page("/findings/1");
    assert!(texts(&page, "h1")[0].ends_with('…') && texts(&page, ".card").contains(&long));
}

#[test]
fn markup_in_a_finding_stays_text() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "--raw", MARKUP]);
    lodge.ok(["task", "edit", "1", "--due", "today", "--note", MARKUP]);
    let site = Site::start(&lodge);
    let query =
        format!("/search?{}", url::form_urlencoded::Serializer::new(String::new()).append_pair("q", MARKUP).finish());
    for path in ["/", "/list", "/week", "/findings/1", "/search?q=script", &query] {
        let page = site.page(path);
        assert_inert(&page);
        assert!(
            page.select("main").text().contains(MARKUP) || attributes(&page, "#query", "value") == [MARKUP],
            "{path}"
        );
    }
    assert!(site.send("/act", &[("text", "/show 1")]).contains(MARKUP));
}

#[test]
fn a_note_runs_nothing_loads_nothing_and_leads_only_to_notes() {
    let lodge = TestLodge::new();
    let note = format!(
        "---\ntags: [garden]\n---\n# Compost\n\n<script>window.ran=1</script>\n\nInline {MARKUP} and **bold**.[^tray]\n\n\
         [a](javascript:alert(1)) [b](JaVa&#x53;cript:alert(1)) <javascript:alert(1)> [c](data:text/html,x) [d](//cdn.example/x)\n\
         ![pixel](https://cdn.example/p.png) [site](https://example.org/\"x \"t\") [[Worms|the worms]] [same](sub/Worms.md)\n\n\
         | a |\n|--:|\n| 1 |\n\n```\"><b>\ncode\n```\n\n[^tray]: a footnote\n"
    );
    lodge.write("lodge/vault/Compost.md", note);
    lodge.write("lodge/vault/sub/Worms.md", "They eat peel.");
    lodge.write("lodge/vault/.hidden/Secret.md", "hidden");
    let site = Site::start(&lodge);
    let mut titles = texts(&site.page("/notes"), ".row .title");
    titles.sort();
    assert_eq!(titles, ["Compost", "Worms"]);

    let page = site.page(&format!("/{}", attributes(&site.page("/search?q=footnote"), ".row a.title", "href")[0]));
    assert_inert(&page);
    assert!(page.select(".prose").text().contains("<script>window.ran=1</script>"));
    assert_eq!((texts(&page, "h1"), texts(&page, ".prose strong")), (vec!["Compost".into()], vec!["bold".into()]));
    assert!(!page.select(".prose [id], .prose b").exists());
    let links = attributes(&page, ".prose a", "href");
    assert_eq!(links[..2], ["https://cdn.example/p.png", "https://example.org/%22x"]);
    assert_eq!(links.len(), 4);
    links[2..].iter().for_each(|link| assert_eq!(texts(&site.page(&format!("/{link}")), ".prose"), ["They eat peel."]));

    for file in ["web-token", "vault/../web-token", "vault/.hidden/Secret.md"] {
        assert_eq!(status(site.get("/note").query(&[("path", lodge.home().join(file))])), 404, "{file}");
    }
    assert!(site.send("/notes", &[("text", "3 eggs left")]).starts_with("Noted in"));
    assert_eq!(texts(&site.page("/search?q=eggs"), "mark"), ["eggs"]);
}

#[test]
fn a_notes_links_reach_their_headings_and_keep_their_aim_around_a_picture() {
    let lodge = TestLodge::new();
    let links = "[[#Raised beds]] [x](#raised-beds) [[Worms#Café main]] [y](Worms.md#Caf%C3%A9%20main)";
    let badge = "[![badge](https://cdn.example/b.png)](https://example.org/)";
    let file = lodge.write("lodge/vault/Garden.md", format!("{links} {badge}\n\n## Raised *beds*\n"));
    lodge.write("lodge/vault/Worms.md", "They eat peel.\n\n## Café `main`\n");
    let site = Site::start(&lodge);
    let page = Document::from(answer(site.get("/note").query(&[("path", file)])).1);
    let links = attributes(&page, ".prose a", "href");
    assert_eq!(links[4..], ["https://example.org/"]);
    for link in &links[..4] {
        let (path, id) = link.split_once('#').unwrap();
        assert_eq!(attributes(&site.page(&format!("/{path}")), ".prose h2", "id"), [id]);
    }
}

#[test]
fn the_ledger_leads_to_its_earlier_entries() {
    let (lodge, web) = (TestLodge::new(), FakeWeb::start());
    web.serve("/", Reply::html("<title>Page</title><p>Words.</p>"));
    lodge.ok(["egress", "allow", "online-research"]);
    let site = Site::start(&lodge);
    for path in ["/?a", "/?b", "/?c"] {
        site.send("/notes", &[("text", &web.url(path))]);
    }
    let rows = |page: &Document| page.select("tbody tr").length();
    let first = site.page("/ledger?axis=online-research&show=1");
    assert_eq!(attributes(&first, ".pager a", "href"), ["ledger?axis=online-research&show=2"]);
    assert_eq!([rows(&first), rows(&site.page("/ledger?show=2"))], [1, 2]);
    assert!(!site.page("/ledger").select(".pager").exists());
}

#[test]
fn a_digest_shows_its_items_as_text_and_makes_a_task_of_one() {
    let (lodge, web) = (TestLodge::new(), FakeWeb::start());
    lodge.config(&web.settings()).ok(["egress", "allow", "online-research"]);
    let feed =
        web.serve("/feed", Reply::rss(["<title>R&amp;D on bread</title><link>https://news.example/bread</link>"]));
    lodge.at("2027-03-01T12:00:00+01:00").ok([
        "research",
        "job",
        "add",
        "--question",
        "bread",
        "--cadence",
        "daily",
        "--source",
        &feed,
    ]);
    lodge.at("2027-03-02T09:00:00+01:00").ok(["research", "tick"]);
    let site = Site::start(&lodge);
    let page = site.page("/digests");
    assert_inert(&page);
    assert_eq!(texts(&page, ".row .title"), ["R&D on bread"]);
    assert!(site.press(&page, "Make task").starts_with("It is task #"));
    assert_eq!(texts(&site.page("/digests/1"), ".chosen"), ["Make task"]);
    site.page(&format!("/{}", attributes(&page, ".topic > .facts a", "href")[0]));
    assert!(texts(&site.page("/ledger?axis=online-research"), "td").contains(&"allowed".into()));
}

#[test]
fn the_week_is_planned_approved_and_written() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "write the report ~1h"]);
    let site = Site::start(&lodge);
    assert!(site.press(&site.page("/week"), "Plan the week").starts_with("Approval 1 waits"));
    let page = site.page("/week");
    let planned = texts(&page, "#approval-1 .agenda .block time");
    assert!(!planned.is_empty() && texts(&page, "#approval-1 .agenda .block a")[0] == "write the report");
    assert!(site.press(&page, "Approve").contains("The plan is in"));
    assert_eq!(texts(&site.page("/week"), ".agenda .block time"), planned);
}

#[test]
fn jobs_are_paused_and_their_trouble_needs_you() {
    let lodge = TestLodge::new();
    lodge.write("lodge/jobs/broken.toml", "not toml");
    lodge.ok(["tick"]);
    let site = Site::start(&lodge);
    let page = site.page("/needs");
    assert_eq!(texts(&page, ".row .title, .badge"), ["1", "The job broken cannot be read"]);
    assert_eq!(site.send("/jobs/pause", &[("job", "snapshot")]), "Paused snapshot.");
    assert_eq!(texts(&site.page("/jobs"), "[data-key=snapshot] .toggle"), ["Resume"]);
    assert!(site.send("/jobs/run", &[("job", "snapshot")]).starts_with("Ran snapshot"));
}

#[test]
fn health_shows_lab_results_and_their_chart() {
    let lodge = TestLodge::new();
    lodge.write(
        "labs.csv",
        "date,marker,value,unit,low,high\n2025-01-10,Ferritin,20,ng/mL,30,400\n2025-06-10,Ferritin,45,ng/mL,30,400\n",
    );
    lodge.ok(["medical", "import-labs", "labs.csv", "--yes"]);
    let page = Site::start(&lodge).page("/health");
    assert_inert(&page);
    assert_eq!(texts(&page, ".charts figcaption b, .tiles b"), ["Ferritin", "45 ng/mL"]);
}

#[test]
fn a_waiting_page_hears_of_a_change_from_elsewhere() {
    let lodge = TestLodge::new();
    let site = Site::start(&lodge);
    site.assert_live(&lodge);
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_approval_grants_only_what_its_page_showed() {
    let shop = Workshop::new(&format!("{FIX}; printf '%s\\n\u{202e}\\n' '{MARKUP}' | tee '<b>.html'"));
    let site = Site::start(&shop);
    site.press(&site.page("/findings/1"), "Do in app");
    let stale = site.page("/needs");
    assert!(texts(&stale, ".preview dd").iter().any(|line| line.contains("grep -qx hello")));
    shop.ok(["task", "edit", "1", "--note", MARKUP]);
    assert!(site.press(&stale, "Approve").contains("Approval 1 is outdated"));
    assert_eq!(shop.run_count(), 0);

    let fresh = site.page("/needs");
    assert_inert(&fresh);
    assert!(texts(&fresh, "#approval-2 .preview dd").contains(&MARKUP.into()));
    assert!(site.press(&fresh, "Approve").contains("Approved"));
    site.press(&fresh, "Approve");
    assert_eq!((shop.rest()["status"].as_str(), shop.run_count()), (Some("passed"), 1));

    let run = site.page("/runs/1");
    assert_inert(&run);
    assert_eq!(texts(&run, ".file .name"), ["<b>.html", "greeting.txt"]);
    assert_eq!(texts(&run, ".diff ins"), [&format!("+{MARKUP}"), "+\\u{202e}", "+hello"]);
    assert!(texts(&run, ".log pre").iter().any(|output| output.contains(MARKUP)));
    assert_eq!(site.get("/runs/1/patch").send().unwrap().headers()["content-type"], "text/plain; charset=utf-8");
    assert_eq!(site.press(&run, "Discard the run and delete its branch"), "Run 1 is discarded.");
    site.press(&run, "Approve and merge");
    assert_eq!(shop.git(&["show", "main:greeting.txt"]), "helo");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_failed_run_needs_you_until_its_finding_is_closed() {
    let shop = Workshop::new("true");
    shop.ok(["telemetry", "on"]);
    assert_eq!(shop.run_to_rest()["status"], "failed");
    let is_logged = || shop.ok(["telemetry", "export"]).contains(r#""event":"run","name":"failed""#).then_some(());
    crate::support::wait_for("the run's event", is_logged);
    let site = Site::start(&shop);
    assert_eq!(texts(&site.page("/needs"), ".row .state"), ["failed"]);
    shop.ok(["task", "drop", "1"]);
    assert_eq!(texts(&site.page("/needs"), ".empty h2"), ["Nothing waits for you"]);
}

#[test]
fn a_note_that_cannot_be_read_is_named_wherever_it_is_missed() {
    let lodge = TestLodge::new();
    let file = lodge.write("lodge/vault/Menu.md", b"Caf\xe9 au lait");
    let index = lodge.write("lodge/vault/Index.md", "[[Menu]]");
    let site = Site::start(&lodge);
    for page in ["/notes", "/search?q=lait", "/notes"] {
        assert!(texts(&site.page(page), ".warning").concat().contains("Menu.md is not UTF-8"), "{page}");
    }
    for (path, link) in [(file, ""), (index, "Menu")] {
        let (_, page) = answer(site.get("/note").query(&[("path", path.to_str().unwrap()), ("link", link)]));
        assert!(page.contains("Menu.md is not UTF-8"), "{page}");
    }
}
