//! Validates the structure of meshes and primitives. The values in their accessors are checked in `data`.

use std::fmt::Display;

use maquette_scene::{Attribute, Component, Format, Slot, codes};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accessors::{Accessors, Usage};
use super::findings::Findings;
use super::tables::{Tables, named};
use crate::formats::gltf::names::{self, QUANTIZATION, TEXTURE_TRANSFORM, VARIANTS};
use crate::formats::gltf::repair::needs_quantization;
use crate::json::Value;

/// The properties of a mesh that the node and animation checks need.
#[derive(Clone, Copy, Default)]
pub(super) struct MeshFacts {
    pub targets: usize,
    pub has_part_without_joints: bool,
}

/// The vertex attributes that a material requires of the primitives that use it.
struct MaterialNeeds {
    /// The highest texture coordinate set that the material uses, and a texture that uses it.
    uv_set: Option<(usize, &'static str)>,
    own_tangents: bool,
}

fn needs_of(material: &Value) -> MaterialNeeds {
    let texture =
        |slot: Slot| slot.info().extension.map_or(material, |name| material.extension(name)).at_path(slot.info().path);
    let sets = Slot::ALL.iter().filter(|slot| texture(**slot).is_some()).map(|&slot| {
        let overridden = texture(slot).extension(TEXTURE_TRANSFORM).get("texCoord").index();
        (overridden.or(texture(slot).get("texCoord").index()).unwrap_or(0), slot.info().path)
    });
    let is_anisotropic = material.extension("KHR_materials_anisotropy").is_some();
    let own_tangents = !texture(Slot::Normal).is_some() && (is_anisotropic || texture(Slot::ClearcoatNormal).is_some());
    MaterialNeeds { uv_set: sets.max(), own_tangents }
}

/// Parses an attribute name. Returns `None` if glTF does not allow the name.
fn attribute_named(name: &str, is_delta: bool, declared: &FxHashSet<&str>) -> Option<Attribute> {
    match Attribute::from_name(name) {
        Attribute::Custom(_) if !names::is_custom_attribute(name, &|extension| declared.contains(extension)) => None,
        Attribute::Joints(_) | Attribute::Weights(_) if is_delta => None,
        Attribute::Custom(name) => Some(Attribute::Custom(name)),
        known => {
            Some(known).filter(|_| !matches!(name.rsplit('_').next().map(str::as_bytes), Some([b'0' | b'+', _, ..])))
        }
    }
}

fn is_allowed(attribute: &Attribute, format: Format, is_delta: bool, is_quantized: bool) -> bool {
    let is_fraction = format.normalized || format.component == Component::F32;
    let has_shape = match attribute {
        Attribute::Position => format.width == 3,
        Attribute::Normal => format.width == 3 && is_fraction,
        Attribute::Tangent => format.width == 4 - u8::from(is_delta) && is_fraction,
        Attribute::TexCoord(_) => format.width == 2,
        Attribute::Color(_) => matches!(format.width, 3 | 4) && is_fraction,
        Attribute::Joints(_) => format.width == 4 && !is_fraction,
        _ => format.width == 4 && is_fraction,
    };
    has_shape && needs_quantization(attribute, format, is_delta).is_some_and(|needs_it| is_quantized || !needs_it)
}

struct Checker<'a, 'b> {
    accessors: &'b mut Accessors<'a>,
    materials: Vec<MaterialNeeds>,
    is_quantized: bool,
    declared: &'b FxHashSet<&'a str>,
    out: &'b mut Findings,
}

pub(super) fn check<'a>(tables: &Tables<'a>, accessors: &mut Accessors<'a>, out: &mut Findings) -> Vec<MeshFacts> {
    let materials = tables.root.get("materials").items().iter().map(needs_of).collect();
    let mut checker = Checker {
        accessors,
        materials,
        is_quantized: tables.declared.contains(QUANTIZATION),
        declared: &tables.declared,
        out,
    };
    let each = tables.meshes.iter().enumerate().map(|(index, mesh)| {
        let primitives = mesh.get("primitives").items();
        let targets = primitives.first().map_or(0, |first| first.get("targets").items().len());
        let mut facts = MeshFacts { targets, has_part_without_joints: false };
        for (number, primitive) in primitives.iter().enumerate() {
            let (place, own) =
                (format_args!("meshes[{index}].primitives[{number}]"), primitive.get("targets").items().len());
            if own != targets {
                let message = format_args!("has {own} morph targets, but the mesh's first primitive has {targets}");
                checker.out.error(codes::MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT, place, message);
            }
            facts.has_part_without_joints |= !primitive.at_path("attributes/JOINTS_0").is_some();
            checker.primitive(primitive, &place);
        }
        let weights = mesh.get("weights").items().len();
        if weights > 0 && weights != targets && !primitives.is_empty() {
            let message = format_args!("there are {weights} weights for {targets} morph targets");
            checker.out.error(codes::MESH_INVALID_WEIGHTS_COUNT, format_args!("meshes[{index}].weights"), message);
        }
        facts
    });
    each.collect()
}

impl Checker<'_, '_> {
    /// Checks one attribute, and returns its element count.
    fn attribute(&mut self, name: &str, reference: &Value, is_delta: bool, place: &dyn Display) -> Option<u32> {
        let attribute = attribute_named(name, is_delta, self.declared);
        if attribute.is_none() {
            self.out.error(
                codes::MESH_PRIMITIVE_INVALID_ATTRIBUTE,
                place,
                "glTF has no such attribute; the name of a custom attribute must start with _",
            );
        }
        let entry = self.accessors.claim(reference, Usage::Vertices, place, self.out)?;
        let (format, count, view) = (entry.accessor.format, entry.accessor.count, entry.accessor.view);
        let is_misplaced = entry.accessor.offset % 4 != 0;
        let is_ragged = entry.accessor.stored_size() % 4 != 0;
        match &attribute {
            Some(Attribute::Custom(_)) | None if format.component == Component::U32 => {
                self.out.error(
                    codes::MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_UNSIGNED_INT,
                    place,
                    "uses 32-bit integers, which attributes must not use",
                );
            }
            Some(Attribute::Custom(_)) | None => {}
            Some(known) if entry.accessor.columns > 1 || !is_allowed(known, format, is_delta, self.is_quantized) => {
                let hint =
                    if is_allowed(known, format, is_delta, true) { " without KHR_mesh_quantization" } else { "" };
                self.out.error(
                    codes::MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT,
                    place,
                    format_args!("cannot be {format}{hint}"),
                );
            }
            Some(known) => {
                entry.demands.unit_vectors |= matches!(known, Attribute::Normal | Attribute::Tangent) && !is_delta;
                entry.demands.signs |= *known == Attribute::Tangent && !is_delta;
                entry.demands.fractions |= *known == Attribute::Color(0) && !is_delta;
            }
        }
        if attribute == Some(Attribute::Position) && !entry.has_bounds {
            self.out.error(
                codes::MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS,
                place,
                format_args!("accessors[{reference}] has no min and max"),
            );
        }
        let tight_view = view.map(|view| view as usize).filter(|view| !self.accessors.has_stride(*view));
        if is_misplaced || is_ragged && tight_view.is_some() {
            self.out.error(
                codes::MESH_PRIMITIVE_ACCESSOR_UNALIGNED,
                place,
                format_args!("its {format} elements are not aligned to 4 bytes"),
            );
        }
        if let Some((view, index)) = tight_view.zip(reference.index())
            && *self.accessors.first_attribute[view].get_or_insert(index) != index
        {
            let message =
                format_args!("shares bufferViews[{view}] with another attribute, but the view has no byteStride");
            self.out.error(codes::MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE, place, message);
        }
        Some(count)
    }

    /// Checks the numbering of TEXCOORD, COLOR, JOINTS and WEIGHTS sets, and returns the number of TEXCOORD sets.
    fn sets(&mut self, attributes: &Value, place: &dyn Display) -> usize {
        let [mut counts, mut ends] = [[0; 4]; 2];
        for attribute in attributes.members().iter().filter_map(|(name, _)| attribute_named(name, false, self.declared))
        {
            let (kind, set) = match attribute {
                Attribute::TexCoord(set) => (0, set),
                Attribute::Color(set) => (1, set),
                Attribute::Joints(set) => (2, set),
                Attribute::Weights(set) => (3, set),
                _ => continue,
            };
            (counts[kind], ends[kind]) = (counts[kind] + 1, ends[kind].max(usize::from(set) + 1));
        }
        for (kind, name) in ["TEXCOORD", "COLOR", "JOINTS", "WEIGHTS"]
            .iter()
            .enumerate()
            .filter(|(kind, _)| counts[*kind] < ends[*kind])
        {
            let message = format_args!("has {name}_{}, but only {} such sets", ends[kind] - 1, counts[kind]);
            self.out.error(codes::MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY, place, message);
        }
        if counts[2] != counts[3] {
            let message = format_args!("has {} sets of JOINTS and {} of WEIGHTS", counts[2], counts[3]);
            self.out.error(codes::MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH, place, message);
        }
        ends[0]
    }

    fn material(&mut self, reference: &Value, uv_sets: usize, has_tangents: bool, place: &dyn Display) {
        let Some((index, needs)) = named(&self.materials, reference) else { return };
        if let Some((set, texture)) = needs.uv_set.filter(|(set, _)| *set >= uv_sets) {
            let message =
                format_args!("the {texture} of materials[{index}] reads TEXCOORD_{set}, which the primitive lacks");
            self.out.error(codes::MESH_PRIMITIVE_TOO_FEW_TEXCOORDS, place, message);
        }
        if needs.own_tangents && !has_tangents {
            let message =
                format_args!("materials[{index}] needs normals and tangents, and has no normal map to make them from");
            self.out.error(codes::MESH_PRIMITIVE_NO_TANGENT_SPACE, place, message);
        }
    }

    fn primitive(&mut self, primitive: &Value, place: &dyn Display) {
        let (attributes, mut vertex_count) = (primitive.get("attributes"), None);
        for (name, reference) in attributes.members() {
            let place = format_args!("{place}.attributes.{name}");
            let Some(count) = self.attribute(name, reference, false, &place) else { continue };
            let first = *vertex_count.get_or_insert(count);
            if count != first {
                self.out.error(
                    codes::MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT,
                    place,
                    format_args!("has {count} elements, but the first attribute has {first}"),
                );
            }
        }
        let uv_sets = self.sets(attributes, &format_args!("{place}.attributes"));
        let [has_position, has_normal, has_tangent] =
            ["POSITION", "NORMAL", "TANGENT"].map(|name| attributes.get(name).is_some());
        if !has_position && attributes.is_some() {
            self.out.warning(codes::MESH_PRIMITIVE_NO_POSITION, place, "has no positions, so nothing is drawn");
        }
        if has_tangent && !has_normal {
            self.out.warning(
                codes::MESH_PRIMITIVE_TANGENT_WITHOUT_NORMAL,
                place,
                "has tangents but no normals, so the tangents are ignored",
            );
        }

        let (indices_place, mut element_count) = (format_args!("{place}.indices"), vertex_count);
        if let Some(entry) = self.accessors.claim(primitive.get("indices"), Usage::Indices, &indices_place, self.out) {
            let format = entry.accessor.format;
            element_count = Some(entry.accessor.count);
            if format.width != 1
                || format.normalized
                || !matches!(format.component, Component::U8 | Component::U16 | Component::U32)
            {
                let message = format_args!("are {format}; expected scalar unsigned integers");
                self.out.error(codes::MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT, indices_place, message);
            }
        }
        if let (Some(count), mode) = (element_count, primitive.get("mode").index().unwrap_or(4))
            && matches!(
                (mode, count, count % 2, count % 3),
                (1, _, 1, _) | (2 | 3, ..2, ..) | (4, .., 1..) | (5 | 6, ..3, ..)
            )
        {
            self.out.warning(
                codes::MESH_PRIMITIVE_INCOMPATIBLE_MODE,
                place,
                format_args!("{count} vertices do not form complete lines or triangles in mode {mode}"),
            );
        }

        self.material(primitive.get("material"), uv_sets, has_normal && has_tangent, &format_args!("{place}.material"));
        let mut variants = FxHashSet::default();
        for (index, mapping) in primitive.extension(VARIANTS).get("mappings").items().iter().enumerate() {
            let place = format_args!("{place}.extensions.{VARIANTS}.mappings[{index}]");
            self.material(mapping.get("material"), uv_sets, has_normal && has_tangent, &place);
            for variant in mapping
                .get("variants")
                .items()
                .iter()
                .filter_map(Value::index)
                .filter(|variant| !variants.insert(*variant))
            {
                self.out.error(
                    codes::KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT,
                    place,
                    format_args!("variant {variant} is mapped twice"),
                );
            }
        }
        if primitive.get("targets").is_some() {
            self.targets(primitive, place);
        }
    }

    fn targets(&mut self, primitive: &Value, place: &dyn Display) {
        let bases = primitive
            .get("attributes")
            .members()
            .iter()
            .filter(|(name, _)| attribute_named(name, false, self.declared).is_some());
        let bases: FxHashMap<&str, _> =
            bases.map(|(name, base)| (&**name, self.accessors.get(base).map(|entry| entry.accessor.count))).collect();
        for (index, target) in primitive.get("targets").items().iter().enumerate() {
            for (name, reference) in target.members() {
                let place = format_args!("{place}.targets[{index}].{name}");
                match (self.attribute(name, reference, true, &place), bases.get(&**name)) {
                    (_, None) => self.out.error(
                        codes::MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR,
                        place,
                        "the primitive has no such attribute",
                    ),
                    (Some(count), Some(Some(base))) if count != *base => {
                        let message = format_args!("has {count} elements, but the base attribute has {base}");
                        self.out.error(codes::MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT, place, message);
                    }
                    _ => {}
                }
            }
        }
    }
}
