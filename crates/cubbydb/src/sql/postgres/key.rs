//! The sort key of a filter's value or a cursor's, as `cubby_keys` gives it for a stored one.

use crate::query::SortKey;

pub(super) const NULL: &str = "6";

pub(super) fn encode(key: &SortKey) -> String {
    match key {
        SortKey::Number(number) => {
            let bits = number.as_f64().to_bits();
            let ordered = if number.as_f64() < 0.0 { !bits } else { bits | 1 << 63 };
            format!("1{ordered:016x}{:03x}", number.remainder() + 0x800)
        }
        SortKey::String(text) => {
            format!("2{}", text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}"))
        }
        SortKey::Bool(false) => "3".to_owned(),
        SortKey::Bool(true) => "4".to_owned(),
        SortKey::Container => "5".to_owned(),
        SortKey::Null => NULL.to_owned(),
    }
}
