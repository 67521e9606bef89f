//! The page and its files, which are part of the binary.

use http::Response;

use crate::body::Body;
use crate::reply::typed;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "api.js",
    "base.css",
    "dialogs.js",
    "dom.js",
    "format.js",
    "icon.svg",
    "icons.js",
    "json.js",
    "layout.css",
    "main.js",
    "palette.js",
    "parts.css",
    "route.js",
    "screens.css",
    "screens/additions.js",
    "screens/collection.js",
    "screens/columns.js",
    "screens/editor.js",
    "screens/filters.js",
    "screens/find.js",
    "screens/keys.js",
    "screens/live.js",
    "screens/overview.js",
    "screens/queues.js",
    "screens/record.js",
    "screens/retention.js",
    "screens/upkeep.js",
    "sidebar.js",
    "states.js",
    "store.js",
    "table.js",
];

pub(crate) fn page() -> Response<Body> {
    typed("text/html; charset=utf-8", Body::whole(include_str!("../assets/index.html")))
}

pub(crate) fn file(name: &str) -> Option<Response<Body>> {
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    let content_type = match name.rsplit_once('.')?.1 {
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(typed(content_type, Body::whole(*text)))
}
