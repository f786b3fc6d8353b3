//! Writes the samples of a surface, as a PLY point cloud or as NumPy arrays.

use std::io::{self, Write};

use maquette_scene::view::SurfaceSamples;

use super::numpy::write_npz;
use crate::jobs::render::arrays::ArrayData;

pub(super) fn write_ply(file: &mut dyn Write, points: &SurfaceSamples) -> io::Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\nelement vertex {}", points.positions.len())?;
    ["x", "y", "z", "nx", "ny", "nz"].iter().try_for_each(|name| writeln!(file, "property float {name}"))?;
    ["red", "green", "blue"].iter().try_for_each(|name| writeln!(file, "property uchar {name}"))?;
    writeln!(file, "end_header")?;
    for ((position, normal), color) in points.positions.iter().zip(&points.normals).zip(&points.colors) {
        [position, normal]
            .into_iter()
            .try_for_each(|vector| file.write_all(vector.map(f32::to_le_bytes).as_flattened()))?;
        file.write_all(color)?;
    }
    Ok(())
}

pub(super) fn write_arrays(file: &mut dyn Write, points: &SurfaceSamples) -> io::Result<()> {
    let shape = &[points.positions.len(), 3][..];
    let arrays = [
        ("positions", shape, ArrayData::F32(points.positions.as_flattened())),
        ("normals", shape, ArrayData::F32(points.normals.as_flattened())),
        ("colors", shape, ArrayData::U8(points.colors.as_flattened())),
    ];
    write_npz(file, &arrays)
}
