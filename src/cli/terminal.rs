//! The conversation in a terminal, where buttons are numbered choices.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustyline::ExternalPrinter;
use rustyline::error::ReadlineError;

use super::out::{self, Out};
use super::{Context, editor};
use crate::chat::{Answer, Chat, Said, command_names};
use crate::daemon::{self, follower, scheduler};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::model::{Card, Notice, Tap};
use crate::ops::{self, App};
use crate::store::outbox::{self, Message, MessageId, Placement, State};

/// Who answers first in a conversation. What it leaves is a capture or an everyday command.
pub trait Partner {
    fn greeting(&self, app: &App) -> Result<Card>;

    /// Earlier lines, for the editor.
    fn history(&self) -> &[String] {
        &[]
    }

    /// Its own slash commands, for completion.
    fn commands(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn hear(&mut self, _app: &App, _line: &str, _bell: &Bell) -> Result<Option<Answer>> {
        Ok(None)
    }
}

/// Shows something from another thread, once the answer that is being given has ended.
#[derive(Clone)]
pub struct Bell {
    screen: Arc<Mutex<Screen>>,
    show: Arc<Mutex<dyn FnMut(String) + Send>>,
}

impl Bell {
    pub fn ring(&self, card: &Card) {
        let screen = lock(&self.screen);
        lock(&self.show)(screen.out.paint(card) + "\n");
    }
}

struct Everyday;

impl Partner for Everyday {
    fn greeting(&self, app: &App) -> Result<Card> {
        let mut card = Card::default();
        card.bold("Lodge").text(". Write what needs doing, such as: ").code("call the dentist friday 3pm #phone p1");
        card.line().faint("/today shows what is next, /help the rest, and /quit leaves. A number picks a choice.");
        if app.config.telegram.bot_token.is_none() {
            card.line().faint("`lodge init` brings this conversation to Telegram.");
        } else if Lock::try_take(&app.home.lock("daemon"))?.is_some() {
            card.line().faint("The bot is not running; `lodge serve` starts it.");
        }
        Ok(card)
    }
}

/// The conversation, as the keyboard and the scheduler's thread share it.
struct Screen {
    app: App,
    out: Out,
    /// What each number does. An answer starts the numbers again; a notice adds to them, so that none changes under the user's hand.
    choices: Vec<Tap>,
    /// The last message of the outbox that has been shown here.
    seen: MessageId,
    /// What was shown in answer to the user, which the outbox's copy would only repeat.
    last_cards: Vec<String>,
}

pub fn converse(context: &Context) -> Result<()> {
    if context.out.json {
        return Err(
            Error::usage("The conversation has no JSON form.").hint("Name a command; `lodge --help` lists them.")
        );
    }
    attend(context, &mut Everyday)
}

/// Holds a conversation until the owner leaves.
pub fn attend(context: &Context, partner: &mut dyn Partner) -> Result<()> {
    let app = context.open()?;
    let has_bot = app.config.telegram.bot_token.is_some();
    // With a bot, what has been waiting is the bot's to deliver.
    let seen = if has_bot { outbox::last_id(&app.store)? } else { MessageId::default() };
    ops::tick::tick(&app, ops::tick::Lanes::Apart)?;
    writeln!(io::stdout(), "{}\n", context.out.paint(&partner.greeting(&app)?))?;
    let screen =
        Arc::new(Mutex::new(Screen { app, out: context.out, choices: Vec::new(), seen, last_cards: Vec::new() }));

    let print = |text: String| if text.is_empty() { Ok(()) } else { writeln!(io::stdout(), "{text}") };
    print(lock(&screen).notices()?)?;
    if !io::stdin().is_terminal() {
        let bell = keep_time(context, &screen, move |text| drop(print(text)))?;
        while let Some(line) = editor::plain_line()? {
            let Some(answer) = lock(&screen).answer(&line, partner, &bell) else { break };
            print(answer)?;
        }
        return Ok(());
    }
    let commands = partner.commands().into_iter().chain(command_names());
    let mut editor = editor::open(commands, partner.history())?;
    // A terminal without line editing has no prompt to keep intact.
    let mut printer = editor.create_external_printer().ok();
    let bell = keep_time(context, &screen, move |text| match &mut printer {
        Some(printer) => drop(printer.print(format!("\x07{text}\n"))),
        None => drop(print(text)),
    })?;
    let mut was_interrupted = false;
    loop {
        let line = match editor.readline("> ") {
            // The first one only clears the line.
            Err(ReadlineError::Interrupted) if !std::mem::replace(&mut was_interrupted, true) => {
                print("Ctrl-C again, or /quit, leaves.".into())?;
                continue;
            }
            Err(ReadlineError::Eof | ReadlineError::Interrupted) => return Ok(()),
            line => line.map_err(editor::unreadable)?,
        };
        was_interrupted = false;
        let Some(answer) = lock(&screen).answer(&line, partner, &bell) else { return Ok(()) };
        print(answer)?;
    }
}

/// Runs the scheduler on a thread of its own, showing what it has to say, and follows the vaults.
fn keep_time(
    context: &Context,
    screen: &Arc<Mutex<Screen>>,
    show: impl FnMut(String) + Send + 'static,
) -> Result<Bell> {
    let bell = Bell { screen: Arc::clone(screen), show: Arc::new(Mutex::new(show)) };
    if context.clock.fixed.is_some() {
        return Ok(bell);
    }
    let (app, Bell { screen, show }) = (context.open()?, bell.clone());
    // A script's conversation is over before a look at the vaults would be.
    let follower = io::stdin().is_terminal().then(|| app.another().map(follower::spawn)).transpose()?;
    std::thread::spawn(move || {
        let pulse = move |_| {
            follower.iter().for_each(follower::Waker::wake);
            let notices = lock(&screen).notices();
            match notices {
                Ok(text) if text.is_empty() => {}
                Ok(text) => lock(&show)(text),
                Err(error) => out::complain("Warning", &error),
            }
        };
        if let Err(error) = daemon::block_on(scheduler::run(app, pulse)) {
            out::complain("Warning", &error);
        }
    });
    Ok(bell)
}

fn lock<T: ?Sized>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    /// What a typed line leads to, or none if it ends the conversation.
    fn answer(&mut self, line: &str, partner: &mut dyn Partner, bell: &Bell) -> Option<String> {
        match line.trim() {
            "/quit" | "/exit" | "/q" => None,
            "" => Some(String::new()),
            text => Some(
                self.act(text, partner, bell)
                    .unwrap_or_else(|error| self.out.paint(&Card::of(format!("Error: {error}\n")))),
            ),
        }
    }

    fn act(&mut self, text: &str, partner: &mut dyn Partner, bell: &Bell) -> Result<String> {
        self.app.reload()?;
        let chat = Chat::in_terminal(&self.app);
        let number = text.parse::<usize>().ok().filter(|number| *number <= self.choices.len().max(99));
        let mut answer = if let Some(tap) = number.and_then(|number| self.choices.get(number.wrapping_sub(1))) {
            chat.tap(tap)?
        } else if let Some(answer) = partner.hear(&self.app, text, bell)? {
            // The next number may answer a question, and must not pick an old choice.
            self.choices.clear();
            answer
        } else if let Some(number) = number {
            return Ok(format!("There is no choice {number}. To capture a number, write /add {number}\n"));
        } else {
            chat.hear(&Said { text, sent: self.app.now(), forwarded_from: None, reply_to: None })?
        };
        if !answer.errands.is_empty() {
            // What is said before slow work, such as the advice to seek care, does not wait for it.
            for notice in
                answer.replies.extract_if(.., |notice| matches!(notice, Notice::Card(card) if card.buttons.is_empty()))
            {
                chat.render(&notice)?
                    .iter()
                    .try_for_each(|card| writeln!(io::stdout(), "{}\n", self.out.paint(card)))?;
            }
        }
        while let Some(errand) = answer.errands.pop() {
            let more = chat.run_errand(&errand)?;
            answer.replies.extend(more.replies);
            answer.errands.extend(more.errands);
        }
        ops::runs::launch(&self.app)?;
        super::vault::report_unmarked(&self.app)?;
        let cards = answer.in_place.iter().chain(&answer.replies).filter_map(|notice| chat.render(notice).transpose());
        let cards = cards.collect::<Result<Vec<Card>>>()?;
        if cards.is_empty() {
            return Ok(answer.toast.map(|toast| toast + "\n").unwrap_or_default());
        }
        if cards.iter().any(|card| !card.buttons.is_empty() || answer.in_place.is_some()) {
            self.choices.clear();
        }
        self.last_cards = cards.iter().map(Card::plain).collect();
        self.draw(&cards)
    }

    /// What Lodge has said on its own since the last look. Without a bot, showing it here delivers it.
    fn notices(&mut self) -> Result<String> {
        let _ = self.app.reload();
        let (app, chat) = (&self.app, Chat::in_terminal(&self.app));
        let delivers = app.config.telegram.bot_token.is_none();
        let quiet = delivers && app.config.is_quiet(app.now());
        let mut messages =
            outbox::told_since(&app.store, if delivers { MessageId::default() } else { self.seen }, quiet)?;
        messages.retain(|message| !delivers || message.state == State::Waiting);
        let Some(last) = messages.last().map(|message| message.id) else { return Ok(String::new()) };

        let is_flood = messages.iter().filter(|message| message.notice.folds()).count() > Chat::FLOOD;
        // Before anything has been shown here, there is no card to bring up to date.
        let news =
            messages.iter().filter(|message| message.placement != Placement::Refresh || !self.last_cards.is_empty());
        let (folded, single): (Vec<&Notice>, Vec<&Notice>) =
            news.map(|message| &message.notice).partition(|notice| is_flood && notice.folds());
        let mut cards: Vec<Card> = is_flood
            .then(|| chat.summary_card(&folded, self.seen == MessageId::default()))
            .transpose()?
            .into_iter()
            .collect();
        for notice in single {
            let card = chat
                .render(notice)?
                .filter(|card| notice.live_subject().is_none() || !self.last_cards.contains(&card.plain()));
            self.last_cards.extend(card.iter().map(Card::plain));
            cards.extend(card);
        }
        if delivers {
            app.store.write(|tx| {
                messages.iter().try_for_each(|message: &Message| outbox::set_state(tx, message.id, State::Sent))
            })?;
        }
        self.seen = last;
        self.draw(&cards)
    }

    fn draw(&mut self, cards: &[Card]) -> Result<String> {
        let mut drawn = Vec::new();
        for card in cards {
            let mut card = card.clone();
            if let Some(attachment) = card.attachment.take() {
                let path = self.app.home.root().join(&attachment.name);
                crate::files::replace(&path, &attachment.bytes, crate::files::Durability::Rebuildable)?;
                card.line().faint(format!("Saved as {}", path.display()));
            }
            for row in std::mem::take(&mut card.buttons) {
                card.line();
                for button in row {
                    self.choices.push(button.tap);
                    card.code(format!("  [{}]", self.choices.len())).text(format!(" {}", button.label));
                }
            }
            drawn.push(self.out.paint(&card) + "\n");
        }
        Ok(drawn.join("\n"))
    }
}
