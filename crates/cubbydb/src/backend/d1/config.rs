//! From a `d1://ACCOUNT/DATABASE` URL and the environment to an HTTP client.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, Url, redirect, retry};

use crate::backend::{Tuning, is_loopback, root_cause, url, variable};
use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Settings {
    pub(super) endpoint: Url,
    authorization: HeaderValue,
    timeout: Duration,
    pub(super) retries: u32,
}

impl Settings {
    /// `parameters` are those of the URL that mean nothing to other backends.
    pub(crate) fn new(
        base: &str,
        parameters: Vec<(String, String)>,
        tuning: Tuning,
    ) -> Result<Self> {
        let is_id = |id: &str| {
            !id.is_empty() && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        let ids = base.strip_prefix("d1://").and_then(|rest| rest.split_once('/'));
        let Some((account, database)) =
            ids.filter(|(account, database)| is_id(account) && is_id(database))
        else {
            return Err(Error::config(
                "the URL must be d1://ACCOUNT/DATABASE, with the ids of both",
            ));
        };
        let mut endpoint = variable("CUBBYDB_D1_ENDPOINT");
        for (name, value) in parameters {
            match name.as_str() {
                "endpoint" => endpoint = Some(value),
                _ => return Err(url::unknown(&name)),
            }
        }
        let cloudflare = || {
            format!(
                "https://api.cloudflare.com/client/v4/accounts/{account}/d1/database/{database}/raw"
            )
        };
        let endpoint = Url::parse(&endpoint.unwrap_or_else(cloudflare))
            .map_err(|cause| Error::config(format!("the endpoint is not a URL: {cause}")))?;
        if !(endpoint.scheme() == "https"
            || (endpoint.scheme() == "http" && endpoint.host_str().is_some_and(is_loopback)))
        {
            return Err(Error::config(
                "the endpoint must use https unless it is on this machine, since it is sent the token",
            ));
        }
        let token = tuning
            .password
            .or_else(|| variable("CUBBYDB_D1_TOKEN"))
            .or_else(|| variable("CLOUDFLARE_API_TOKEN"));
        let token = token.ok_or_else(|| {
            Error::config("there is no token")
                .with_suggestion("set CUBBYDB_D1_TOKEN or CLOUDFLARE_API_TOKEN")
        })?;
        let mut authorization = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| Error::config("the token holds a character that no token has"))?;
        authorization.set_sensitive(true);
        Ok(Self { endpoint, authorization, timeout: tuning.timeout, retries: tuning.retries })
    }

    pub(super) fn client(&self) -> Result<Client> {
        let mut client = Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, self.authorization.clone())]))
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(CONNECT_TIMEOUT.min(self.timeout / 2))
            .timeout(self.timeout);
        if self.endpoint.scheme() == "http" {
            // Nothing on this machine needs a proxy, or the time that it takes to load certificates.
            client = client.no_proxy().tls_certs_only([]);
        }
        client.build().map_err(|cause| Error::config(root_cause(&cause)))
    }
}
