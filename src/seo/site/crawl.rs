//! A bounded crawl of one site, which obeys its robots.txt.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use texting_robots::Robot;
use url::Url;

use super::page::{resolve, says_noindex};
use super::{Page, Site, Target, named_by, sitemap};
use crate::egress::http::{Fault, Gate, Request, Response, Route, Stage};
use crate::egress::is_loopback;
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity};
use crate::seo::address;

const GAP: Duration = Duration::from_millis(250);
const MAX_TIME: Duration = Duration::from_secs(900);
/// After this many requests in a row without an answer, the site is left alone.
const MAX_SILENCE: usize = 3;

struct Crawler<'a> {
    gate: &'a Gate,
    /// The address that the user gave, which alone may be private.
    given: &'a Url,
    base: Url,
    robots: Vec<u8>,
    robot: Robot,
    deadline: Instant,
}

pub fn read(gate: &Gate, given: &Url, limit: usize, progress: &dyn Fn(&str)) -> Result<Site> {
    let crawler = Crawler::arrive(gate, given)?;
    let sitemaps = sitemap::read(&crawler.base, &crawler.robots, |url| crawler.file(url));
    let (mut pages, mut targets, mut gaps) = (Vec::<Page>::new(), HashMap::new(), Vec::new());
    let (mut waiting, mut seen) = (VecDeque::from([crawler.base.clone()]), HashSet::from([crawler.base.clone()]));
    let (mut listed, mut silence, mut fetched) = (sitemaps.entries.iter(), 0, 0);
    let top = crawler.base.path().rsplit_once('/').map_or("", |(top, _)| top);
    let may_fetch = |url: &Url| crawler.may_fetch(url) && url.path().starts_with(top);
    while let Some(url) =
        waiting.pop_front().or_else(|| listed.find(|url| may_fetch(url) && seen.insert((*url).clone())).cloned())
    {
        if fetched == limit || Instant::now() + crawler.gap() > crawler.deadline {
            let bound = if fetched == limit { "its limit, which --max-pages raises" } else { "15 minutes" };
            gaps.push(format!("The crawl stopped after {fetched} of its addresses, at {bound}."));
            break;
        }
        fetched += 1;
        progress(url.as_str());
        let target = match crawler.visit(&url, &mut pages) {
            Ok(target) => target,
            Err(fault) if fault.stage == Stage::Refused && pages.is_empty() => return Err(fault.into()),
            Err(Fault { stage, error }) => {
                gaps.push(format!("{url}: {}", error.message));
                silence += 1;
                if stage == Stage::Refused || silence == MAX_SILENCE {
                    break;
                }
                continue;
            }
        };
        silence = 0;
        let next: Vec<&Url> = match &target {
            Target::Page(index) => named_by(&pages[*index]).collect(),
            Target::Redirect(to) => vec![to],
            _ => Vec::new(),
        };
        waiting.extend(next.into_iter().filter(|url| may_fetch(url) && seen.insert((*url).clone())).cloned());
        targets.insert(url, target);
    }
    let Crawler { base, robots, .. } = crawler;
    let site = Site { base, is_named: true, is_folder: false, pages, robots, sitemaps, gaps, targets };
    match site.follow(&site.base).0 {
        Target::Page(_) => Ok(site),
        Target::Broken(why) => Err(Error::failed(format!("{} cannot be read: {why}.", site.base))),
        _ => Err(Error::failed(
            site.gaps
                .first()
                .cloned()
                .unwrap_or_else(|| format!("{} leads to no page of its own site that may be crawled.", site.base)),
        )),
    }
}

impl<'a> Crawler<'a> {
    /// Finds where the site lives: it may send visitors on to https or to www, where another robots.txt rules.
    fn arrive(gate: &'a Gate, given: &'a Url) -> Result<Self> {
        let mut crawler = Self::at(gate, given, given.clone())?;
        for _ in 0..3 {
            let moved = redirect(&crawler.get(&crawler.base)?);
            let is_twin = |to: &Url| to.origin() != crawler.base.origin() && address::host(to) == address::host(given);
            let Some(twin) = moved.filter(is_twin) else { break };
            crawler = Self::at(gate, given, twin)?;
        }
        Ok(crawler)
    }

    fn at(gate: &'a Gate, given: &'a Url, base: Url) -> Result<Self> {
        let url = resolve(&base, "/robots.txt").ok_or_else(|| Error::invalid(format!("{base} is not a site.")))?;
        let mut response = gate.send(request(given, url.clone()))?;
        let robots = match response.status.as_u16() {
            200..300 => response.bytes()?,
            status @ 400..500 if status != 429 => Vec::new(),
            status => {
                return Err(Error::failed(format!("{url} answered {status}, so it is not known what may be crawled."))
                    .hint("Try again later."));
            }
        };
        let robot = Robot::new("Lodge", &robots).map_err(|_| Error::failed(format!("{url} cannot be read.")))?;
        if !robot.allowed(base.as_str()) {
            return Err(Error::refused(format!("{url} does not let Lodge crawl {base}."))
                .hint("Allow the user agent Lodge there, or name the built site's folder."));
        }
        Ok(Self { gate, given, base, robots, robot, deadline: Instant::now() + MAX_TIME })
    }

    fn may_fetch(&self, url: &Url) -> bool {
        url.origin() == self.base.origin() && self.robot.allowed(url.as_str())
    }

    fn gap(&self) -> Duration {
        let asked = self.robot.delay.map(|delay| Duration::try_from_secs_f32(delay.max(0.0)).unwrap_or(MAX_TIME));
        asked.unwrap_or_default().clamp(if is_loopback(&self.base) { Duration::ZERO } else { GAP }, MAX_TIME)
    }

    /// Redirects are not followed here, because robots.txt may forbid where they lead.
    fn get(&self, url: &Url) -> Result<Response, Fault> {
        if Instant::now() + self.gap() > self.deadline {
            return Err(Error::failed("The delay that robots.txt asks for does not fit into 15 minutes.").into());
        }
        std::thread::sleep(self.gap());
        self.gate.send(Request { follows_redirects: false, ..request(self.given, url.clone()) })
    }

    fn file(&self, url: &Url) -> Result<Option<Vec<u8>>> {
        let mut url = url.clone();
        for _ in 0..super::MAX_HOPS {
            if !self.may_fetch(&url) {
                return Err(Error::refused("It is on another site, or robots.txt forbids it."));
            }
            let mut response = self.get(&url)?;
            match (response.status.as_u16(), redirect(&response)) {
                (_, Some(next)) => url = next,
                (200, _) => return response.bytes().map(Some),
                (403 | 404 | 410, _) => return Ok(None),
                (status, _) => return Err(Error::failed(format!("It answered {status}."))),
            }
        }
        Ok(None)
    }

    fn visit(&self, url: &Url, pages: &mut Vec<Page>) -> Result<Target, Fault> {
        let mut response = self.get(url)?;
        let is_html = response.header("content-type").is_some_and(|kind| kind.to_lowercase().contains("html"));
        Ok(match (response.status.as_u16(), redirect(&response)) {
            (_, Some(to)) => Target::Redirect(to),
            (200..300, _) if is_html => {
                let html = response.bytes().map_err(|error| Fault { stage: Stage::Sent, error })?;
                let mut page = Page::read(url.clone(), url.to_string(), &html);
                let mut tags = response.headers.get_all("x-robots-tag").iter().filter_map(|tag| tag.to_str().ok());
                page.noindex |= tags.any(says_noindex);
                page.refresh.clone().map_or_else(
                    || {
                        pages.push(page);
                        Target::Page(pages.len() - 1)
                    },
                    Target::Redirect,
                )
            }
            // What needs a login is there.
            (200..300 | 401, _) => Target::File,
            (status, _) if status == 429 || status == 503 && response.header("retry-after").is_some() => {
                return Err(Error::failed("The site asked Lodge to slow down, so the crawl stopped.").into());
            }
            (status, _) => Target::Broken(format!("it answers {status}")),
        })
    }
}

fn request(given: &Url, url: Url) -> Request {
    Request::new(Route::Axis(Axis::SiteCrawl), Sensitivity::Ordinary, "site crawl", url).found_outside([given.origin()])
}

fn redirect(response: &Response) -> Option<Url> {
    resolve(&response.url, response.header("location").filter(|_| response.status.is_redirection())?)
}
