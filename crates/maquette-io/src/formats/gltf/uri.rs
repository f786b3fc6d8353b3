//! URIs: escaped file names, and data held in base64.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig};
use maquette_scene::{Blob, Error, codes, cold_path, parallel};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_decode_str, utf8_percent_encode};

use crate::memory::{is_exhaustion, zeroed};

#[derive(Clone, Debug)]
pub(crate) enum Uri {
    /// All that follows `data:`, still encoded.
    Data(Blob),
    /// A file's name as the model spells it.
    File(String),
}

impl Uri {
    /// `text` is a string of `json`, whose bytes are shared if it borrows them.
    pub fn new(text: Cow<'_, [u8]>, json: &Blob) -> Self {
        if !text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"data:")) {
            return Self::File(String::from_utf8_lossy(&text).into_owned());
        }
        let start = text.as_ptr().addr().wrapping_sub(json.as_ptr().addr());
        let shared = json.slice(start.wrapping_add(5)..start.wrapping_add(text.len()));
        Self::Data(shared.unwrap_or_else(|| text[5..].to_vec().into()))
    }
}

/// Decodes the percent escapes in `name`.
pub(crate) fn unescape(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into_owned()
}

/// A file's name as a URI.
pub(crate) fn escape(name: &str) -> String {
    // RFC 3986, 2.3: the unreserved characters.
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// A data URI that holds a buffer's bytes.
pub(crate) fn encode_data(parts: &[Blob]) -> String {
    let mut uri = String::from("data:application/octet-stream;base64,");
    base64::engine::general_purpose::STANDARD.encode_string(crate::formats::format::concatenate(parts), &mut uri);
    uri
}

/// The bytes of a [`Uri::Data`].
pub(crate) fn decode_data(data: &[u8]) -> Result<Blob, Error> {
    cold_path(|| decode_payload(data))
}

fn decode_payload(data: &[u8]) -> Result<Blob, Error> {
    let invalid = |message: String| Error::new(message).at("uri").with_code(codes::INVALID_URI);
    let comma = memchr::memchr(b',', data).ok_or_else(|| invalid("the data URI has no comma".into()))?;
    let (header, payload) = (&data[..comma], &data[comma + 1..]);
    if !header.ends_with(b";base64") {
        return Ok(Vec::from_iter(percent_decode(payload)).into());
    }
    decode_base64(payload).or_else(|error| {
        if is_exhaustion(&error) {
            return Err(error);
        }
        // Line breaks, escapes and the URL alphabet are all met in real files.
        let tidy = percent_decode(payload).filter(|byte| !byte.is_ascii_whitespace());
        let tidy: Vec<u8> = tidy
            .map(|byte| {
                if byte == b'-' {
                    b'+'
                } else if byte == b'_' {
                    b'/'
                } else {
                    byte
                }
            })
            .collect();
        decode_base64(&tidy).map_err(|cause| invalid(format!("the data URI is not base64: {}", cause.message())))
    })
}

fn decode_base64(text: &[u8]) -> Result<Blob, Error> {
    const RUN: usize = 1 << 18;
    let config = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::RequireNone)
        .with_decode_allow_trailing_bits(true);
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    let engine = base64::engine::Simd::standard(config);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let engine = base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, config);

    let text = &text[..text.len() - text.iter().rev().take_while(|byte| **byte == b'=').count()];
    if text.len() % 4 == 1 {
        return Err(Error::new("it ends in the middle of a byte"));
    }
    let mut bytes = zeroed(text.len() / 4 * 3 + text.len() % 4 * 3 / 4)?;
    let is_invalid = AtomicBool::new(false);
    parallel::for_each(text.chunks(4 * RUN).zip(bytes.chunks_mut(3 * RUN)), |(from, to)| {
        is_invalid.fetch_or(engine.decode_slice(from, to).is_err(), Ordering::Relaxed);
    });
    if is_invalid.into_inner() {
        return Err(Error::new("it holds a character that base64 does not have"));
    }
    Ok(bytes.into())
}
