//! Who gets an answer.
//!
//! The login is a header that the page adds, and no cookie. So another site cannot make a browser send it,
//! and nor does it reach another port of the same machine.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use cubbydb::{Error, ErrorKind, Result};
use http::header::{HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use http::{StatusCode, Uri};
use subtle::ConstantTimeEq;

use crate::options::Options;
use crate::reply::{Refusal, failure};

/// 256 random bits.
#[derive(Clone)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn new() -> Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|cause| failure(cause).context("no random bytes"))?;
        Ok(Self(BASE64.encode(bytes)))
    }

    pub(crate) fn text(&self) -> &str {
        &self.0
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.0.as_bytes().ct_eq(text.as_bytes()).into()
    }
}

/// A name for [`Options::host`].
pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.parse::<Authority>().is_ok_and(|it| it.host() == name) {
        return Ok(());
    }
    let error = Error::new(ErrorKind::InvalidConfig, format!("{name:?} is not a host's name"));
    Err(error.with_suggestion("write it like admin.example.com, without a scheme or a port"))
}

fn is_listed(name: &str, options: &Options) -> bool {
    options.hosts.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

fn header<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Any site can point a name of its own at this machine, and its pages would then count as the console's.
pub(crate) fn host(
    request: &Parts,
    options: &Options,
    local: Option<IpAddr>,
) -> Result<Authority, Refusal> {
    let is_ours = |host: &Authority| {
        let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|it| it.is_loopback() || local.map(|it| it.to_canonical()) == Some(it))
            || host.host().eq_ignore_ascii_case("localhost")
            || is_listed(host.host(), options)
    };
    // HTTP/2 has it in the URI.
    let named = match header(request, HOST.as_str()) {
        Some(text) => text.parse().ok(),
        None => request.uri.authority().cloned(),
    };
    named.filter(|host| !host.as_str().contains('@')).filter(is_ours).ok_or_else(|| {
        let suggestion = "use the link that was printed, or give the name to Options::host";
        Refusal::new(StatusCode::FORBIDDEN, "the console does not have that host name", suggestion)
    })
}

/// Another port of the same host is another site too.
pub(crate) fn same_origin(
    request: &Parts,
    host: &Authority,
    options: &Options,
) -> Result<(), Refusal> {
    let is_ours = |origin: &str| {
        let origin = origin.parse::<Uri>().ok().filter(|it| it.scheme().is_some());
        // A proxy may have changed the `Host`.
        let is_same = |it: &Authority| it == host || is_listed(it.host(), options);
        origin.is_some_and(|it| it.authority().is_some_and(is_same))
    };
    let site = header(request, "sec-fetch-site");
    if matches!(site, None | Some("same-origin" | "none"))
        && header(request, ORIGIN.as_str()).is_none_or(is_ours)
    {
        return Ok(());
    }
    let suggestion = "open the console in a tab of its own";
    Err(Refusal::new(StatusCode::FORBIDDEN, "the request came from another site", suggestion))
}

/// It has a header of its own, since a proxy in front may use `Authorization` for its login.
pub(crate) fn login(request: &Parts, login: &Secret) -> Result<(), Refusal> {
    if header(request, "cubbydb-login").is_some_and(|given| login.is(given)) {
        return Ok(());
    }
    let suggestion = "open the link that the console printed when it started";
    Err(Refusal::new(StatusCode::UNAUTHORIZED, "you are not logged in", suggestion))
}
