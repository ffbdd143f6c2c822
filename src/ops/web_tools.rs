//! The tools by which a role reads the web, through the gate.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::App;
use crate::agent::{Context, Risk, Tool, ToolOutput, tool};
use crate::error::{Error, Result};
use crate::model::text::one_line;
use crate::research::web::Web;
use crate::research::{page, sources};

const RESULTS: usize = 10;
/// Of a page, in one call.
const PART_BYTES: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
struct Fetch {
    url: String,
    /// Which part of a long page, from 1.
    part: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
}

pub fn all(app: &App) -> Result<[Box<dyn Tool + '_>; 2]> {
    Ok([
        tool("fetch", "Gives the text of a public web page.", Risk::Network, move |args: Fetch, context| {
            on_the_web(app, context, move |web| fetch(web, &args))
        })?,
        tool("web_search", "Searches the web.", Risk::Network, move |args: Search, context| {
            on_the_web(app, context, move |web| search(web, &args.query))
        })?,
    ])
}

fn on_the_web(
    app: &App,
    context: &mut Context<'_>,
    work: impl FnOnce(&Web<'_>) -> Result<String> + Send + 'static,
) -> Result<ToolOutput> {
    let app = app.another()?;
    let text = context.unless_stopped(move || {
        let web = Web::open(&app.store, app.gate()?, &app.config.research, app.moment())?;
        let text = work(&web);
        app.store.write(|tx| web.remember(tx))?;
        text
    })??;
    Ok(ToolOutput::untrusted(text))
}

fn fetch(web: &Web<'_>, Fetch { url, part }: &Fetch) -> Result<String> {
    let url = Url::parse(url.trim()).map_err(|error| Error::invalid(format!("That is no address: {error}.")))?;
    let page = page::fetch(web, url, [])?;
    let parts = page.text.len().div_ceil(PART_BYTES).max(1);
    let part = part.unwrap_or(1).clamp(1, parts);
    let [from, to] = [part - 1, part].map(|edge| page.text.floor_char_boundary(edge * PART_BYTES));
    Ok(format!("{}\n{}\nPart {part} of {parts}\n\n{}", one_line(&page.title, 200), page.url, &page.text[from..to]))
}

fn search(web: &Web<'_>, query: &str) -> Result<String> {
    let entries = sources::search_web(web, query)?;
    let hits = entries.iter().filter_map(|entry| {
        Some(format!("{}\n{}\n{}", one_line(&entry.title, 200), entry.url.as_ref()?, one_line(&entry.text, 400)))
    });
    Ok(hits.take(RESULTS).collect::<Vec<_>>().join("\n\n"))
}
