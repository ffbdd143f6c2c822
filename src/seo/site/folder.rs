//! Reading a built site from its folder, as a static host would serve it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use url::Url;
use walkdir::WalkDir;

use super::{MAX_HOPS, Page, Site, Target, named_by, sitemap};
use crate::error::{Error, Result};
use crate::files;
use crate::seo::address;
use crate::seo::report::grouped;

const MAX_FILE_BYTES: u64 = 50_000_000;
const MAX_PAGES: usize = 200_000;
/// How many pages are asked where the site is published.
const SAMPLE: usize = 12;
const STAND_IN: &str = "https://site.invalid/";

/// What a generator's project has at its top, and where generators put the site.
const SOURCES: &str = "package.json hugo.toml hugo.yaml config.toml config.yaml mkdocs.yml _config.yml conf.py \
    pelicanconf.py book.toml";
const OUTPUTS: &str = "dist build out _site site public output book _build/html build/html";

/// The built site in a folder, if there is one. A generator's templates are no pages.
pub fn built_in(folder: &Path) -> Option<PathBuf> {
    if SOURCES.split_whitespace().any(|name| folder.join(name).is_file()) {
        let mut places = OUTPUTS.split_whitespace().map(|name| folder.join(name)).chain([folder.to_owned()]);
        return places.find(|place| place.join("index.html").is_file());
    }
    (folder.is_dir() && names(folder).any(|name| is_page(&name))).then(|| folder.into())
}

/// Every file, by its path from the folder.
fn names(folder: &Path) -> impl Iterator<Item = String> {
    let is_published = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name == ".well-known" || !name.starts_with('.') && name != "node_modules"
    };
    let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_published).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(move |entry| Some(entry.path().strip_prefix(folder).ok()?.to_string_lossy().into_owned()))
}

fn is_page(name: &str) -> bool {
    let name = name.to_lowercase();
    // Google's proof of ownership is a line of text with this ending.
    let is_proof = name.starts_with("google") && name.len() == 27;
    (name.ends_with(".html") || name.ends_with(".htm")) && !is_proof
}

pub fn read(folder: &Path, url: Option<&Url>, progress: &(dyn Fn(&str) + Sync)) -> Result<Site> {
    let all: BTreeSet<String> = names(folder).collect();
    let names: Vec<&str> = all.iter().map(String::as_str).filter(|name| is_page(name)).collect();
    if names.is_empty() || names.len() > MAX_PAGES {
        let count = if names.is_empty() { "no".into() } else { format!("more than {MAX_PAGES}") };
        return Err(Error::invalid(format!("{} has {count} HTML pages.", folder.display()))
            .hint("Name the folder into which the site is built, such as public or dist."));
    }
    let bytes =
        |name: &str| all.contains(name).then(|| files::read_bytes(&folder.join(name), MAX_FILE_BYTES)).transpose();
    let page = |base: &Url, name: &str| -> Result<Page> {
        Ok(Page::read(address_of(base, name), name.into(), &bytes(name)?.unwrap_or_default()))
    };
    let stand_in = Url::parse(STAND_IN).expect("it is an address");
    let known = url.map(|url| address_of(url, "")).or_else(|| {
        let sample = names.iter().step_by(names.len().div_ceil(SAMPLE)).filter_map(|name| page(&stand_in, name).ok());
        let listed = || {
            let (_, entries) = sitemap::parse(&String::from_utf8_lossy(&bytes("sitemap.xml").ok()??)).ok()?;
            entries.into_iter().min_by_key(|url| url.path().len())?.join(".").ok()
        };
        published_at(sample).or_else(listed)
    });
    let (is_named, base) = (known.is_some(), known.unwrap_or(stand_in));

    let read_all = |names: &[&str]| -> Vec<Result<Page>> {
        names.iter().inspect(|name| progress(name)).map(|name| page(&base, name)).collect()
    };
    let share = names.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let read: Vec<Result<Page>> = std::thread::scope(|scope| {
        let readers: Vec<_> = names.chunks(share).map(|names| scope.spawn(|| read_all(names))).collect();
        readers.into_iter().flat_map(|reader| reader.join().expect("reading a page does not panic")).collect()
    });
    let mut gaps = Vec::new();
    let pages: Vec<Page> =
        read.into_iter().filter_map(|page| page.map_err(|error| gaps.push(error.message)).ok()).collect();

    let robots = bytes("robots.txt")?.unwrap_or_default();
    let sitemaps = sitemap::read(&base, &robots, |url| {
        let own = within(&base, url).or_else(|| (!is_named).then(|| address::path(url).trim_start_matches('/').into()));
        bytes(&own.ok_or_else(|| Error::invalid("It is on another site."))?)
    });
    let rules = String::from_utf8_lossy(&bytes("_redirects")?.unwrap_or_default()).into_owned();
    let host = Host { base: &base, files: &all, rules: &rules, pages: &pages };
    let mut targets = HashMap::new();
    let named = pages.iter().flat_map(|page| named_by(page).chain(&page.resources).chain([&page.url]));
    for url in named.chain(&sitemaps.entries).chain([&base]) {
        let mut next = Some(url.clone());
        for _ in 0..MAX_HOPS {
            let Some(url) = next.take().filter(|url| !targets.contains_key(url)) else { break };
            let target = host.serve(&url);
            if let Target::Redirect(to) = &target {
                next = Some(to.clone());
            }
            targets.insert(url, target);
        }
    }
    Ok(Site { base, is_named, is_folder: true, pages, robots, sitemaps, gaps, targets })
}

fn address_of(base: &Url, name: &str) -> Url {
    let mut url = base.clone();
    let name = name.strip_suffix("index.html").filter(|rest| rest.is_empty() || rest.ends_with('/')).unwrap_or(name);
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(name.split('/'));
    }
    url
}

/// The address under which most of these pages say that they are.
fn published_at(pages: impl Iterator<Item = Page>) -> Option<Url> {
    let claims = pages.filter_map(|page| {
        let plain = |url: &Url| {
            url.path().trim_end_matches("index.html").trim_end_matches(".html").trim_end_matches('/').to_owned()
        };
        let canonical =
            page.canonicals.first().filter(|url| address::is_web(url) && url.origin() != page.url.origin())?;
        Some((canonical.join(&format!("{}/", plain(canonical).strip_suffix(&plain(&page.url))?)).ok()?, ()))
    });
    grouped(claims).into_iter().rev().max_by_key(|(_, votes)| votes.len()).map(|(base, _)| base)
}

/// An address's path from the site's home, if it is on the site.
fn within(base: &Url, url: &Url) -> Option<String> {
    let (path, top) = (address::path(url), address::path(base));
    let rest = path.strip_prefix(&top).or((path == top.trim_end_matches('/')).then_some(""))?;
    (address::is_web(url) && address::host(url) == address::host(base) && url.port() == base.port())
        .then(|| rest.into())
}

struct Host<'a> {
    base: &'a Url,
    files: &'a BTreeSet<String>,
    /// The text of `_redirects`, which several static hosts obey.
    rules: &'a str,
    /// In the order of their names.
    pages: &'a [Page],
}

impl Host<'_> {
    fn serve(&self, url: &Url) -> Target {
        let Some(path) = within(self.base, url) else { return Target::Unknown };
        let bare = path.trim_end_matches('/');
        let spellings =
            [path.clone(), format!("{bare}/index.html"), format!("{bare}/index.htm"), format!("{bare}.html")];
        let Some(name) =
            spellings.iter().map(|name| name.trim_start_matches('/')).find(|name| self.files.contains(*name))
        else {
            return self.by_rule(url).unwrap_or_else(|| Target::Broken("there is no such file".into()));
        };
        match self.pages.binary_search_by(|page| page.name.as_str().cmp(name)) {
            Ok(index) => self.pages[index].refresh.clone().map_or(Target::Page(index), Target::Redirect),
            Err(_) => Target::File,
        }
    }

    fn by_rule(&self, url: &Url) -> Option<Target> {
        self.rules.lines().find_map(|rule| {
            let mut words = rule.split_whitespace();
            let (from, to, status) = (words.next()?, words.next()?, words.next().unwrap_or("301"));
            let taken = (from.starts_with('/') && !status.starts_with('4')).then(|| taken_by(from, url.path()))??;
            if !status.starts_with('3') {
                return Some(Target::Unknown);
            }
            let to = taken.iter().fold(to.to_owned(), |to, (name, value)| to.replace(name, value));
            super::page::resolve(url, &to).map(Target::Redirect)
        })
    }
}

/// What each placeholder of a rule stands for in a path, longer names first, if the rule covers the path.
fn taken_by<'a>(rule: &'a str, path: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let (mut rest, mut taken) = (path, Vec::new());
    for part in rule.split('/').filter(|part| !part.is_empty()) {
        rest = rest.trim_start_matches('/');
        let (own, after) = rest.split_once('/').unwrap_or((rest, ""));
        rest = if let Some((start, end)) = part.split_once('*') {
            taken.push((":splat", rest.strip_prefix(start)?.strip_suffix(end)?));
            ""
        } else if part.starts_with(':') && !own.is_empty() {
            taken.push((part, own));
            after
        } else {
            (part == own).then_some(after)?
        };
    }
    taken.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    rest.trim_matches('/').is_empty().then_some(taken)
}
