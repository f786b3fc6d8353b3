//! NumPy's formats: `.npy` for one array, and `.npz` for a zip of them.

use std::io::{self, Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::jobs::render::arrays::ArrayData;

/// Writes an array in version 1 of the format.
pub(super) fn write_npy(file: &mut dyn Write, shape: &[usize], data: ArrayData) -> io::Result<()> {
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let (kind, bytes): (_, &[u8]) = match data {
        ArrayData::U8(bytes) => ("u1", bytes),
        ArrayData::U32(numbers) => ("u4", bytemuck::cast_slice(numbers)),
        ArrayData::F32(numbers) => ("f4", bytemuck::cast_slice(numbers)),
    };
    let shape = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let header = format!("{{'descr': '{order}{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    // With the ten bytes before it, the header fills 128 bytes, so that the data is aligned.
    file.write_all(&[b"\x93NUMPY\x01\x00\x76\x00", format!("{header:<117}\n").as_bytes()].concat())?;
    file.write_all(bytes)
}

/// Writes arrays with their names and shapes, with the fastest compression.
pub(super) fn write_npz(file: &mut dyn Write, arrays: &[(&str, &[usize], ArrayData)]) -> io::Result<()> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, shape, data) in arrays {
        let is_large = shape.iter().product::<usize>() >= 1 << 29;
        let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated);
        zip.start_file(format!("{name}.npy"), options.compression_level(Some(1)).large_file(is_large))?;
        write_npy(&mut zip, shape, data)?;
    }
    file.write_all(zip.finish()?.get_ref())
}
