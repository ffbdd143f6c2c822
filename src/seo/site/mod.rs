//! A site's pages and what its addresses lead to, from a folder or a crawl.

pub mod crawl;
pub mod folder;
mod page;
mod sitemap;

use std::collections::HashMap;

pub use folder::built_in;
pub use page::{Page, is_vague};
pub use sitemap::Sitemaps;
use texting_robots::Robot;
use url::Url;

use super::address;

/// Browsers and crawlers give up at about this many redirects.
const MAX_HOPS: usize = 10;

#[derive(Debug)]
pub struct Site {
    /// The address of its home page.
    pub base: Url,
    /// Otherwise `base` only stands in for its address.
    pub is_named: bool,
    pub is_folder: bool,
    pub pages: Vec<Page>,
    pub robots: Vec<u8>,
    pub sitemaps: Sitemaps,
    /// Why some of it was not read.
    pub gaps: Vec<String>,
    targets: HashMap<Url, Target>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Page(usize),
    /// It is there, and is no page.
    File,
    Broken(String),
    Redirect(Url),
    /// It is elsewhere, or was not fetched.
    Unknown,
}

impl Site {
    pub fn is_whole(&self) -> bool {
        self.gaps.is_empty()
    }

    /// What an address leads to in the end, and after how many redirects.
    pub fn follow(&self, url: &Url) -> (Target, usize) {
        let mut url = url;
        for hops in 0..MAX_HOPS {
            match self.targets.get(url) {
                Some(Target::Redirect(next)) => url = next,
                target => return (target.cloned().unwrap_or(Target::Unknown), hops),
            }
        }
        (Target::Broken("its redirects never end".into()), MAX_HOPS)
    }

    pub fn page_at(&self, url: &Url) -> Option<usize> {
        if let Target::Page(index) = self.follow(url).0 { Some(index) } else { None }
    }

    /// Whether a page stands for itself in a search engine.
    pub fn is_indexable(&self, index: usize) -> bool {
        let page = &self.pages[index];
        let is_copy = page.canonicals.first().and_then(|to| self.page_at(to)).is_some_and(|other| other != index);
        !page.noindex && page.refresh.is_none() && !is_copy
    }

    /// Whether its path says that a page is not meant to be found, and no sitemap says otherwise.
    pub fn is_utility(&self, page: &Page) -> bool {
        !self.sitemaps.entries.contains(&page.url)
            && address::is_utility(page.url.path().strip_prefix(self.base.path()).unwrap_or(page.url.path()))
    }

    /// The pages that are meant to be found, with their places in `pages`.
    pub fn public(&self) -> impl Iterator<Item = (usize, &Page)> {
        self.pages.iter().enumerate().filter(|(index, page)| self.is_indexable(*index) && !self.is_utility(page))
    }

    /// An address as evidence cites it.
    pub fn cite(&self, url: &Url) -> String {
        if self.is_folder && url.origin() == self.base.origin() { address::path(url) } else { url.to_string() }
    }

    /// Whether robots.txt lets the crawler of this name fetch an address.
    pub fn permits(&self, crawler: &str) -> impl Fn(&Url) -> bool + use<> {
        let robot = Robot::new(crawler, &self.robots).ok();
        move |url| robot.as_ref().is_none_or(|robot| robot.allowed(url.as_str()))
    }
}

/// The addresses of pages that a page names.
fn named_by(page: &Page) -> impl Iterator<Item = &Url> {
    page.links.iter().map(|link| &link.to).chain(&page.canonicals).chain(&page.translations).chain(&page.refresh)
}
