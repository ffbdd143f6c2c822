//! Each kind of source, and what makes two entries one story.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::support::web::{BRAVE_KEY, arxiv_feed};
use crate::support::{column, public_data};

/// Some hours before `NOW`.
const EARLIER: i64 = 1_803_870_000;

#[test]
#[ignore = "needs the public data"]
fn the_public_feeds_give_their_expected_entries() {
    let (folder, (lodge, web)) = (public_data().join("feeds"), online(""));
    let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 8);
    for (name, expected) in expected.as_object().unwrap() {
        let url =
            web.serve(&format!("/{name}"), Reply::ok("application/octet-stream", fs::read(folder.join(name)).unwrap()));
        let job = add(&lodge, name, &[&url]);
        let ran = run(&lodge, &job);
        let mut wanted: Vec<&str> =
            expected["titles"].as_array().unwrap().iter().map(|title| title.as_str().unwrap()).collect();
        let mut found = titles(&ran);
        wanted.sort_unstable();
        found.sort_unstable();
        assert_eq!((json!(found.len()), found), (expected["entries"].clone(), wanted), "{name}");
        assert_eq!(run(&lodge, &job)["items"], json!([]), "{name}");
    }
}

#[test]
fn a_feed_is_asked_conditionally_and_gives_only_what_is_new() {
    let (lodge, web) = online("");
    let date = "Mon, 01 Mar 2027 06:00:00 GMT";
    let url = web.serve("/feed", stories(&["One"]).header("etag", "W/\"1\"").header("last-modified", date));
    let job = add(&lodge, "anything", &[&url]);
    assert_eq!(titles(&run(&lodge, &job)), ["One"]);
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
    let asked = &web.visits()[1].headers;
    assert_eq!([&asked["if-none-match"], &asked["if-modified-since"]], ["W/\"1\"", date]);

    // The validators of an answer that cannot be read must not stand for its items.
    web.serve("/feed", Reply::ok("text/xml", "<rss version='2.0'><channel><item><title>Tw").header("etag", "\"2\""));
    assert!(lodge.fails(["research", "run", &job]).contains("The feed cannot be read"));
    web.serve("/feed", stories(&["Two", "One"]).header("etag", "\"2\""));
    assert_eq!(titles(&run(&lodge, &job)), ["Two"]);
}

#[test]
fn a_feed_is_found_from_its_site_followed_when_it_moves_and_left_when_it_is_gone() {
    let (lodge, web) = online("");
    let site = web.serve("/blog/", Reply::html("<link rel=alternate type=application/rss+xml href=old><p>Welcome"));
    web.serve("/blog/old", stories(&["One"]));
    let job = add(&lodge, "anything", &[&site]);
    assert_eq!(titles(&run(&lodge, &job)), ["One"]);
    web.serve("/new", stories(&["One", "Two"]));
    web.once("/blog/old", Reply::redirect(302, "/new")).once("/blog/old", Reply::redirect(301, "/new"));
    assert_eq!(titles(&run(&lodge, &job)), ["Two"]);
    (0..2).for_each(|_| assert_eq!(titles(&run(&lodge, &job)), [""; 0]));
    assert_eq!(web.take_paths(), ["/blog/", "/blog/old", "/blog/old", "/new", "/blog/old", "/new", "/new"]);

    web.serve("/new", Reply::status(410));
    assert!(lodge.fails(["research", "run", &job]).contains("gone for good (410)"));
    lodge.run(["research", "tick"]);
    assert_eq!(web.take_paths(), ["/new"]);
    web.serve("/new", stories(&["Three"]));
    assert_eq!(titles(&run(&lodge, &job)), ["Three"]);
}

#[test]
fn a_page_gives_the_lines_that_changed_and_ignores_its_surroundings() {
    let (lodge, web) = online("");
    let page = |noise: &str, body: &str| {
        let html =
            format!("<title>Prices</title><script>{noise}</script><nav>{noise}</nav>{body}<footer>{noise}</footer>");
        web.serve("/prices", Reply::html(&html))
    };
    let job = add(&lodge, "saw prices", &[&page("a", "<p>Saw: 90</p>")]);
    assert_eq!(titles(&run(&lodge, &job)), ["Prices"]);
    page("b", "<p>Saw:\n90</p>");
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
    for (now, before) in [(80, 90), (90, 80), (80, 90)] {
        page("c", &format!("<p>Saw: {now}</p>"));
        let ran = run(&lodge, &job);
        assert_eq!(titles(&ran), ["Changed: Prices"]);
        assert_eq!(ran["items"][0]["summary"], format!("Saw: {now} (No longer there: Saw: {before})"));
    }
    web.once("/prices", Reply::html("<title>Just a moment...</title>Enable cookies"));
    assert!(lodge.fails(["research", "run", &job]).contains("check for robots"));
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
}

#[test]
fn one_story_from_several_sources_is_one_item() {
    let (lodge, web) = online("");
    let item = |title: &str, link: &str| format!("<title>{title}</title><link>{link}</link><guid>{title}</guid>");
    let one = web.serve(
        "/one",
        Reply::rss([
            item("Post", "https://blog.example/post/?utm_source=rss"),
            item("Post (again)", "https://blog.example/post/?utm_source=mail"),
            item("Paper", "https://arxiv.org/pdf/2702.00001v1.pdf"),
            item("Ask", "https://news.ycombinator.com/item?id=2"),
        ]),
    );
    let two = web.serve("/two", Reply::rss([item("The post", "http://www.blog.example/post#top")]));
    web.arxiv(vec![("2702.00001v2".into(), "Paper,\n  revised".into(), "2027-02-27T00:00:00Z".into())]);
    web.hacker_news(vec![
        json!({"objectID": "1", "title": "A post", "url": "https://blog.example/post", "created_at_i": EARLIER}),
        json!({"objectID": "2", "title": "Ask HN", "url": null, "created_at_i": EARLIER}),
    ]);
    let job = add(&lodge, "zebras", &[&one, &two, "arxiv", "hn"]);
    let ran = run(&lodge, &job);
    assert_eq!((titles(&ran), &ran["failures"]), (vec!["Post", "Paper", "Ask"], &json!([])));
    assert_eq!(ran["items"][0]["url"], "https://blog.example/post/");
    web.serve("/two", Reply::rss([item("Comments on the post", "https://news.ycombinator.com/item?id=1")]));
    lodge.ok(["research", "job", "edit", &job, "--remove-source", "arxiv"]);
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
}

#[test]
fn different_stories_stay_apart_however_alike_they_look() {
    let (lodge, web) = online("");
    let mut items = vec![
        "<title>Weekly</title><link>https://a.example/1</link>",
        "<title>Weekly</title><link>https://a.example/2</link>",
        "<title>Status</title><description>All is well</description>",
        "<title>Status</title><description>The disk is full</description>",
        "<title>Status</title><guid isPermaLink='false'>7</guid>",
        "<title>1.0</title><link>https://a.example/changes#1.0</link>",
        "<title>1.1</title><link>https://a.example/changes#1.1</link>",
        "<title>Episode 1</title><link>https://a.example/show</link>",
        "<title>Episode 2</title><link>https://a.example/show</link>",
        "<title>Left</title><link>https://a.example/left</link><guid>same</guid>",
        "<title>Right</title><link>https://a.example/right</link><guid>same</guid>",
        "<title>Tip 1</title><link>https://a.example/tip</link><guid>t1</guid>",
        "<title>Typo</title><link>https://a.example/fixed</link>",
    ];
    let job = add(&lodge, "zebras", &[&web.serve("/feed", Reply::rss(&items))]);
    assert_eq!(titles(&run(&lodge, &job)).len(), items.len());
    items.truncate(11);
    items.extend([
        "<title>Tip 1</title><link>https://a.example/tip</link><guid>t1-regenerated</guid>",
        "<title>Tip 2</title><link>https://a.example/tip</link><guid>t2</guid>",
        "<title>No typo</title><link>https://a.example/fixed</link>",
        "<title>1.2</title><link>https://a.example/changes#1.2</link>",
    ]);
    web.serve("/feed", Reply::rss(&items));
    assert_eq!(titles(&run(&lodge, &job)), ["Tip 2", "1.2"]);
}

#[test]
fn a_failing_source_shows_wherever_the_result_does_and_loses_nothing() {
    let (lodge, web) = online("");
    let good = web.serve("/good", stories(&["One"]));
    let bad = web.serve("/bad.xml", stories(&["Two"])) + "?token=hush";
    web.once("/bad.xml", Reply::status(500)).once("/bad.xml", Reply::html("<p>We are upgrading"));
    let job = add(&lodge, "anything", &[&good, &bad]);
    let ran = run(&lodge, &job);
    assert_eq!(
        (titles(&ran), &ran["failures"][0]["error"]),
        (vec!["One"], &json!("It answered 500 Internal Server Error."))
    );
    let second = lodge.run(["research", "run", &job]);
    assert!(second.ok().starts_with("1 of 2 sources could not be read, so there may be news."));
    let history = lodge.ok(["jobs", "history", &job]);
    for shown in
        [note(&lodge, &ran), second.stderr, lodge.ok(["task", "show", "1"]), lodge.ok(["research", "digest"]), history]
    {
        assert!(shown.contains("/bad.xml: It answered") && !shown.contains("hush"), "{shown}");
    }
    assert_eq!(titles(&run(&lodge, &job)), ["Two"]);
    assert!(!lodge.ok(["task", "show", "1", "--json"]).split("history").next().unwrap().contains("Could not read"));
}

#[test]
fn a_host_that_asks_for_a_pause_gets_it_from_every_job() {
    let (lodge, web) = online("");
    let (one, two) = (web.serve("/one", stories(&["One"])), web.serve("/two", stories(&["Two"])));
    let (job, other) = (add(&lodge, "first", &[&one, &two]), add(&lodge, "second", &[&two]));
    web.once("/one", Reply::status(429).header("retry-after", "Mon, 01 Mar 2027 09:00:00 GMT"));
    assert!(lodge.fails(["research", "run", &job]).contains("stay away until today 10:00"));
    lodge.fails(["research", "run", &other]);
    assert_eq!(web.take_paths(), ["/one"]);

    web.once("/one", Reply::status(503).header("retry-after", "1"));
    assert_eq!(titles(&run(lodge.at("2027-03-01T10:00:01+01:00"), &job)), ["One", "Two"]);
    let visits = web.visits();
    assert!(visits[1].at - visits[0].at >= Duration::from_millis(990));
}

#[test]
fn arxiv_is_paged_politely_past_a_page_that_is_wrongly_empty() {
    let (lodge, web) = online("");
    let paper = |n: usize| (format!("2702.{n:05}v1"), format!("Paper {n}"), "2027-02-28T00:00:00Z".to_owned());
    web.arxiv(vec![paper(0)]);
    let job = add(&lodge, "What is new in coding agents?", &["arxiv"]);
    assert_eq!(titles(&run(&lodge, &job)), ["Paper 0"]);
    web.arxiv((0..=250).rev().map(paper).collect());
    web.once("/api/query", arxiv_feed(251, ""));
    assert_eq!(titles(&run(&lodge, &job)).len(), 250);
    let visits = web.visits();
    assert_eq!(visits[0].query["search_query"], "all:coding AND all:agents");
    assert_eq!(visits.iter().map(|visit| &*visit.query["start"]).collect::<Vec<_>>(), ["0", "0", "0", "200"]);
    assert!(visits.windows(2).all(|pair| pair[1].at - pair[0].at >= Duration::from_millis(2990)));

    let refused = add(&lodge, "broken", &["arxiv:cat:cs.AI AND"]);
    assert!(lodge.fails(["research", "run", &refused]).contains("arXiv refused the query: malformed query."));
}

#[test]
fn hacker_news_is_read_past_its_thousand_hits() {
    let (lodge, web) = online("");
    web.hacker_news(Vec::new());
    let job = add(&lodge, "sqlite", &["hn"]);
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
    let hit =
        |n: i64| json!({"objectID": n.to_string(), "title": format!("Story {n}"), "created_at_i": EARLIER - n / 3});
    web.hacker_news((0..1100).map(hit).collect());
    let ran = run(&lodge, &job);
    assert_eq!((titles(&ran).len(), &ran["failures"]), (1100, &json!([])));
    web.once("/api/v1/search_by_date", Reply::json(json!({"status": "down"})));
    assert!(lodge.fails(["research", "run", &job]).contains("Hacker News: It answered with something other"));
}

#[test]
fn searxng_tells_an_outage_from_no_results() {
    let (lodge, web) = online("");
    let job = add(&lodge, "food safe finishes", &["searxng"]);
    let fails = || lodge.fails(["research", "run", &job]);
    assert!(fails().contains("research.searxng_url"));
    lodge.ok(["config", "set", "research.searxng_url", &web.url("/")]);
    web.once("/search", Reply::status(403)).searxng(json!([]), json!([["google", "CAPTCHA"]]));
    assert!(fails().contains("Add json to search.formats"));
    assert!(fails().contains("Its engines did not answer: google."));
    let results = json!([{"url": "https://wood.example/oil", "title": "Oil", "content": null, "publishedDate": "2027-02-01T00:00:00"}]);
    web.searxng(results, json!([["bing", "timeout"]]));
    assert_eq!(column(&run(&lodge, &job)["items"], "publishedAt"), json!(["2027-02-01T01:00:00+01:00"]));
    web.searxng(json!([]), json!([]));
    assert_eq!(run(&lodge, &job)["failures"], json!([]));
}

#[test]
fn brave_gets_its_key_a_query_that_fits_and_a_rest_when_the_month_is_spent() {
    let (lodge, web) = online("");
    let job = add(&lodge, &"is tung oil safe ".repeat(40), &["brave"]);
    let fails = || lodge.fails(["research", "run", &job]);
    web.brave(None);
    assert!(fails().contains("There is no key. Put one in the variable BRAVE_API_KEY."));
    lodge.env("BRAVE_API_KEY", "wrong");
    assert!(fails().contains("It refused the key"));
    lodge.env("BRAVE_API_KEY", BRAVE_KEY);
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
    web.brave(Some(json!([{"url": "https://wood.example/", "title": "<strong>Tung</strong> &amp; more"}])));
    assert_eq!(titles(&run(&lodge, &job)), ["Tung & more"]);
    let spent = Reply::status(429).header("x-ratelimit-remaining", "1, 0").header("x-ratelimit-reset", "1, 86400");
    web.once("/res/v1/web/search", spent);
    assert!(fails().contains("stay away until tomorrow 09:00"));
    assert!(web.visits().windows(2).all(|pair| pair[1].at - pair[0].at >= Duration::from_millis(990)));
}

#[test]
fn a_feed_is_read_in_its_encoding_and_past_small_faults() {
    let (lodge, web) = online("");
    let rss = |head: &str, title: &[u8]| {
        [head.as_bytes(), b"<rss version='2.0'><channel><item><title>", title, b"</title></item></channel></rss>"]
            .concat()
    };
    let wide = String::from_utf8(rss("\u{feff}<?xml version='1.0' encoding='UTF-16'?>", "Café".as_bytes())).unwrap();
    let item = json!({"id": 7, "title": "Café", "attachments": [{"url": "https://a.example/a.mp3"}]});
    let numbered = json!({"version": "https://jsonfeed.org/version/1.1", "title": "T", "items": [item]});
    for (index, (kind, body, title)) in [
        ("text/xml; charset=ISO-8859-1", rss("", b"Caf\xe9"), "Café"),
        ("text/xml; charset=ISO-8859-1", rss("", "Café".as_bytes()), "Café"),
        ("text/xml; charset=utf-8", rss("<?xml version='1.0' encoding='latin1'?>", b"Caf\xe9"), "Café"),
        ("text/xml", wide.encode_utf16().flat_map(u16::to_le_bytes).collect(), "Café"),
        ("text/xml", rss("<?xml version='1.0' encoding='utf-8'?>", b"It\x92s"), "It\u{fffd}s"),
        ("application/json", numbered.to_string().into(), "Café"),
    ]
    .into_iter()
    .enumerate()
    {
        let job = add(&lodge, "anything", &[&web.serve(&format!("/{index}"), Reply::ok(kind, body))]);
        assert_eq!(titles(&run(&lodge, &job)), [title], "{index}");
    }
}

#[test]
fn a_sites_lost_feed_never_passes_for_nothing_new() {
    let (lodge, web) = online("");
    let page = |feed| Reply::html(&format!("<link rel=alternate type=application/rss+xml href={feed}>Hi"));
    let site = web.answer_with("/", move |visit| {
        if visit.headers.contains_key("if-modified-since") { Reply::status(304) } else { page("/feed") }
    });
    let job = add(&lodge, "anything", &[&site]);
    for (title, lost) in [("One", Reply::status(404)), ("Two", Reply::html("<p>Parked"))] {
        web.serve("/feed", stories(&[title]).header("last-modified", "Mon, 01 Mar 2027 06:00:00 GMT"));
        assert_eq!(titles(&run(&lodge, &job)), [title]);
        web.serve("/feed", lost);
        (0..2).for_each(|_| _ = lodge.fails(["research", "run", &job]));
    }
}

#[test]
fn a_page_changes_even_if_the_line_stands_elsewhere_on_it() {
    let (lodge, web) = online("");
    let shop =
        |drill| web.serve("/shop", Reply::html(&format!("<p>Saw<p>In stock<p>Drill<p>{drill}<p>Axe<p>Sold out")));
    let job = add(&lodge, "tools", &[&shop("Sold out")]);
    run(&lodge, &job);
    shop("In stock");
    assert_eq!(run(&lodge, &job)["items"][0]["summary"], "In stock (No longer there: Sold out)");
}

#[test]
fn a_story_that_is_published_again_is_no_news_but_the_next_forecast_is() {
    let (lodge, web) = online("");
    let item = |(title, day, text): (&str, Option<u8>, &str), link: usize, id: &str| {
        let date = day.map(|day| format!("<pubDate>{day} Feb 2027 06:00:00 GMT</pubDate>")).unwrap_or_default();
        format!(
            "<title>{title}</title><link>https://a.example/{link}</link><guid>{id}{link}</guid>{date}\
             <description>{text}</description>"
        )
    };
    let editions = [
        [("Undated", None, "A draft"), ("Undated", None, "Other words")],
        [("Dated", Some(10), "A draft"), ("Dated", Some(10), "Other words")],
        [("Retitled", Some(10), "A draft of the plan"), ("Titled anew", Some(10), "A draft of the plan")],
        [("Bumped", Some(10), "Version 2 is otu today"), ("Bumped", Some(11), "Version 2 is out today")],
        [("Forecast", Some(10), "Sunny all day, 20 degrees"), ("Forecast", Some(11), "Sunny all day, 12 degrees")],
        [("Status", Some(10), "All is well"), ("Status", Some(11), "The disk is full")],
        [("Release 1", Some(10), "Fixes"), ("Release 2", Some(10), "Fixes")],
    ];
    let serve = |which: usize, id: &str| {
        web.serve("/feed", Reply::rss(editions.iter().enumerate().map(|(link, both)| item(both[which], link, id))))
    };
    let job = add(&lodge, "zebras", &[&serve(0, "a")]);
    assert_eq!(titles(&run(&lodge, &job)).len(), editions.len());
    serve(1, "b");
    assert_eq!(titles(&run(&lodge, &job)), ["Forecast", "Status", "Release 2"]);
}

#[test]
fn rss_of_any_version_is_read_with_the_html_that_was_left_unescaped() {
    let (lodge, web) = online("");
    let breaks = "<br>".repeat(300);
    let items = format!(
        "<item><title>A <b>bold</b> move</title><description><p>One<br>two &amp; <![CDATA[<i>three</i>]]> & \
         <a href=x?a&b>four</a>{breaks}</description></item>\
         <!-- <title> --><item><title>Vec<T></title><description/><content:encoded>1 < 2 <hr> five</content:encoded></item>"
    );
    for (index, version) in ["", "version='2.0'", "version = \"0.94\"", "version='2'"].into_iter().enumerate() {
        let feed = format!(
            "<rss xmlns:content='http://purl.org/rss/1.0/modules/content/' {version}><channel>{items}</channel></rss>"
        );
        let ran = run(&lodge, &add(&lodge, "zebras", &[&web.serve(&format!("/{index}"), Reply::ok("text/xml", feed))]));
        assert_eq!(titles(&ran), ["A bold move", "Vec<T>"], "{version}");
        assert_eq!(column(&ran["items"], "summary"), json!(["One two & three & four", "1 < 2 five"]));
    }
}

#[test]
fn the_query_of_a_source_stays_out_of_its_items() {
    let (lodge, web) = online("");
    let page = web.serve("/page", Reply::html("<p>Saw: 90"));
    let links = ["#one", "https://a.example/two?lang=de&amp;token=hush"].map(|link| format!("<link>{link}</link>"));
    let feed = web.serve("/feed", Reply::rss(links));
    let sources = [format!("{page}?k=hush1"), format!("{page}?k=hush2"), format!("{feed}?token=hush&lang=de")];
    let job = add(&lodge, "zebras", &sources.each_ref().map(String::as_str));
    let first = run(&lodge, &job);
    assert_eq!(
        column(&first["items"], "url"),
        json!([page, page, format!("{feed}#one"), "https://a.example/two?lang=de"])
    );
    web.serve("/page", Reply::html("<p>Saw: 80"));
    let second = run(&lodge, &job);
    assert_eq!(titles(&second).len(), 2);
    for shown in
        [note(&lodge, &first), note(&lodge, &second), lodge.ok(["task", "show", "1"]), lodge.ok(["research", "digest"])]
    {
        assert!(!shown.contains("hush"), "{shown}");
    }
}

#[test]
fn a_feed_that_shows_only_its_latest_entry_gives_each() {
    let (lodge, web) = online("");
    let release = |number: u8| {
        let date = format!("<pubDate>1{number} Feb 2027 06:00:00 GMT</pubDate>");
        web.serve(
            "/feed",
            Reply::rss([format!("<title>Release {number}</title><link>https://a.example/log</link>{date}")]),
        )
    };
    let job = add(&lodge, "releases", &[&release(1)]);
    for (number, news) in [(1, &["Release 1"][..]), (2, &["Release 2"]), (2, &[])] {
        release(number);
        assert_eq!(titles(&run(&lodge, &job)), news);
    }
}

#[test]
fn a_watched_page_tells_of_swapped_states_and_stays_watched_when_it_names_a_feed() {
    let (lodge, web) = online("");
    let job = add(&lodge, "shows", &[&web.serve("/shows", Reply::html("<p>Mon<p>Full<p>Tue<p>Free"))]);
    run(&lodge, &job);
    web.serve("/shows", Reply::html("<link rel=alternate type=application/rss+xml href=f><p>Mon<p>Free<p>Tue<p>Full"));
    let summary = "Mon: Free · Tue: Full (No longer there: Mon: Full · Tue: Free)";
    assert_eq!(run(&lodge, &job)["items"][0]["summary"], summary);
    web.serve("/shows", Reply::html("<p>Tue<p>Full<p>Mon<p>Free"));
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
}
