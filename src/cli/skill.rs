//! `skill`.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::{Value, json};

use super::{Context, out};
use crate::error::{Error, Result};
use crate::files;
use crate::model::text;
use crate::ops::skills::{self, Skill};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the shipped skills and your own
    List,
    /// Print a skill's instructions
    Show {
        /// Its name
        name: String,
    },
    /// Start a skill of your own
    Create {
        /// Lower-case words with hyphens, such as trip-packing
        name: String,
        /// What it does and when to use it; the assistant chooses by this
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        /// Take the instructions from this file, or from standard input for -
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// Let the assistant use a skill
    Enable {
        /// Its name
        name: String,
    },
    /// Keep a skill from the assistant
    Disable {
        /// Its name
        name: String,
    },
    /// Copy a skill's folder, or all the skills in a folder
    Import {
        /// A skill's folder, or a folder of skills
        path: PathBuf,
        /// Overwrite your skills of the same names
        #[arg(long)]
        replace: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    let switch = |name: &str, enabled: bool| {
        let skill = skills::set_enabled(app, name, enabled)?;
        out.say(&skill, format!("{} is {}.", skill.name, if enabled { "enabled" } else { "disabled" }))
    };
    match command {
        Command::List => {
            let all = skills::list(app)?;
            out.show(&all, || Ok(out::table(["Skill", "State", "From", "Description"], all.iter().map(row), "")))
        }
        Command::Show { name } => {
            let skill = skills::get(app, &name)?;
            let (mut value, body) = (json!(skill), skills::load(app, &skill, None)?);
            value["instructions"] = json!(body);
            out.say(&value, format!("{}\n\n{body}", skill.description))
        }
        Command::Create { name, description, from } => {
            let body = from.as_deref().map(|path| files::read_text(path, files::SMALL)).transpose()?;
            let path = skills::create(app, &name, description.as_deref(), body.as_deref())?;
            let next = if body.is_some() { "" } else { " Write its instructions there." };
            out.say(&skills::get(app, &name)?, format!("Created {}.{next}", path.display()))
        }
        Command::Enable { name } => switch(&name, true),
        Command::Disable { name } => switch(&name, false),
        Command::Import { path, replace } => {
            let imported = skills::import(app, &path, replace)?;
            imported.skipped.iter().for_each(|fault| out::complain("Skipped", fault));
            let skipped = Value::from_iter(imported.skipped.iter().map(Error::to_string));
            let value = json!({"imported": imported.names, "disabled": imported.disabled, "skipped": skipped});
            let mut said = format!("Imported {}.", imported.names.join(", "));
            for name in &imported.disabled {
                said += &format!("\n{name} is disabled, as it asks not to be chosen by a model.");
            }
            out.say(&value, said)
        }
    }
}

fn row(skill: &Skill) -> [String; 4] {
    let state = match skill {
        Skill { fault: Some(_), .. } => "faulty",
        Skill { enabled: true, .. } => "enabled",
        _ => "disabled",
    };
    let about = skill.fault.clone().unwrap_or_else(|| text::one_line(&skill.description, 70).into_owned());
    [skill.name.clone(), state.into(), if skill.folder.is_some() { "you" } else { "Lodge" }.into(), about]
}
