//! Keys as object names. The encoding keeps prefixes and order, so S3's own listing is the answer.

use std::fmt::Write;

use crate::error::Result;
use crate::limits;

/// Servers that keep objects as files refuse a segment over 255 bytes.
const SEGMENT: usize = 200;
/// Ends a full segment that has more after it. The extra character keeps a folder's name from
/// being that of an object, which such servers would list wrongly.
const BREAK: &str = "=/";

/// The character that a byte is escaped with, if it needs to be. Each sorts between the same
/// unescaped characters as the bytes that it stands for.
fn escape(byte: u8) -> Option<char> {
    match byte {
        ..=b',' => Some('!'),
        b'.' | b'/' => Some('.'),
        b';'..=b'@' => Some('@'),
        b'['..=b'^' => Some('^'),
        b'{'.. => Some('~'),
        _ => None,
    }
}

/// The names of one provider's objects.
pub(super) struct Names {
    /// Empty, or ends with a slash.
    pub(super) root: String,
}

impl Names {
    /// What the names of the keys with this prefix start with. It may be too long to be a name.
    pub(super) fn start(&self, prefix: &str) -> String {
        let mut encoded = String::with_capacity(prefix.len());
        for byte in prefix.bytes() {
            // Writing to a string cannot fail.
            let _ = match escape(byte) {
                Some(mark) => write!(encoded, "{mark}{byte:02X}"),
                None => encoded.write_char(byte.into()),
            };
        }
        let segments = encoded.as_bytes().chunks(SEGMENT).map(String::from_utf8_lossy);
        self.root.clone() + &segments.collect::<Vec<_>>().join(BREAK)
    }

    pub(super) fn name(&self, key: &str) -> Result<String> {
        let name = self.start(key);
        limits::check(name.len(), limits::S3_NAME_BYTES, "bytes in an encoded key on S3")?;
        Ok(name)
    }

    /// The key of an object, unless the object is someone else's.
    pub(super) fn key(&self, name: &str) -> Option<String> {
        let encoded = name.strip_prefix(&self.root)?.replace(BREAK, "");
        let (mut bytes, mut rest) = (Vec::new(), encoded.as_str());
        while let Some(&first) = rest.as_bytes().first() {
            let (byte, length) = match escape(first) {
                Some(_) => (u8::from_str_radix(rest.get(1..3)?, 16).ok()?, 3),
                None => (first, 1),
            };
            bytes.push(byte);
            rest = rest.get(length..)?;
        }
        let key = String::from_utf8(bytes).ok()?;
        (!key.is_empty() && !key.contains('\0') && self.start(&key) == name).then_some(key)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Names;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn names_keep_the_order_and_the_prefixes_of_keys(
            shared in "[x/]{60,70}|x{195,205}|",
            a in "[\u{1}-\u{82}\u{ffff}\u{10000}]{1,3}",
            b in "[\u{1}-\u{82}\u{ffff}\u{10000}]{0,3}",
        ) {
            let names = Names { root: "state/".into() };
            let (a, b) = (shared.clone() + &a, shared + &b);
            let (x, y) = (names.start(&a), names.start(&b));
            prop_assert_eq!(x.cmp(&y), a.cmp(&b));
            prop_assert_eq!(x.starts_with(&y), a.starts_with(&b));
            prop_assert_eq!(names.key(&x), Some(a));
        }
    }
}
