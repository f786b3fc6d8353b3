//! Parses an FBX file with `ufbx`, and converts its errors and warnings.

use std::borrow::Cow;
use std::ffi::c_void;

use maquette_scene::{Error, Finding, Severity, codes, parallel};
use ufbx::{ErrorType, WarningType};

use crate::context::Context;
use crate::limits::exceeded;

/// Files below this size in bytes are parsed on one thread, which is faster than waking the thread pool.
const WORTH_THREADS: usize = 256 << 10;
/// The lowest memory limit at which threads are used. `ufbx` aborts if it cannot allocate its task list of about 64
/// KiB.
const ROOM_FOR_THREADS: usize = 1 << 20;

pub(super) fn parse(bytes: &[u8], context: &Context, findings: &mut Vec<Finding>) -> Result<ufbx::SceneRoot, Error> {
    let bytes = &*with_line_feeds(bytes);
    let memory_limit = usize::try_from(context.limits.decoded_bytes).unwrap_or(usize::MAX).max(1);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = |threads: bool| ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: allocator(),
        result_allocator: allocator(),
        thread_opts: ufbx::ThreadOpts {
            pool: if threads { thread_pool() } else { ufbx::ThreadPool::None },
            ..Default::default()
        },
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        // Cameras look along X and lights along Y, so mirroring Z leaves both alone.
        handedness_conversion_axis: ufbx::MirrorAxis::Z,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..Default::default()
    };
    let scene =
        match ufbx::load_memory(bytes, options(bytes.len() >= WORTH_THREADS && memory_limit >= ROOM_FOR_THREADS)) {
            // Only the single-threaded parser accepts comments inside an array.
            Err(error) if error.type_ == ErrorType::ThreadedAsciiParse => ufbx::load_memory(bytes, options(false)),
            outcome => outcome,
        };
    let scene = scene.map_err(|error| explain(&error, bytes, context))?;
    if scene.metadata.ascii && lacks_connections(bytes, scene.metadata.version) {
        let message = format!(
            "this ASCII FBX file is cut short: it ends after {} bytes, before its `Connections` section does",
            bytes.len()
        );
        return Err(Error::new(message).with_code(codes::FBX_UNREADABLE));
    }
    if scene.elements.len() > context.limits.items {
        return Err(exceeded("objects in the file", scene.elements.len() as u64, "items", context.limits.items as u64));
    }

    for warning in &scene.metadata.warnings {
        let (severity, done) = match warning.type_ {
            WarningType::UnsupportedVersion => (Severity::Warning, "it was read as the nearest known version"),
            WarningType::IndexClamped => (Severity::Warning, "the nearest valid index is used"),
            WarningType::BadUnicode => (Severity::Info, "those bytes were replaced"),
            WarningType::DuplicateConnection | WarningType::BadVertexWAttribute => (Severity::Info, "it was ignored"),
            _ => (Severity::Warning, "the rest was read"),
        };
        let element = scene.elements.get(warning.element_id as usize);
        let place = element.map_or_else(String::new, |element| format!("{:?} \"{}\"", element.type_, element.name));
        let mut finding =
            Finding::new(severity, codes::FBX_REPAIRED, place, format!("{}; {done}", warning.description));
        finding.count = warning.count.max(1);
        if findings.len() < 20 { findings.push(finding) } else { finding.fold_into(findings) }
    }
    Ok(scene)
}

/// Converts the CR line endings of an ASCII file to LF. `ufbx` ends a comment only at a line feed, so it would read
/// such a file as one long comment.
fn with_line_feeds(bytes: &[u8]) -> Cow<'_, [u8]> {
    let first_break = || bytes.iter().position(|byte| b"\r\n".contains(byte)).map(|at| &bytes[at..]);
    if bytes.starts_with(b"Kaydara FBX Binary") || !matches!(first_break(), Some([b'\r', next, ..]) if *next != b'\n') {
        return bytes.into();
    }
    bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
}

fn explain(error: &ufbx::Error, bytes: &[u8], context: &Context) -> Error {
    let stated = bytes.strip_prefix(b"Kaydara FBX Binary  \0\x1a").and_then(|rest| rest.first_chunk::<5>());
    let version =
        stated.map(
            |&[order, a, b, c, d]| {
                if order == 0 { u32::from_le_bytes([a, b, c, d]) } else { u32::from_be_bytes([a, b, c, d]) }
            },
        );
    let file = version.map_or("this FBX file".to_owned(), |version| format!("this FBX file of version {version}"));
    let detail = if error.info().is_empty() { String::new() } else { format!(" ({})", error.info()) };
    let message = match error.type_ {
        other
            if other != ErrorType::MemoryLimit
                && let Some(damage) = text_damage(bytes) =>
        {
            format!("{file} was damaged by being copied as text ({damage}); fetch it again as binary")
        }
        ErrorType::MemoryLimit => {
            let limit = context.limits.decoded_bytes;
            let message = format!("{file} needs more memory than the `decoded-bytes` limit of {limit}");
            return Error::new(message).with_code(codes::LIMIT_EXCEEDED);
        }
        // When parsing from memory, all three errors mean that the data ended too early.
        ErrorType::TruncatedFile | ErrorType::EmptyFile | ErrorType::Io => {
            format!("{file} is cut short: it ends after {} bytes, inside a record", bytes.len())
        }
        ErrorType::UnsupportedVersion => {
            format!("{file} cannot be read{detail}; versions 3000 to 7700 can, so export it as FBX 2020 or older")
        }
        ErrorType::Unknown => {
            format!("{file} is damaged or cut short: its records do not fit together{detail}; export it again")
        }
        _ => format!("{file} cannot be read: {}{detail}", error.description),
    };
    Error::new(message).with_code(codes::FBX_UNREADABLE)
}

/// A rayon-backed thread pool that lets `ufbx` decompress and parse arrays on all cores.
fn thread_pool() -> ufbx::ThreadPool {
    unsafe extern "C" fn run(_: *mut c_void, pool: ufbx::ThreadPoolContext, _group: u32, first: u32, count: u32) {
        // SAFETY: ufbx asks for each of these tasks to be run once, on any thread, and all end before this returns.
        parallel::for_each(first..first + count, |task| unsafe { ufbx::thread_pool_run_task(pool, task) });
    }
    unsafe extern "C" fn wait(_: *mut c_void, _: ufbx::ThreadPoolContext, _group: u32, _end: u32) {}
    let pool = ufbx::RawThreadPool { run_fn: Some(run), wait_fn: Some(wait), ..Default::default() };
    // SAFETY: the two functions keep the contract of `ufbx_thread_pool`, and use no user data.
    ufbx::ThreadPool::Raw(unsafe { ufbx::Unsafe::new(pool) })
}

/// Text that is cut between two lines still parses, and without all its connections it would load as a part of the
/// scene, or as none of it. Files before version 6000 have no such section.
fn lacks_connections(text: &[u8], version: u32) -> bool {
    let starts_section = |at: usize| text[at + "Connections".len()..].trim_ascii_start().starts_with(b":");
    // The section is near the end, and comments such as "; Object connections" do not match.
    let start = memchr::memmem::rfind_iter(text, "Connections").find(|&at| starts_section(at));
    let closes = |line: &[u8]| line.split(|&byte| byte == b';').next().is_some_and(|code| code.contains(&b'}'));
    version >= 6000 && start.is_none_or(|start| !text[start..].split(|&byte| byte == b'\n').any(closes))
}

/// Says how a program that treated a binary FBX file as text has changed it, if one has.
fn text_damage(bytes: &[u8]) -> Option<&'static str> {
    const FOOTER: &[u8] = b"\xF8\x5A\x8C\x6A\xDE\xF5\xD9\x7E\xEC\xE9\x0C\xE3\x75\x8F\x29\x0B";
    if !bytes.starts_with(b"Kaydara FBX Binary") {
        return None;
    }
    if !bytes.is_ascii() && str::from_utf8(bytes).is_ok() {
        return Some("its bytes were encoded as UTF-8");
    }
    // A record's name follows its length, and the length of this one is 10, the byte for a line feed.
    let before_name = &bytes[..memchr::memmem::find(bytes, b"FBXVersion")?];
    match before_name {
        [.., b'\r', b'\n'] => Some("its line feeds became CR LF"),
        [.., b'\r'] => Some("its line feeds became carriage returns"),
        // A file that still has its footer was not cut short. A large one has CR LF somewhere by chance.
        _ if bytes.ends_with(FOOTER) && !bytes.contains(&b'\r') => {
            Some("its carriage returns were removed or replaced")
        }
        _ if bytes.ends_with(FOOTER) && bytes.len() > 1 << 19 && memchr::memmem::find(bytes, b"\r\n").is_none() => {
            Some("each CR LF in it became a line feed")
        }
        _ => None,
    }
}
