//! The messages in each chat, as they look now.

use std::collections::HashMap;
use std::fmt;

use serde_json::{Value, json};

use super::{BOT_USERNAME, OWNER};

pub(super) const BOT: i64 = 7_000_000_001;

/// A message at one moment. It displays as its text, then a line of `[Label]`s for each row of buttons.
#[derive(Clone, Debug, Default)]
pub struct Message {
    pub id: i64,
    pub chat: i64,
    pub from_bot: bool,
    /// The text or caption as the person reads it, without markup.
    pub text: String,
    /// What the bot sent, if it used the HTML parse mode.
    pub html: Option<String>,
    pub buttons: Vec<Vec<Button>>,
    /// Sent without a notification.
    pub silent: bool,
    pub edits: usize,
    pub reply_to: Option<i64>,
    pub photo: Option<File>,
    pub document: Option<File>,
    /// The Bot API's `Message`.
    pub json: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Button {
    pub label: String,
    /// `None` for a link.
    pub data: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Message {
    pub fn labels(&self) -> Vec<&str> {
        self.buttons.iter().flatten().map(|button| button.label.as_str()).collect()
    }

    /// The button with this label, else the first whose label contains it.
    pub fn button(&self, label: &str) -> Option<&Button> {
        let all = || self.buttons.iter().flatten();
        all().find(|button| button.label == label).or_else(|| all().find(|button| button.label.contains(label)))
    }

    /// Sets an optional field of the JSON form, which Telegram leaves out when it is null or empty.
    pub(super) fn set(&mut self, field: &str, value: Value) {
        if value.is_null() || value == "" || value == json!([]) {
            self.json.as_object_mut().unwrap().remove(field);
        } else {
            self.json[field] = value;
        }
    }

    pub(super) fn has_file(&self) -> bool {
        self.photo.is_some() || self.document.is_some() || self.json.get("voice").is_some()
    }

    pub(super) fn set_text(&mut self, text: &str, entities: Vec<Value>) {
        let fields = if self.has_file() { ["caption", "caption_entities"] } else { ["text", "entities"] };
        self.text = text.to_owned();
        self.set(fields[0], text.into());
        self.set(fields[1], entities.into());
    }

    pub(super) fn set_reply_to(&mut self, original: &Message) {
        let mut quoted = original.clone();
        quoted.set("reply_to_message", Value::Null);
        self.reply_to = Some(original.id);
        self.set("reply_to_message", quoted.json);
    }

    pub(super) fn mark_edited(&mut self, date: i64) {
        self.edits += 1;
        self.set("edit_date", date.into());
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        for row in &self.buttons {
            let labels: Vec<_> = row.iter().map(|button| format!("[{}]", button.label)).collect();
            write!(f, "\n{}", labels.join(" "))?;
        }
        Ok(())
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({} bytes)", self.name, self.bytes.len())
    }
}

pub(super) fn user_json(id: i64) -> Value {
    match id {
        BOT => json!({"id": id, "is_bot": true, "first_name": "Lodge", "username": BOT_USERNAME}),
        _ => json!({"id": id, "is_bot": false, "first_name": first_name(id), "language_code": "en"}),
    }
}

fn first_name(id: i64) -> &'static str {
    if id == OWNER { "Owner" } else { "Other" }
}

#[derive(Default)]
pub(super) struct Chats {
    /// Of all chats, oldest first.
    pub messages: Vec<Message>,
    /// By `file_id`.
    pub files: HashMap<String, File>,
}

impl Chats {
    /// A bot can write only where someone has written to it.
    pub fn exists(&self, chat: i64) -> bool {
        chat == OWNER || self.messages.iter().any(|message| message.chat == chat)
    }

    pub fn find(&mut self, chat: i64, id: i64) -> Option<&mut Message> {
        self.messages.iter_mut().rev().find(|message| message.chat == chat && message.id == id)
    }

    /// The chat's next message, still empty and not yet in the chat. Ids are unique within one chat only.
    pub fn next_message(&self, chat: i64, from: i64, date: i64) -> Message {
        let id = self.messages.iter().rev().find(|message| message.chat == chat).map_or(1, |last| last.id + 1);
        let chat_json = match chat {
            ..0 => json!({"id": chat, "type": "group", "title": "Group"}),
            _ => json!({"id": chat, "type": "private", "first_name": first_name(chat)}),
        };
        let json = json!({"message_id": id, "date": date, "chat": chat_json, "from": user_json(from)});
        Message { id, chat, from_bot: from == BOT, json, ..Message::default() }
    }

    pub fn attach_document(&mut self, message: &mut Message, file: File) {
        let mut document = self.store(&file);
        document["file_name"] = file.name.as_str().into();
        message.set("document", document);
        message.document = Some(file);
    }

    pub fn attach_photo(&mut self, message: &mut Message, file: File, (width, height): (u32, u32)) {
        let mut size = self.store(&file);
        size["width"] = width.into();
        size["height"] = height.into();
        message.set("photo", json!([size]));
        message.photo = Some(file);
    }

    pub fn attach_voice(&mut self, message: &mut Message, file: &File) {
        let mut voice = self.store(file);
        (voice["duration"], voice["mime_type"]) = (3.into(), "audio/ogg".into());
        message.set("voice", voice);
    }

    fn store(&mut self, file: &File) -> Value {
        let id = format!("file_{}", self.files.len());
        self.files.insert(id.clone(), file.clone());
        file_json(&id, file)
    }
}

pub(super) fn file_json(id: &str, file: &File) -> Value {
    json!({"file_id": id, "file_unique_id": format!("unique_{id}"), "file_size": file.bytes.len()})
}
