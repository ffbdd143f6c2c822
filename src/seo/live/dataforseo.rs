//! Buying search results, search volumes and backlinks from DataForSEO. Each call is billed, so none is repeated.

use base64::Engine;
use serde_json::{Value, json};
use url::Url;

use crate::config::SeoSite;
use crate::egress;
use crate::egress::http::{Request, Route};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, text};
use crate::seo::Outside;
use crate::seo::data::{Edge, Hit, Keyword};

const DONE: u64 = 20000;
const PLACE: &str = "DataForSEO";

pub struct Provider<'a> {
    outside: &'a Outside<'a>,
    site: &'a SeoSite,
    /// In US dollars.
    pub cost: f64,
}

impl<'a> Provider<'a> {
    pub fn new(outside: &'a Outside<'a>, site: &'a SeoSite) -> Self {
        Self { outside, site, cost: 0.0 }
    }

    pub fn results(&mut self, keyword: &str) -> Result<Vec<Hit>> {
        let task = self.localised(json!({"keyword": keyword.replace('%', "%25").replace('+', "%2B"), "depth": 30}));
        let result = self.ask("serp/google/organic/live/regular", &task)?;
        let hit = |item: &Value| {
            Some(Hit {
                place: PLACE.into(),
                search: (keyword.to_lowercase(), self.location().to_lowercase()),
                position: item["rank_group"].as_f64()?,
                url: item["url"].as_str()?.into(),
            })
        };
        Ok(each(&result[0]["items"]).filter(|item| item["type"] == "organic").filter_map(hit).collect())
    }

    pub fn volumes(&mut self) -> Result<Vec<Keyword>> {
        let task = self.localised(json!({"keywords": self.site.keywords}));
        let keyword = |item: &Value| {
            let keyword = item["keyword"].as_str()?.to_lowercase();
            Some(Keyword { place: PLACE.into(), keyword, volume: item["search_volume"].as_f64() })
        };
        Ok(each(&self.ask("keywords_data/google_ads/search_volume/live", &task)?).filter_map(keyword).collect())
    }

    pub fn backlinks(&mut self, domain: &str) -> Result<Vec<Edge>> {
        let result =
            self.ask("backlinks/backlinks/live", &json!({"target": domain, "mode": "one_per_domain", "limit": 1000}))?;
        let edge = |item: &Value| {
            let [from, to, anchor] =
                ["url_from", "url_to", "anchor"].map(|name| item[name].as_str().unwrap_or_default().into());
            Edge { place: PLACE.into(), from, to, anchor }
        };
        Ok(each(&result[0]["items"]).map(edge).collect())
    }

    fn location(&self) -> &str {
        self.site.location.as_deref().unwrap_or("United States")
    }

    fn localised(&self, mut task: Value) -> Value {
        task["location_name"] = self.location().into();
        task["language_code"] = self.site.language.as_deref().unwrap_or("en").into();
        task
    }

    /// The result of one task. Nearly every failure comes with HTTP 200, at one of two levels.
    fn ask(&mut self, path: &str, task: &Value) -> Result<Value> {
        let base = self.outside.config.seo.dataforseo_url.as_ref().map_or("https://api.dataforseo.com", Url::as_str);
        let url = Url::parse(&format!("{}/v3/{path}", base.trim_end_matches('/')));
        let url = url.map_err(|_| Error::invalid("seo.dataforseo_url is not a web address."))?;
        egress::require_encrypted(&url)?;
        let request = Request::new(Route::Axis(Axis::SerpProvider), Sensitivity::Ordinary, "search results", url);
        let mut request = Request { time: std::time::Duration::from_secs(120), ..request }.post_json(&[task])?;
        // With the axis closed, the gate's refusal comes before any talk of a password.
        if self.outside.config.is_open(Axis::SerpProvider) {
            let [Ok(login), Ok(password)] = ["DATAFORSEO_LOGIN", "DATAFORSEO_PASSWORD"].map(std::env::var) else {
                return Err(
                    Error::refused("DataForSEO needs a login.").hint("Set DATAFORSEO_LOGIN and DATAFORSEO_PASSWORD.")
                );
            };
            let secret = base64::engine::general_purpose::STANDARD.encode(format!("{login}:{password}"));
            request = request.header("authorization", &format!("Basic {secret}"))?;
        }
        let mut response = self.outside.gate.send(request)?;
        let mut answer: Value = serde_json::from_slice(&response.bytes()?).unwrap_or_default();
        self.cost += answer["cost"].as_f64().unwrap_or_default();
        let failed = [&answer, &answer["tasks"][0]].into_iter().find(|level| level["status_code"] != DONE);
        if let Some(level) = failed {
            let code = level["status_code"].as_u64().unwrap_or(response.status.as_u16().into());
            let said = text::one_line(level["status_message"].as_str().unwrap_or("It gave no reason."), 200);
            return Err(Error::failed(format!("DataForSEO answered {code}. {said}")).hint(match code {
                401 | 40100 => "Check DATAFORSEO_LOGIN and DATAFORSEO_PASSWORD.",
                402 | 40200 | 40210 => "Check the account's balance.",
                _ => "Try again later.",
            }));
        }
        Ok(answer["tasks"][0]["result"].take())
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
