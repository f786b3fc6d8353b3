//! Packs many runs of bytes into a few large buffers. Bytes that several runs share are stored once.

use maquette_scene::Blob;

/// Larger buffers are made only for a run that needs one.
const USUAL_BUFFER_BYTES: u64 = 256 << 20;
/// The padding at the end of each buffer, which is the longest stride that a vertex layout may have.
///
/// A run may end before its last vertex's stride does, but on Metal a vertex is fetched only if its whole stride lies
/// inside the buffer, and is zero otherwise. The padding also covers fetching three 8- or 16-bit numbers as four.
const PADDING: u64 = 2048;

/// The longest run that fits in a buffer of `max_buffer_size`, with its alignment and the padding.
pub(crate) fn max_run_bytes(max_buffer_size: u64) -> u64 {
    max_buffer_size.saturating_sub(PADDING + 4)
}

/// Where a run of bytes ended up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub buffer: u32,
    pub offset: u64,
}

/// What goes into one buffer, and where.
#[derive(Default)]
pub(crate) struct Packed {
    /// The size of the buffer, including its padding.
    pub size: u64,
    pub pieces: Vec<(u64, Blob)>,
}

/// The buffers, and the span of each of `runs`. Every span starts at a multiple of four.
pub(crate) fn pack(runs: &[Blob], max_buffer_size: u64) -> (Vec<Packed>, Vec<Span>) {
    // Runs can share a copy only if they are aligned alike.
    let group_key = |run: &Blob| (run.allocation_id(), run.range_in_whole().start % 4);
    let mut order: Vec<usize> = (0..runs.len()).collect();
    order.sort_unstable_by_key(|&run| (group_key(&runs[run]), runs[run].range_in_whole().start));

    let (mut buffers, mut spans) = (Vec::<Packed>::new(), vec![Span::default(); runs.len()]);
    let mut rest = order.as_slice();
    while let Some(&first) = rest.first() {
        let mut shared = runs[first].range_in_whole();
        let mut joins = |run: &Blob| {
            let range = run.range_in_whole();
            let fits = (range.end.saturating_sub(shared.start) as u64) < max_run_bytes(max_buffer_size);
            let joins = group_key(run) == group_key(&runs[first]) && range.start <= shared.end && fits;
            shared.end = if joins { shared.end.max(range.end) } else { shared.end };
            joins
        };
        let (group, later) = rest.split_at(1 + rest[1..].iter().take_while(|&&run| joins(&runs[run])).count());
        rest = later;

        let size = (shared.len() as u64).next_multiple_of(4);
        let room = USUAL_BUFFER_BYTES.min(max_run_bytes(max_buffer_size));
        if buffers.last().is_none_or(|buffer| buffer.size + size > room) {
            buffers.push(Packed::default());
        }
        let last = buffers.len() - 1;
        let offset = buffers[last].size;
        for &run in group {
            let inside = (runs[run].range_in_whole().start - shared.start) as u64;
            spans[run] = Span { buffer: last as u32, offset: offset + inside };
        }
        buffers[last].pieces.push((offset, runs[first].whole().slice(shared).unwrap_or_default()));
        buffers[last].size += size;
    }
    buffers.iter_mut().for_each(|buffer| buffer.size += PADDING);
    (buffers, spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_bytes_are_taken_once_and_misaligned_ones_apart() {
        let file = Blob::from((0..100).collect::<Vec<u8>>());
        let runs = [8..32, 20..44, 22..30, 60..64].map(|range| file.slice(range).unwrap());
        let (buffers, spans) = pack(&runs, 1 << 20);
        assert_eq!((buffers.len(), buffers[0].size), (1, 36 + 8 + 4 + PADDING));
        let mut bytes = [0; 48];
        buffers[0].pieces.iter().for_each(|(at, piece)| bytes[*at as usize..][..piece.len()].copy_from_slice(piece));
        for (run, span) in runs.iter().zip(spans) {
            assert_eq!((span.offset % 4, &bytes[span.offset as usize..][..run.len()]), (0, &run[..]));
        }
    }

    #[test]
    fn the_whole_stride_of_the_last_vertex_lies_inside_the_buffer() {
        use maquette_scene::{Attribute, Format, Primitive, Stream, Vertices, upload_plan};
        // Only the first 12 bytes of each vertex are used, and the file ends right after those of the last one.
        for stride in [16, 32, 252, 2048, 4096] {
            let positions = Stream::new(&vec![0; 2 * stride + 12].into(), 0, stride, 3, Format::float(3)).unwrap();
            let primitive = Primitive::new(Vertices::new().with(Attribute::Position, positions), None);
            let plan = upload_plan(&primitive);
            let (buffers, spans) = pack(&plan.vertex_buffers(&primitive), 1 << 20);
            assert!(spans[0].offset + 3 * plan.layout.strides[0] as u64 <= buffers[0].size, "stride {stride}");
        }
    }

    #[test]
    fn no_buffer_outgrows_the_limit() {
        let file = Blob::from(vec![0; 400]);
        let runs: Vec<_> = (0..10).map(|run| file.slice(run * 40..run * 40 + 40).unwrap()).collect();
        let sizes: Vec<_> = pack(&runs, 128 + PADDING).0.iter().map(|buffer| buffer.size - PADDING).collect();
        assert!(sizes.iter().all(|size| *size <= 128) && sizes.iter().sum::<u64>() == 400, "{sizes:?}");
    }
}
