//! The settings after the `?` of a database URL.

use percent_encoding::percent_decode_str;

use crate::error::{Error, ErrorKind, Result};

/// Each `name=value`, with percent escapes undone.
pub(crate) fn parameters(query: &str) -> Result<Vec<(String, String)>> {
    let decode = |text| match percent_decode_str(text).decode_utf8() {
        Ok(text) => Ok(text.into_owned()),
        Err(_) => {
            Err(Error::new(ErrorKind::InvalidConfig, "a setting in the database URL is not UTF-8"))
        }
    };
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| Ok((decode(name)?, decode(value)?))).collect()
}

#[cfg(feature = "postgres")]
pub(super) fn encode(text: &str) -> impl std::fmt::Display {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
}

pub(crate) fn unknown(name: &str) -> Error {
    let message = format!("unknown setting {} in the database URL", crate::error::Quoted(name));
    Error::new(ErrorKind::InvalidConfig, message)
}
