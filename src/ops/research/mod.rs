//! Research jobs, their runs and their digests.

pub mod digest;
pub mod jobs;
pub mod run;

use url::Url;

use super::App;
use crate::error::Result;
pub use crate::research::page::Page;
use crate::research::{page, web::Web};

/// Fetches an address as readable text with its title, through `online-research`. Never call it inside a write.
///
/// Only an address that the owner gave may be a private one.
pub fn read_page(app: &App, url: Url, from_owner: bool) -> Result<Page> {
    let configured = from_owner.then(|| url.origin());
    page::fetch(&web(app)?, url, configured)
}

fn web(app: &App) -> Result<Web<'_>> {
    Web::open(&app.store, app.gate()?, &app.config.research, app.moment())
}
