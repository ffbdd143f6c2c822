//! The workflows that read a built site.

use serde_json::json;

use super::{NONE, evidence, faults, page};
use crate::support::{FakeTelegram, TestLodge, column};

const SITE: &str = "https://kettleleaf.example";
const PRODUCT: &str = r#"<p>Only 12,50 €. Rated 4.6 by 31 buyers.</p><h2>Is it organic?</h2><img src="/tin.jpg" alt="A tin">
<script type="application/ld+json">{"@context": "https://schema.org", "@graph": [
{"@type": "Product", "name": "Sencha", "offers": {"@type": "Offer", "price": "12.50", "priceCurrency": "EUR"},
 "aggregateRating": {"@type": "AggregateRating", "ratingValue": 4.6, "reviewCount": 31}},
{"@type": "Article", "headline": "Sencha", "author": {"@id": "/#us"}, "datePublished": "2026-03-01T09:00:00+01:00"},
{"@type": "FAQPage", "mainEntity": [{"@type": "Question", "name": "Is it organic?", "acceptedAnswer": {"@type": "Answer", "text": "Yes."}}]}
]}</script>"#;

fn shop() -> TestLodge {
    let lodge = TestLodge::new();
    let guides = r##"<a href="green.html#water">Green tea</a> <a href="./oolong">Oolong</a> <a href="../th%C3%A9/">Sencha</a> <a href="green.html">link()</a> <a href="#top">Top</a>"##;
    let pages = [
        (
            "index.html",
            "/",
            "Fine tea",
            r#"<a href="/cart/" rel="nofollow">Cart</a> <a href="https://other.example/gone">A friend</a>"#,
        ),
        ("guides/index.html", "/guides/", "Guides", guides),
        ("guides/green.html", "/guides/green.html", "Green tea", r#"<img src="../tin.jpg" alt="">"#),
        ("guides/oolong.html", "/guides/oolong", "Oolong", ""),
        ("thé/index.html", "/th%C3%A9/", "Sencha", PRODUCT),
    ];
    for (file, path, title, body) in pages {
        lodge.write(format!("public/{file}"), page(SITE, path, title, body));
    }
    let entries: String = pages.iter().map(|(_, path, ..)| format!("<url><loc>{SITE}{path}</loc></url>")).collect();
    lodge.write("public/sitemap.xml", format!("<urlset>{entries}</urlset>"));
    lodge.write("public/robots.txt", format!("User-agent: *\nDisallow: /cart/\nSitemap: {SITE}/sitemap.xml\n"));
    lodge.write("public/cart/index.html", "<meta name=robots content=noindex><p>Your cart");
    lodge.write("public/404.html", "<p>Not found");
    lodge.write("public/old.html", "<meta http-equiv=refresh content='0; url=/guides/'>");
    ["site.css", "tin.jpg"].into_iter().for_each(|file| drop(lodge.write(format!("public/{file}"), "x")));
    lodge
}

fn edit(lodge: &TestLodge, file: &str, from: &str, to: &str) {
    let text = lodge.read(format!("public/{file}"));
    assert!(text.contains(from), "{file} lacks {from}");
    lodge.write(format!("public/{file}"), text.replace(from, to));
}

#[test]
fn a_sound_site_is_quiet_and_names_what_could_not_be_checked() {
    let lodge = shop();
    for workflow in ["technical-audit", "schema-audit", "internal-linking"] {
        assert_eq!(faults(&lodge.json(["seo", workflow, "public"])), NONE);
    }
    assert_eq!(lodge.json(["seo", "schema-audit", "public"])["status"], "passed");
    let report = lodge.json(["seo", "technical-audit", "public"]);
    assert_eq!(
        (&report["status"], column(&report["missing"], "what")),
        (&json!("incomplete"), json!(["Google's index"]))
    );
    assert_eq!([lodge.json(["hub", "list"]), lodge.json(["egress", "log"])], [json!([]), json!([])]);
}

#[test]
fn each_planted_fault_is_found_alone_and_closes_when_it_is_mended() {
    let (green, sencha, canonical) = ("guides/green.html", "thé/index.html", "example/guides/green.html\"");
    #[rustfmt::skip]
    let cases = [
        ("technical-audit", green, "</main>", "<a href='black.html'>Black</a></main>", "broken-link", "/guides/black.html (there is no such file): on guides/green.html"),
        ("technical-audit", green, "../tin.jpg", "tin.jpg", "broken-resource", "/guides/tin.jpg"),
        ("technical-audit", green, "<title>Green tea | Kettle &amp; Leaf</title>", "", "title-missing", green),
        ("technical-audit", green, "<title>Green tea", "<title>Oolong", "title-duplicate", "guides/green.html, guides/oolong.html"),
        ("technical-audit", green, "name=\"description\"", "name=\"abstract\"", "description-missing", green),
        ("technical-audit", green, "h1>", "h2>", "heading-missing", green),
        ("technical-audit", green, " lang=\"en\"", "", "language-missing", green),
        ("technical-audit", green, "name=\"viewport\"", "name=\"other\"", "viewport-missing", green),
        ("technical-audit", green, " alt=\"\"", "", "alt-missing", "/tin.jpg: on guides/green.html"),
        ("technical-audit", green, "../tin.jpg", "http://cdn.example/tin.jpg", "mixed-content", "cdn.example"),
        ("technical-audit", green, canonical, "example/guides/gone.html\"", "canonical-invalid", "leads nowhere"),
        ("technical-audit", green, "https://kettleleaf", "https://staging.kettleleaf", "canonical-elsewhere", "staging"),
        ("technical-audit", green, "rel=\"canonical\"", "rel=\"self\"", "canonical-missing", green),
        ("technical-audit", green, "</head>", "<link rel=alternate hreflang=fr href=/thé/></head>", "hreflang-unreturned", "/thé/"),
        ("technical-audit", green, "index, max", "NOINDEX, max", "noindex", "guides/green.html: the sitemap lists it"),
        ("technical-audit", "robots.txt", "/cart/", "/guides/g", "robots-blocked", green),
        ("technical-audit", "sitemap.xml", "</urlset>", "", "sitemap-invalid", "/sitemap.xml"),
        ("technical-audit", "sitemap.xml", "</urlset>", "<url><loc>https://kettleleaf.example/old.html</loc></url></urlset>", "sitemap-stale", "it redirects"),
        ("technical-audit", "sitemap.xml", "/guides/oolong", "/", "sitemap-incomplete", "guides/oolong.html"),
        ("internal-linking", "guides/index.html", "./oolong", "/", "orphan", "guides/oolong.html: no page links to it"),
        ("internal-linking", "guides/index.html", ">Oolong<", ">Click here!<", "vague-anchor", "to guides/oolong.html"),
        ("internal-linking", "guides/index.html", ">Oolong<", " rel=nofollow>Oolong<", "internal-nofollow", "guides/oolong.html"),
        ("internal-linking", green, "href=\"/guides/\"", "href=\"/old.html\"", "link-to-redirect", "/old.html, now guides/index.html"),
        ("internal-linking", green, "<a href", "<a name", "dead-end", green),
        ("schema-audit", sencha, "31}}", "31,}}", "schema-invalid", "not JSON"),
        ("schema-audit", sencha, ", \"priceCurrency\": \"EUR\"", "", "schema-incomplete", "Offer without priceCurrency"),
        ("schema-audit", sencha, "2026-03-01T09:00:00+01:00", "1 March 2026", "schema-value", "datePublished"),
        ("schema-audit", sencha, "Rated 4.6", "Rated 3.1", "schema-unseen", "the rating 4.6: on thé/index.html"),
        ("parasite-watch", green, "</main>", "<a href='https://win.example'>best online casino</a></main>", "spam-on-site", "win.example"),
    ];
    let lodge = shop();
    for (workflow, file, from, to, check, cited) in cases {
        let sound = lodge.read(format!("public/{file}"));
        edit(&lodge, file, from, to);
        let report = lodge.json(["seo", workflow, "public"]);
        assert_eq!(faults(&report), [check]);
        assert!(evidence(&report, check).contains(cited), "{report:#}");
        lodge.write(format!("public/{file}"), sound);
        assert_eq!(lodge.json(["seo", workflow, "public"])["closed"], 1, "{check}");
    }
}

#[test]
fn a_templates_fault_is_one_finding_and_what_the_owner_finished_returns_only_for_new_pages() {
    let lodge = shop();
    let bare = |n: u32| {
        drop(lodge.write(format!("bare/{n}.html"), format!("<script type='application/ld+json'>{{</script>{n}")))
    };
    (0..300).for_each(bare);
    let audit = || lodge.json(["seo", "technical-audit", "bare"]);
    let untitled = |report: &serde_json::Value| {
        report["findings"].as_array().unwrap().iter().find(|own| own["check"] == "title-missing").unwrap().clone()
    };
    let first = untitled(&audit());
    let finding = lodge.json(["task", "show", &first["id"].to_string()]);
    assert!(finding["title"].as_str().unwrap().ends_with("bare: pages without a title (300)"));
    assert_eq!(finding["evidence"].as_array().unwrap().len(), 14);
    lodge.ok(["task", "done", &first["id"].to_string()]);
    assert_eq!(untitled(&audit())["status"], "done");
    // Another workflow closes nothing that it has not checked.
    assert_eq!(lodge.json(["seo", "schema-audit", "bare"])["closed"], 0);
    bare(300);
    assert_eq!(untitled(&audit())["status"], "open");
}

#[test]
fn a_site_from_the_settings_is_checked_by_a_job_and_from_telegram() {
    let (lodge, telegram) = (shop(), FakeTelegram::start());
    edit(&lodge, "guides/green.html", "<title>Green tea", "<title>Oolong");
    lodge.config("[seo.sites.shop]\nfolder = '../public'\n");
    lodge.write(
        "lodge/jobs/shop.toml",
        "kind = 'seo'\nworkflow = 'technical-audit'\ntarget = 'shop'\ncron = '0 6 * * MON'",
    );
    assert_eq!(
        lodge.json(["jobs", "run", "shop"])["note"],
        "1 finding open: 1 new, 0 closed; not checked: Google's index"
    );
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.say("/seo technical-audit");
    assert_eq!(telegram.wait_for_message("titles that several pages share (1)").labels(), ["#1"]);
}

#[test]
#[ignore = "needs Debian's python3-doc"]
fn a_real_generated_site_gives_a_few_findings() {
    let lodge = TestLodge::new();
    let output =
        lodge.command(["--json", "seo", "technical-audit", "/usr/share/doc/python3/html/library"]).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(faults(&report).len() < 15, "{:?}", faults(&report));
    assert!(evidence(&report, "canonical-invalid").contains("library/os.html is no web address"));
    assert!(evidence(&report, "description-missing").lines().count() > 250);
}

#[test]
fn a_generators_project_is_read_where_it_is_built_and_a_listed_page_is_checked_whatever_its_name() {
    let lodge = shop();
    lodge.write("hugo.toml", "");
    lodge.write("layouts/single.html", "{{ .Content }}");
    assert_eq!(faults(&lodge.json(["seo", "technical-audit", "."])), NONE);
    lodge.write("public/search/index.html", page(SITE, "/search/", "Oolong", "How to search"));
    edit(&lodge, "sitemap.xml", "</urlset>", &format!("<url><loc>{SITE}/search/</loc></url></urlset>"));
    assert!(evidence(&lodge.json(["seo", "technical-audit", "."]), "title-duplicate").contains("search/index.html"));
}

#[test]
fn a_redirect_rule_covers_only_the_addresses_that_it_matches() {
    let lodge = TestLodge::new();
    let links = ["/gone", "/2020/tea", "/2020/lost", "/old/tea", "/app/a/b", "/far/x"];
    let body: String = links.iter().map(|link| format!("<a href=\"{link}\">A link</a>")).collect();
    lodge.write("site/index.html", page(SITE, "/", "Fine tea", &body));
    lodge.write("site/blog/tea.html", page(SITE, "/blog/tea", "Green tea", ""));
    let rules = "/:a/:b/:c/:d /blog 301\n/old/* /blog/:splat\n/app/* /index.html 200\n/far/* /far/x/:splat\n/2020/:slug /blog/:slug";
    lodge.write("site/_redirects", rules);
    let broken = evidence(&lodge.json(["seo", "technical-audit", "site"]), "broken-link");
    assert_eq!(links.map(|link| broken.contains(link)), [true, false, true, false, false, true], "{broken}");
}
