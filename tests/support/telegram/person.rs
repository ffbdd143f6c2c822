//! What a person does and sees in Telegram.

use std::time::Duration;

use serde_json::{Value, json};

use super::chat::{File, Message, user_json};
use super::{CallbackAnswer, FakeTelegram, OWNER};
use crate::support::wait_for;

/// A message about to be sent: by the owner, in their private chat, now, unless told otherwise.
#[must_use = "call `send`"]
pub struct Draft<'a> {
    telegram: &'a FakeTelegram,
    text: String,
    from: i64,
    group: Option<i64>,
    age: Duration,
    forwarded: bool,
    album: Option<&'static str>,
    reply_to: Option<Message>,
    document: Option<File>,
    photo: Option<File>,
    voice: Option<File>,
}

impl Draft<'_> {
    pub fn by(self, user: i64) -> Self {
        Self { from: user, ..self }
    }

    /// A group's id is negative.
    pub fn in_group(self, chat: i64) -> Self {
        assert!(chat < 0, "a group's id is negative");
        Self { group: Some(chat), ..self }
    }

    pub fn sent_ago(self, age: Duration) -> Self {
        Self { age, ..self }
    }

    /// Marks the text as somebody else's.
    pub fn forwarded(self) -> Self {
        Self { forwarded: true, ..self }
    }

    pub fn in_album(self, album: &'static str) -> Self {
        Self { album: Some(album), ..self }
    }

    pub fn replying_to(self, message: &Message) -> Self {
        Self { reply_to: Some(self.telegram.current(message)), ..self }
    }

    /// Attaches a file, which makes the text its caption.
    pub fn with_document(self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { document: Some(File { name: name.to_owned(), bytes: bytes.into() }), ..self }
    }

    pub fn with_photo(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { photo: Some(File { name: "photo.jpg".into(), bytes: bytes.into() }), ..self }
    }

    pub fn with_voice(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { voice: Some(File { name: "voice.oga".into(), bytes: bytes.into() }), ..self }
    }

    pub fn send(self) -> Message {
        self.telegram.shared.change(|state| {
            let now = state.now();
            let date = (now - self.age).timestamp();
            let mut message = state.chats.next_message(self.group.unwrap_or(self.from), self.from, date);
            if let Some(file) = self.document {
                state.chats.attach_document(&mut message, file);
            }
            if let Some(file) = self.photo {
                state.chats.attach_photo(&mut message, file, (800, 600));
            }
            if let Some(file) = self.voice {
                state.chats.attach_voice(&mut message, &file);
            }
            message.set_text(&self.text, command_entities(&self.text));
            if let Some(album) = self.album {
                message.set("media_group_id", json!(album));
            }
            if self.forwarded {
                message
                    .set("forward_origin", json!({"type": "user", "date": date - 3600, "sender_user": user_json(9)}));
            }
            if let Some(original) = &self.reply_to {
                message.set_reply_to(original);
            }
            state.chats.messages.push(message.clone());
            state.updates.push("message", message.json.clone(), now);
            message
        })
    }
}

/// Marks a leading `/command`, as Telegram's apps do.
fn command_entities(text: &str) -> Vec<Value> {
    let name = text.strip_prefix('/').unwrap_or("");
    match name.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_' || c == '@').count() {
        0 => Vec::new(),
        length => vec![json!({"type": "bot_command", "offset": 0, "length": length + 1})],
    }
}

impl FakeTelegram {
    /// The owner writes to the bot.
    pub fn say(&self, text: &str) -> Message {
        self.draft(text).send()
    }

    /// The owner writes to the bot and waits for its next message.
    #[track_caller]
    pub fn ask(&self, text: &str) -> Message {
        self.wait_for_reply(&self.say(text))
    }

    pub fn draft(&self, text: &str) -> Draft<'_> {
        Draft {
            telegram: self,
            text: text.to_owned(),
            from: OWNER,
            group: None,
            age: Duration::ZERO,
            forwarded: false,
            album: None,
            reply_to: None,
            document: None,
            photo: None,
            voice: None,
        }
    }

    /// The sender edits their message.
    pub fn edit(&self, message: &Message, text: &str) {
        self.shared.change(|state| {
            let now = state.now();
            let message = state.chats.find(message.chat, message.id).unwrap();
            message.set_text(text, command_entities(text));
            message.mark_edited(now.timestamp());
            state.updates.push("edited_message", message.json.clone(), now);
        });
    }

    /// Queues `{"update_id": …, kind: body}` as it is, and gives its id unless the bot has opted out of that kind.
    pub fn push_update(&self, kind: &str, body: Value) -> Option<i64> {
        self.shared.change(|state| {
            let now = state.now();
            state.updates.push(kind, body, now)
        })
    }

    /// The owner taps a button and gets the id of the query. The button is taken from `message` as the test holds it,
    /// so it can be one that an edit has since removed.
    #[track_caller]
    pub fn tap(&self, message: &Message, label: &str) -> String {
        self.tap_as(OWNER, message, label)
    }

    #[track_caller]
    pub fn tap_as(&self, user: i64, message: &Message, label: &str) -> String {
        let Some(data) = message.button(label).and_then(|button| button.data.as_ref()) else {
            panic!("no button {label:?} on:\n{message}");
        };
        self.tap_data(user, message, data)
    }

    /// A tap with any callback data, which need not match a button.
    pub fn tap_data(&self, user: i64, message: &Message, data: &str) -> String {
        let message = self.current(message);
        let id = self.shared.change(|state| {
            let id = (4_000_000_000 + state.taps.len() as u64).to_string();
            state.taps.insert(id.clone(), state.now());
            id
        });
        let query = json!({
            "id": id, "from": user_json(user), "chat_instance": message.chat.to_string(), "message": message.json,
            "data": data,
        });
        self.push_update("callback_query", query);
        id
    }

    /// Both sides of a chat, oldest first.
    pub fn chat(&self, chat: i64) -> Vec<Message> {
        self.shared.lock().chats.messages.iter().filter(|message| message.chat == chat).cloned().collect()
    }

    /// What the bot has written to the owner, oldest first.
    pub fn messages(&self) -> Vec<Message> {
        self.chat(OWNER).into_iter().filter(|message| message.from_bot).collect()
    }

    /// The message as it looks after any edits.
    pub fn current(&self, message: &Message) -> Message {
        self.shared.lock().chats.find(message.chat, message.id).unwrap().clone()
    }

    /// Waits for a message to the owner that contains `text`, and gives the newest.
    #[track_caller]
    pub fn wait_for_message(&self, text: &str) -> Message {
        let newest = || self.messages().into_iter().rfind(|message| message.text.contains(text));
        wait_for(&format!("a message containing {text:?}"), newest)
    }

    /// Waits for a message to the owner with such a button, and gives the newest.
    #[track_caller]
    pub fn wait_for_button(&self, label: &str) -> Message {
        let newest = || self.messages().into_iter().rfind(|message| message.button(label).is_some());
        wait_for(&format!("a message with the button {label:?}"), newest)
    }

    /// Waits for the bot's first message after this one, in the same chat.
    #[track_caller]
    pub fn wait_for_reply(&self, to: &Message) -> Message {
        let next = || self.chat(to.chat).into_iter().find(|message| message.from_bot && message.id > to.id);
        wait_for(&format!("a reply to {:?}", to.text), next)
    }

    /// Waits until the message differs from how the test holds it.
    #[track_caller]
    pub fn wait_for_edit(&self, message: &Message) -> Message {
        let edited = || Some(self.current(message)).filter(|current| current.edits > message.edits);
        wait_for(&format!("an edit of {:?}", message.text), edited)
    }

    pub fn callback_answers(&self) -> Vec<CallbackAnswer> {
        self.shared.lock().answers.clone()
    }

    /// Waits for the answer to a tap.
    #[track_caller]
    pub fn wait_for_answer(&self, query: &str) -> CallbackAnswer {
        wait_for("the answer to a tap", || self.callback_answers().into_iter().find(|answer| answer.query == query))
    }

    /// The names in the bot's command menu.
    pub fn menu(&self) -> Vec<String> {
        self.shared.lock().menu.clone()
    }
}
