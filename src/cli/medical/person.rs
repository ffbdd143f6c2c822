//! `medical profile` and `medical supplements`.

use clap::Subcommand;
use serde_json::{Value, json};

use crate::cli::{Context, out};
use crate::error::{Error, Result};
use crate::health::advice::cautions;
use crate::health::period;
use crate::health::supplements::Dose;
use crate::model::Card;
use crate::ops::App;
use crate::ops::health::person::{self, Supplement};

#[derive(Debug, Subcommand)]
pub enum ProfileCommand {
    /// Show it
    Show,
    /// Replace one field; an empty value clears it
    Set {
        /// age, sex, conditions, medications, supplements, allergies or goals
        key: String,
        /// For a list, its items between commas
        #[arg(required = true)]
        value: Vec<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum SupplementsCommand {
    /// Begin one, or change its dose or its reminder
    Add {
        /// Such as Vitamin D3
        #[arg(required = true)]
        name: Vec<String>,
        /// Such as "2000 IU"
        #[arg(long)]
        dose: Option<String>,
        /// A time such as 8:00, a repeat such as "every monday at 8", or off
        #[arg(long, value_name = "WHEN")]
        remind: Option<String>,
    },
    /// List what you take
    List {
        /// Also earlier doses, and what you have stopped
        #[arg(long, visible_alias = "history")]
        all: bool,
    },
    /// Stop one, and its reminder; its history stays
    Stop {
        /// As it was added
        #[arg(required = true)]
        name: Vec<String>,
    },
}

pub fn profile(context: &Context, command: ProfileCommand) -> Result<()> {
    let app = &context.open()?;
    let mut before = Vec::new();
    if let ProfileCommand::Set { key, value } = command {
        before = fields(app)?.1;
        person::set(app, &key, &value.join(" "))?;
    }
    let (value, lines) = fields(app)?;
    context.out.show(&value, || {
        let mut card = Card::default();
        lines.iter().for_each(|(name, value)| _ = card.line().faint(format!("{name:13}")).text(value));
        if card.spans.is_empty() {
            card.text("The profile is empty. Begin with: ")
                .code("lodge medical profile set allergies \"penicillin, nuts\"");
        }
        // Someone who meant to add an allergy must see that the others went.
        for (name, value) in before.iter().filter(|line| !lines.contains(*line)) {
            card.gap().text(format!("Replaced in {name}: {value}"));
        }
        Ok(card)
    })
}

/// The profile with the supplements that are being taken, as JSON and as named lines.
fn fields(app: &App) -> Result<(Value, Vec<(&'static str, String)>)> {
    let profile = person::profile(app)?;
    let doses = person::supplements(app)?.into_iter().flat_map(|supplement| supplement.doses);
    let taken: Vec<String> = doses.filter(|dose| dose.until.is_none()).map(|dose| dose.name).collect();
    let (mut value, mut lines) = (json!(profile), profile.lines());
    lines.extend((!taken.is_empty()).then(|| ("supplements", taken.join(", "))));
    value["supplements"] = json!(taken);
    Ok((value, lines))
}

pub fn supplements(context: &Context, command: SupplementsCommand) -> Result<()> {
    let app = &context.open()?;
    let one = match command {
        SupplementsCommand::Add { name, dose, remind } => {
            let added = person::add_supplement(app, &name.join(" "), dose.as_deref(), remind.as_deref())?;
            for caution in cautions::check(&name.join(" "), &person::profile(app).unwrap_or_default()) {
                out::complain("Warning", &Error::refused(caution).hint("Ask your doctor or pharmacist first."));
            }
            added
        }
        SupplementsCommand::Stop { name } => person::stop_supplement(app, &name.join(" "))?,
        SupplementsCommand::List { all } => {
            let mut list = person::supplements(app)?;
            list.retain(|own| all || own.doses.iter().any(|dose| dose.until.is_none()));
            let value: Vec<_> = list.iter().map(|own| own.to_json(app)).collect();
            return context.out.show(&value, || Ok(table(app, &list, all)));
        }
    };
    context.out.show(&one.to_json(app), || Ok(table(app, std::slice::from_ref(&one), true)))
}

fn table(app: &App, list: &[Supplement], with_history: bool) -> Card {
    let day = |time: crate::clock::Timestamp| period::day(time.day(app.config.zone));
    let row = |own: &Supplement, dose: &Dose| {
        let reminder = own.reminder.as_ref().filter(|_| dose.until.is_none());
        let reminder =
            reminder.and_then(|finding| Some(format!("#{} {}", finding.id, finding.details.repeat.as_ref()?)));
        let taken = dose
            .until
            .map_or(format!("since {}", day(dose.since)), |until| format!("{} to {}", day(dose.since), day(until)));
        [dose.name.clone(), dose.dose.clone().unwrap_or_default(), taken, reminder.unwrap_or_default()]
    };
    let rows = list.iter().flat_map(|own| {
        own.doses.iter().filter(|dose| with_history || dose.until.is_none()).map(move |dose| row(own, dose))
    });
    out::table(
        ["Supplement", "Dose", "Taken", "Reminder"],
        rows,
        "None. Add one with: lodge medical supplements add NAME --dose DOSE",
    )
}
