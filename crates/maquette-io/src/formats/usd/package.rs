//! A USDZ package: a zip archive whose entries are stored as they are, each at a multiple of 64 bytes.

use std::collections::BTreeMap;
use std::io::{self, Cursor};

use maquette_scene::{Blob, Error, codes};
use zip::{CompressionMethod, ZipArchive};

use super::signatures::is_layer_name;
use crate::context::Context;
use crate::limits::Budget;
use crate::source::list_keys;
use crate::source::zip_entries::{entries, unpack};
use crate::{Limits, Source};

const ALIGNMENT: usize = 64;

/// The files of a package, by their paths from its top. It also takes compressed entries, as zip programs write them.
pub(super) struct Package<'a> {
    bytes: Blob,
    zip: ZipArchive<Cursor<Blob>>,
    entries: BTreeMap<String, usize>,
    limits: Limits,
    budget: &'a Budget,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &Blob, context: &Context<'a>) -> Result<Self, Error> {
        let zip = ZipArchive::new(Cursor::new(bytes.clone())).map_err(|cause| {
            Error::new(format!("this USDZ package is damaged or cut short: {cause}")).with_code(codes::UNREADABLE)
        })?;
        context.budget.spend(512 * zip.len() as u64)?;
        Ok(Self { bytes: bytes.clone(), entries: entries(&zip), zip, limits: context.limits, budget: context.budget })
    }

    /// The path of the first layer, which is the root of the stage.
    pub fn root_layer(&self) -> Result<String, Error> {
        let layers = self.entries.iter().filter(|(path, _)| is_layer_name(path.as_bytes()));
        layers.min_by_key(|(_, index)| **index).map(|(path, _)| path.clone()).ok_or_else(|| {
            let message = format!("none of the {} files in this USDZ package is a USD layer", self.entries.len());
            Error::new(message).with_code(codes::UNREADABLE)
        })
    }
}

impl Source for Package<'_> {
    fn read(&self, path: &str, _: u64) -> io::Result<Blob> {
        let (&index, mut zip) = (self.entries.get(path).ok_or(io::ErrorKind::NotFound)?, self.zip.clone());
        let entry = zip.by_index(index)?;
        let Some(start) = entry.data_start().filter(|_| entry.compression() == CompressionMethod::Stored) else {
            return unpack(&self.zip, index, &self.limits, self.budget);
        };
        // Entries can overlap, so the package's own size does not limit the work of checking them.
        let len = self.budget.spend(entry.size()).map_err(io::Error::other)?;
        let bytes = usize::try_from(start).ok().and_then(|start| self.bytes.slice(start..start.checked_add(len)?));
        // Some writers leave the checksum at zero, and OpenUSD never looks at it.
        let is_whole = |bytes: &Blob| entry.crc32() == 0 || crc32fast::hash(bytes) == entry.crc32();
        bytes.filter(is_whole).ok_or_else(|| io::Error::other("it is damaged: its length or its checksum is wrong"))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        list_keys(&self.entries, folder)
    }
}

/// The parts of a package that holds `files`, whose names are ASCII. The first is the root layer.
pub(super) fn write(files: Vec<(String, Blob)>) -> Result<Vec<Blob>, Error> {
    const LOCAL_HEADER_BYTES: usize = 30;
    const PADDING_FIELD: u16 = 0x1986;
    const FIRST_OF_JANUARY_1980: u16 = 0x21;
    let halves = |numbers: &[u16]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>();
    let word = |number: usize| (number as u32).to_le_bytes();
    let (mut parts, mut directory, mut offset, count) = (Vec::<Blob>::new(), Vec::new(), 0, files.len());
    for (name, bytes) in files {
        let (name_len, size) = (name.len() as u16, word(bytes.len()));
        // The version that is needed, the flags, the method, the time and the date, and then the checksum and the sizes.
        let mut common = halves(&[10, 0, 0, 0, FIRST_OF_JANUARY_1980]);
        common.extend([crc32fast::hash(&bytes).to_le_bytes(), size, size].as_flattened());
        let unpadded = offset + LOCAL_HEADER_BYTES + name.len() + 4;
        let padding = unpadded.next_multiple_of(ALIGNMENT) - unpadded;
        let extra = [halves(&[PADDING_FIELD, padding as u16]), vec![0; padding]].concat();
        let lengths = halves(&[name_len, extra.len() as u16]);
        let header = [&b"PK\x03\x04"[..], &common, &lengths, name.as_bytes(), &extra].concat();
        // There is no comment, and the disk and the attributes are zero.
        directory.extend(
            [&b"PK\x01\x02\x0A\0"[..], &common, &lengths, &[0; 10], &word(offset), name.as_bytes(), &extra].concat(),
        );
        offset += header.len() + bytes.len();
        parts.extend([header.into(), bytes]);
    }
    let total = offset + directory.len();
    if total >= u32::MAX as usize || count >= usize::from(u16::MAX) {
        let message =
            format!("a USDZ holds less than 4 GiB in less than 65535 files; this has {total} bytes in {count}");
        return Err(Error::new(message).with_code(codes::LIMIT_EXCEEDED));
    }
    let counts = halves(&[0, 0, count as u16, count as u16]);
    let end = [&b"PK\x05\x06"[..], &counts, &word(directory.len()), &word(offset), &[0; 2]].concat();
    parts.extend([directory.into(), end.into()]);
    Ok(parts)
}
