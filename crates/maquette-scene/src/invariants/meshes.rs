//! Checks meshes: attribute formats, stream lengths, indices and morph targets.

use super::report::{Report, require};
use super::streams::Memo;
use crate::{
    Attribute, Blob, Component, Error, Format, Mesh, Primitive, SceneData, Stream, Topology, Vertices, codes,
    cold_path, parallel,
};

/// The most empty morph targets that are added as padding. Only a hostile file needs more.
const MAX_PADDED_TARGETS: usize = 1 << 20;

/// The most attributes in a primitive. Laying out and comparing vertices is superlinear in their number, and GPUs fetch
/// only 16.
const MAX_ATTRIBUTES: usize = 1024;

struct Checker<'a> {
    report: &'a mut Report,
    largest_index: Memo<u32>,
    repacked: Memo<Stream>,
    joints: Memo<Stream>,
    unrolled: [Memo<Stream>; 7],
    padded_targets: usize,
}

pub(super) fn check(data: &mut SceneData, report: &mut Report) -> Result<(), Error> {
    let mut checker = Checker {
        report,
        largest_index: Memo::new(),
        repacked: Memo::new(),
        joints: Memo::new(),
        unrolled: std::array::from_fn(|_| Memo::new()),
        padded_targets: 0,
    };
    let is_plain = plain_meshes(data);
    for (index, mesh) in data.meshes.iter_mut().enumerate().filter(|(index, _)| is_plain.get(*index) != Some(&true)) {
        for (number, primitive) in mesh.primitives.iter_mut().enumerate() {
            let place = || format!("meshes[{index}].primitives[{number}]");
            require(primitive.material, "materials", data.materials.len(), place)?;
            for &(variant, material) in &primitive.variants {
                require(Some(variant), "variants", data.variants.len(), place)?;
                require(Some(material), "materials", data.materials.len(), place)?;
            }
            checker.primitive(primitive, &place).map_err(|error| error.at(place()))?;
        }
        mesh.primitives.retain(|primitive| !primitive.vertices.is_empty());
        checker.targets(mesh, index)?;
    }
    Ok(())
}

/// In a scene with very many meshes, finds the small, valid ones that the serial check can skip.
///
/// Checking them is bound by memory latency, so it is done in parallel.
fn plain_meshes(data: &SceneData) -> Vec<bool> {
    if cfg!(target_family = "wasm") || data.meshes.len() < 4096 {
        return Vec::new();
    }
    let is_plain = |primitive: &Primitive| {
        let (vertices, count) = (&primitive.vertices, primitive.positions().map_or(0, Stream::len));
        let are_sound = |indices: &Stream| {
            let is_short = (1..=2048).contains(&indices.len()) && indices.is_packed();
            is_short && is_unsigned(indices.format()) && largest(indices) < restart_of(indices).min(count as u32)
        };
        count > 0
            && primitive.targets.is_empty()
            && primitive.variants.is_empty()
            && primitive.material.is_none_or(|material| material.index() < data.materials.len())
            && vertices.iter().len() <= MAX_ATTRIBUTES
            && has_sound_attributes(vertices, None, count)
            && primitive.indices.as_ref().is_none_or(are_sound)
    };
    let meshes = &data.meshes;
    parallel::map(meshes.len(), 256, |at| meshes[at].targets.is_empty() && meshes[at].primitives.iter().all(is_plain))
}

fn is_unsigned(format: Format) -> bool {
    matches!(format.component, Component::U8 | Component::U16 | Component::U32)
        && format.width == 1
        && !format.normalized
}

fn restart_of(indices: &Stream) -> u32 {
    u32::MAX >> (32 - 8 * indices.format().component.size())
}

/// For a morph target, `base` is the primitive's own vertices.
#[inline]
fn has_sound_attributes(vertices: &Vertices, base: Option<&Vertices>, count: usize) -> bool {
    let is_sound = |(attribute, stream): (&Attribute, &Stream)| {
        let partner_is_there = match (attribute, base) {
            (_, Some(base)) => base.get(attribute).is_some(),
            (Attribute::Joints(set), _) => {
                matches!(stream.format().component, Component::U8 | Component::U16)
                    && vertices.get(&Attribute::Weights(*set)).is_some()
            }
            (Attribute::Weights(set), _) => vertices.get(&Attribute::Joints(*set)).is_some(),
            _ => true,
        };
        partner_is_there
            && stream.len() == count
            && usable_format(attribute, stream.format(), base.is_some()) == Some(stream.format())
    };
    vertices.iter().all(is_sound)
}

/// The format in which a stream stored as `found` is read as `attribute`, or `None` if it cannot be that attribute.
#[inline]
fn usable_format(attribute: &Attribute, found: Format, is_delta: bool) -> Option<Format> {
    let fraction = |width| Format::normalized(found.component, width);
    let width = found.width;
    match attribute {
        Attribute::Position => (width == 3).then_some(found),
        Attribute::Normal => matches!(width, 3 | 4).then(|| fraction(3)),
        Attribute::Tangent if is_delta => matches!(width, 3 | 4).then(|| fraction(3)),
        Attribute::Tangent => (width == 4).then(|| fraction(4)),
        Attribute::TexCoord(_) => matches!(width, 2..=4).then_some(Format { width: 2, ..found }),
        Attribute::Color(_) => matches!(width, 3 | 4).then(|| fraction(width)),
        Attribute::Joints(_) => (width == 4 && !is_delta).then_some(Format::new(found.component, 4)),
        Attribute::Weights(_) => (width == 4 && !is_delta).then(|| fraction(4)),
        Attribute::DualQuaternion => (width == 1 && !is_delta).then(|| fraction(1)),
        Attribute::Custom(_) => Some(found),
    }
}

fn largest(indices: &Stream) -> u32 {
    fn of_run(bytes: &[u8], component: Component) -> u32 {
        match component.size() {
            1 => bytes.iter().fold(0, |largest, &index| index.max(largest)).into(),
            2 => bytes.as_chunks().0.iter().fold(0, |largest, &index| u16::from_le_bytes(index).max(largest)).into(),
            _ => bytes.as_chunks().0.iter().fold(0, |largest, &index| u32::from_le_bytes(index).max(largest)),
        }
    }
    const RUN: usize = 1 << 20;
    let (bytes, component): (&[u8], _) = (indices.bytes(), indices.format().component);
    if bytes.len() <= 4 * RUN {
        return of_run(bytes, component);
    }
    let runs: Vec<_> = bytes.chunks(RUN).collect();
    parallel::map(runs.len(), 1, |run| of_run(runs[run], component)).into_iter().max().unwrap_or(0)
}

/// Converts strips, fans or loops that are separated by the `restart` index to one list.
fn unroll(indices: &Stream, restart: u32, topology: Topology) -> Stream {
    let mut list = Vec::new();
    for run in indices.integers().split(|&index| index == restart) {
        for i in 0..run.len().saturating_sub(if topology.has_triangles() { 2 } else { 1 }) {
            match topology {
                Topology::TriangleStrip => list.extend([run[i], run[i + 1 + i % 2], run[i + 2 - i % 2]]),
                Topology::TriangleFan => list.extend([run[i + 1], run[i + 2], run[0]]),
                _ => list.extend([run[i], run[i + 1]]),
            }
        }
        if let (Topology::LineLoop, [first, .., last]) = (topology, run) {
            list.extend([*last, *first]);
        }
    }
    Stream::from_indices(list)
}

impl Checker<'_> {
    /// Checks one primitive. One with nothing to draw loses its vertices, which marks it for removal.
    #[inline]
    fn primitive(&mut self, primitive: &mut Primitive, place: &dyn Fn() -> String) -> Result<(), Error> {
        let positions = primitive.positions().filter(|_| primitive.element_count() > 0);
        let Some(positions) = positions.filter(|positions| !positions.is_empty()) else {
            self.report.warn(codes::MESH_PRIMITIVE_NO_POSITION, place(), "has no positions to draw, and was left out");
            primitive.vertices = Vertices::new();
            return Ok(());
        };
        if positions.format().width != 3 {
            let message = format!("POSITION is {}; expected three numbers", positions.format());
            return Err(Error::new(message).with_code(codes::MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT));
        }
        let (count, attributes) = (positions.len(), primitive.vertices.iter().len());
        if attributes > MAX_ATTRIBUTES {
            return Err(Error::new(format!("has {attributes} attributes; at most {MAX_ATTRIBUTES} are read"))
                .with_code(codes::LIMIT_EXCEEDED));
        }
        self.attributes(&mut primitive.vertices, None, count, place)?;
        for target in &mut primitive.targets {
            self.attributes(target, Some(&primitive.vertices), count, place)?;
        }
        self.indices(primitive, count, place).map_err(|error| error.at("indices"))
    }

    /// For a morph target, `base` is the primitive's own vertices.
    #[inline]
    fn attributes(
        &mut self,
        vertices: &mut Vertices,
        base: Option<&Vertices>,
        count: usize,
        place: &dyn Fn() -> String,
    ) -> Result<(), Error> {
        if has_sound_attributes(vertices, base, count) {
            Ok(())
        } else {
            cold_path(|| self.repair_attributes(vertices, base, count, place))
        }
    }

    fn repair_attributes(
        &mut self,
        vertices: &mut Vertices,
        base: Option<&Vertices>,
        count: usize,
        place: &dyn Fn() -> String,
    ) -> Result<(), Error> {
        const FORMAT: &str = codes::MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT;
        let (length_code, whose) = match base {
            Some(_) => (codes::MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT, "a morph target's "),
            None => (codes::MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT, ""),
        };
        let mut kept = Vec::new();
        for (attribute, stream) in vertices.iter() {
            let (found, len) = (stream.format(), stream.len());
            let mut tell = |code, is_lost: bool, what: String| {
                let report = if is_lost { Report::removed } else { Report::repaired };
                report(self.report, code, place(), format!("{whose}{attribute} {what}"));
            };
            let Some(format) = usable_format(attribute, found, base.is_some()) else {
                tell(FORMAT, true, format!("cannot be {found}, and was left out"));
                continue;
            };
            if base.is_some_and(|base| base.get(attribute).is_none()) {
                tell(
                    codes::MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR,
                    true,
                    "has nothing to add to, and was left out".into(),
                );
                continue;
            }
            if len != count {
                let done = if len < count { "left out" } else { "cut short" };
                tell(length_code, true, format!("has {len} elements for {count} positions, and was {done}"));
            }
            if len < count {
                continue;
            }
            let mut stream = Stream::new(stream.bytes(), 0, stream.stride(), count, format)?;
            if matches!(attribute, Attribute::Joints(_)) && !matches!(format.component, Component::U8 | Component::U16)
            {
                stream = self.joints.of(&stream, |joints| {
                    let short = joints.integers().iter().map(|&joint| joint.try_into().unwrap_or(u16::MAX)).collect();
                    Stream::packed(Blob::from_values::<u16>(short), Format::new(Component::U16, 4))
                });
            }
            if stream.format() != found {
                tell(FORMAT, false, format!("cannot be {found}, and was read as {}", stream.format()));
            }
            kept.push((attribute.clone(), stream));
        }
        *vertices = kept.into_iter().collect();

        for set in 0..=u8::MAX {
            let pair = [Attribute::Joints(set), Attribute::Weights(set)];
            if let Some(lone) = pair.iter().find(|half| vertices.get(half).is_some())
                && pair.iter().any(|half| vertices.get(half).is_none())
            {
                vertices.remove(lone);
                let message = format!("{lone} was left out: it needs both {} and {}", pair[0], pair[1]);
                self.report.removed(codes::MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH, place(), message);
            }
        }
        Ok(())
    }

    #[inline]
    fn indices(&mut self, primitive: &mut Primitive, count: usize, place: &dyn Fn() -> String) -> Result<(), Error> {
        const FORMAT: &str = codes::MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT;
        let Some(indices) = &mut primitive.indices else { return Ok(()) };
        let found = indices.format();
        if found.width != 1 {
            return Err(Error::new(format!("are {found}; expected single unsigned integers")).with_code(FORMAT));
        }
        let is_unsigned = is_unsigned(found);
        if !is_unsigned {
            self.report.repaired(FORMAT, place(), format!("its indices are {found}; read as unsigned integers"));
        }
        if !is_unsigned || !indices.is_packed() {
            *indices = self.repacked.of(indices, |indices| Stream::from_indices(indices.integers().into_owned()));
        }

        let mut largest_index = self.largest_index.of(indices, largest);
        let restart = restart_of(indices);
        if largest_index == restart {
            let topology = primitive.topology;
            let done = if (restart as usize) < count {
                *indices = self.repacked.of(indices, |indices| Stream::from_indices(indices.integers().into_owned()));
                Some("they were widened")
            } else if !matches!(topology, Topology::Points | Topology::Lines | Topology::Triangles) {
                *indices = self.unrolled[topology as usize]
                    .of(indices, |indices| cold_path(|| unroll(indices, restart, topology)));
                primitive.topology = if topology.has_triangles() { Topology::Triangles } else { Topology::Lines };
                largest_index = self.largest_index.of(indices, largest);
                Some("it was taken as a restart, and they became a list")
            } else {
                None
            };
            if let Some(done) = done {
                let message = format!("its indices use {restart}, which glTF keeps for restarting a strip; {done}");
                self.report.repaired(codes::ACCESSOR_INDEX_PRIMITIVE_RESTART, place(), message);
            }
        }
        if largest_index as usize >= count {
            let at = indices.integers().iter().position(|&index| index == largest_index).unwrap_or(0);
            let message = format!("element {at} is {largest_index}, but there are only {count} vertices");
            return Err(Error::new(message).with_code(codes::ACCESSOR_INDEX_OOB));
        }
        if indices.is_empty() {
            primitive.vertices = Vertices::new();
        }
        Ok(())
    }

    #[inline]
    fn targets(&mut self, mesh: &mut Mesh, index: usize) -> Result<(), Error> {
        let count =
            mesh.primitives.iter().map(|primitive| primitive.targets.len()).fold(mesh.targets.len(), usize::max);
        mesh.targets.resize(count, crate::MorphTarget::default());
        mesh.targets.iter_mut().filter(|target| !target.weight.is_finite()).for_each(|target| target.weight = 0.0);
        for primitive in mesh.primitives.iter_mut().filter(|part| (1..count).contains(&part.targets.len())) {
            let code = codes::MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT;
            let message = format!("a primitive has {} of the mesh's {count} morph targets", primitive.targets.len());
            self.padded_targets += count - primitive.targets.len();
            if self.padded_targets > MAX_PADDED_TARGETS {
                return Err(Error::new(message).at(format!("meshes[{index}]")).with_code(code));
            }
            self.report.repaired(code, format!("meshes[{index}]"), message + "; the rest do not move it");
            primitive.targets.resize(count, Vertices::new());
        }
        Ok(())
    }
}
