//! Validates URIs, buffers and images.

use std::fmt::Display;

use maquette_scene::{Blob, Error, codes};

use super::accessors::{Accessors, Usage};
use super::findings::Findings;
use super::tables::{Tables, named};
use crate::codecs::images::Kind;
use crate::context::Context;
use crate::formats::gltf::names::{BASISU, MESHOPT_EXT, MESHOPT_KHR, WEBP};
use crate::formats::gltf::uri;
use crate::image_header;
use crate::json::Value;
use crate::source::is_absolute;

/// A buffer view's bytes, and whether they were decoded by a codec that may be lossy.
pub(super) type ViewBytes = Option<(Blob, bool)>;

/// Reads the bytes that a URI refers to. For a data URI, also returns its media type.
fn fetch(
    text: &str,
    is_glb: bool,
    context: &Context,
    place: &dyn Display,
    out: &mut Findings,
) -> Option<(Blob, Option<String>)> {
    let place = format_args!("{place}.uri");
    if let Some(data) = text.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("data:")).map(|_| &text[5..]) {
        if is_glb {
            out.warning(codes::DATA_URI_GLB, place, "is a data URI, which wastes a quarter of its space in a GLB");
        }
        let header = data.split_once(',').map(|(header, _)| header);
        let bytes = match header {
            Some(header) if header.split(';').skip(1).any(|part| part != "base64" && !part.contains('=')) => None,
            Some(header) if header.ends_with(";base64") && data[header.len()..].contains(char::is_whitespace) => None,
            _ => uri::decode_data(data.as_bytes()).ok(),
        };
        if bytes.is_none() {
            out.error(codes::INVALID_URI, place, format_args!("the data URI that starts \"{text:.48}\" is malformed"));
        }
        return Some((bytes?, header?.split(';').next().map(str::to_ascii_lowercase)));
    }
    let scheme = text.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| !scheme.contains(['/', '?', '#']));
    if scheme.is_some_and(|scheme| !scheme.starts_with(|c: char| c.is_ascii_alphabetic()) || !is_absolute(text)) {
        out.error(codes::INVALID_URI, place, format_args!("\"{text}\" is not a URI"));
        return None;
    }
    if is_absolute(text) {
        out.warning(
            codes::NON_RELATIVE_URI,
            place,
            format_args!("\"{text}\" is not relative to the model, so it was not read"),
        );
        return None;
    }
    match context.files.read_exactly(&[&uri::unescape(text), text]) {
        Ok((_, bytes)) => return Some((bytes, None)),
        // The file may exist but be off limits. The loader reports that case, and says how to allow access.
        Err(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {}
        Err(cause) => out.error(codes::IO_ERROR, place, format_args!("cannot read \"{text}\": {cause}")),
    }
    None
}

fn buffer(
    index: usize,
    json: &Value,
    is_glb: bool,
    chunk: Option<&Blob>,
    context: &Context,
    out: &mut Findings,
) -> Option<Blob> {
    let (place, len) = (format_args!("buffers[{index}]"), json.get("byteLength").index().unwrap_or(0));
    let is_fallback = [MESHOPT_EXT, MESHOPT_KHR].iter().any(|name| json.extension(name).get("fallback").is_true());
    let bytes = match json.get("uri") {
        _ if is_fallback => return None,
        Value::String(text) => {
            let (bytes, media_type) = fetch(text, is_glb, context, &place, out)?;
            if let Some(other) =
                media_type.filter(|stated| !matches!(&**stated, "application/octet-stream" | "application/gltf-buffer"))
            {
                let message = format_args!("is of type \"{other}\"; expected application/octet-stream");
                out.error(codes::BUFFER_DATA_URI_MIME_TYPE_INVALID, format_args!("{place}.uri"), message);
            }
            bytes
        }
        Value::Null if is_glb && index == 0 => {
            match chunk {
                None => {
                    out.error(codes::BUFFER_MISSING_GLB_DATA, place, "has no URI, and the file has no binary chunk")
                }
                Some(chunk) if len > 0 && chunk.len() > len.saturating_add(3) => {
                    out.warning(
                        codes::BUFFER_GLB_CHUNK_TOO_BIG,
                        place,
                        format_args!("is {len} bytes, in a chunk of {}", chunk.len()),
                    );
                }
                Some(_) => {}
            }
            chunk?.clone()
        }
        _ => return None,
    };
    if bytes.len() < len {
        out.error(
            codes::BUFFER_BYTE_LENGTH_MISMATCH,
            place,
            format_args!("byteLength is {len}, but there are only {} bytes", bytes.len()),
        );
    }
    Some(bytes)
}

fn part_of(buffers: &[Option<Blob>], json: &Value) -> Option<Blob> {
    let offset = json.get("byteOffset").index().unwrap_or(0);
    named(buffers, json.get("buffer"))?.1.as_ref()?.slice(offset..offset.checked_add(json.get("byteLength").index()?)?)
}

#[cfg(feature = "meshopt")]
fn decompress(
    view: &Value,
    extension: &Value,
    buffers: &[Option<Blob>],
    context: &Context,
) -> Result<ViewBytes, Error> {
    let Ok(compressed) = crate::formats::gltf::read::buffers::compressed(extension) else { return Ok(None) };
    let Some((_, Some(_))) = named(buffers, extension.get("buffer")) else { return Ok(None) };
    let source = part_of(buffers, extension)
        .ok_or_else(|| Error::new("the compressed data reaches past the end of its buffer"))?;
    let (len, stride) = (view.get("byteLength").index(), view.get("byteStride").index());
    if len != compressed.count.checked_mul(compressed.stride)
        || stride.is_some_and(|stride| stride != compressed.stride)
    {
        let (count, stride) = (compressed.count, compressed.stride);
        return Err(Error::new(format!(
            "{count} elements of {stride} bytes do not match the view's length and stride"
        )));
    }
    Ok(Some((crate::codecs::meshopt::decode(&compressed, &source, context.budget)?, true)))
}

#[cfg(not(feature = "meshopt"))]
fn decompress(_: &Value, _: &Value, _: &[Option<Blob>], _: &Context) -> Result<ViewBytes, Error> {
    Ok(None)
}

/// Returns the bytes of each buffer view, decompressed if necessary, or `None` for a view that cannot be read.
pub(super) fn views(
    tables: &Tables,
    is_glb: bool,
    chunk: Option<Blob>,
    context: &Context,
    out: &mut Findings,
) -> Result<Vec<ViewBytes>, Error> {
    let listed = tables.root.get("buffers").items().iter().enumerate();
    let buffers: Vec<_> =
        listed.map(|(index, json)| buffer(index, json, is_glb, chunk.as_ref(), context, out)).collect();
    let each = tables.views.iter().enumerate().map(|(index, view)| {
        let Some(extension) =
            [MESHOPT_EXT, MESHOPT_KHR].into_iter().map(|name| view.extension(name)).find(|json| json.is_some())
        else {
            return Ok(part_of(&buffers, view).map(|bytes| (bytes, false)));
        };
        decompress(view, extension, &buffers, context).or_else(|error| {
            if crate::memory::is_exhaustion(&error) {
                return Err(error.at(format!("bufferViews[{index}]")));
            }
            out.error(codes::MESHOPT_DATA_INVALID, format_args!("bufferViews[{index}]"), error.message());
            Ok(None)
        })
    });
    each.collect()
}

/// Whether a PNG or JPEG file is truncated before its pixel data starts.
fn ends_in_header(bytes: &[u8], kind: Kind) -> bool {
    let number = |at: usize, len: usize| {
        Some(bytes.get(at..)?.get(..len)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    let (mut at, is_png) = (if kind == Kind::Png { 8 } else { 2 }, kind == Kind::Png);
    loop {
        let (len, tag) = if is_png { (number(at, 4), number(at + 4, 4)) } else { (number(at + 2, 2), number(at, 2)) };
        match (len, tag) {
            (Some(_), Some(0x4944_4154)) if is_png => return false,
            (Some(len), Some(_)) if is_png => at = at.saturating_add(len).saturating_add(12).min(bytes.len()),
            (Some(len @ 2..), Some(0xFFC0..=0xFFD9 | 0xFFDB..=0xFFFE)) => at += len + 2,
            (Some(_), Some(_)) => return false,
            _ => return matches!(kind, Kind::Png | Kind::Jpeg),
        }
    }
}

/// Checks an image's format and header, and returns the MIME type detected from its bytes.
fn check_image(
    bytes: &[u8],
    stated: Option<&str>,
    tables: &Tables,
    place: &dyn Display,
    out: &mut Findings,
) -> Option<&'static str> {
    let Some((kind, found)) = Kind::of(bytes).and_then(|kind| Some((kind, kind.mime_type()?))) else {
        let what = Kind::of(bytes).map_or("of no known format", Kind::name);
        out.warning(
            codes::IMAGE_UNRECOGNIZED_FORMAT,
            place,
            format_args!("is {what}; glTF has only PNG, JPEG, WebP and KTX2"),
        );
        return None;
    };
    if let Some(stated) = stated.filter(|stated| *stated != found) {
        out.error(codes::IMAGE_MIME_TYPE_INVALID, place, format_args!("is declared as {stated}, but is {found}"));
    }
    if kind == Kind::Webp && !tables.declared.contains(WEBP) {
        out.error(codes::IMAGE_NON_ENABLED_MIME_TYPE, place, format_args!("is WebP, which needs {WEBP}"));
    }
    if image_header(bytes).is_none() && (kind != Kind::Webp || crate::Codec::Webp.is_available()) {
        let code = if ends_in_header(bytes, kind) { codes::IMAGE_UNEXPECTED_EOS } else { codes::IMAGE_DATA_INVALID };
        out.error(code, place, format_args!("the header of this {} is damaged or cut short", kind.name()));
    }
    Some(found)
}

pub(super) fn images(
    tables: &Tables,
    views: &[ViewBytes],
    accessors: &mut Accessors,
    is_glb: bool,
    context: &Context,
    out: &mut Findings,
) {
    let mut types = Vec::new();
    for (index, image) in tables.root.get("images").items().iter().enumerate() {
        let (place, stated) = (format_args!("images[{index}]"), image.get("mimeType").str());
        if matches!(image, Value::Object(_)) && image.get("uri").is_some() == image.get("bufferView").is_some() {
            out.error(codes::ONE_OF_MISMATCH, place, "must have exactly one of `uri` and `bufferView`");
        }
        let found = match (named(views, image.get("bufferView")), image.get("uri").str()) {
            (Some((view, bytes)), _) => {
                accessors.use_view(view, Usage::Image, &format_args!("{place}.bufferView"), out);
                bytes.clone().map(|(bytes, _)| (bytes, None))
            }
            (_, Some(text)) => fetch(text, is_glb, context, &place, out),
            _ => None,
        };
        let found = found.and_then(|(bytes, media_type)| {
            let in_uri =
                media_type.as_deref().filter(|media_type| media_type.starts_with("image/") || stated.is_none());
            check_image(&bytes, in_uri.or(stated), tables, &place, out)
        });
        // The Khronos validator does not detect KTX2 from its bytes, so use the declared type. Files that use a KTX2
        // image as a texture's plain `source` rely on that.
        types.push(found.filter(|found| *found != "image/ktx2").or(stated));
    }
    let sources =
        [(None, &["image/png", "image/jpeg"][..]), (Some(WEBP), &["image/webp"]), (Some(BASISU), &["image/ktx2"])];
    for (index, texture) in tables.root.get("textures").items().iter().enumerate() {
        for (extension, allowed) in sources {
            if let Some((image, Some(found))) =
                named(&types, extension.map_or(texture, |name| texture.extension(name)).get("source"))
                && !allowed.contains(found)
            {
                let message = format_args!("images[{image}] is {found}; expected {}", allowed.join(" or "));
                out.error(codes::TEXTURE_INVALID_IMAGE_MIME_TYPE, format_args!("textures[{index}]"), message);
            }
        }
    }
}
