//! meshopt's filters, which store a stream in a form that compresses better and that the decoder turns back.

use maquette_scene::{Blob, Stream};

/// A filter's name in `EXT_meshopt_compression`, and the stream's elements in its form.
pub(super) type Filtered = (&'static str, Blob);

/// The filter that suits `stream`, if one does. Only directions lose anything: they get `direction_bits`, which is `None` for
/// any other stream. Floats and rotations are filtered only if they were already rounded as the filter rounds.
#[cfg(feature = "meshopt")]
pub(super) fn filtered(stream: &Stream, direction_bits: Option<u32>) -> Option<Filtered> {
    use maquette_scene::{Component, Format};
    use meshoptimizer_rs::codec;

    let (format, count, workspace) = (stream.format(), stream.len(), &mut crate::codecs::meshopt::workspace());
    if format.component == Component::F32 {
        let numbers = stream.flat_floats();
        let exponent = crate::codecs::grid::exponent(&numbers)?;
        let unit = (-exponent as f32).exp2();
        let words = numbers.iter().map(|number| (exponent << 24 | (number * unit) as i32 & 0xff_ffff) as u32);
        return Some(("EXPONENTIAL", Blob::from_values(words.collect())));
    }
    if let Some(bits) = direction_bits.filter(|_| matches!(format.component, Component::I8 | Component::I16)) {
        let (stride, mut directions) = (4 * format.component.size(), Vec::with_capacity(4 * count));
        match format.width {
            3 => stream.for_each(|[x, y, z]| directions.extend([x, y, z, 0.0])),
            _ => stream.for_each(|direction: [f32; 4]| directions.extend(direction)),
        }
        let bytes =
            codec::encode_filter_oct(count, stride, bits.min(2 * stride as u32), &directions, workspace).ok()?;
        return Some(("OCTAHEDRAL", bytes.into()));
    }
    let rotations = (format == Format::normalized(Component::I16, 4)).then(|| stream.flat_floats())?;
    let is_exact = |bytes: &Vec<u8>| {
        let mut decoded = bytes.clone();
        codec::decode_filter_quat(&mut decoded, count, 8, &mut crate::codecs::meshopt::workspace()).is_ok()
            && decoded.chunks(8).eq(stream.elements())
    };
    let mut tries = (6..=14).filter_map(|bits| codec::encode_filter_quat(count, 8, bits, &rotations, workspace).ok());
    tries.find(is_exact).map(|bytes| ("QUATERNION", bytes.into()))
}

#[cfg(not(feature = "meshopt"))]
pub(super) fn filtered(_: &Stream, _: Option<u32>) -> Option<Filtered> {
    None
}
