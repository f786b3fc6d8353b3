//! Repairs the names, formats and values of vertex attributes.

use glam::Vec3;
use maquette_scene::{
    Attribute, Blob, Component, Factor, Format, Material, Primitive, SceneData, Slot, Stream, Topology, Vertices,
    codes, generate_normals, generate_tangents, sort,
};

use super::layout::Interleaver;
use crate::formats::gltf::names;
use crate::formats::memo::Memo;
use crate::formats::report::Report;

/// The tolerance for unit vectors. The Khronos validator allows 0.00674, for vectors that were once quantised to bytes.
const UNIT_MARGIN: f32 = 0.0067;

/// `Some(false)` if core glTF allows `format`, `Some(true)` if `KHR_mesh_quantization` does, and otherwise `None`.
pub(crate) fn needs_quantization(attribute: &Attribute, format: Format, is_delta: bool) -> Option<bool> {
    let is_signed = matches!(format.component, Component::I8 | Component::I16);
    match (attribute, format.component) {
        (_, Component::F32) => Some(false),
        (_, Component::U32) => None,
        (Attribute::Position, _) => (is_signed || !is_delta).then_some(true),
        (Attribute::Normal | Attribute::Tangent, _) => is_signed.then_some(true),
        (Attribute::TexCoord(_), _) if format.normalized && (is_delta || !is_signed) => Some(false),
        (Attribute::TexCoord(_), _) => (is_signed || !is_delta).then_some(true),
        (Attribute::Color(_), _) => (is_delta || !is_signed).then_some(false),
        (Attribute::Joints(_) | Attribute::Weights(_), _) => (!is_signed).then_some(false),
        _ => Some(false),
    }
}

/// The constraint on a stream's values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rule {
    Finite,
    Normal,
    Tangent,
    Colour,
}

/// `stream` as it should be written, or `None` to leave it out.
fn repair_values(
    stream: &Stream,
    rule: Rule,
    widen: bool,
    tell: &mut dyn FnMut(&'static str, String),
) -> Option<Stream> {
    let is_unit = |vector: &[f32]| (Vec3::from_slice(vector).length() - 1.0).abs() <= UNIT_MARGIN;
    let mut is_sound = !widen;
    // Zeros are finite, so only the stored values of a sparse stream need checking.
    let stored = stream.sparse().filter(|_| rule == Rule::Finite).map_or(stream, |(_, values)| values);
    match (rule, stream.format().width) {
        (Rule::Normal, _) => stream.for_each(|normal: [f32; 3]| is_sound &= is_unit(&normal)),
        (Rule::Tangent, _) => {
            stream.for_each(|tangent: [f32; 4]| is_sound &= is_unit(&tangent) && tangent[3].abs() == 1.0)
        }
        _ if stream.format().component != Component::F32 => {}
        (Rule::Colour, _) => is_sound &= stream.flat_floats().iter().all(|channel| (0.0..=1.0).contains(channel)),
        (_, 2) => stream.for_each(|[u, v]| is_sound &= u.is_finite() & v.is_finite()),
        (_, 3) => stored.for_each(|point: [f32; 3]| is_sound &= Vec3::from(point).is_finite()),
        _ => is_sound &= stream.flat_floats().iter().all(|number| number.is_finite()),
    }
    if is_sound {
        return Some(stream.clone());
    }

    let (mut numbers, width) = (stream.flat_floats().into_owned(), stream.format().width);
    let mut report = |code, count: usize, what: &str| {
        if count > 0 {
            tell(code, format!("{count} {what}"));
        }
    };
    let zeroed = numbers.iter_mut().filter(|number| !number.is_finite()).map(|number| *number = 0.0).count();
    report(codes::ACCESSOR_INVALID_FLOAT, zeroed, "numbers that are not finite became 0");
    if rule == Rule::Colour {
        let outside = numbers.iter_mut().filter(|channel| !(0.0..=1.0).contains(*channel));
        let clamped = outside.map(|channel| *channel = channel.clamp(0.0, 1.0)).count();
        report(codes::ACCESSOR_NON_CLAMPED, clamped, "colour values were brought within 0 to 1");
    }
    if matches!(rule, Rule::Normal | Rule::Tangent) {
        if numbers.chunks_exact(width.into()).all(|vector| vector[..3] == [0.0; 3]) {
            return None;
        }
        let (mut scaled, mut signed) = (0, 0);
        for vector in numbers.chunks_exact_mut(width.into()) {
            scaled += usize::from(!is_unit(vector));
            let fallback = if rule == Rule::Normal { Vec3::Y } else { Vec3::X };
            Vec3::from_slice(vector).normalize_or(fallback).write_to_slice(vector);
            if let Some(sign) = vector.get_mut(3).filter(|sign| sign.abs() != 1.0) {
                (*sign, signed) = (if *sign < 0.0 { -1.0 } else { 1.0 }, signed + 1);
            }
        }
        report(codes::ACCESSOR_VECTOR3_NON_UNIT, scaled, "vectors were scaled to length 1");
        report(codes::ACCESSOR_INVALID_SIGN, signed, "tangents were given a sign of 1 or -1");
    }
    Some(Stream::packed(Blob::from_values(numbers), Format::float(width)))
}

struct Repairer<'a> {
    repaired: Memo<(Rule, bool), Option<Stream>>,
    report: &'a mut Report,
    /// The extensions that are written, whose attributes keep their names.
    extensions: Vec<String>,
}

impl Repairer<'_> {
    fn attributes(&mut self, vertices: &Vertices, is_delta: bool, place: &dyn Fn() -> String) -> Vertices {
        let repaired = vertices.iter().filter_map(|(attribute, stream)| {
            let rule = match attribute {
                Attribute::Normal if !is_delta => Rule::Normal,
                Attribute::Tangent if !is_delta => Rule::Tangent,
                Attribute::Color(0) if !is_delta => Rule::Colour,
                _ => Rule::Finite,
            };
            let format = stream.format();
            if !matches!((format.width, format.component), (1..=4, _) | (9 | 16, Component::F32)) {
                self.report.warn(
                    codes::ATTRIBUTE_DROPPED,
                    place(),
                    format!("left out {attribute}: glTF has no {format}"),
                );
                return None;
            }
            let widen = needs_quantization(attribute, format, is_delta).is_none();
            let mut tell = |code, what: String| self.report.warn(code, place(), format!("{attribute}: {what}"));
            let Some(stream) =
                self.repaired.of((rule, widen), &[stream], || repair_values(stream, rule, widen, &mut tell))
            else {
                let message = format!("left out {attribute}: its vectors are all zero");
                self.report.removed(codes::ACCESSOR_VECTOR3_NON_UNIT, place(), message);
                return None;
            };
            match attribute {
                Attribute::Custom(name)
                    if !names::is_custom_attribute(name, &|prefix| {
                        self.extensions.iter().any(|known| known == prefix)
                    }) =>
                {
                    let message = format!("the attribute {name} was renamed _{name}");
                    self.report.warn(codes::MESH_PRIMITIVE_INVALID_ATTRIBUTE, place(), message);
                    Some((Attribute::Custom(format!("_{name}").into()), stream))
                }
                _ => Some((attribute.clone(), stream)),
            }
        });
        repaired.collect()
    }
}

/// Adds missing attribute sets. glTF requires consecutive set indices, and every UV set that a material uses.
fn fill_sets(primitive: &mut Primitive, materials: &[Material], report: &mut Report, place: &dyn Fn() -> String) {
    let used = primitive.material.into_iter().chain(primitive.variants.iter().map(|(_, material)| *material));
    let read = used.flat_map(|material| materials[material.index()].textures()).map(|(_, texture)| texture.uv_set);
    let vertices = &mut primitive.vertices;
    let held =
        vertices.iter().filter_map(|(name, _)| if let Attribute::TexCoord(set) = name { Some(*set) } else { None });
    for set in read.chain(held).max().into_iter().flat_map(|last| 0..=last) {
        if vertices.get(&Attribute::TexCoord(set)).is_none() {
            vertices.insert(Attribute::TexCoord(set), Stream::zeros(vertices.len() as u32, Format::float(2)));
            report.note(
                codes::MESH_PRIMITIVE_TOO_FEW_TEXCOORDS,
                place(),
                format!("TEXCOORD_{set} was missing, and is now zeros"),
            );
        }
    }
    let colours =
        vertices.iter().filter_map(|(name, _)| if let Attribute::Color(set) = name { Some(*set) } else { None });
    for set in 0..colours.max().unwrap_or(0) {
        if vertices.get(&Attribute::Color(set)).is_none() {
            let white = Blob::from(vec![u8::MAX; 4 * vertices.len()]);
            vertices.insert(Attribute::Color(set), Stream::packed(white, Format::normalized(Component::U8, 4)));
            let message = format!("COLOR_{set} was missing, and is now white");
            report.note(codes::MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY, place(), message);
        }
    }
    let pairs =
        vertices.iter().filter_map(|(name, _)| if let Attribute::Joints(set) = name { Some(*set) } else { None });
    for (wanted, set) in (0..=u8::MAX).zip(pairs.collect::<Vec<_>>()).filter(|(wanted, set)| wanted != set) {
        for name in [Attribute::Joints, Attribute::Weights] {
            vertices.remove(&name(set)).into_iter().for_each(|stream| vertices.insert(name(wanted), stream));
        }
    }
}

/// Whether the material needs stored tangents. Anisotropy and clearcoat normals do, unless there is a base normal map.
fn needs_own_tangents(material: &Material) -> bool {
    let is_anisotropic = material.texture(Slot::Anisotropy).is_some()
        || [Factor::Anisotropy, Factor::AnisotropyRotation].iter().any(|factor| material.scalar(*factor) != 0.0);
    material.texture(Slot::Normal).is_none() && (is_anisotropic || material.texture(Slot::ClearcoatNormal).is_some())
}

/// Does nothing to a primitive that has normals and good tangents.
fn add_tangent_space(primitive: &mut Primitive) {
    let count = primitive.vertices.len();
    if primitive.vertices.get(&Attribute::Normal).is_none() {
        // Use flat normals, which glTF implies for a primitive that has none.
        match generate_normals(primitive, 0.0) {
            Some(with_normals) => *primitive = with_normals,
            None => primitive.vertices.insert(Attribute::Normal, Stream::from_floats(vec![[0.0, 1.0, 0.0]; count])),
        }
    }
    if let Some(with_tangents) = generate_tangents(primitive, 0) {
        *primitive = with_tangents;
    }
    if let (None, Some(normals)) =
        (primitive.vertices.get(&Attribute::Tangent), primitive.vertices.get(&Attribute::Normal))
    {
        let across = |normal: &[f32; 3]| {
            Vec3::from(*normal).normalize_or(Vec3::Y).any_orthonormal_vector().extend(1.0).to_array()
        };
        let tangents = Stream::from_floats(normals.floats().iter().map(across).collect());
        primitive.vertices.insert(Attribute::Tangent, tangents);
    }
}

pub(super) fn repair(data: &mut SceneData, keeps_indices: bool, report: &mut Report) {
    let mut repairer = Repairer { repaired: Memo::default(), report, extensions: data.unknown_extensions().to_vec() };
    let mut interleaver = Interleaver::default();
    for (index, mesh) in data.meshes.iter_mut().enumerate() {
        let has_deltas = mesh.primitives.iter().any(|primitive| !primitive.targets.is_empty());
        for (number, primitive) in mesh.primitives.iter_mut().enumerate() {
            let place = || format!("meshes[{index}].primitives[{number}]");
            let mut materials = primitive.material.into_iter().chain(primitive.variants.iter().map(|pair| pair.1));
            if materials.any(|material| needs_own_tangents(&data.materials[material.index()])) {
                let mut completed = primitive.clone();
                add_tangent_space(&mut completed);
                interleaver.restore(&primitive.vertices, &mut completed.vertices);
                if !keeps_indices || completed.elements() == primitive.elements() {
                    *primitive = completed;
                }
            }
            let repaired = repairer.attributes(&primitive.vertices, false, &place);
            let before = std::mem::replace(&mut primitive.vertices, repaired);
            fill_sets(primitive, &data.materials, repairer.report, &place);
            interleaver.restore(&before, &mut primitive.vertices);
            if has_deltas || !mesh.targets.is_empty() {
                primitive.targets.resize(mesh.targets.len(), Vertices::new());
            }
            for target in &mut primitive.targets {
                let repaired = repairer.attributes(target, true, &place);
                let with_base = repaired.iter().filter(|(name, _)| primitive.vertices.get(name).is_some());
                *target = with_base.map(|(name, stream)| (name.clone(), stream.clone())).collect();
                if target.is_empty() {
                    target
                        .insert(Attribute::Position, Stream::zeros(primitive.vertices.len() as u32, Format::float(3)));
                }
            }
            if let (Some(indices), Topology::Triangles) = (&mut primitive.indices, primitive.topology)
                && let Some(whole) = indices.slice(0, indices.len() / 3 * 3).filter(|whole| !whole.is_empty())
            {
                *indices = whole;
            }
            // Of two materials for one variant, the first is the one that is drawn.
            sort::by_key(&mut primitive.variants, |(variant, _)| *variant);
            primitive.variants.dedup_by_key(|(variant, _)| *variant);
        }
    }
}
