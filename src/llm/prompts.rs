//! Prompts: `config/prompts/NAME.md`, unless the home has a `prompts/NAME.md`.

use include_dir::{Dir, include_dir};

use crate::config::Home;
use crate::error::{Error, Result};
use crate::files;

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/prompts");

/// The prompt with each `{{key}}` filled in, in one pass, so that a value which looks like a key stays as it is.
pub fn prompt(home: &Home, name: &str, values: &[(&str, &str)]) -> Result<String> {
    let file = format!("{name}.md");
    let own = home.root().join("prompts").join(&file);
    let template = files::read_own(&own)?
        .or_else(|| EMBEDDED.get_file(&file)?.contents_utf8().map(Into::into))
        .ok_or_else(|| Error::not_found(format!("There is no prompt {name}.")))?;
    let mut parts = template.trim().split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let filled =
            part.split_once("}}").and_then(|(key, rest)| Some([values.iter().find(|(k, _)| *k == key)?.1, rest]));
        text.extend(filled.unwrap_or(["{{", part]));
    }
    Ok(text)
}
