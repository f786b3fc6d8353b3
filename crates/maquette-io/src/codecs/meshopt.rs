//! The decoder of `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use maquette_scene::{Blob, Error, codes};
use meshoptimizer_rs::codec::{self, Filter, Mode};
use meshoptimizer_rs::{Limits, Workspace};

use super::decoders::MeshoptView;
use crate::limits::Budget;
use crate::memory::zeroed;

/// The codec's own limits are lifted, because the loader's budget applies instead.
pub(crate) fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

pub(crate) fn decode(view: &MeshoptView, source: &[u8], budget: &Budget) -> Result<Blob, Error> {
    let MeshoptView { count, stride, mode, filter, .. } = view;
    let damaged = |cause: &dyn std::fmt::Display| {
        let what = format!("{count} elements of {stride} bytes, mode {mode}, filter {filter}");
        Error::new(format!("the meshopt data ({what}) cannot be decoded: {cause}"))
            .with_code(codes::MESHOPT_DATA_INVALID)
    };
    let len = (*count as u64).saturating_mul(*stride as u64);
    // At best, a block of 256 vertices takes two bits for each byte of a vertex.
    if len / 1024 > source.len() as u64 {
        return Err(damaged(&format_args!("{} bytes cannot hold so many", source.len())));
    }
    let mut bytes = zeroed(budget.spend(len)?)?;
    let mut run = || {
        let workspace = &mut workspace();
        let plain_filter = if filter == "COLOR" { Filter::None } else { Filter::parse(filter)? };
        // Not `decode_buffer_view`, which refuses the newer vertex encoding that the KHR extension allows.
        match Mode::parse(mode)? {
            Mode::Attributes => codec::decode_vertex_buffer_into(&mut bytes, *count, *stride, source, workspace)?,
            Mode::Triangles => codec::decode_index_buffer_into(&mut bytes, *count, *stride, source, workspace)?,
            Mode::Indices => codec::decode_index_sequence_into(&mut bytes, *count, *stride, source, workspace)?,
        };
        match plain_filter {
            Filter::Octahedral => codec::decode_filter_oct(&mut bytes, *count, *stride, workspace),
            Filter::Quaternion => codec::decode_filter_quat(&mut bytes, *count, *stride, workspace),
            Filter::Exponential => codec::decode_filter_exp(&mut bytes, *count, *stride, workspace),
            Filter::None if filter == "COLOR" => codec::decode_filter_color(&mut bytes, *count, *stride, workspace),
            Filter::None => Ok(()),
        }
    };
    run().map_err(|cause: meshoptimizer_rs::Error| damaged(&cause))?;
    Ok(bytes.into())
}
