//! The fake Bot API keeps Telegram's rules, so that the tests built on it mean something.

use std::io::Seek;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use teloxide::net::Download;
use teloxide::prelude::*;
use teloxide::types::{
    BotCommand, ChatAction, InlineKeyboardButton, InlineKeyboardMarkup, InputFile, ParseMode, ReplyParameters,
    UpdateKind,
};

use crate::support::telegram::{OWNER, TOKEN};
use crate::support::{FakeTelegram, Fault, public_data, wait_for};

/// The header of a PNG of 4 by 3 pixels.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\0\x04\0\0\0\x03";

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build().unwrap()
}

fn bot(telegram: &FakeTelegram, token: &str) -> Bot {
    Bot::with_client(token, client()).set_api_url(telegram.url().parse().unwrap())
}

fn try_call(telegram: &FakeTelegram, method: &str, params: Value) -> reqwest::Result<Value> {
    let request = client().post(format!("{}/bot{TOKEN}/{method}", telegram.url())).json(&params);
    block_on(async { request.send().await?.json().await })
}

fn call(telegram: &FakeTelegram, method: &str, params: Value) -> Value {
    try_call(telegram, method, params).unwrap()
}

/// The ids that a poll gets, late enough after the last one to escape the throttle.
fn poll(telegram: &FakeTelegram, params: Value) -> Vec<i64> {
    telegram.advance(Duration::from_secs(3));
    let reply = call(telegram, "getUpdates", params);
    reply["result"].as_array().unwrap().iter().map(|update| update["update_id"].as_i64().unwrap()).collect()
}

fn card(text: &str, data: &str) -> Value {
    let markup = json!({"inline_keyboard": [[{"text": "✓ Done", "callback_data": data}]]});
    json!({"chat_id": OWNER, "text": text, "parse_mode": "HTML", "reply_markup": markup})
}

#[test]
fn only_an_offset_confirms_and_a_stale_one_does_not() {
    let telegram = FakeTelegram::start();
    telegram.restart_update_ids(70);
    for text in ["a", "b", "c", "d"] {
        telegram.say(text);
    }
    assert_eq!(poll(&telegram, json!({"limit": 2})), [70, 71]);
    assert_eq!(poll(&telegram, json!({"offset": 71})), [71, 72, 73]);
    assert_eq!(poll(&telegram, json!({"offset": 85})), [71, 72, 73]);
    assert_eq!(poll(&telegram, json!({"offset": -1})), [73]);
    assert_eq!(poll(&telegram, json!({"offset": 74})), [0; 0]);

    telegram.restart_update_ids(5);
    telegram.say("e");
    assert_eq!(poll(&telegram, json!({"offset": 74})), [5]);
}

#[test]
fn the_same_offset_at_once_gets_one_update() {
    let telegram = FakeTelegram::start();
    telegram.say("a");
    telegram.say("b");
    let count = || call(&telegram, "getUpdates", json!({}))["result"].as_array().unwrap().len();
    assert_eq!(count(), 2);
    wait_for("two polls within half a second", || (count() == 1).then_some(()));
}

#[test]
fn taps_expire_long_before_messages() {
    let telegram = FakeTelegram::start();
    call(&telegram, "sendMessage", card("card", "1"));
    let query = telegram.tap(&telegram.messages()[0], "Done");
    telegram.say("a");
    assert_eq!(telegram.advance(Duration::from_secs(100)).unconfirmed().len(), 2);
    assert_eq!(call(&telegram, "answerCallbackQuery", json!({"callback_query_id": query}))["error_code"], 400);
    assert!(!telegram.wait_for_answer(&query).shown);
    assert_eq!(telegram.advance(Duration::from_secs(52)).unconfirmed().len(), 1);
    assert_eq!(telegram.advance(Duration::from_secs(24 * 3600)).unconfirmed().len(), 0);
}

#[test]
fn allowed_updates_are_remembered() {
    let telegram = FakeTelegram::start();
    poll(&telegram, json!({"allowed_updates": ["callback_query"]}));
    poll(&telegram, json!({}));
    telegram.say("lost");
    assert_eq!(poll(&telegram, json!({"allowed_updates": []})).len(), 0);
    telegram.say("kept");
    assert_eq!(poll(&telegram, json!({})).len(), 1);
}

#[test]
fn the_older_poller_gets_the_conflict_and_the_newer_the_message() {
    let telegram = FakeTelegram::start();
    let long_poll = || call(&telegram, "getUpdates", json!({"timeout": 50}));
    thread::scope(|scope| {
        let older = scope.spawn(long_poll);
        telegram.wait_until_polling();
        let newer = scope.spawn(long_poll);
        assert_eq!(older.join().unwrap()["error_code"], 409);
        telegram.say("hello");
        assert_eq!(newer.join().unwrap()["result"][0]["message"]["text"], "hello");
    });

    telegram.advance(Duration::from_secs(3)).set_webhook("https://example.org/hook");
    assert!(long_poll()["description"].as_str().unwrap().contains("webhook is active"));
    call(&telegram, "deleteWebhook", json!({}));
    assert_eq!(poll(&telegram, json!({})).len(), 1);
}

#[test]
fn sends_are_held_to_telegrams_limits() {
    let telegram = FakeTelegram::start();
    let cases = [
        (card(&format!("<b>{}</b>", "&lt;".repeat(4096)), &"d".repeat(64)), None),
        (card(&"é".repeat(4097), "d"), Some("message is too long")),
        (card("<b> </b>", "d"), Some("message text is empty")),
        (card("x", &"é".repeat(33)), Some("BUTTON_DATA_INVALID")),
        (card("a<br>b", "d"), Some("Unsupported start tag \"br\"")),
        (card("1 < 2", "d"), Some("Unsupported start tag \"\"")),
        (card("<b>a", "d"), Some("Can't find end tag")),
        (card("<b><i>a</b></i>", "d"), Some("Unmatched end tag")),
        (card("a</b>", "d"), Some("Unexpected end tag")),
        (card("<span>a</span>", "d"), Some("must have class")),
        (json!({"chat_id": 7, "text": "x"}), Some("chat not found")),
    ];
    for (params, refusal) in cases {
        let reply = call(&telegram, "SENDMESSAGE", params);
        match refusal {
            Some(words) => assert!(reply["description"].as_str().unwrap_or("").contains(words), "{words}: {reply}"),
            None => assert_eq!(reply["ok"], true, "{reply}"),
        }
    }
    assert_eq!(telegram.messages().len(), 1);
}

#[test]
fn the_chat_shows_what_the_person_would_read() {
    let telegram = FakeTelegram::start();
    let mut params = card(" 😀 <a href=\"https://example.org/?a&amp;b\">R&amp;D</a> &#60;3", "1");
    let sent = call(&telegram, "sendMessage", params.clone());
    let link = json!({"type": "text_link", "url": "https://example.org/?a&b", "offset": 3, "length": 3});
    assert_eq!(sent["result"]["entities"], json!([link]));
    let message = telegram.wait_for_message("R&D");
    assert_eq!(message.to_string(), "😀 R&D <3\n[✓ Done]");

    params["message_id"] = message.id.into();
    assert!(call(&telegram, "editMessageText", params)["description"].as_str().unwrap().contains("not modified"));
    call(&telegram, "editMessageText", json!({"chat_id": OWNER, "message_id": message.id, "text": "<b>"}));
    assert_eq!(telegram.wait_for_edit(&message).to_string(), "<b>");

    call(&telegram, "sendMessage", card("R&D&nbsp;", "1"));
    assert_eq!(telegram.take_violations(), ["HTML with an unescaped & or >: R&D&nbsp;"]);
}

#[test]
fn faults_strike_once_each_in_order() {
    let telegram = FakeTelegram::start();
    let send = || try_call(&telegram, "sendMessage", card("x", "1"));
    for fault in [Fault::RetryAfter(7), Fault::BadGateway, Fault::Api(403, "Forbidden"), Fault::AcceptThenDrop] {
        telegram.fail("sendMessage", fault);
    }
    assert_eq!(send().unwrap()["parameters"]["retry_after"], 7);
    assert!(send().unwrap_err().is_decode());
    assert_eq!(send().unwrap()["error_code"], 403);
    assert_eq!(telegram.messages().len(), 0);
    assert!(send().unwrap_err().is_request());
    assert_eq!(telegram.messages().len(), 1);

    telegram.fail("getUpdates", Fault::Hang).say("waiting");
    thread::scope(|scope| {
        let hung = scope.spawn(|| try_call(&telegram, "getUpdates", json!({})));
        wait_for("the poll", || telegram.requests_to("getUpdates").pop());
        assert_eq!(poll(&telegram, json!({})).len(), 1);
        telegram.refuse_connections();
        assert!(hung.join().unwrap().is_err());
    });
    // A process that another test is starting holds a copy of the listener for a moment.
    wait_for("a refusal", || send().unwrap_err().is_connect().then_some(()));
    telegram.listen();
    assert_eq!(send().unwrap()["ok"], true);
}

/// Queues every kind of update that a person can cause, and gives their number.
fn do_everything(telegram: &FakeTelegram) -> usize {
    let card = telegram.wait_for_button("Done");
    let said = telegram.say("/today");
    telegram.edit(&said, "tomorrow");
    telegram.draft("hello").by(7).in_group(-100).sent_ago(Duration::from_secs(60)).send();
    telegram.draft("/approve 1").forwarded().send();
    telegram.draft("done").replying_to(&card).send();
    telegram.draft("notes").with_document("notes.txt", "text").send();
    telegram.tap(&card, "Done");
    7
}

#[test]
fn teloxide_can_use_every_method() {
    let telegram = FakeTelegram::start();
    let owner = ChatId(OWNER);
    let buttons = InlineKeyboardMarkup::new([[InlineKeyboardButton::callback("Done", "1")]]);
    block_on(async {
        let refused = bot(&telegram, "1:wrong").get_me().await.unwrap_err();
        assert!(matches!(refused, teloxide::RequestError::Api(teloxide::ApiError::InvalidToken)));
        let bot = bot(&telegram, TOKEN);
        bot.get_me().await?;
        bot.get_webhook_info().await?;
        bot.delete_webhook().await?;
        bot.set_my_commands([BotCommand::new("today", "What now?")]).await?;
        bot.send_chat_action(owner, ChatAction::Typing).await?;
        let sent = bot.send_message(owner, "a").disable_notification(true).await?;
        bot.edit_message_text(owner, sent.id, "<b>b</b>").parse_mode(ParseMode::Html).await?;
        bot.edit_message_reply_markup(owner, sent.id).reply_markup(buttons).await?;
        let photo = bot.send_photo(owner, InputFile::memory(PNG)).caption("12");
        photo.reply_parameters(ReplyParameters::new(sent.id)).await?;
        let file = bot.send_document(owner, InputFile::memory("diff").file_name("run.diff")).await?;
        let file = bot.get_file(file.document().unwrap().file.id.clone()).await?;
        let mut downloaded = Vec::new();
        bot.download_file(&file.path, &mut downloaded).await?;
        assert_eq!(downloaded, b"diff");

        let count = do_everything(&telegram);
        let updates = bot.get_updates().await?;
        assert_eq!(updates.iter().filter(|update| !matches!(update.kind, UpdateKind::Error(_))).count(), count);
        let UpdateKind::CallbackQuery(query) = &updates[count - 1].kind else { panic!("the tap comes last") };
        bot.answer_callback_query(query.id.clone()).text("Done").await?;
        ResponseResult::Ok(())
    })
    .unwrap();

    let [card, photo, document] = &telegram.messages()[..] else { panic!("the bot sent three messages") };
    assert_eq!((card.html.as_deref(), card.silent, card.edits), (Some("<b>b</b>"), true, 2));
    assert_eq!((photo.text.as_str(), photo.reply_to), ("12", Some(card.id)));
    assert_eq!(photo.photo.as_ref().unwrap().bytes, PNG);
    assert_eq!(document.document.as_ref().unwrap().name, "run.diff");
    assert_eq!(telegram.menu(), ["today"]);
    assert!(telegram.callback_answers()[0].shown);
}

#[test]
fn a_bot_cannot_fetch_a_file_over_20_mib() {
    let telegram = FakeTelegram::start();
    let sent = telegram.draft("").with_document("export.zip", vec![0; 20 * 1024 * 1024 + 1]).send();
    let reply = call(&telegram, "getFile", json!({"file_id": sent.json["document"]["file_id"]}));
    assert_eq!(reply["description"], "Bad Request: file is too big");
}

#[test]
#[ignore = "needs the Bot API specification in LODGE_TEST_DATA"]
fn requests_are_checked_against_the_specification() {
    assert!(public_data().join("telegram-api.json").exists());
    let telegram = FakeTelegram::start();
    let markup = json!({"inline_keyboard": [[{"text": 1, "callback_data": "d"}]]});
    call(&telegram, "sendMessage", json!({"chat_id": OWNER, "txt": "x", "reply_markup": markup}));
    call(&telegram, "sendPigeon", json!({}));
    let expected = [
        "sendMessage.text is missing",
        "sendMessage.reply_markup.inline_keyboard[0][0].text should be String, not 1",
        "sendMessage.txt is not a field",
        "sendPigeon is not a method",
    ];
    assert_eq!(telegram.take_violations(), expected);
}

#[test]
#[ignore = "needs a Python with aiogram in LODGE_TEST_PYTHON"]
fn aiogram_accepts_every_kind_of_reply() {
    let telegram = FakeTelegram::start();
    let mut replies = Vec::new();
    let mut record = |method: &str, params: Value, ok: bool| {
        let reply = call(&telegram, method, params);
        assert_eq!(reply["ok"], ok, "{method}: {reply}");
        replies.push(json!([method, reply]));
        reply["result"].clone()
    };
    let html = "<b>a</b><i>b</i><pre>c</pre><a href='https://example.org'>d</a><blockquote expandable>e</blockquote>";
    let id = record("sendMessage", card(html, "1"), true)["message_id"].clone();
    let count = do_everything(&telegram);
    let updates = record("getUpdates", json!({"allowed_updates": ["message"]}), true);
    block_on(bot(&telegram, TOKEN).send_photo(ChatId(OWNER), InputFile::memory(PNG)).into_future()).unwrap();
    let file = telegram.messages()[1].json["photo"][0]["file_id"].clone();
    for (method, params) in [
        ("getMe", json!({})),
        ("getWebhookInfo", json!({})),
        ("deleteWebhook", json!({})),
        ("setMyCommands", json!({"commands": [{"command": "today", "description": "What now?"}]})),
        ("sendChatAction", json!({"chat_id": OWNER, "action": "typing"})),
        ("sendPhoto", json!({"chat_id": OWNER, "photo": file, "caption": html, "parse_mode": "HTML"})),
        ("sendDocument", json!({"chat_id": OWNER, "document": file, "reply_parameters": {"message_id": id}})),
        ("getFile", json!({"file_id": file})),
        ("editMessageReplyMarkup", json!({"chat_id": OWNER, "message_id": id})),
        ("editMessageText", json!({"chat_id": OWNER, "message_id": id, "text": "x"})),
        ("answerCallbackQuery", json!({"callback_query_id": updates[count - 1]["callback_query"]["id"]})),
    ] {
        record(method, params, true);
    }
    record("sendMessage", card("<br>", "1"), false);
    telegram.fail("getMe", Fault::RetryAfter(1));
    record("getMe", json!({}), false);

    let mut input = tempfile::tempfile().unwrap();
    serde_json::to_writer(&input, &replies).unwrap();
    input.rewind().unwrap();
    let python = std::env::var_os("LODGE_TEST_PYTHON").expect("set LODGE_TEST_PYTHON, as .ci/ignored does");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/telegram/check_with_aiogram.py");
    let output = Command::new(python).arg(script).stdin(input).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), replies.len().to_string());
}
