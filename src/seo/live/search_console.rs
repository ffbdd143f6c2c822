//! Asking Search Console for a site's figures and for the state of its pages.

use chrono::{Days, NaiveDate};
use serde_json::{Value, json};
use url::Url;

use crate::egress::google::{Api, Service};
use crate::egress::http::{Method, StatusCode};
use crate::error::Result;
use crate::seo::data::{Figures, Inspection, Listing, Search};
use crate::seo::{Outside, address};

const PAGE_ROWS: usize = 25_000;
const MAX_ROWS: usize = 100_000;
const PERIOD_DAYS: u64 = 28;
/// The newest days are not complete.
const LAG_DAYS: u64 = 3;

pub struct Console<'a> {
    api: Api<'a>,
    /// The names that the site may have there, the likeliest first.
    properties: Vec<String>,
    today: NaiveDate,
}

impl<'a> Console<'a> {
    pub fn new(outside: &'a Outside<'_>, url: &Url, property: Option<&str>) -> Self {
        let api = Api::new(outside.gate, outside.home, outside.config, Service::SearchConsole);
        let prefix = format!("{}/", url.as_str().trim_end_matches('/'));
        Self {
            api: api.with_token(std::env::var("GSC_OAUTH_TOKEN").ok().filter(|token| !token.is_empty())),
            properties: property
                .map_or(vec![prefix, format!("sc-domain:{}", address::host(url))], |own| vec![own.into()]),
            today: outside.clock.now().day(chrono_tz::America::Los_Angeles),
        }
    }

    /// The last four weeks and the four before them.
    pub fn search(&mut self) -> Result<Search> {
        let mut search = Search::default();
        for is_earlier in [false, true] {
            let end = self.today - Days::new(LAG_DAYS + PERIOD_DAYS * u64::from(is_earlier));
            for has_query in [false, true] {
                search.0.push(self.listing(end, is_earlier, has_query)?);
            }
        }
        search.0.retain(|listing| !listing.rows.is_empty());
        Ok(search)
    }

    fn listing(&mut self, end: NaiveDate, is_earlier: bool, has_query: bool) -> Result<Listing> {
        let start = end - Days::new(PERIOD_DAYS - 1);
        let (name, mut rows) = (format!("Search Console {start} to {end}"), Vec::new());
        let dimensions: &[&str] = if has_query { &["page", "query"] } else { &["page"] };
        loop {
            let body = json!({
                "startDate": start, "endDate": end, "dimensions": dimensions,
                "rowLimit": PAGE_ROWS, "startRow": rows.len(), "dataState": "final",
            });
            let answer = self.ask(|property| {
                let path = ["webmasters", "v3", "sites", property, "searchAnalytics", "query"];
                (path.map(String::from).into(), body.clone())
            })?;
            let page = answer["rows"].as_array().map_or(&[][..], Vec::as_slice);
            rows.extend(page.iter().map(|row| Figures {
                place: name.clone(),
                page: row["keys"][0].as_str().map(Into::into),
                query: row["keys"][1].as_str().map(str::to_lowercase),
                clicks: row["clicks"].as_f64().unwrap_or_default(),
                impressions: row["impressions"].as_f64().unwrap_or_default(),
                position: row["position"].as_f64(),
            }));
            let is_cut_off = rows.len() >= MAX_ROWS;
            if page.len() < PAGE_ROWS || is_cut_off {
                return Ok(Listing { name, is_earlier, has_query, has_page: true, is_cut_off, rows });
            }
        }
    }

    pub fn inspect(&mut self, url: &Url) -> Result<Inspection> {
        let path = ["v1", "urlInspection", "index:inspect"].map(String::from);
        let answer = self.ask(|property| (path.to_vec(), json!({"inspectionUrl": url, "siteUrl": property})))?;
        let field =
            |name: &str| answer["inspectionResult"]["indexStatusResult"][name].as_str().unwrap_or_default().into();
        Ok(Inspection {
            place: "Search Console".into(),
            url: url.to_string(),
            coverage: field("coverageState"),
            states: ["indexingState", "robotsTxtState", "pageFetchState"].map(field),
        })
    }

    /// Posts what `request` makes of a property's name. Google answers 403 to a name that is not the owner's.
    fn ask(&mut self, request: impl Fn(&str) -> (Vec<String>, Value)) -> Result<Value> {
        loop {
            let (path, body) = request(&self.properties[0]);
            let path: Vec<&str> = path.iter().map(String::as_str).collect();
            let reply = self.api.send_json(self.api.request("search data", &path, &[])?, Method::POST, &body)?;
            if reply.status != StatusCode::FORBIDDEN || self.properties.len() == 1 {
                return reply.ok();
            }
            self.properties.remove(0);
        }
    }
}
