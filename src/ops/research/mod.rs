//! Research jobs, their runs and their digests.

pub mod digest;
pub mod jobs;
pub mod run;

use url::Url;

use super::App;
use crate::error::Result;
use crate::research::page::{self, Page};
use crate::research::web::Web;

/// Fetches an address that the owner gave, which may be a private one, as readable text. Never call it inside a write.
pub(super) fn read_page(app: &App, url: Url) -> Result<Page> {
    let configured = [url.origin()];
    page::fetch(&web(app)?, url, configured)
}

fn web(app: &App) -> Result<Web<'_>> {
    Web::open(&app.store, app.gate()?, &app.config.research, app.moment())
}
