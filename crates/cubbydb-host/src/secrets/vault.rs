//! Secrets in a Vault server's KV version 2 engine, each as the field `value` of one entry.

use std::path::PathBuf;
use std::time::Duration;

use cubbydb::{Error, ErrorKind, Result};
use reqwest::{Client, Method, StatusCode, Url, redirect};
use serde_json::{Value, json};

use crate::{Home, blocking, cannot, config, refuse};

pub(super) struct Vault {
    client: Client,
    settings: config::Vault,
    token_file: Option<PathBuf>,
}

impl Vault {
    pub(super) fn new(home: &Home, settings: config::Vault) -> Result<Self> {
        // A redirect would take the token to a server that the configuration does not name.
        let client =
            Client::builder().timeout(Duration::from_secs(30)).redirect(redirect::Policy::none());
        let client = client.build().map_err(|cause| unreachable(&cause, false))?;
        let token_file = settings.token_file.as_deref().map(|path| home.resolve(path));
        Ok(Self { client, settings, token_file })
    }

    pub(super) async fn get(&self, name: &str) -> Result<Option<String>> {
        let Some(entry) = self.call(Method::GET, self.url("data", name), None).await? else {
            return Ok(None);
        };
        let value = entry["data"]["data"]["value"].as_str().map(str::to_owned);
        value.map(Some).ok_or_else(|| {
            refuse(format!("Vault's entry {name:?} has no text in the field \"value\""))
        })
    }

    pub(super) async fn set(&self, name: &str, value: &str) -> Result<()> {
        let body = json!({ "data": { "value": value } });
        let written = self.call(Method::POST, self.url("data", name), Some(body)).await?;
        written.map(drop).ok_or_else(|| refuse("Vault has no KV version 2 engine at that mount"))
    }

    /// Removes every version.
    pub(super) async fn delete(&self, name: &str) -> Result<bool> {
        let existed = self.call(Method::GET, self.url("data", name), None).await?.is_some();
        self.call(Method::DELETE, self.url("metadata", name), None).await.map(|_| existed)
    }

    pub(super) async fn list(&self) -> Result<Vec<String>> {
        let mut url = self.url("metadata", "");
        url.set_query(Some("list=true"));
        let listed = self.call(Method::GET, url, None).await?.unwrap_or_default();
        let names = listed["data"]["keys"].as_array().into_iter().flatten();
        Ok(names.filter_map(Value::as_str).map(str::to_owned).collect())
    }

    fn url(&self, kind: &str, name: &str) -> Url {
        let config::Vault { url, mount, path, .. } = &self.settings;
        let mut url = url.clone();
        let parts = ["v1", mount, kind, path, name].into_iter().flat_map(|part| part.split('/'));
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(parts.filter(|part| !part.is_empty()));
        }
        url
    }

    /// The file is read for each call, since an agent may renew it.
    async fn token(&self) -> Result<String> {
        let token = match self.token_file.clone() {
            Some(file) => {
                blocking(move || {
                    std::fs::read_to_string(&file).map_err(|e| cannot("read", &file, e))
                })
                .await?
            }
            None => std::env::var("VAULT_TOKEN").unwrap_or_default(),
        };
        let token = token.trim_start_matches('\u{feff}').trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let error = refuse("there is no usable token for Vault");
            return Err(
                error.with_suggestion("set VAULT_TOKEN, or storage.secrets.vault.tokenFile")
            );
        }
        Ok(token.to_owned())
    }

    /// The reply's JSON, or `None` if there is no such entry.
    async fn call(&self, method: Method, url: Url, body: Option<Value>) -> Result<Option<Value>> {
        let writes = method != Method::GET;
        let mut request = self.client.request(method, url).bearer_auth(self.token().await?);
        if let Some(namespace) = &self.settings.namespace {
            request = request.header("X-Vault-Namespace", namespace);
        }
        if let Some(body) = body {
            request = request.header("Content-Type", "application/json").body(body.to_string());
        }
        let reply = request.send().await.map_err(|cause| unreachable(&cause, writes))?;
        let status = reply.status();
        let bytes = reply.bytes().await.map_err(|cause| unreachable(&cause, writes))?;
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let said = json["errors"][0].as_str();
        let kind = match status {
            StatusCode::NO_CONTENT => return Ok(Some(json)),
            StatusCode::OK if json.is_object() => return Ok(Some(json)),
            // A mount that does not exist has the same status, and a message.
            StatusCode::NOT_FOUND if json.is_object() && said.is_none() => return Ok(None),
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => {
                ErrorKind::Unavailable
            }
            _ if status.is_server_error() => ErrorKind::Failure,
            _ => ErrorKind::InvalidConfig,
        };
        let said: Vec<_> = said.unwrap_or("no reason given").split_whitespace().collect();
        let error = Error::new(kind, format!("Vault answered {status}: {:?}", said.join(" ")));
        Err(error
            .with_suggestion("check the token, and storage.secrets.vault in the configuration"))
    }
}

fn unreachable(cause: &reqwest::Error, writes: bool) -> Error {
    let root = std::iter::successors(Some(cause as &dyn std::error::Error), |e| e.source()).last();
    let in_doubt = writes && !cause.is_connect() && !cause.is_builder();
    let kind = if in_doubt { ErrorKind::OutcomeUnknown } else { ErrorKind::Unavailable };
    Error::new(kind, format!("Vault cannot be reached: {}", root.unwrap_or(cause)))
}
