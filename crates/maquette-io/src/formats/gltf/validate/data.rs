//! Validates the values in accessors, including those in Draco and meshopt compressed data.

use std::fmt::Display;

use glam::{Vec3, Vec4};
use maquette_scene::{Component, Error, Format, Stream, codes, parallel};
use rustc_hash::FxHashSet;

use super::accessors::{Accessors, Entry, Usage};
use super::findings::Findings;
use super::nodes::ROTATION_MARGIN;
use super::resources::ViewBytes;
use super::tables::{Tables, named};
use crate::formats::gltf::read::accessors::with_replacements;
use crate::json::Value;
use crate::limits::Budget;

/// The tolerance on a unit vector's length, which allows for quantisation to 8 bits.
const VECTOR_MARGIN: f32 = 0.00674;
/// The relative tolerance on lengths, sums and bounds in data that a lossy codec has quantised.
const LOSSY_MARGIN: f32 = 0.03;

#[derive(Clone)]
struct Values {
    stream: Stream,
    is_lossy: bool,
}

/// Counts the violations of one rule, and keeps the element index and the value of the first.
#[derive(Default)]
struct Tally {
    count: usize,
    first: (usize, f32),
}

impl Tally {
    #[inline]
    fn note(&mut self, is_broken: bool, element: usize, value: f32) {
        if is_broken {
            self.first = if self.count == 0 { (element, value) } else { self.first };
            self.count += 1;
        }
    }

    fn tell(&self, code: &'static str, what: &str, expected: &str, place: &dyn Display, out: &mut Findings) {
        let (Self { count, first: (element, value) }, more) = (self, self.count.saturating_sub(1));
        let others = if more > 0 { format!(" ({more} more are like it)") } else { String::new() };
        if *count > 0 {
            out.error(code, place, format_args!("element {element} {what} {value}; expected {expected}{others}"));
        }
    }
}

fn read(
    entry: &Entry,
    views: &[ViewBytes],
    tables: &Tables,
    budget: &Budget,
    place: &dyn Display,
    out: &mut Findings,
) -> Result<Option<Values>, Error> {
    let accessor = &entry.accessor;
    if !entry.is_readable || accessor.view.is_none() && accessor.sparse.is_none() {
        return Ok(None);
    }
    budget
        .spend(u64::from(accessor.count) * accessor.format.size() as u64)
        .map_err(|error| error.at(place.to_string()))?;
    let mut values = Values { stream: Stream::zeros(accessor.count, accessor.format), is_lossy: false };
    if let Some(view) = accessor.view.map(|view| view as usize) {
        let Some((bytes, is_lossy)) = &views[view] else { return Ok(None) };
        let stride =
            tables.views[view].get("byteStride").index().filter(|stride| *stride > 0).unwrap_or(accessor.stored_size());
        let Ok(stream) = accessor.view_of(bytes, accessor.offset, stride, accessor.count as usize) else {
            return Ok(None);
        };
        values = Values { stream, is_lossy: *is_lossy };
    }
    let Some(sparse) = &accessor.sparse else { return Ok(Some(values)) };
    budget.spend((sparse.count as u64).saturating_mul(4))?;
    let bytes =
        |view: usize| views.get(view).cloned().flatten().map(|(bytes, _)| bytes).ok_or_else(|| Error::new("no data"));
    let Ok((indices, replacements)) = accessor.replacements(sparse, bytes) else { return Ok(None) };
    let (mut unordered, mut outside, numbers) = (Tally::default(), Tally::default(), indices.integers());
    for (at, &index) in numbers.iter().enumerate() {
        unordered.note(at > 0 && index <= numbers[at - 1], at, index as f32);
        outside.note(index >= accessor.count, at, index as f32);
    }
    let place = format_args!("{place}.sparse");
    unordered.tell(
        codes::ACCESSOR_SPARSE_INDICES_NON_INCREASING,
        "of the indices is",
        "more than the one before",
        &place,
        out,
    );
    outside.tell(
        codes::ACCESSOR_SPARSE_INDEX_OOB,
        "of the indices is",
        &format!("less than {}", accessor.count),
        &place,
        out,
    );
    Ok(with_replacements(&values.stream, &indices, &replacements).ok().map(|stream| Values { stream, ..values }))
}

/// Returns the minimum and maximum stored value of each component. Counts non-finite values in `not_finite`.
fn ranges(stream: &Stream, not_finite: &mut Tally) -> Vec<[f64; 2]> {
    fn of_width<const N: usize>(stream: &Stream, not_finite: &mut Tally) -> Vec<[f64; 2]> {
        let (mut min, mut max, mut element) = ([f32::INFINITY; N], [f32::NEG_INFINITY; N], 0);
        stream.for_each(|numbers: [f32; N]| {
            for (lane, number) in numbers.into_iter().enumerate() {
                not_finite.note(!number.is_finite(), element, number);
                min[lane] = if number < min[lane] { number } else { min[lane] };
                max[lane] = if number > max[lane] { number } else { max[lane] };
            }
            element += 1;
        });
        min.into_iter().zip(max).map(|(min, max)| [min.into(), max.into()]).collect()
    }
    let stored = Format::new(stream.format().component, stream.format().width);
    let Ok(stream) = Stream::new(stream.bytes(), 0, stream.stride(), stream.len(), stored) else { return Vec::new() };
    let width = usize::from(stored.width);
    match (stored.component, width) {
        // Scan these as integers: 32-bit values may not be exact as floats, and indices are the bulk of most files.
        (Component::U32, _) | (Component::U16 | Component::U8, 1) => {
            let numbers = stream.integers();
            let widen = |[min, max]: [u32; 2], &number: &u32| [min.min(number), max.max(number)];
            let of_lane = |lane| match width {
                1 => numbers.iter().fold([u32::MAX, 0], widen),
                _ => numbers.iter().skip(lane).step_by(width).fold([u32::MAX, 0], widen),
            };
            (0..width).map(|lane| of_lane(lane).map(f64::from)).collect()
        }
        (_, 1) => of_width::<1>(&stream, not_finite),
        (_, 2) => of_width::<2>(&stream, not_finite),
        (_, 3) => of_width::<3>(&stream, not_finite),
        (_, 4) => of_width::<4>(&stream, not_finite),
        (_, 9) => of_width::<9>(&stream, not_finite),
        _ => of_width::<16>(&stream, not_finite),
    }
}

fn check_bounds(json: &Value, values: &Values, ranges: &[[f64; 2]], place: &dyn Display, out: &mut Findings) {
    let sides = [
        ("min", codes::ACCESSOR_MIN_MISMATCH, codes::ACCESSOR_ELEMENT_OUT_OF_MIN_BOUND),
        ("max", codes::ACCESSOR_MAX_MISMATCH, codes::ACCESSOR_ELEMENT_OUT_OF_MAX_BOUND),
    ];
    let reach = ranges.iter().map(|[min, max]| (max - min).max(min.abs()).max(max.abs())).fold(0.0, f64::max);
    let margin = if values.is_lossy { f64::from(LOSSY_MARGIN) * reach } else { 0.0 };
    for (side, (key, mismatch, outside)) in
        sides.into_iter().enumerate().filter(|(_, (key, ..))| json.get(key).items().len() == ranges.len())
    {
        for (lane, (stated, range)) in json.get(key).items().iter().zip(ranges).enumerate() {
            let Some(stated) = stated.number() else { continue };
            let stated =
                if values.stream.format().component == Component::F32 { f64::from(stated as f32) } else { stated };
            let (found, place) = (range[side], format_args!("{place}.{key}[{lane}]"));
            if (found - stated).abs() > margin {
                out.error(
                    mismatch,
                    place,
                    format_args!("is {}, but the actual {key} is {}", stated as f32, found as f32),
                );
                if (found < stated) == (side == 0) {
                    out.error(
                        outside,
                        place,
                        format_args!("is {}, but the data reaches {}", stated as f32, found as f32),
                    );
                }
            }
        }
    }
}

/// Returns the length that represents a unit vector. With 9 to 15 bits of precision, gltfpack leaves the high bits of
/// its 16-bit components unused, so all of its vectors are too short by the same power of two.
fn unit_of(values: &Values, place: &dyn Display, out: &mut Findings) -> f32 {
    let is_packed_short =
        values.is_lossy && values.stream.format().component == Component::I16 && !values.stream.is_empty();
    let unused_bits =
        if is_packed_short { -Vec3::from_array(values.stream.get(0)).length().log2().round() } else { 0.0 };
    if !(1.0..=7.0).contains(&unused_bits) {
        return 1.0;
    }
    let unit = 0.5f32.powf(unused_bits);
    let message =
        format_args!("its vectors have length {unit}, which shaders normalise; converting the file rescales them");
    out.warning(codes::VECTORS_EVENLY_SHORT, place, message);
    unit
}

fn check_demands(entry: &Entry, values: &Values, ranges: &[[f64; 2]], place: &dyn Display, out: &mut Findings) {
    let (stream, demands) = (&values.stream, entry.demands);
    let unit = if demands.unit_vectors { unit_of(values, place, out) } else { 1.0 };
    let margin = |exact: f32| if values.is_lossy { LOSSY_MARGIN } else { exact };
    let mut each = |code, what: &str, expected: &str, count: &dyn Fn(&mut Tally)| {
        let mut tally = Tally::default();
        count(&mut tally);
        tally.tell(code, what, expected, place, out);
    };
    /// Counts the elements that `fault` rejects. It returns whether an element is invalid, and the value to report.
    fn scan<const N: usize>(stream: &Stream, tally: &mut Tally, fault: impl Fn(usize, [f32; N]) -> (bool, f32)) {
        let mut element = 0;
        stream.for_each(|numbers| {
            let (is_broken, value) = fault(element, numbers);
            tally.note(is_broken, element, value);
            element += 1;
        });
    }
    let off_one = |length: f32, exact: f32| ((length - 1.0).abs() > margin(exact), length);
    if demands.unit_vectors {
        let length = |_, vector| off_one(Vec3::from_array(vector).length() / unit, VECTOR_MARGIN);
        each(codes::ACCESSOR_VECTOR3_NON_UNIT, "has length", "1", &|tally| scan(stream, tally, length));
    }
    if demands.signs {
        let sign = |_, [.., sign]: [f32; 4]| (off_one(sign.abs(), 0.0).0, sign);
        each(codes::ACCESSOR_INVALID_SIGN, "has the sign", "1 or -1", &|tally| scan(stream, tally, sign));
    }
    if demands.rotations {
        let length = |element, rotation| {
            let (is_off, length) = off_one(Vec4::from_array(rotation).length(), ROTATION_MARGIN);
            (is_off && (!demands.cubic || element % 3 == 1), length)
        };
        each(codes::ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION, "has length", "1", &|tally| {
            scan(stream, tally, length)
        });
    }
    let allowed = -margin(0.0)..=1.0 + margin(0.0);
    if demands.fractions
        && stream.format().component == Component::F32
        && ranges.iter().flatten().any(|end| !allowed.contains(&(*end as f32)))
    {
        let outside = |_, colour: [f32; 4]| {
            colour
                .into_iter()
                .find(|channel| !allowed.contains(channel))
                .map_or((false, 0.0), |channel| (true, channel))
        };
        each(codes::ACCESSOR_NON_CLAMPED, "holds", "0 to 1", &|tally| scan(stream, tally, outside));
    }
    match (entry.usage, stream.format()) {
        (Some(Usage::Times), format) if format == Format::float(1) => {
            let times = stream.flat_floats();
            each(codes::ACCESSOR_ANIMATION_INPUT_NEGATIVE, "is at", "no time before 0", &|tally| {
                scan(stream, tally, |_, [time]| (time < 0.0, time))
            });
            let early = |key: usize, [time]: [f32; 1]| (key > 0 && time <= times[key - 1], time);
            each(
                codes::ACCESSOR_ANIMATION_INPUT_NON_INCREASING,
                "is at",
                "a later time than the key before",
                &|tally| scan(stream, tally, early),
            );
        }
        (Some(Usage::InverseBinds), format) if format == Format::float(16) => {
            let last_row = |_, m: [f32; 16]| {
                let wrong = [m[3], m[7], m[11], m[15]]
                    .into_iter()
                    .zip([0.0, 0.0, 0.0, 1.0])
                    .find(|(found, wanted)| found != wanted);
                wrong.map_or((false, 0.0), |(found, _)| (true, found))
            };
            each(codes::ACCESSOR_INVALID_IBM, "has, in its last row,", "0, 0, 0, 1", &|tally| {
                scan(stream, tally, last_row)
            });
        }
        _ => {}
    }
}

/// Runs the checks that involve only this accessor, and returns the maximum of its first component.
fn check_values(index: usize, entry: &Entry, values: &Values, tables: &Tables, out: &mut Findings) -> f64 {
    let (place, mut not_finite) = (format_args!("accessors[{index}]"), Tally::default());
    let ranges = ranges(&values.stream, &mut not_finite);
    not_finite.tell(codes::ACCESSOR_INVALID_FLOAT, "holds", "a finite number", &place, out);
    // Draco reorders vertices, so the declared min and max of its indices are meaningless.
    if not_finite.count == 0 && !(values.is_lossy && entry.usage == Some(Usage::Indices)) {
        check_bounds(&tables.accessors[index], values, &ranges, &place, out);
    }
    check_demands(entry, values, &ranges, &place, out);
    ranges.first().map_or(0.0, |[_, max]| *max)
}

fn check_influences(sets: &[[&Values; 2]], joint_count: Option<usize>, place: &dyn Display, out: &mut Findings) {
    let is_lossy = sets.iter().flatten().any(|values| values.is_lossy);
    let count = sets.iter().flatten().map(|values| values.stream.len()).min().unwrap_or(0);
    let sets: Vec<_> =
        sets.iter().map(|[joints, weights]| (joints.stream.integers(), weights.stream.flat_floats())).collect();
    let [mut outside, mut repeated, mut negative, mut off_one]: [Tally; 4] = Default::default();
    let mut used = Vec::new();
    for vertex in 0..count {
        let mut sum = 0.0;
        used.clear();
        for (joint, weight) in
            sets.iter().flat_map(|(joints, weights)| (4 * vertex..4 * vertex + 4).map(|at| (joints[at], weights[at])))
        {
            outside.note(joint_count.is_some_and(|count| joint as usize >= count), vertex, joint as f32);
            negative.note(weight < if is_lossy { -LOSSY_MARGIN } else { 0.0 }, vertex, weight);
            if weight != 0.0 {
                repeated.note(used.contains(&joint) && !is_lossy, vertex, joint as f32);
                used.push(joint);
                sum += weight.max(0.0);
            }
        }
        off_one.note((sum - 1.0).abs() > if is_lossy { LOSSY_MARGIN } else { 2e-7 * used.len() as f32 }, vertex, sum);
    }
    outside.tell(
        codes::ACCESSOR_JOINTS_INDEX_OOB,
        "names joint",
        &format!("one of the skin's {}", joint_count.unwrap_or(0)),
        place,
        out,
    );
    repeated.tell(codes::ACCESSOR_JOINTS_INDEX_DUPLICATE, "gives two weights to joint", "one", place, out);
    negative.tell(codes::ACCESSOR_WEIGHTS_NEGATIVE, "has the weight", "none below 0", place, out);
    off_one.tell(codes::ACCESSOR_WEIGHTS_NON_NORMALIZED, "has weights that sum to", "1", place, out);
}

/// Decodes each Draco primitive, and stores the results in `all` as the values of its accessors.
#[cfg(feature = "draco")]
fn unpack_draco(
    tables: &Tables,
    accessors: &Accessors,
    views: &[ViewBytes],
    budget: &Budget,
    all: &mut [Option<Values>],
    out: &mut Findings,
) {
    use crate::codecs::draco;
    use crate::formats::gltf::names::DRACO;
    use crate::formats::gltf::read::meshes::draco_links;
    let (mut jobs, mut seen) = (Vec::new(), FxHashSet::default());
    for (index, mesh) in tables.meshes.iter().enumerate() {
        for (number, primitive) in mesh.get("primitives").items().iter().enumerate() {
            let Ok(links) = draco_links(primitive.extension(DRACO)) else { continue };
            let Some(Some((bytes, _))) = views.get(links.view) else { continue };
            let accessor_of = |name: &maquette_scene::Attribute| primitive.get("attributes").get(&name.to_string());
            let wanted =
                links.attributes.iter().take(256).filter_map(|(name, id)| {
                    Some((name.clone(), *id, accessors.get(accessor_of(name))?.accessor.format))
                });
            let wanted: Vec<_> = wanted.collect();
            let indices: Vec<_> = wanted.iter().filter_map(|(name, ..)| accessor_of(name).index()).collect();
            if seen.insert((links.view, indices.clone())) {
                jobs.push((
                    format!("meshes[{index}].primitives[{number}]"),
                    bytes,
                    wanted,
                    indices,
                    primitive.get("indices").index(),
                ));
            }
        }
    }
    let decoded = parallel::map(jobs.len(), 1, |job| draco::decode(jobs[job].1, &jobs[job].2, budget));
    for ((place, _, wanted, attribute_accessors, index_accessor), decoded) in jobs.into_iter().zip(decoded) {
        let unpacked = match decoded {
            Ok(unpacked) => unpacked,
            Err(error) if crate::memory::is_exhaustion(&error) => {
                let code = error.code().and_then(codes::find).unwrap_or(codes::LIMIT_EXCEEDED);
                out.error(code, format_args!("{place}.extensions.{DRACO}"), error.message());
                continue;
            }
            Err(error) => {
                out.error(codes::DRACO_DATA_INVALID, format_args!("{place}.extensions.{DRACO}"), error.message());
                continue;
            }
        };
        let streams = wanted.iter().map(|(name, ..)| unpacked.vertices.get(name).cloned());
        for (index, stream) in
            attribute_accessors.into_iter().zip(streams).chain(index_accessor.zip(Some(unpacked.indices.clone())))
        {
            let (Some(stream), Some(Some(entry))) = (stream, accessors.entries.get(index)) else { continue };
            if stream.format().width != entry.accessor.format.width {
                let message = format_args!("is {}, but the Draco data is {}", entry.accessor.format, stream.format());
                out.error(codes::DRACO_DATA_INVALID, format_args!("accessors[{index}]"), message);
                continue;
            }
            if stream.len() != entry.accessor.count as usize {
                let message =
                    format_args!("has a count of {}, but the Draco data has {}", entry.accessor.count, stream.len());
                out.warning(codes::DRACO_COUNT_MISMATCH, format_args!("accessors[{index}]"), message);
            }
            all[index] = Some(Values { stream, is_lossy: true });
        }
    }
}

pub(super) fn check(
    tables: &Tables,
    accessors: &Accessors,
    views: &[ViewBytes],
    joint_counts: &[Option<usize>],
    budget: &Budget,
    out: &mut Findings,
) -> Result<(), Error> {
    let each = accessors.entries.iter().enumerate().map(|(index, entry)| match entry {
        Some(entry) => read(entry, views, tables, budget, &format_args!("accessors[{index}]"), out),
        None => Ok(None),
    });
    #[cfg_attr(not(feature = "draco"), allow(unused_mut))]
    let mut all: Vec<Option<Values>> = each.collect::<Result<_, _>>()?;
    #[cfg(feature = "draco")]
    unpack_draco(tables, accessors, views, budget, &mut all, out);

    let run = |index: usize| {
        let (mut found, (entry, values)) =
            (Findings::default(), accessors.entries[index].as_ref().zip(all[index].as_ref())?);
        Some((check_values(index, entry, values, tables, &mut found), found))
    };
    // For a small file, starting threads takes longer than the checks do.
    let is_large = all.iter().flatten().map(|values| values.stream.len()).sum::<usize>() > 1 << 17;
    let done: Vec<_> = parallel::map(all.len(), if is_large { 1 } else { usize::MAX }, run);
    let greatest: Vec<Option<f64>> =
        done.into_iter().map(|done| done.map(|(greatest, found)| (out.absorb(found), greatest).1)).collect();

    let (values_of, mut seen) = (|reference: &Value| named(&all, reference)?.1.as_ref(), FxHashSet::default());
    for ((index, mesh), &joint_count) in tables.meshes.iter().enumerate().zip(joint_counts) {
        for (number, primitive) in mesh.get("primitives").items().iter().enumerate() {
            let (place, attributes) =
                (format_args!("meshes[{index}].primitives[{number}]"), primitive.get("attributes"));
            let count_of = |reference| {
                values_of(reference)
                    .map(|values| values.stream.len())
                    .or(accessors.get(reference).map(|entry| entry.accessor.count as usize))
            };
            if let Some((accessor, Some(greatest))) = named(&greatest, primitive.get("indices"))
                && let Some(indices) = &all[accessor]
            {
                let (place, size) = (format_args!("{place}.indices"), indices.stream.format().component.size());
                if let Some(count) = attributes
                    .members()
                    .iter()
                    .find_map(|(_, reference)| count_of(reference))
                    .filter(|count| *greatest >= *count as f64)
                {
                    out.error(
                        codes::ACCESSOR_INDEX_OOB,
                        place,
                        format_args!("an index refers to vertex {greatest}, but the vertex count is {count}"),
                    );
                }
                if *greatest == f64::from(u32::MAX >> (32 - 8 * size)) {
                    out.error(
                        codes::ACCESSOR_INDEX_PRIMITIVE_RESTART,
                        place,
                        format_args!("an index is {greatest}, which is the primitive restart value"),
                    );
                }
            }
            if !attributes.get("JOINTS_0").is_some() {
                continue;
            }
            let pairs =
                (0..=u8::MAX).map(|set| ["JOINTS", "WEIGHTS"].map(|name| attributes.get(&format!("{name}_{set}"))));
            let pairs: Vec<_> = pairs.take_while(|pair| pair.iter().all(|reference| reference.is_some())).collect();
            let usable = |reference| values_of(reference).filter(|values| values.stream.format().width == 4);
            let sets: Option<Vec<_>> =
                pairs.iter().map(|[joints, weights]| Some([usable(joints)?, usable(weights)?])).collect();
            let key: Vec<_> = pairs.iter().flatten().map(|reference| reference.index()).collect();
            if let Some(sets) = sets.filter(|_| seen.insert((key, joint_count))) {
                budget.spend(sets.iter().flatten().map(|values| values.stream.len() as u64 * 16).sum())?;
                check_influences(&sets, joint_count, &format_args!("{place}.attributes"), out);
            }
        }
    }
    Ok(())
}
