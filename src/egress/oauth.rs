//! OAuth's code flow with PKCE, for any provider. Everything that it keeps is among the secrets.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use super::http::{Gate, Method, Request, Route};
use crate::clock::Timestamp;
use crate::config::Home;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::model::{Axis, Sensitivity, text};
use crate::store::secrets;

/// A token is renewed this long before it runs out.
const MARGIN: TimeDelta = TimeDelta::minutes(1);

/// The application that the owner has registered with a provider.
#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub authorize_url: Url,
    pub token_url: Url,
}

/// A sign-in that has begun. It is stored, so that another process can finish it.
#[derive(Serialize, Deserialize)]
struct Attempt {
    client: Client,
    redirect: Url,
    scopes: String,
    state: String,
    verifier: String,
}

#[derive(Serialize, Deserialize)]
pub struct Grant {
    pub client: Client,
    /// Those that the owner left ticked.
    pub scopes: Vec<String>,
    access_token: String,
    expires_at: Timestamp,
    /// None once the provider has withdrawn it.
    refresh_token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    access_token: Option<String>,
    refresh_token: Option<String>,
    expires_in: Option<u32>,
    scope: Option<String>,
    error: Option<String>,
}

/// The owner's sign-in with one provider.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub home: &'a Home,
    /// As messages name it. In lower case, it names its secrets.
    pub provider: &'static str,
}

/// Where a provider differs from the others.
struct Habits {
    /// What follows `lodge` to sign in.
    command: String,
    /// Half the length of the `state` that it takes.
    state_bytes: usize,
    /// What it wants with a refresh token, beyond the standard.
    renewal: &'static [(&'static str, &'static str)],
}

impl Grant {
    pub fn is_live(&self) -> bool {
        self.refresh_token.is_some()
    }
}

impl Account<'_> {
    /// Begins a sign-in, and gives the address for the owner's browser.
    pub fn begin(self, client: Client, redirect: Url, scopes: &[&str], more: &[(&str, &str)]) -> Result<Url> {
        let (state, verifier, scopes) =
            (text::random_token(self.habits().state_bytes), text::random_token(32), scopes.join(" "));
        let mut url = client.authorize_url.clone();
        url.query_pairs_mut().extend_pairs(more).extend_pairs([
            ("client_id", client.id.as_str()),
            ("redirect_uri", redirect.as_str()),
            ("response_type", "code"),
            ("scope", &scopes),
            ("state", &state),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier))),
            ("code_challenge_method", "S256"),
        ]);
        secrets::set(self.home, &self.name("-attempt"), &Attempt { client, redirect, scopes, state, verifier })?;
        Ok(url)
    }

    /// Finishes the sign-in that was begun last, from the address to which the browser was sent.
    pub fn finish(self, gate: &Gate, axis: Axis, redirected: &Url) -> Result<Grant> {
        let again = |message: String| Error::refused(message).hint(self.how_to_sign_in());
        let attempt: Attempt = secrets::get(self.home, &self.name("-attempt"))?
            .ok_or_else(|| again(format!("No sign-in to {} is under way.", self.provider)))?;
        if parameter(redirected, "state").as_ref() != Some(&attempt.state) {
            return Err(Error::refused("That address is not the answer to the last sign-in.")
                .hint("Copy the whole address of the page on which the browser ended."));
        }
        let code = parameter(redirected, "code").ok_or_else(|| {
            let why = parameter(redirected, "error").unwrap_or_default();
            again(format!("{} did not grant access: {}.", self.provider, text::one_line(&why, 60)))
        })?;
        let form = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &attempt.verifier),
            ("redirect_uri", attempt.redirect.as_str()),
        ];
        let answer = self.ask(gate, axis, &attempt.client, &form)?;
        let (client, scopes) = (attempt.client, attempt.scopes.split(' ').map(Into::into).collect());
        let blank =
            Grant { client, scopes, access_token: String::new(), expires_at: Timestamp(0), refresh_token: None };
        let grant = self.renewed(blank, answer)?;
        if !grant.is_live() {
            return Err(again(format!("{} gave no refresh token, so the sign-in would not last.", self.provider)));
        }
        secrets::set(self.home, &self.name(""), &grant)?;
        secrets::remove(self.home, &self.name("-attempt"))?;
        Ok(grant)
    }

    pub fn grant(self) -> Result<Option<Grant>> {
        secrets::get(self.home, &self.name(""))
    }

    /// Forgets the tokens, and says whether there were any.
    pub fn sign_out(self) -> Result<bool> {
        secrets::remove(self.home, &self.name("-attempt"))?;
        secrets::remove(self.home, &self.name(""))
    }

    /// An access token for a scope, other than one that the provider has just `rejected`.
    pub fn token(self, gate: &Gate, axis: Axis, scope: &str, rejected: Option<&str>) -> Result<String> {
        // Some providers take a refresh token only once, so two processes must not both use it.
        let _only_renewer = Lock::wait_for(&self.home.lock(&self.name("-token")))?;
        let again = |message: String| Error::refused(message).hint(self.how_to_sign_in());
        let ended = || again(format!("The sign-in to {} has expired or was withdrawn.", self.provider));
        let grant = self.grant()?.ok_or_else(|| again(format!("You are not signed in to {}.", self.provider)))?;
        let refresh_token = grant.refresh_token.clone().ok_or_else(ended)?;
        if !grant.scopes.iter().any(|granted| granted == scope) {
            return Err(again(format!("The sign-in to {} does not include {scope}.", self.provider)));
        }
        // Tokens run out by the real clock, whatever `--now` says.
        if Timestamp::now() + MARGIN < grant.expires_at && rejected != Some(&grant.access_token) {
            return Ok(grant.access_token);
        }
        let answer = self.ask(
            gate,
            axis,
            &grant.client,
            &[&[("grant_type", "refresh_token"), ("refresh_token", &refresh_token)], self.habits().renewal].concat(),
        )?;
        if answer.error.as_deref() == Some("invalid_grant") {
            secrets::set(self.home, &self.name(""), &Grant { refresh_token: None, ..grant })?;
            return Err(ended());
        }
        let grant = self.renewed(grant, answer)?;
        secrets::set(self.home, &self.name(""), &grant)?;
        Ok(grant.access_token)
    }

    fn ask(self, gate: &Gate, axis: Axis, client: &Client, form: &[(&str, &str)]) -> Result<Answer> {
        super::require_encrypted(&client.token_url)?;
        let mut body = url::form_urlencoded::Serializer::new(String::new());
        body.extend_pairs(form).append_pair("client_id", &client.id);
        body.extend_pairs(client.secret.iter().map(|secret| ("client_secret", secret)));
        let request = Request::new(Route::Axis(axis), Sensitivity::Ordinary, "sign-in", client.token_url.clone());
        let mut response =
            gate.send(request.with_body(Method::POST, "application/x-www-form-urlencoded", body.finish())?)?;
        let mut answer: Answer = serde_json::from_slice(&response.bytes()?).unwrap_or_default();
        answer.error.get_or_insert_with(|| response.status.to_string());
        Ok(answer)
    }

    /// What an answer leaves out stays as it was.
    fn renewed(self, grant: Grant, answer: Answer) -> Result<Grant> {
        let Some(access_token) = answer.access_token else {
            let why = text::one_line(answer.error.as_deref().unwrap_or_default(), 60);
            return Err(Error::failed(format!("{} gave no token: {why}.", self.provider))
                .hint(format!("Try again later. {}", self.how_to_sign_in())));
        };
        Ok(Grant {
            scopes: answer.scope.map_or(grant.scopes, |scopes| scopes.split_whitespace().map(Into::into).collect()),
            access_token,
            expires_at: Timestamp::now() + TimeDelta::seconds(answer.expires_in.unwrap_or(3600).into()),
            refresh_token: answer.refresh_token.or(grant.refresh_token),
            client: grant.client,
        })
    }

    fn habits(self) -> Habits {
        match self.provider {
            "WHOOP" => {
                Habits { command: "medical whoop authorize".into(), state_bytes: 4, renewal: &[("scope", "offline")] }
            }
            _ => Habits { command: format!("{} login", self.name("")), state_bytes: 16, renewal: &[] },
        }
    }

    fn name(self, ending: &str) -> String {
        format!("{}{ending}", self.provider.to_lowercase())
    }

    fn how_to_sign_in(self) -> String {
        format!("`lodge {}` signs in.", self.habits().command)
    }
}

/// A value in an address's query.
pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
