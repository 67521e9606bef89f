//! What `TextEncoder` and `TextDecoder` ask of Rust.

use rquickjs::convert::List;
use rquickjs::{Ctx, TypedArray};

/// The bytes are copied into the engine, whose memory is counted.
pub(super) fn encode(ctx: Ctx<'_>, text: String) -> rquickjs::Result<TypedArray<'_, u8>> {
    TypedArray::new_copy(ctx, text)
}

/// With `more`, a character that is cut off at the end is left out, and its length is given.
#[allow(unsafe_code)]
pub(super) fn decode(
    bytes: TypedArray<'_, u8>,
    fatal: bool,
    more: bool,
) -> Option<List<(String, usize)>> {
    // SAFETY: no JavaScript runs while the slice is in use, so nothing can resize or detach it.
    let bytes = unsafe { bytes.as_bytes() }.unwrap_or_default();
    let last = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_cut_off = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    let held = if more && is_cut_off { last.len() } else { 0 };
    let bytes = &bytes[..bytes.len() - held];
    let text =
        if fatal { str::from_utf8(bytes).ok()?.into() } else { String::from_utf8_lossy(bytes) };
    Some(List((text.into_owned(), held)))
}
