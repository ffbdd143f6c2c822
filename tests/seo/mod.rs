//! `seo`, on built sites, on exports and on fakes of the live sources.

mod exports;
mod live;
mod pages;

use serde_json::Value;

/// The checks that found something, in order of their names.
fn faults(report: &Value) -> Vec<&str> {
    let mut checks: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|own| own["check"].as_str().unwrap()).collect();
    checks.sort_unstable();
    checks
}

#[track_caller]
fn evidence(report: &Value, check: &str) -> String {
    let finding = report["findings"].as_array().unwrap().iter().find(|own| own["check"] == check);
    let lines = finding.unwrap_or_else(|| panic!("no {check} in {report:#}"))["evidence"].as_array().unwrap();
    lines.iter().map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

const NONE: [&str; 0] = [];

/// A sound page of a small shop.
fn page(site: &str, path: &str, title: &str, body: &str) -> String {
    format!(
        r#"<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | Kettle &amp; Leaf</title>
<meta name="viewport" content="width=device-width"><meta name="description" content="All about {title}.">
<meta name="robots" content="index, max-image-preview:none"><link rel="canonical" href="{site}{path}">
<link rel="stylesheet" href="/site.css?v=3"></head><body>
<nav><a href="/"><svg><title>Logo</title></svg>Home</a> <a href="/guides/">Guides</a> <a href="mailto:tea@example.org">Mail</a></nav>
<main><h1>{title}</h1><p>Our notes on {title}: {}</p>{body}</main></body></html>"#,
        "Warm the pot, weigh the leaves and mind the water. ".repeat(5)
    )
}
