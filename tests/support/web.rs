//! Sites, feeds and search services on loopback. The services reject what the real ones would.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use serde_json::{Value, json};

use super::telegram::server::{Port, Server};

pub const BRAVE_KEY: &str = "BSA-test-key-0001";

#[derive(Clone, Debug, Default)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn ok(kind: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }.header("content-type", kind)
    }

    pub fn html(body: &str) -> Self {
        Self::ok("text/html", body)
    }

    pub fn json(value: Value) -> Self {
        Self::ok("application/json", value.to_string())
    }

    /// An RSS feed of items, each given as the XML inside its element.
    pub fn rss(items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let items: String = items.into_iter().map(|item| format!("<item>{}</item>", item.as_ref())).collect();
        Self::ok(
            "application/rss+xml",
            format!("<rss version='2.0'><channel><title>A feed</title>{items}</channel></rss>"),
        )
    }

    pub fn redirect(status: u16, to: &str) -> Self {
        Self::status(status).header("location", to)
    }

    /// No answer, ever.
    pub fn hang() -> Self {
        Self::default()
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

#[derive(Clone, Debug)]
pub struct Visit {
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub body: String,
    pub at: Instant,
}

type Rule = Box<dyn Fn(&Visit) -> Reply + Send>;

#[derive(Default)]
struct Site {
    rules: BTreeMap<String, Rule>,
    first: BTreeMap<String, VecDeque<Reply>>,
    visits: Vec<Visit>,
}

pub struct FakeWeb {
    _server: Server,
    port: Port,
    site: Arc<Mutex<Site>>,
}

impl FakeWeb {
    pub fn start() -> Self {
        let (port, site) = (Port::reserve(), Arc::<Mutex<Site>>::default());
        Self { _server: Server::serve(&port, Router::new().fallback(answer).with_state(Arc::clone(&site))), port, site }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.port.address())
    }

    /// The `[research]` section that leads every service here.
    pub fn settings(&self) -> String {
        let lines = ["arxiv", "hn", "brave"].map(|service| format!("{service}_url = '{}'\n", self.url("")));
        format!("[research]\n{}", lines.concat())
    }

    /// Serves a reply at a path, or 304 to a request that has its ETag. Gives the address.
    pub fn serve(&self, path: &str, reply: Reply) -> String {
        self.answer_with(path, move |visit| {
            let etag = reply.headers.iter().find(|(name, _)| *name == "etag").map(|(_, etag)| etag);
            if etag.is_some() && etag == visit.headers.get("if-none-match") {
                Reply::status(304)
            } else {
                reply.clone()
            }
        })
    }

    pub fn answer_with(&self, path: &str, rule: impl Fn(&Visit) -> Reply + Send + 'static) -> String {
        self.site().rules.insert(path.into(), Box::new(rule));
        self.url(path)
    }

    /// Gives a reply once, before the usual one.
    pub fn once(&self, path: &str, reply: Reply) -> &Self {
        self.site().first.entry(path.into()).or_default().push_back(reply);
        self
    }

    pub fn visits(&self) -> Vec<Visit> {
        self.site().visits.clone()
    }

    /// The paths that were asked for since the last call.
    pub fn take_paths(&self) -> Vec<String> {
        self.site().visits.drain(..).map(|visit| visit.path).collect()
    }

    /// arXiv with these papers, newest first: number with version, title and time.
    pub fn arxiv(&self, papers: Vec<(String, String, String)>) {
        self.answer_with("/api/query", move |visit| {
            let (start, size) = (visit.number("start", 0), visit.number("max_results", 10));
            assert_eq!([&visit.query["sortBy"], &visit.query["sortOrder"]], ["submittedDate", "descending"]);
            if size > 2000 || visit.query["search_query"].ends_with("AND") {
                let error = "<entry><id>http://arxiv.org/api/errors#query</id><title>Error</title><summary>malformed query</summary></entry>";
                return arxiv_feed(1, error);
            }
            let entry = |(id, title, time): &(String, String, String)| {
                format!(
                    "<entry><id>http://arxiv.org/abs/{id}</id><title>{title}</title><published>{time}</published>\
                    <link href='http://arxiv.org/pdf/{id}' rel='related'/><link href='http://arxiv.org/abs/{id}' rel='alternate'/></entry>"
                )
            };
            arxiv_feed(papers.len(), &papers.iter().skip(start).take(size).map(entry).collect::<String>())
        });
    }

    /// Hacker News with these hits, newest first.
    pub fn hacker_news(&self, hits: Vec<Value>) {
        self.answer_with("/api/v1/search_by_date", move |visit| {
            assert_eq!(visit.query["tags"], "story");
            let passes = |hit: &&Value| {
                let time = hit["created_at_i"].as_i64().unwrap();
                visit.query["numericFilters"].split(',').all(|filter| match filter.strip_prefix("created_at_i>") {
                    Some(after) => time > after.parse().unwrap(),
                    None => time <= filter.strip_prefix("created_at_i<=").unwrap().parse().unwrap(),
                })
            };
            let (all, size) = (hits.iter().filter(passes).collect::<Vec<_>>(), visit.number("hitsPerPage", 20));
            let start = visit.number("page", 0) * size;
            if start >= 1000 {
                return Reply::json(
                    json!({"hits": [], "nbHits": 0, "message": "you can only fetch the 1000 hits for this query"}),
                );
            }
            let page: Vec<_> = all.iter().skip(start).take(size).collect();
            Reply::json(json!({"hits": page, "nbHits": all.len(), "nbPages": all.len().min(1000).div_ceil(size)}))
        });
    }

    pub fn searxng(&self, results: Value, unresponsive: Value) {
        self.answer_with("/search", move |visit| {
            let range_fits =
                visit.query.get("time_range").is_none_or(|range| ["day", "week", "month", "year"].contains(&&**range));
            if visit.query["q"].is_empty() || visit.query["format"] != "json" || !range_fits {
                return Reply::status(400);
            }
            Reply::json(json!({"query": visit.query["q"], "results": results, "unresponsive_engines": unresponsive}))
        });
    }

    /// Brave with these results. With none, the answer has no `web`.
    pub fn brave(&self, results: Option<Value>) {
        self.answer_with("/res/v1/web/search", move |visit| {
            let query = &visit.query["q"];
            let fits =
                query.chars().count() <= 400 && query.split(' ').count() <= 50 && visit.number("count", 20) <= 20;
            if !fits || visit.headers.get("x-subscription-token").is_none_or(|key| key != BRAVE_KEY) {
                return Reply::status(422);
            }
            Reply::json(
                results.as_ref().map_or(json!({"type": "search"}), |results| json!({"web": {"results": results}})),
            )
        });
    }

    fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }
}

pub fn arxiv_feed(total: usize, entries: &str) -> Reply {
    let total = format!(
        "<opensearch:totalResults xmlns:opensearch='http://a9.com/-/spec/opensearch/1.1/'>{total}</opensearch:totalResults>"
    );
    Reply::ok("application/atom+xml", format!("<feed xmlns='http://www.w3.org/2005/Atom'>{total}{entries}</feed>"))
}

impl Visit {
    fn number(&self, name: &str, default: usize) -> usize {
        self.query.get(name).map_or(default, |number| number.parse().unwrap())
    }
}

async fn answer(State(site): State<Arc<Mutex<Site>>>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let visit = Visit {
        path: request.uri.path().into(),
        query: url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        headers: request
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()))
            .collect(),
        body: String::from_utf8_lossy(&body).into(),
        at: Instant::now(),
    };
    let reply = {
        let mut site = site.lock().unwrap();
        site.visits.push(visit.clone());
        let first = site.first.get_mut(&visit.path).and_then(VecDeque::pop_front);
        first.or_else(|| site.rules.get(&visit.path).map(|rule| rule(&visit))).unwrap_or(Reply::status(404))
    };
    if reply.status == 0 {
        return std::future::pending().await;
    }
    let response = Response::builder().status(reply.status);
    let response = reply.headers.iter().fold(response, |response, (name, value)| response.header(*name, value));
    response.body(Body::from(reply.body)).unwrap()
}
