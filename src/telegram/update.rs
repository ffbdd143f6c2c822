//! What Telegram says, read leniently. teloxide's own types lose a whole message over one field that they do not know.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clock::Timestamp;
use crate::model::{FileKind, SentFile};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Update {
    pub update_id: i64,
    pub message: Option<Message>,
    pub edited_message: Option<Message>,
    pub callback_query: Option<Callback>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub message_id: i32,
    date: i64,
    edit_date: Option<i64>,
    pub chat: Chat,
    pub from: Option<User>,
    pub text: Option<String>,
    pub caption: Option<String>,
    #[serde(default, alias = "caption_entities")]
    entities: Vec<Value>,
    pub reply_to_message: Option<Reference>,
    forward_origin: Option<Value>,
    #[serde(flatten)]
    rest: serde_json::Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Callback {
    pub id: String,
    pub from: User,
    pub message: Option<Message>,
    pub data: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chat {
    pub id: i64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct User {
    pub id: i64,
    #[serde(default)]
    pub first_name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reference {
    pub message_id: i32,
    #[serde(default)]
    reply_markup: Value,
}

impl Reference {
    /// The data of its first button.
    pub fn button(&self) -> Option<&str> {
        self.reply_markup.pointer("/inline_keyboard/0/0/callback_data")?.as_str()
    }
}

impl Update {
    /// An update of a shape that Lodge does not know keeps only its number.
    pub fn read(json: &Value) -> Option<Self> {
        Self::deserialize(json)
            .ok()
            .or_else(|| Some(Self { update_id: json["update_id"].as_i64()?, ..Self::default() }))
    }

    /// What tells it from another update with the same number.
    pub fn print(&self) -> String {
        match (self.message.as_ref().or(self.edited_message.as_ref()), &self.callback_query) {
            (Some(message), _) => {
                format!("{} {} {}", message.chat.id, message.message_id, message.edit_date.unwrap_or(message.date))
            }
            (_, Some(callback)) => callback.id.clone(),
            _ => String::new(),
        }
    }
}

impl Message {
    pub fn sent(&self) -> Timestamp {
        Timestamp(self.date.saturating_mul(1000))
    }

    pub fn edited_at(&self) -> Timestamp {
        Timestamp(self.edit_date.unwrap_or(self.date).saturating_mul(1000))
    }

    pub fn is_private(&self) -> bool {
        self.chat.kind == "private"
    }

    /// Its text or caption, followed by the addresses that hide behind its links.
    pub fn words(&self) -> Option<String> {
        let text = self.text.as_deref().or(self.caption.as_deref())?;
        let links = self.entities.iter().filter_map(|entity| entity["url"].as_str());
        Some(std::iter::once(text).chain(links).collect::<Vec<_>>().join(" "))
    }

    /// Whose words it forwards.
    pub fn forwarded_from(&self) -> Option<String> {
        let origin = self.forward_origin.as_ref()?;
        let names = ["/sender_user/first_name", "/sender_user_name", "/sender_chat/title", "/chat/title"];
        Some(names.iter().find_map(|name| origin.pointer(name)?.as_str()).unwrap_or("someone").into())
    }

    /// What it carries besides text, if that is something that its sender would expect to be kept.
    pub fn file(&self) -> Option<SentFile> {
        let field = ["document", "photo", "voice", "audio", "video", "video_note", "sticker", "location", "contact"]
            .into_iter()
            .find(|field| self.rest.contains_key(*field))?;
        let (kind, usual_name) = match field {
            "document" => (FileKind::Document, "file"),
            "photo" => (FileKind::Photo, "photo.jpg"),
            "voice" => (FileKind::Voice, "voice.ogg"),
            other => (FileKind::Other, other),
        };
        // A photo comes in several sizes, the largest last.
        let file = &self.rest[field];
        let file = file.as_array().and_then(|sizes| sizes.last()).unwrap_or(file);
        let text = |name: &str, otherwise: &str| file[name].as_str().unwrap_or(otherwise).to_owned();
        let bytes = file["file_size"].as_u64().unwrap_or_default();
        let album = self.rest.get("media_group_id").and_then(Value::as_str);
        Some(SentFile {
            kind,
            id: text("file_id", ""),
            name: text("file_name", usual_name),
            mime: text("mime_type", ""),
            bytes,
            caption: self.words().unwrap_or_default(),
            sent: self.sent(),
            forwarded_from: self.forwarded_from(),
            group: format!("{}:{}", self.chat.id, album.map_or(self.message_id.to_string(), Into::into)),
            about: None,
        })
    }
}
