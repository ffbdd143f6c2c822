//! What one file says, before any other file is looked at.

use serde::{Deserialize, Serialize};

use crate::codebase::ending_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
pub enum Language {
    Go,
    JavaScript,
    Python,
    Rust,
    TypeScript,
}

/// Whether a file is markup with scripts in it.
pub(super) fn is_component(path: &str) -> bool {
    matches!(ending_of(path), "vue" | "svelte")
}

impl Language {
    pub(super) fn of(path: &str) -> Option<Self> {
        Some(match ending_of(path) {
            "go" => Self::Go,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "py" => Self::Python,
            "rs" => Self::Rust,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            _ if is_component(path) => Self::TypeScript,
            _ => return None,
        })
    }

    /// Languages of one family import each other's files.
    pub(super) fn family(self) -> Self {
        if self == Self::TypeScript { Self::JavaScript } else { self }
    }

    /// Whether importing a file runs it, and its functions are values like any other.
    pub(super) fn is_dynamic(self) -> bool {
        !matches!(self, Self::Go | Self::Rust)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// The code that stands outside any definition.
    File,
    Module,
    Type,
    Interface,
    Function,
    Method,
    Macro,
    Value,
    Test,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Facts {
    pub lines: usize,
    pub is_partial: bool,
    /// The first sentence of its opening documentation.
    pub about: String,
    pub definitions: Vec<Definition>,
    /// A type, one of its fields, and the path of that field's type.
    pub fields: Vec<[String; 3]>,
    pub imports: Vec<Import>,
    pub mentions: Vec<Mention>,
    /// For a manifest: the name by which others import its folder, and the file that they then get.
    pub package: Option<(String, String)>,
    /// For a `tsconfig.json`: each pattern of imports, and the path that it stands for.
    pub aliases: Vec<(String, String)>,
    /// The name in a Go file's `package` line, which need not be its folder's.
    pub go_package: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Definition {
    pub name: String,
    pub owner: Option<String>,
    pub kind: Kind,
    pub line: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Import {
    /// The name that it brings in: [`EVERYTHING`], or empty for none.
    pub name: String,
    /// As written. Empty for the file's own scope.
    pub module: String,
    /// Names with dots between, from that module on.
    pub path: String,
    pub line: usize,
}

pub(super) const EVERYTHING: &str = "*";
/// What a JavaScript module is when it is used as a value.
pub(super) const DEFAULT: &str = "default";

/// A name in use: the names that lead to it with dots between, the definition that it is in, its line and its form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Mention(pub String, pub Option<usize>, pub usize, pub Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Form {
    Name,
    Call,
    /// Of a value, whose type begins the path if it is known.
    Member,
}
