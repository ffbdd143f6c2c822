//! The Bot API methods that answer at once.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::chat::{BOT, Button, File, Message, file_json, user_json};
use super::html::{self, Parsed};
use super::request::Request;
use super::state::{CallbackAnswer, Failure, Reply, State, bad_request};

const MIB: usize = 1024 * 1024;
const CHAT_ACTIONS: &str = "typing upload_photo record_video upload_video record_voice upload_voice upload_document \
    choose_sticker find_location record_video_note upload_video_note";

pub(super) fn call(state: &mut State, request: &Request) -> Reply {
    let params = &request.params;
    match request.method.to_lowercase().as_str() {
        "getme" => Ok(me()),
        "getwebhookinfo" => Ok(webhook_info(state)),
        "deletewebhook" => {
            state.updates.webhook.clear();
            if params["drop_pending_updates"] == true {
                state.updates.keep_last(0);
            }
            Ok(true.into())
        }
        "setmycommands" => set_commands(state, params),
        "sendmessage" => send(state, params, |_, _| Ok(())),
        "sendphoto" => send(state, params, |state, message| {
            let file = input_file(state, request, "photo", 10 * MIB)?;
            let size = photo_size(&file.bytes)?;
            state.chats.attach_photo(message, file, size);
            Ok(())
        }),
        "senddocument" => send(state, params, |state, message| {
            let file = input_file(state, request, "document", 50 * MIB)?;
            state.chats.attach_document(message, file);
            Ok(())
        }),
        "editmessagetext" => edit(state, params, |state, message| {
            require(!message.has_file(), "there is no text in the message to edit")?;
            write_text(state, message, params)
        }),
        "editmessagereplymarkup" => edit(state, params, |_, _| Ok(())),
        "answercallbackquery" => answer_callback(state, params),
        "sendchataction" => {
            chat(state, params)?;
            let known = CHAT_ACTIONS.split(' ').any(|action| params["action"] == action);
            require(known, "wrong parameter action in request").map(|()| true.into())
        }
        "getfile" => get_file(state, text(&params["file_id"])),
        _ => Err(Failure::Api(404, "Not Found".to_owned())),
    }
}

fn require(holds: bool, otherwise: &str) -> Reply<()> {
    if holds { Ok(()) } else { Err(bad_request(otherwise)) }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn me() -> Value {
    let mut me = user_json(BOT);
    me["can_join_groups"] = true.into();
    for flag in
        ["can_read_all_group_messages", "supports_inline_queries", "can_connect_to_business", "has_main_web_app"]
    {
        me[flag] = false.into();
    }
    me
}

fn webhook_info(state: &mut State) -> Value {
    let now = state.now();
    let updates = &mut state.updates;
    let pending = updates.peek(now, usize::MAX).len();
    let mut info = json!({"url": updates.webhook, "has_custom_certificate": false, "pending_update_count": pending});
    if !updates.allowed.is_empty() {
        info["allowed_updates"] = json!(updates.allowed);
    }
    info
}

fn set_commands(state: &mut State, params: &Value) -> Reply {
    let commands = params["commands"].as_array().ok_or_else(|| bad_request("can't parse commands JSON object"))?;
    require(commands.len() <= 100, "BOT_COMMANDS_TOO_MUCH")?;
    for command in commands {
        let name = text(&command["command"]);
        let plain = name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        require(plain && (1..=32).contains(&name.len()), "BOT_COMMAND_INVALID")?;
        let length = text(&command["description"]).chars().count();
        require((1..=256).contains(&length), "BOT_COMMAND_DESCRIPTION_INVALID")?;
    }
    state.menu = commands.iter().map(|command| text(&command["command"]).to_owned()).collect();
    Ok(true.into())
}

fn chat(state: &State, params: &Value) -> Reply<i64> {
    require(!params["chat_id"].is_null(), "chat_id is empty")?;
    let id = params["chat_id"].as_i64().or_else(|| text(&params["chat_id"]).parse().ok());
    id.filter(|&id| state.chats.exists(id)).ok_or_else(|| bad_request("chat not found"))
}

fn send(state: &mut State, params: &Value, attach: impl FnOnce(&mut State, &mut Message) -> Reply<()>) -> Reply {
    let mut message = state.chats.next_message(chat(state, params)?, BOT, state.now().timestamp());
    attach(state, &mut message)?;
    write_text(state, &mut message, params)?;
    write_buttons(&mut message, &params["reply_markup"])?;
    let reply = &params["reply_parameters"];
    if let Some(id) = reply["message_id"].as_i64() {
        match state.chats.find(message.chat, id) {
            Some(original) => message.set_reply_to(original),
            None => require(reply["allow_sending_without_reply"] == true, "message to be replied not found")?,
        }
    }
    message.silent = params["disable_notification"] == true;
    state.chats.messages.push(message.clone());
    Ok(message.json)
}

fn edit(state: &mut State, params: &Value, change: impl FnOnce(&mut State, &mut Message) -> Reply<()>) -> Reply {
    let (chat, id) = (chat(state, params)?, params["message_id"].as_i64().unwrap_or(0));
    let before = state.chats.find(chat, id).ok_or_else(|| bad_request("message to edit not found"))?.clone();
    require(before.from_bot, "message can't be edited")?;
    let mut message = before.clone();
    change(state, &mut message)?;
    write_buttons(&mut message, &params["reply_markup"])?;
    require(
        message.json != before.json,
        "message is not modified: specified new message content and reply markup are exactly the same as a current \
         content and reply markup of the message",
    )?;
    message.mark_edited(state.now().timestamp());
    *state.chats.find(chat, id).expect("it was found above") = message.clone();
    Ok(message.json)
}

/// Sets the text, or the caption if the message has a file.
fn write_text(state: &mut State, message: &mut Message, params: &Value) -> Reply<()> {
    let (field, limit, too_long) = match message.has_file() {
        true => ("caption", 1024, "message caption is too long"),
        false => ("text", 4096, "message is too long"),
    };
    let raw = text(&params[field]);
    require(raw.len() <= 32_768, "text is too long")?;
    let is_html = text(&params["parse_mode"]).eq_ignore_ascii_case("html");
    require(is_html || text(&params["parse_mode"]).is_empty(), "unsupported parse_mode")?;
    let parsed = match is_html {
        true => html::parse(raw).map_err(|why| bad_request(format!("can't parse entities: {why}")))?,
        false => Parsed::plain(raw),
    };
    if parsed.unescaped {
        state.violations.push(format!("HTML with an unescaped & or >: {raw}"));
    }
    let (shown, entities) = parsed.trimmed();
    require(!shown.is_empty() || message.has_file(), "message text is empty")?;
    require(shown.chars().count() <= limit, too_long)?;
    // Telegram's exact bound is unpublished; messages full of links fail near this size.
    require(entities.iter().map(|entity| text(&entity["url"]).len()).sum::<usize>() <= 9_500, "ENTITIES_TOO_LONG")?;
    message.set_text(shown, entities);
    message.html = is_html.then(|| raw.to_owned());
    Ok(())
}

/// Replaces the inline keyboard, so that an edit without one removes the buttons.
fn write_buttons(message: &mut Message, markup: &Value) -> Reply<()> {
    let rows = markup["inline_keyboard"].as_array().into_iter().flatten().filter_map(Value::as_array);
    let rows: Vec<_> = rows.filter(|row| !row.is_empty()).collect();
    message.buttons = rows.iter().map(|row| row.iter().map(button).collect()).collect::<Reply<_>>()?;
    message.set("reply_markup", if rows.is_empty() { Value::Null } else { json!({"inline_keyboard": rows}) });
    Ok(())
}

fn button(button: &Value) -> Reply<Button> {
    let (label, data) = (text(&button["text"]), button["callback_data"].as_str());
    require(!label.is_empty(), "can't parse inline keyboard button: Can't find field \"text\"")?;
    match (data, button["url"].as_str()) {
        (Some(data), _) => require((1..=64).contains(&data.len()), "BUTTON_DATA_INVALID")?,
        (None, Some(link)) => {
            let valid = url::Url::parse(link).is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "tg"));
            require(valid, "BUTTON_URL_INVALID")?;
        }
        (None, None) => return Err(bad_request("text buttons are unallowed in the inline keyboard")),
    }
    Ok(Button { label: label.to_owned(), data: data.map(str::to_owned) })
}

/// An upload, or a file that Telegram already has. The fake fetches no URL.
fn input_file(state: &State, request: &Request, field: &str, limit: usize) -> Reply<File> {
    let reference = text(&request.params[field]);
    require(!reference.is_empty(), &format!("there is no {field} in the request"))?;
    let file = match reference.strip_prefix("attach://") {
        Some(name) => request.uploads.get(name),
        None => state.chats.files.get(reference),
    };
    match file.ok_or_else(|| bad_request("wrong file identifier/HTTP URL specified"))? {
        file if file.bytes.is_empty() => Err(bad_request("file must be non-empty")),
        file if file.bytes.len() > limit => Err(Failure::Api(413, "Request Entity Too Large".to_owned())),
        file => Ok(file.clone()),
    }
}

/// Reads the header of a PNG, the only kind of picture that Lodge sends.
fn photo_size(png: &[u8]) -> Reply<(u32, u32)> {
    require(png.starts_with(b"\x89PNG\r\n\x1a\n") && png.len() >= 24, "IMAGE_PROCESS_FAILED")?;
    let [width, height] = [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()));
    let (short, long) = (u64::from(width.min(height)), u64::from(width.max(height)));
    require(short > 0 && short + long <= 10_000 && long <= 20 * short, "PHOTO_INVALID_DIMENSIONS")?;
    Ok((width, height))
}

fn answer_callback(state: &mut State, params: &Value) -> Reply {
    const INVALID: &str = "query is too old and response timeout expired or query ID is invalid";
    let (query, notice) = (text(&params["callback_query_id"]).to_owned(), text(&params["text"]).to_owned());
    require(notice.chars().count() <= 200, "MESSAGE_TOO_LONG")?;
    let tapped = *state.taps.get(&query).ok_or_else(|| bad_request(INVALID))?;
    let answered = state.answers.iter().any(|answer| answer.query == query);
    let shown = !answered && state.now() - tapped <= TimeDelta::seconds(15);
    state.answers.push(CallbackAnswer { query, text: notice, alert: params["show_alert"] == true, shown });
    require(shown, INVALID).map(|()| true.into())
}

fn get_file(state: &State, id: &str) -> Reply {
    let file = state.chats.files.get(id).ok_or_else(|| bad_request("invalid file_id"))?;
    require(file.bytes.len() <= 20 * MIB, "file is too big")?;
    let mut info = file_json(id, file);
    info["file_path"] = format!("documents/{id}").into();
    Ok(info)
}
