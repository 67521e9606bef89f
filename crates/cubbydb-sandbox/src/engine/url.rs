//! What `URL` and `URLSearchParams` ask of the `url` crate.

use rquickjs::convert::List;
use rquickjs::{Array, Ctx};
use url::{Url, form_urlencoded, quirks};

pub(super) fn parse(url: String, base: Option<String>) -> Option<String> {
    let base = base.as_deref().map(Url::parse).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(&url).ok().map(String::from)
}

pub(super) fn get_part(href: String, part: String) -> Option<String> {
    let url = Url::parse(&href).ok()?;
    let get = match &*part {
        "origin" => return Some(quirks::origin(&url)),
        "protocol" => quirks::protocol,
        "username" => quirks::username,
        "password" => quirks::password,
        "host" => quirks::host,
        "hostname" => quirks::hostname,
        "port" => quirks::port,
        "pathname" => quirks::pathname,
        "search" => quirks::search,
        "hash" => quirks::hash,
        _ => return None,
    };
    Some(get(&url).to_owned())
}

pub(super) fn set_part(href: String, part: String, value: String) -> Option<String> {
    let mut url = Url::parse(&href).ok()?;
    // The URL standard's setters ignore a value that they cannot use.
    match &*part {
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => return None,
    }
    Some(url.into())
}

/// Each pair goes straight into the engine, whose memory is counted.
pub(super) fn parse_query<'js>(ctx: Ctx<'js>, query: String) -> rquickjs::Result<Array<'js>> {
    let pairs = Array::new(ctx)?;
    for (index, pair) in form_urlencoded::parse(query.as_bytes()).into_owned().enumerate() {
        pairs.set(index, List(pair))?;
    }
    Ok(pairs)
}

pub(super) fn encode_component(text: String) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
