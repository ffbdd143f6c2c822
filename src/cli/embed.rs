//! `vault embed`.

use clap::Args;
use serde_json::json;

use super::{Context, approvals, import, note};
use crate::error::Result;
use crate::model::{Actor, words};
use crate::ops::embedding::{self, Embedded, Outcome};

#[derive(Debug, Args)]
pub struct Embed {
    /// Erase the embeddings, and withdraw the approval of a cloud model
    #[arg(long)]
    forget: bool,
    #[arg(long, hide = true)]
    background: bool,
}

pub fn run(context: &Context, args: &Embed) -> Result<()> {
    let app = &mut context.open()?;
    if args.background {
        return embedding::in_background(app);
    }
    if args.forget {
        embedding::forget(app)?;
        let sentence = "The embeddings are erased. A local model makes them again for as long as it is set up.";
        return context.out.say(&json!({"forgotten": true}), sentence);
    }
    note::with_spinner("Getting the model", |progress| embedding::download(app, progress))?;
    match import::with_progress(|progress| embedding::run(app, &Actor::Cli, progress))? {
        Outcome::Waits(approval) => approvals::ask(context, app, &approval),
        Outcome::Embedded(done) => {
            let Embedded { model, passages, added, withheld } = &done;
            let mut sentence = format!("{}, {added} newly embedded with {model}.", words::count(*passages, "passage"));
            if *withheld > 0 {
                sentence +=
                    &format!(" Left out, as the model is not local: {}.", words::count(*withheld, "private one"));
            }
            context.out.say(&done, sentence)
        }
    }
}
