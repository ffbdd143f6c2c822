//! Where each editor keeps its user's MCP servers and commands.

use std::path::PathBuf;

use strum::{Display, EnumString, VariantNames};

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Editor {
    Claude,
    Cursor,
    Codex,
    Windsurf,
    Opencode,
}

pub(super) struct Places {
    pub settings: Vec<PathBuf>,
    pub commands: PathBuf,
}

impl Editor {
    pub(super) fn places(self) -> Result<Places> {
        let home =
            std::env::home_dir().ok_or_else(|| Error::failed("This user has no home folder.").hint("Set HOME."))?;
        let moved = |variable: &str| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        // On macOS too.
        let config = moved("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let (settings, commands) = match self {
            Self::Claude => match moved("CLAUDE_CONFIG_DIR") {
                Some(folder) => (vec![folder.join(".claude.json")], folder.join("skills")),
                None => (vec![home.join(".claude.json")], home.join(".claude/skills")),
            },
            Self::Cursor => (vec![home.join(".cursor/mcp.json")], home.join(".cursor/skills")),
            Self::Codex => {
                let folder = moved("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
                (vec![folder.join("config.toml")], home.join(".agents/skills"))
            }
            Self::Windsurf => {
                // Its later releases go by the name of Devin, and read their servers from there.
                let (own, later) = (home.join(".codeium/windsurf"), config.join("devin"));
                let folders = [own.clone()].into_iter().chain(later.is_dir().then_some(later));
                (folders.map(|folder| folder.join("mcp_config.json")).collect(), own.join("global_workflows"))
            }
            Self::Opencode => {
                let commented = Some(config.join("opencode/opencode.jsonc")).filter(|path| path.exists());
                (vec![commented.unwrap_or(config.join("opencode/opencode.json"))], config.join("opencode/commands"))
            }
        };
        Ok(Places { settings, commands })
    }

    /// Whether a command is a folder with a `SKILL.md`, rather than one file.
    pub(super) fn has_skills(self) -> bool {
        matches!(self, Self::Claude | Self::Cursor | Self::Codex)
    }

    /// What its user types before a command's name.
    pub fn sigil(self) -> char {
        if self == Self::Codex { '$' } else { '/' }
    }
}
