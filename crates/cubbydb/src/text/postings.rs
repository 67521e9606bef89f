//! The documents that have a word, packed into text.
//!
//! A row holds those of one block of creation order. Each is three numbers: its distance from the
//! one before, how often it has the word, and its length. A number is written five bits to a
//! character, low bits first, in characters that JSON does not escape.

use std::fmt::Write;

/// A block holds this many places of creation order, which keeps a row to a few kilobytes.
const BLOCK: i64 = 1024;
/// An era holds this many blocks. The index is in order of era first, so that a merge of new documents
/// writes a few megabytes at its end and not a page for each word. A search pays one seek for each era.
const ERA: i64 = 16;
/// The character for zero in a number's last five bits, and in its earlier ones.
const LAST: u8 = b']';
const EARLIER: u8 = b'#';

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Posting {
    pub(super) sequence: i64,
    pub(super) count: u32,
    pub(super) length: u32,
}

pub(super) fn block_of(sequence: i64) -> i64 {
    sequence.div_euclid(BLOCK)
}

pub(crate) fn era_of(sequence: i64) -> i64 {
    block_of(sequence).div_euclid(ERA)
}

/// What a row is stored under: its era, a space and its key.
pub(super) fn row_word(key: &str, block: i64, word: &mut String) {
    // Writing to a string cannot fail.
    let _ = write!(word, "{} {key}", block.div_euclid(ERA));
}

pub(super) fn key_in(word: &str) -> &str {
    word.split_once(' ').map_or(word, |(_, key)| key)
}

/// The postings must be of one block, in ascending order.
pub(super) fn pack(postings: impl Iterator<Item = Posting>) -> String {
    let (mut text, mut previous) = (String::new(), 0);
    for Posting { sequence, count, length } in postings {
        let place = sequence.rem_euclid(BLOCK) as u32;
        for mut number in [place - std::mem::replace(&mut previous, place), count, length] {
            while number >= 32 {
                text.push(char::from(EARLIER + (number % 32) as u8));
                number /= 32;
            }
            text.push(char::from(LAST + number as u8));
        }
    }
    text
}

/// Damaged text gives wrong postings, which a check finds, and never a panic.
pub(super) fn unpack(block: i64, text: &str) -> impl Iterator<Item = Posting> {
    let (mut bytes, mut place) = (text.bytes(), 0_u32);
    let mut number = move || {
        let (mut number, mut shift) = (0_u32, 0_u32);
        loop {
            let byte = bytes.next()?;
            let bits = byte.wrapping_sub(if byte >= LAST { LAST } else { EARLIER });
            number |= u32::from(bits).wrapping_shl(shift);
            if byte >= LAST {
                return Some(number);
            }
            shift = shift.wrapping_add(5);
        }
    };
    std::iter::from_fn(move || {
        place = place.wrapping_add(number()?);
        let sequence = block.wrapping_mul(BLOCK).wrapping_add(i64::from(place) % BLOCK);
        Some(Posting { sequence, count: number()?, length: number()? })
    })
}
