//! `seo`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::Args;
use url::Url;

use super::{Context, one_of, out};
use crate::chat::Chat;
use crate::error::Result;
use crate::model::{SeoWorkflow, text};
use crate::ops;

const EXPORTS: &str = "\
Exports are CSV or JSON files, known by their columns:
  search-analytics  query or page, clicks, impressions, position; or Search Console's own CSV or zip
  url-inspection    url, coverageState, indexingState, robotsTxtState, pageFetchState
  serp              keyword, position, url, location
  keywords          keyword, searchVolume
  backlinks         sourceUrl, targetUrl, anchor
  ai-visibility     prompt, provider, mentioned, citationPresent, sourceUrls
  link-graph        fromUrl, toUrl, anchor, internal";

#[derive(Debug, Args)]
#[command(after_help = EXPORTS)]
pub struct Seo {
    /// What to look for
    #[arg(value_parser = one_of::<SeoWorkflow>())]
    workflow: SeoWorkflow,
    /// A built site's folder, an export or a folder of them, an address, or a site from the settings
    target: Option<String>,
    /// An export, or a folder of them
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// The same for an earlier period
    #[arg(long, value_name = "PATH")]
    previous: Vec<PathBuf>,
    /// Where the site is published
    #[arg(long, value_parser = site)]
    url: Option<Url>,
    /// What the site is called
    #[arg(long, value_name = "NAME")]
    brand: Option<String>,
    /// A keyword to ask DataForSEO about
    #[arg(long, value_name = "TEXT")]
    keyword: Vec<String>,
    /// A question to put to models
    #[arg(long, value_name = "TEXT")]
    prompt: Vec<String>,
    /// Ask this model, and not all of yours
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// Crawl at most this many addresses [default: 500]
    #[arg(long, value_name = "N")]
    max_pages: Option<NonZeroU16>,
    /// List every page or row of each fault
    #[arg(long)]
    all: bool,
}

fn site(text: &str) -> Result<Url, &'static str> {
    crate::seo::parse_site(text).ok_or("use an address such as https://example.org")
}

pub fn run(context: &Context, args: Seo) -> Result<()> {
    let (app, here) = (&context.open()?, std::env::current_dir()?);
    let unnamed =
        app.config.seo.sites.is_empty().then(|| args.data.first().and_then(|path| path.to_str()).unwrap_or("."));
    let mut target = ops::seo::target(app, args.target.as_deref().or(unnamed), &here)?;
    let site = &mut target.site;
    // agent-bober keeps a project's exports here.
    let imports = here.join(".bober/seo/imports");
    if !args.data.is_empty() {
        site.data.retain(|path| path.is_file());
    } else if imports.is_dir() && (site.data.is_empty() || site.folder.is_some()) {
        site.data.push(imports);
    }
    site.data.extend(args.data.iter().map(|path| here.join(path)));
    site.previous.extend(args.previous);
    site.keywords.extend(args.keyword);
    site.prompts.extend(args.prompt);
    if !args.model.is_empty() {
        site.models = args.model;
    }
    site.url = args.url.or(site.url.take());
    site.brand = args.brand.or(site.brand.take());
    site.max_pages = args.max_pages.or(site.max_pages);
    let spinner = out::spinner();
    let audited =
        ops::seo::run(app, args.workflow, &target, &|at| spinner.set_message(text::one_line(at, 70).into_owned()));
    spinner.finish_and_clear();
    let (audited, cited) = (audited?, if args.all { usize::MAX } else { 3 });
    context.out.show(&audited.json(usize::MAX), || Ok(Chat::in_terminal(app).seo_card(&audited, cited)))
}
