//! Where each kind of data comes from: a file if there is one, and else the service that has it.

use std::path::Path;
use std::sync::Arc;

use super::data::{Answer, Edge, Exports, Hit, Inspection, Keyword, Search};
use super::live::answers;
use super::live::dataforseo::Provider;
use super::live::search_console::Console;
use super::report::grouped;
use super::site::{Site, crawl, folder};
use super::{Report, address};
use crate::clock::Clock;
use crate::config::{Config, Home, SeoSite};
use crate::egress::http::Gate;
use crate::error::{Error, Result};
use crate::model::{SeoWorkflow, words};
use crate::store::Store;

const CRAWL_PAGES: usize = 500;
/// Google allows 2,000 a day, and each takes seconds.
const INSPECTED_PAGES: usize = 20;
/// Each keyword and prompt costs money.
const MAX_ASKED: usize = 100;

/// What it takes to reach the outside.
pub struct Outside<'a> {
    pub gate: &'a Gate,
    pub home: &'a Home,
    pub config: &'a Arc<Config>,
    pub store: &'a Store,
    pub clock: Clock,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

pub struct Sources<'a> {
    outside: &'a Outside<'a>,
    pub(super) site: &'a SeoSite,
    pub(super) exports: Exports,
    /// The site's host, as given or as its own rows say.
    pub domain: Option<String>,
}

impl<'a> Sources<'a> {
    pub fn open(outside: &'a Outside<'a>, site: &'a SeoSite, workflow: SeoWorkflow) -> Result<Self> {
        if site.keywords.len().max(site.prompts.len()) > MAX_ASKED {
            return Err(Error::invalid(format!(
                "A site can have {MAX_ASKED} keywords and {MAX_ASKED} prompts at most."
            )));
        }
        let exports = if workflow == SeoWorkflow::SchemaAudit {
            Exports::default()
        } else {
            Exports::read(&site.data, &site.previous)?
        };
        let pages = exports.search.0.iter().flat_map(|listing| &listing.rows).filter_map(|row| row.page.as_ref());
        let own = pages
            .chain(exports.inspections.iter().map(|row| &row.url))
            .chain(exports.links.iter().map(|row| &row.from));
        let own = own.chain(exports.backlinks.iter().map(|row| &row.to)).take(1_000);
        let hosts = grouped(own.filter_map(|url| Some((address::host_of(url)?, ()))));
        let given = site.url.as_ref().map(|url| address::host(url).to_owned());
        let usual = hosts.iter().max_by_key(|(_, rows)| rows.len()).map(|(host, _)| host.clone());
        if let (Some(given), Some(usual)) = (&given, &usual)
            && !hosts.keys().any(|host| address::is_under(host, given) || address::is_under(given, host))
        {
            return Err(Error::invalid(format!("The exports are about {usual}, not {given}."))
                .hint("Name this site's with --data."));
        }
        Ok(Self {
            outside,
            site,
            exports,
            domain: given.or(usual).or_else(|| site.data.iter().find_map(|path| property(path))),
        })
    }

    pub(super) fn domain(&self) -> Result<&str> {
        self.domain
            .as_deref()
            .ok_or_else(|| Error::not_found("The rows do not say which site is yours.").hint("Name it with --url."))
    }

    pub(super) fn pages(&self, report: &mut Report) -> Option<Site> {
        let limit = self.site.max_pages.map_or(CRAWL_PAGES, |limit| limit.get().into());
        let site = match (&self.site.folder, &self.site.url) {
            (Some(path), url) => folder::read(path, url.as_ref(), self.outside.progress),
            (None, Some(url)) => crawl::read(self.outside.gate, url, limit, self.outside.progress),
            (None, None) => {
                Err(Error::not_found("There are no HTML pages.").hint("Name the built site's folder, or its address."))
            }
        };
        let site = report.need("The site's pages", site)?;
        let place = self.site.folder.as_ref().map_or_else(|| site.base.to_string(), |path| path.display().to_string());
        report.read.push(format!("{} in {place}", words::count(site.pages.len(), "page")));
        site.gaps.iter().take(5).for_each(|gap| report.lacks("Some pages", gap));
        Some(site)
    }

    /// The pages if they can be had without a crawl, for workflows that can do without them.
    pub(super) fn built_pages(&self, report: &mut Report) -> Option<Site> {
        self.site.folder.as_ref().and_then(|_| self.pages(report))
    }

    fn console(&self, file: &str) -> Result<Console<'_>> {
        let url = self
            .site
            .url
            .as_ref()
            .ok_or_else(|| no_file(file, "the site's address with --url to ask Search Console"))?;
        Ok(Console::new(self.outside, url, self.site.property.as_deref()))
    }

    pub(super) fn search(&self, report: &mut Report) -> Option<Search> {
        if !self.exports.search.0.is_empty() {
            return Some(self.exports.search.clone());
        }
        (self.outside.progress)("Search Console");
        let search =
            self.console("search-analytics.csv or Search Console's export").and_then(|mut console| console.search());
        let search = report.need("Search figures", search.and_then(|search| some(search.0, "Search Console")))?;
        let rows = search.iter().map(|listing| listing.rows.len()).sum();
        report.read.push(format!("{} from Search Console", words::count(rows, "row")));
        Some(Search(search))
    }

    pub(super) fn inspections(&self, site: Option<&Site>, report: &mut Report) -> Option<Vec<Inspection>> {
        if !self.exports.inspections.is_empty() {
            return Some(self.exports.inspections.clone());
        }
        let inspect = |mut console: Console<'_>| {
            let mut urls: Vec<_> = site.into_iter().flat_map(Site::public).map(|(_, page)| &page.url).collect();
            urls.sort_by_key(|url| (url.path().len(), url.as_str()));
            let urls = if urls.is_empty() { self.site.url.iter().collect() } else { urls };
            let chosen = urls.into_iter().take(INSPECTED_PAGES).inspect(|url| (self.outside.progress)(url.as_str()));
            chosen.map(|url| console.inspect(url)).collect::<Result<Vec<_>>>()
        };
        let rows = report.need("Google's index", self.console("url-inspection.csv").and_then(inspect))?;
        report.read.push(format!("the state of {} from Search Console", words::count(rows.len(), "page")));
        Some(rows)
    }

    /// Rows from a file, or else bought for the site's keywords.
    fn bought<T: Clone>(
        &self,
        report: &mut Report,
        (what, file, rows): (&str, &str, &[T]),
        buy: impl FnOnce(&mut Provider<'_>) -> Result<Vec<T>>,
    ) -> Option<Vec<T>> {
        if !rows.is_empty() {
            return Some(rows.to_vec());
        }
        let mut provider = Provider::new(self.outside, self.site);
        let rows = match self.site.url.is_some() && !self.site.keywords.is_empty() && !self.site.buys_nothing {
            true => buy(&mut provider),
            false => Err(no_file(file, "--url and --keyword to ask DataForSEO")),
        };
        if rows.is_ok() || provider.cost > 0.0 {
            report.read.push(format!("{} from DataForSEO for ${:.3}", what.to_lowercase(), provider.cost));
        }
        report.need(what, rows)
    }

    pub(super) fn hits(&self, report: &mut Report) -> Option<Vec<Hit>> {
        self.bought(report, ("Search results", "serp.csv", &self.exports.hits), |provider| {
            let keywords = self.site.keywords.iter().inspect(|keyword| (self.outside.progress)(keyword));
            some(keywords.map(|keyword| provider.results(keyword)).collect::<Result<Vec<_>>>()?.concat(), "DataForSEO")
        })
    }

    pub(super) fn keywords(&self, report: &mut Report) -> Option<Vec<Keyword>> {
        let from_file = ("Search volumes", "keywords.csv", &self.exports.keywords[..]);
        self.bought(report, from_file, |provider| some(provider.volumes()?, "DataForSEO"))
    }

    pub(super) fn backlinks(&self, report: &mut Report) -> Option<Vec<Edge>> {
        self.bought(report, ("Backlinks", "backlinks.csv", &self.exports.backlinks), |provider| {
            provider.backlinks(self.domain()?)
        })
    }

    pub(super) fn answers(&self, report: &mut Report) -> Option<Vec<Answer>> {
        let answers = match (&self.exports.answers[..], &self.site.prompts[..]) {
            ([], []) => Err(no_file("ai-visibility.csv", "--url and --prompt to ask your models")),
            (rows, []) => Ok(rows.to_vec()),
            _ => self.domain().and_then(|domain| answers::ask(self.outside, self.site, domain, report)),
        };
        report.need("Models' answers", answers).filter(|answers| !answers.is_empty())
    }
}

/// The site in the name that Search Console gives a download, as in `https___example.org_-Performance-on-Search-…`.
fn property(path: &Path) -> Option<String> {
    path.iter().rev().take(2).find_map(|name| {
        let (site, _) = name.to_str()?.split_once("-Performance-on-")?;
        address::host_of(site.rsplit("___").next()?.split('_').next()?)
    })
}

fn no_file(file: &str, live: &str) -> Error {
    Error::not_found(format!("Give {file} with --data, or {live}."))
}

fn some<T>(rows: Vec<T>, service: &str) -> Result<Vec<T>> {
    if rows.is_empty() { Err(Error::not_found(format!("{service} has no rows for this site."))) } else { Ok(rows) }
}
