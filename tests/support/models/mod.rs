//! A strict, scripted stand-in for every model provider, and the real llama.cpp.
//!
//! One server speaks all formats, chosen by path. What a provider would reject gets a 400 and fails the test.

mod checks;
mod llama;
mod replies;
mod server;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub use llama::Llama;

use super::telegram::server::{Port, Server};

/// The key that the fake's hosted providers want, and the variable that [`FakeModel::settings`] names for it.
pub const KEY: &str = "sk-test-Zq81xWv7Lm3Kp09d";
pub const KEY_VARIABLE: &str = "FAKE_MODEL_KEY";
pub const PROVIDERS: [&str; 7] = ["anthropic", "openai", "azure", "gemini", "deepseek", "ollama", "openai-compat"];

/// What the model does with one call. Every 200 reports 1,000 tokens in, 200 of them cached, and 100 out.
#[derive(Clone, Debug)]
pub enum Script {
    Text(String),
    Json(Value),
    /// Tools by name, with their arguments. A string stands for arguments that are not JSON.
    Calls(Vec<(&'static str, Value)>),
    CutOff,
    Declined,
    Blank,
    /// An error in the provider's envelope, with `retry-after: 0` on a 429.
    Error(u16, String),
    /// Any status, headers and body.
    Raw(u16, Vec<(&'static str, &'static str)>, String),
    /// A 200 that sends some text and then an error.
    BreakOff,
    Hang,
}

/// A turn that calls one tool.
pub fn call(tool: &'static str, arguments: Value) -> Script {
    Script::Calls(vec![(tool, arguments)])
}

pub fn say(text: &str) -> Script {
    Script::Text(text.into())
}

/// The answer of a role that has a schema.
pub fn answer(value: Value) -> Script {
    Script::Json(value)
}

/// A request for an answer or for embeddings.
#[derive(Clone, Debug)]
pub struct Call {
    /// One of [`PROVIDERS`].
    pub provider: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Call {
    /// Every string in the request, one after the other.
    pub fn text(&self) -> String {
        fn strings(value: &Value) -> Vec<&str> {
            match value {
                Value::Array(items) => items.iter().flat_map(strings).collect(),
                Value::Object(fields) => fields.values().flat_map(strings).collect(),
                other => other.as_str().into_iter().collect(),
            }
        }
        strings(&self.body).join("\n")
    }

    /// The schema that the answer has to fit, as the system text gives it.
    pub fn schema(&self) -> Option<Value> {
        serde_json::from_str(self.text().split_once("JSON Schema:\n")?.1.lines().next()?).ok()
    }

    /// The role whose system text it has.
    pub fn role(&self) -> Option<String> {
        let system = ["system", "systemInstruction"].iter().find_map(|key| self.body.get(key));
        let system = Self { body: system.unwrap_or(&self.body["messages"][0]).clone(), ..self.clone() };
        system.text().lines().find_map(|line| line.strip_prefix("Role: ").map(Into::into))
    }

    /// The plainest answer that will do: "OK", or the least that fits the schema.
    pub fn any_answer(&self) -> Script {
        self.schema().map_or(Script::Text("OK".into()), |schema| Script::Json(least(&schema)))
    }

    fn streams(&self) -> bool {
        self.body["stream"].as_bool().unwrap_or(self.provider == "ollama") || self.path.contains("alt=sse")
    }
}

fn least(schema: &Value) -> Value {
    let kind = schema["type"].get(0).unwrap_or(&schema["type"]);
    match kind.as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => schema["properties"].as_object().into_iter().flatten().map(|(k, v)| (k, least(v))).collect(),
        Some("array") => vec![least(&schema["items"]); schema["minItems"].as_u64().unwrap_or(0) as usize].into(),
        Some("string") => "OK".into(),
        Some("boolean") => true.into(),
        _ => schema.get("minimum").cloned().unwrap_or(json!(0)),
    }
}

type Rule = Box<dyn Fn(&Call) -> Script + Send>;

#[derive(Default)]
struct State {
    script: VecDeque<Script>,
    roles: BTreeMap<String, VecDeque<Script>>,
    rule: Option<Rule>,
    keyless: bool,
    calls: Vec<Call>,
    /// Look-ups included.
    requests: usize,
    /// Ollama's models, each with whether it is forwarded.
    pulled: Vec<(String, bool)>,
    /// The turns with tool calls that were given out, which have to come back as they were.
    issued: Vec<Value>,
    violations: Vec<String>,
}

pub struct FakeModel {
    _server: Server,
    port: Port,
    state: Arc<Mutex<State>>,
}

impl FakeModel {
    /// Until told otherwise it gives [`Call::any_answer`].
    pub fn start() -> Self {
        let (port, state) = (Port::reserve(), Arc::<Mutex<State>>::default());
        Self { _server: Server::serve(&port, server::routes(Arc::clone(&state))), port, state }
    }

    /// One that wants no key, for tests that call the library and so cannot set a variable.
    pub fn keyless() -> Self {
        let fake = Self::start();
        fake.state().keyless = true;
        fake
    }

    /// For `OLLAMA_HOST`.
    pub fn url(&self) -> String {
        format!("http://{}", self.port.address())
    }

    /// A `[models.NAME]` section for a local OpenAI-compatible model, which is called NAME on the wire too.
    pub fn local(&self, name: &str) -> String {
        self.settings(name, "openai-compat")
    }

    /// The same for a model that counts as cloud and needs no key.
    pub fn cloud(&self, name: &str) -> String {
        self.local(name) + "local = false\n"
    }

    /// The same for one of [`PROVIDERS`]. Hosted ones want [`KEY`] in [`KEY_VARIABLE`].
    pub fn settings(&self, name: &str, provider: &str) -> String {
        let key = format!("api_key_env = '{KEY_VARIABLE}'\n");
        let (kind, path, more) = match provider {
            "ollama" => {
                self.pull(name, false);
                (provider, "", String::new())
            }
            "openai-compat" => (provider, "/v1", String::new()),
            "openai" => (provider, "/openai/v1", key),
            "deepseek" => (provider, "/deepseek", key),
            "azure" => ("openai-compat", "", key + "api_version = '2024-10-21'\nlocal = false\n"),
            _ => (provider, "", key),
        };
        format!("[models.{name}]\nprovider = '{kind}'\nmodel = '{name}'\nbase_url = '{}{path}'\n{more}", self.url())
    }

    /// Makes it an Ollama that has this model, on the machine or forwarded to the cloud.
    pub fn pull(&self, name: &str, forwarded: bool) -> &Self {
        let mut state = self.state();
        state.pulled.retain(|(other, _)| other != name);
        state.pulled.push((name.into(), forwarded));
        self
    }

    /// Adds to what the next calls get, in order.
    pub fn script(&self, steps: impl IntoIterator<Item = Script>) -> &Self {
        self.state().script.extend(steps);
        self
    }

    /// Adds to what the next calls of one role get. It goes before [`FakeModel::script`].
    pub fn role(&self, name: &str, steps: impl IntoIterator<Item = Script>) -> &Self {
        self.state().roles.entry(name.into()).or_default().extend(steps);
        self
    }

    /// The whole text of each request of one role.
    pub fn asked(&self, role: &str) -> Vec<String> {
        self.calls().iter().filter(|call| call.role().is_some_and(|name| name == role)).map(Call::text).collect()
    }

    /// Decides what calls get once the script has run out.
    pub fn answer_with(&self, rule: impl Fn(&Call) -> Script + Send + 'static) -> &Self {
        self.state().rule = Some(Box::new(rule));
        self
    }

    pub fn calls(&self) -> Vec<Call> {
        self.state().calls.clone()
    }

    /// How many requests of any kind have come.
    pub fn requests(&self) -> usize {
        self.state().requests
    }

    /// What it has rejected, for tests that expect that.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.state().violations)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for FakeModel {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.take_violations(), [""; 0], "a real provider would have rejected these requests");
        }
    }
}
