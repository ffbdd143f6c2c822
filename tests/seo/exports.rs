//! The workflows that read exported rows.

use std::io::{Cursor, Write};

use super::{NONE, evidence, faults};
use crate::support::TestLodge;

const BEFORE: &str = "query,page,country,device,clicks,impressions,ctr,position
green tea,https://kettleleaf.example/green,usa,MOBILE,700,9000,0.078,3.1
green tea,https://kettleleaf.example/green,usa,DESKTOP,500,6000,0.083,2.9
oolong tea,https://kettleleaf.example/oolong,usa,MOBILE,300,4000,0.075,4
tea cosy,https://kettleleaf.example/cosy,usa,MOBILE,6,60,0.1,5
Total,,,,1506,19060,0.3,15
";
const SERP: &str = "keyword,position,url,title,location
kettleleaf tea,1,https://www.kettleleaf.example/,Us,US
kettleleaf tea,2,https://medium.com/@fan/review,A review,US
green tea,1,https://en.wikipedia.org/wiki/Green_tea,Green tea,US
green tea,3,https://kettleleaf.example/green,Green,US
";

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn decay_and_falls_are_found_and_noise_is_not() {
    let lodge = TestLodge::new();
    lodge.write("before.csv", BEFORE);
    let run = |workflow| lodge.json(["seo", workflow, "now.csv", "--previous", "before.csv"]);
    lodge
        .write("now.csv", BEFORE.replace("300,4000,0.075,4", "280,4100,0.07,4.6").replace("6,60,0.1,5", "1,40,0.1,12"));
    assert_eq!([faults(&run("content-decay")), faults(&run("rank-track"))], [NONE, NONE]);
    lodge.write("now.csv", BEFORE.replace("300,4000,0.075,4", "90,3900,0.02,9.5"));
    assert_eq!(
        evidence(&run("content-decay"), "decay"),
        "https://kettleleaf.example/oolong: from 300 clicks to 90 (-70%), its position went from 4 to 9.5 (before.csv line 4; now.csv line 4)"
    );
    assert_eq!(evidence(&run("rank-track"), "rank-drop"), "\"oolong tea\": from position 4 to 9.5 (now.csv line 4)");
    // A fall is remembered until it is made good.
    assert_eq!(faults(&lodge.json(["seo", "rank-track", "now.csv"])), ["rank-drop"]);
    assert_eq!(lodge.json(["seo", "rank-track", "before.csv"])["closed"], 1);
    lodge.write("now.csv", BEFORE.replace("kettleleaf", "other"));
    let refusal = lodge.fails(["seo", "content-decay", "now.csv", "--previous", "before.csv"]);
    assert!(refusal.contains("about kettleleaf.example, and the later about other.example"), "{refusal}");
}

#[test]
fn search_consoles_own_export_is_read_however_it_is_saved() {
    let english = "Top pages,Last 28 days Clicks,Previous 28 days Clicks,Last 28 days Impressions,Previous 28 days Impressions,Last 28 days CTR,Previous 28 days CTR,Last 28 days Position,Previous 28 days Position\n\
        https://kettleleaf.example/green,400,\"1,200\",\"15,000\",15000,2.67%,8%,7.25,3\n";
    let german = "\u{feff}Bericht\r\n\r\nDie häufigsten Seiten;Klicks Letzte 28 Tage;Klicks Vorherige 28 Tage;Impressionen Letzte 28 Tage;Impressionen Vorherige 28 Tage;Position Letzte 28 Tage;Position Vorherige 28 Tage\r\n\
        https://kettleleaf.example/green;400;1.200;15,000;15 000;7,25;3\r\n;;;;;;\r\nSumme;400;1.200;15.000;15.000;;\r\n";
    let swapped = "上位のページ,2026/10/01 - 2026/10/28 クリック数,2026/11/01 - 2026/11/28 クリック数,2026/10/01 - 2026/10/28 表示回数,2026/11/01 - 2026/11/28 表示回数,2026/10/01 - 2026/10/28 掲載順位,2026/11/01 - 2026/11/28 掲載順位\n\
        https://kettleleaf.example/green,1200,400,15000,15000,3,7.25\n";
    let dated = r#"[{"date": "2026-10-01", "page": "https://kettleleaf.example/green", "clicks": 1200, "impressions": 15000, "position": 3},
        {"date": "2026-11-01", "page": "https://kettleleaf.example/green", "clicks": 400, "impressions": 15000, "position": 7.25}]"#;
    let zip = zipped(&[
        ("Länder.csv", "Land,Klicks,Impressionen,CTR,Position\nPeru,1,2,50%,1\n"),
        ("Seiten.csv", german),
        ("Filter.csv", "Filter,Wert\nSuchtyp,Web\n"),
    ]);
    let lodge = TestLodge::new();
    for file in [english.as_bytes(), german.as_bytes(), swapped.as_bytes(), dated.as_bytes(), &zip] {
        lodge.write("export", file);
        let cited = evidence(&lodge.json(["seo", "content-decay", "export"]), "decay");
        assert!(cited.contains("green: from 1200 clicks to 400 (-67%), its position went from 3 to 7.3"), "{cited}");
    }
    lodge.write("export", &zip[..zip.len() / 2]);
    assert!(lodge.fails(["seo", "content-decay", "export"]).contains("cut off or damaged"));
    lodge.write("export", english.replace("400", "many"));
    assert!(lodge.fails(["seo", "content-decay", "export"]).contains("export line 2: clicks \"many\" is not a number"));
}

#[test]
fn missing_data_is_named_and_closes_nothing() {
    let lodge = TestLodge::new();
    for workflow in "technical-audit schema-audit internal-linking rank-track content-decay topical-map ai-visibility parasite-watch".split(' ') {
        assert!(lodge.fails(["seo", workflow]).starts_with("Error: Nothing could be checked. Missing:\n- "), "{workflow}");
    }
    lodge.write(".bober/seo/imports/search-analytics.csv", BEFORE);
    assert!(lodge.fails(["seo", "content-decay"]).contains("There is no earlier period to compare with."));
    assert_eq!(lodge.json(["seo", "rank-track", "kettleleaf.example"])["status"], "incomplete");
    assert!(lodge.fails(["seo", "rank-track", "other.example"]).contains("The exports are about kettleleaf.example"));
    lodge.write(".bober/seo/imports/copy.csv", BEFORE);
    assert!(lodge.fails(["seo", "rank-track"]).contains("are both search figures of one kind"));
}

#[test]
fn each_export_shows_its_planted_fault_and_its_clean_twin_none() {
    let sound = [
        ("search-analytics.csv", BEFORE),
        ("serp.csv", SERP),
        (
            "keywords.json",
            r#"[{"keyword": "Green Tea", "searchVolume": 9000}, {"keyword": "best oolong teas", "searchVolume": 700}]"#,
        ),
        (
            "backlinks.csv",
            "sourceUrl,targetUrl,anchor,dofollow\nhttps://blog.example/a,https://kettleleaf.example/,a tea specialist,true\n",
        ),
        (
            "url-inspection.csv",
            "url,coverageState,indexingState,lastCrawlTime,robotsTxtState,pageFetchState\nhttps://kettleleaf.example/green,Submitted and indexed,INDEXING_ALLOWED,2026-12-01T10:00:00Z,ALLOWED,SUCCESSFUL\n",
        ),
        (
            "ai-visibility.csv",
            "prompt,provider,mentioned,rank,citationPresent,sourceUrls\nWhere to buy tea?,openai,true,1,1,https://kettleleaf.example/ https://rival.example/\n",
        ),
        (
            "link-graph.csv",
            "fromUrl,toUrl,anchor,internal\nhttps://kettleleaf.example/,https://kettleleaf.example/green/,Green,true\nhttps://kettleleaf.example/,https://kettleleaf.example/oolong,Oolong,true\nhttps://kettleleaf.example/green,https://kettleleaf.example/cosy,Cosy,true\nhttps://kettleleaf.example/,https://other.example/,here,false\n",
        ),
    ];
    #[rustfmt::skip]
    let cases = [
        ("rank-track", 0, "300,4000,0.075,4", "10,4000,0.003,4", "low-ctr", "\"oolong tea\": position 4, 10 clicks of 4000"),
        ("rank-track", 0, "6,60,0.1,5", "6,900,0.1,13", "second-page", "search-analytics.csv line 5"),
        ("rank-track", 1, "green tea,3,", "green tea,14,", "result-drop", "\"green tea\" in us: from position 3 to 14"),
        ("rank-track", 1, "green tea,1,", "white tea,1,", "not-ranking", "listed are en.wikipedia.org (serp.csv line 4)"),
        ("topical-map", 2, "best oolong teas", "matcha whisk", "topic-gap", "\"matcha whisk\": 700 searches a month, not listed"),
        ("topical-map", 0, "tea cosy,https://kettleleaf.example/cosy,usa,MOBILE,6,60", "oolong tea,https://kettleleaf.example/cosy,usa,MOBILE,6,3000", "competing-pages", "/cosy with 3000"),
        ("parasite-watch", 1, "en.wikipedia.org", "www.reddit.com", "parasite-result", "position 1 for \"green tea\", where the site is at 3"),
        ("parasite-watch", 1, "medium.com", "kettle-leaf-outlet.example", "lookalike-result", "serp.csv line 3"),
        ("parasite-watch", 0, "/cosy", "/wp/casino-bonus", "spam-in-search", "/wp/casino-bonus"),
        ("parasite-watch", 3, "a tea specialist", "cheap Viagra", "spam-backlinks", "blog.example: 1 link"),
        ("technical-audit", 4, "Submitted and indexed", "Crawled - currently not indexed", "not-indexed", "url-inspection.csv line 2"),
        ("ai-visibility", 5, "true,1,1,https://kettleleaf.example/", "false,,0,", "ai-absent", "cited are rival.example"),
        ("ai-visibility", 5, "1,1,https://kettleleaf.example/", "1,false,", "ai-uncited", "openai (ai-visibility.csv line 2)"),
        ("internal-linking", 6, "/cosy", "/", "orphan", "/cosy (search-analytics.csv line 5): no page links to it"),
    ];
    for (workflow, file, from, to, check, cited) in cases {
        let lodge = TestLodge::new();
        sound.iter().for_each(|(name, text)| drop(lodge.write(format!("exports/{name}"), text)));
        assert_eq!(faults(&lodge.json(["seo", workflow, "exports"])), NONE, "{workflow}");
        lodge.write(format!("exports/{}", sound[file].0), sound[file].1.replace(from, to));
        let report = lodge.json(["seo", workflow, "exports"]);
        assert_eq!(faults(&report), [check]);
        assert!(evidence(&report, check).contains(cited), "{report:#}");
    }
}

#[test]
fn periods_of_different_lengths_are_not_compared_and_section_links_add_no_impressions() {
    let lodge = TestLodge::new();
    let export = |name: &str, days: u64, figures: &str| {
        let first = chrono::NaiveDate::from_ymd_opt(2026, 8, 1).unwrap();
        let chart: String = (0..days).map(|n| format!("{},1,9,11%,3\n", first + chrono::Days::new(n))).collect();
        let pages = format!("https://t.example/a,{figures}\nhttps://t.example/a#brew,0,90000,0%,1\n");
        let head = "Clicks,Impressions,CTR,Position\n";
        lodge.write(
            name,
            zipped(&[
                ("Dates.csv", &format!("Date,{head}{chart}")),
                ("Pages.csv", &format!("Top pages,{head}{pages}")),
            ]),
        );
    };
    let decay = ["seo", "content-decay", "now.zip", "--previous", "then.zip"];
    export("now.zip", 28, "300,9000,3%,8");
    export("then.zip", 92, "900,9000,10%,3");
    assert!(lodge.fails(decay).contains("The earlier export has 92 days, and the later 28."));
    export("then.zip", 31, "900,9000,10%,3");
    assert!(evidence(&lodge.json(decay), "decay").contains("its position went from 3 to 8"));
}

#[test]
fn a_run_closes_nothing_that_came_from_other_data() {
    let lodge = TestLodge::new();
    let ranks = |file: &str, row: &str| {
        lodge.write(file, format!("Top queries,Clicks,Impressions,CTR,Position\n{row}\n"));
        lodge.json(["seo", "rank-track", file])
    };
    assert_eq!(faults(&ranks("tea-01.csv", "tea,9,900,1%,14")), ["second-page"]);
    assert_eq!(ranks("bikes-01.csv", "bikes,90,900,10%,2")["closed"], 0);
    assert_eq!(ranks("tea-02.csv", "tea,90,900,10%,2")["closed"], 1);
    ranks("https___t.example_-Performance-on-Search-2026-11-01/Queries.csv", "tea,90,900,10%,2");
    let later = ranks("t.example-Performance-on-Search-2026-12-01/Queries.csv", "tea,90,900,10%,9");
    assert_eq!((later["site"].as_str(), faults(&later)), (Some("t.example"), vec!["rank-drop"]));

    lodge.write("public/index.html", "<title>Tea</title>");
    lodge.write("hacked.csv", BEFORE.replace("/cosy", "/casino"));
    assert_eq!(faults(&lodge.json(["seo", "parasite-watch", "public", "--data", "hacked.csv"])), ["spam-in-search"]);
    assert_eq!(lodge.json(["seo", "parasite-watch", "public"])["closed"], 0);
}

#[test]
fn rows_that_do_not_say_enough_are_named() {
    let lodge = TestLodge::new();
    let states = "url,coverageState,indexingState\nhttps://t.example/a,Submitted and indexed.,INDEXING_ALLOWED.\nhttps://t.example/b,Gecrawlt – zurzeit nicht indexiert,INDEXING_ALLOWED\n";
    let links = "sourceUrl,targetUrl\nhttps://blog.example/,https://t.example/\n";
    for (workflow, rows, named) in
        [("technical-audit", states, "in rows.csv line 3."), ("parasite-watch", links, "no anchor")]
    {
        lodge.write("rows.csv", rows);
        let report = lodge.json(["seo", workflow, "rows.csv"]);
        assert!(faults(&report).is_empty() && report["missing"].to_string().contains(named), "{report:#}");
    }
}
