//! The settings of the models that Lodge runs itself.

use serde::Deserialize;

/// Each is a name on the model hub, a folder, or empty for none.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LocalModels {
    pub embedding: String,
    pub transcription: String,
}
