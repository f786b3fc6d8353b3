//! Validates the JSON against the glTF schemas, and checks the rules for the asset version, extension declarations,
//! cameras, lights and materials.

use std::fmt::{self, Display};

use maquette_scene::{Factor, Slot, codes};
use rustc_hash::FxHashSet;

use super::findings::Findings;
use super::shapes::{self, EXTENSIONS, Kind, LIGHT_TABLE, Range, Shape, VARIANT_TABLE};
use super::tables::Tables;
use crate::formats::gltf::names::{self, GLOSSINESS, LIGHTS, QUANTIZATION, UNLIT, VARIANTS};
use crate::json::Value;

/// A path into the JSON. It is a linked list on the stack, and is formatted only when a finding is reported.
#[derive(Clone, Copy)]
enum Place<'a> {
    Root,
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(Self::Root, key) => f.write_str(key),
            Self::Key(parent, key) => write!(f, "{parent}.{key}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

struct Walker<'a> {
    tables: &'a Tables<'a>,
    /// The length of each array that an index can refer to.
    lens: Vec<(&'static str, usize)>,
    /// Which of `KHR_lights_punctual` and `KHR_materials_variants` the root lacks.
    missing_roots: Vec<&'static str>,
    out: &'a mut Findings,
}

/// Returns false if the file's major glTF version is not 2, in which case no further rules apply.
pub(super) fn check<'a>(tables: &'a Tables<'a>, out: &'a mut Findings) -> bool {
    if !version(tables.root.get("asset"), out) {
        return false;
    }
    let in_root = shapes::ROOT.members.iter().map(|(key, _)| *key);
    let lens = in_root.chain([LIGHT_TABLE, VARIANT_TABLE]).map(|path| (path, tables.root.at_path(path).items().len()));
    let missing_roots = [LIGHTS, VARIANTS].into_iter().filter(|name| !tables.root.extension(name).is_some()).collect();
    let mut walker = Walker { tables, lens: lens.collect(), missing_roots, out };
    walker.value(tables.root, Kind::Object(&shapes::ROOT), &Place::Root);
    declarations(tables, walker.out);
    small_objects(tables.root, walker.out);
    true
}

fn version(asset: &Value, out: &mut Findings) -> bool {
    let mut parse = |key: &str| {
        let text = asset.get(key).str()?;
        let number = |digits: &str| digits.parse::<u64>().ok().filter(|_| !digits.starts_with('+'));
        let parsed = text.split_once('.').and_then(|(major, minor)| number(major).zip(number(minor)));
        if parsed.is_none() {
            out.error(
                codes::PATTERN_MISMATCH,
                format_args!("asset.{key}"),
                format_args!("is \"{text}\"; expected a version such as 2.0"),
            );
        }
        parsed
    };
    let (Some((major, minor)), least) = (parse("version"), parse("minVersion")) else { return true };
    if least.is_some_and(|least| least > (major, minor)) {
        let message = format_args!("is {}, above the version, {major}.{minor}", asset.get("minVersion"));
        out.error(codes::ASSET_MIN_VERSION_GREATER_THAN_VERSION, "asset.minVersion", message);
    }
    if major != 2 {
        out.error(
            codes::UNKNOWN_ASSET_MAJOR_VERSION,
            "asset.version",
            format_args!("this is glTF {major}.{minor}; expected 2.0"),
        );
    } else if minor > 0 {
        out.warning(
            codes::UNKNOWN_ASSET_MINOR_VERSION,
            "asset.version",
            format_args!("this is glTF 2.{minor}; the rules of 2.0 were used"),
        );
    }
    major == 2
}

fn declarations(tables: &Tables, out: &mut Findings) {
    let required = tables.root.get("extensionsRequired").items();
    for (index, name) in required.iter().enumerate().filter_map(|(index, name)| Some((index, name.str()?))) {
        if !tables.declared.contains(name) {
            out.error(
                codes::UNUSED_EXTENSION_REQUIRED,
                format_args!("extensionsRequired[{index}]"),
                format_args!("{name} is not in extensionsUsed"),
            );
        }
    }
    if tables.declared.contains(QUANTIZATION) && !required.iter().any(|name| name.str() == Some(QUANTIZATION)) {
        out.error(
            codes::NON_REQUIRED_EXTENSION,
            "extensionsUsed",
            format_args!("{QUANTIZATION} must be in extensionsRequired too"),
        );
    }
    for name in tables.root.get("extensionsUsed").items().iter().filter_map(Value::str) {
        let is_prefix = |prefix: &str| {
            !prefix.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        };
        if !name.split_once('_').is_some_and(|(prefix, rest)| is_prefix(prefix) && !rest.is_empty()) {
            out.warning(
                codes::INVALID_EXTENSION_NAME_FORMAT,
                "extensionsUsed",
                format_args!("\"{name}\" has no vendor prefix in capitals"),
            );
        }
    }
}

fn small_objects(root: &Value, out: &mut Findings) {
    for (index, camera) in root.get("cameras").items().iter().enumerate() {
        let place = format_args!("cameras[{index}]");
        if camera.get("perspective").is_some() && camera.get("orthographic").is_some() {
            out.error(codes::ONE_OF_MISMATCH, place, "has both `perspective` and `orthographic`; expected one");
        }
        let Some(kind @ ("perspective" | "orthographic")) = camera.get("type").str() else { continue };
        let (lens, number) = (camera.get(kind), |key| camera.get(kind).get(key).number());
        if !lens.is_some() {
            out.error(codes::UNDEFINED_PROPERTY, place, format_args!("has no `{kind}`, which its type requires"));
        }
        if let Some((near, far)) = number("znear").zip(number("zfar")).filter(|(near, far)| far <= near) {
            out.error(
                codes::CAMERA_ZFAR_LEQUAL_ZNEAR,
                format_args!("{place}.{kind}"),
                format_args!("zfar is {far} and znear {near}"),
            );
        }
        for (key, half) in ["xmag", "ymag"].into_iter().filter_map(|key| Some((key, number(key)?))) {
            if half == 0.0 {
                out.error(codes::CAMERA_XMAG_YMAG_ZERO, format_args!("{place}.{kind}.{key}"), "is zero");
            } else if half < 0.0 {
                out.warning(
                    codes::CAMERA_XMAG_YMAG_NEGATIVE,
                    format_args!("{place}.{kind}.{key}"),
                    format_args!("is {half}"),
                );
            }
        }
        if let Some(angle) = number("yfov").filter(|angle| *angle >= std::f64::consts::PI) {
            out.warning(
                codes::CAMERA_YFOV_GEQUAL_PI,
                format_args!("{place}.{kind}.yfov"),
                format_args!("is {angle} radians; expected less than pi"),
            );
        }
    }
    for (index, light) in root.at_path(LIGHT_TABLE).items().iter().enumerate() {
        let (place, cone) = (format_args!("extensions.{LIGHTS}.lights[{index}]"), light.get("spot"));
        let inner = cone.get("innerConeAngle").number().unwrap_or(0.0);
        let outer = cone.get("outerConeAngle").number().unwrap_or(std::f64::consts::FRAC_PI_4);
        if light.get("type").str() == Some("spot") && !cone.is_some() {
            out.error(codes::UNDEFINED_PROPERTY, place, "has no `spot`, which its type requires");
        } else if outer <= inner {
            let message = format_args!("is {outer}, which is not more than innerConeAngle, {inner}");
            out.error(
                codes::KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES,
                format_args!("{place}.spot.outerConeAngle"),
                message,
            );
        }
    }
    for (index, material) in root.get("materials").items().iter().enumerate() {
        let has = |name: &str| material.extension(&format!("KHR_materials_{name}")).is_some();
        let mut warn = |is_so: bool, code, message: &str| {
            if is_so {
                out.warning(code, format_args!("materials[{index}]"), message);
            }
        };
        let is_mask = material.get("alphaMode").str() == Some("MASK");
        warn(
            material.get("alphaCutoff").is_some() && !is_mask,
            codes::MATERIAL_ALPHA_CUTOFF_INVALID_MODE,
            "has an alphaCutoff, but its alphaMode is not MASK",
        );
        if material.get("extensions").is_some() {
            let is_alone = material.get("extensions").members().len() == 1;
            let stands_alone = [UNLIT, GLOSSINESS].iter().any(|name| material.extension(name).is_some());
            warn(
                stands_alone && !is_alone,
                codes::MULTIPLE_EXTENSIONS,
                "is unlit or specular-glossiness, so its other extensions have no effect",
            );
            warn(
                has("dispersion") && !has("volume"),
                codes::KHR_MATERIALS_DISPERSION_NO_VOLUME,
                "has dispersion but no volume",
            );
            let lets_light_in = has("transmission") || has("diffuse_transmission");
            warn(
                has("volume") && !lets_light_in,
                codes::KHR_MATERIALS_VOLUME_NO_TRANSMISSION,
                "has a volume but no transmission, so the volume has no effect",
            );
            let is_dark = material.get("emissiveFactor").floats().is_none_or(|colour| colour == [0.0; 3]);
            warn(
                has("emissive_strength") && is_dark,
                codes::KHR_MATERIALS_EMISSIVE_STRENGTH_ZERO_FACTOR,
                "has an emissive strength, but its emissiveFactor is zero",
            );
        }
    }
}

impl Walker<'_> {
    fn mismatch(&mut self, code: &'static str, value: &Value, wanted: &str, place: &Place) {
        match value {
            Value::Array(_) => self.out.error(code, place, format_args!("is an array; expected {wanted}")),
            Value::Object(_) => self.out.error(code, place, format_args!("is an object; expected {wanted}")),
            _ => self.out.error(code, place, format_args!("is {value}; expected {wanted}")),
        }
    }

    fn in_range(&mut self, number: f64, [least, greatest]: Range, place: &Place) {
        if number < least || number > greatest {
            let wanted = match (least, greatest) {
                _ if least > 0.0 && least < 1e-30 && number <= 0.0 => "more than 0".into(),
                (..-1e30, _) => "a number that fits in a 32-bit float".into(),
                (_, 1e30..) => format!("a finite number of at least {least:.0}"),
                _ => format!("{} to {}", least as f32, greatest as f32),
            };
            self.out.error(codes::VALUE_NOT_IN_RANGE, place, format_args!("is {number:?}; expected {wanted}"));
        }
    }

    /// Iterates over an array's items, and reports an error if the value is empty or is not an array.
    fn items<'v>(
        &mut self,
        value: &'v Value<'v>,
        place: &Place,
    ) -> impl Iterator<Item = (usize, &'v Value<'v>)> + use<'v> {
        match value {
            Value::Array(items) if items.is_empty() => self.out.error(codes::EMPTY_ENTITY, place, "is an empty list"),
            Value::Array(_) => {}
            _ => self.mismatch(codes::TYPE_MISMATCH, value, "an array", place),
        }
        value.items().iter().enumerate()
    }

    fn reference(&mut self, value: &Value, table: &str, place: &Place) {
        let len = self.lens.iter().find(|(path, _)| *path == table).map_or(usize::MAX, |(_, len)| *len);
        match value.index() {
            None => self.mismatch(codes::INVALID_INDEX, value, "a whole number from 0 up", place),
            Some(index) if index >= len => {
                let (path, name) = table.rsplit_once('/').unwrap_or(("", table));
                match self.missing_roots.iter().find(|extension| path.ends_with(**extension)) {
                    Some(extension) => self.out.error(
                        codes::UNSATISFIED_DEPENDENCY,
                        place,
                        format_args!("needs {extension} in the root object's extensions"),
                    ),
                    None => self.out.error(
                        codes::UNRESOLVED_REFERENCE,
                        place,
                        format_args!("names {name}[{index}], but there are {len}"),
                    ),
                }
            }
            Some(_) => {}
        }
    }

    fn value(&mut self, value: &Value, kind: Kind, place: &Place) {
        match (kind, value) {
            (Kind::Bool, Value::Bool(_)) | (Kind::Text, Value::String(_)) => {}
            (Kind::Bool, _) => self.mismatch(codes::TYPE_MISMATCH, value, "true or false", place),
            (Kind::Words(known), Value::String(word)) if !known.contains(&&**word) => {
                self.out.warning(
                    codes::VALUE_NOT_IN_LIST,
                    place,
                    format_args!("is {value}; expected one of {known:?}"),
                );
            }
            (Kind::Words(_), Value::String(_)) => {}
            (Kind::Text | Kind::Words(_), _) => self.mismatch(codes::TYPE_MISMATCH, value, "a string", place),
            (Kind::Whole(range), Value::Number(number)) if number.fract() == 0.0 => {
                self.in_range(*number, range, place)
            }
            (Kind::Codes(known), Value::Number(number)) if number.fract() == 0.0 => {
                if !value.index().is_some_and(|code| known.contains(&code)) {
                    self.out.warning(
                        codes::VALUE_NOT_IN_LIST,
                        place,
                        format_args!("is {value}; expected one of {known:?}"),
                    );
                }
            }
            (Kind::Whole(_) | Kind::Codes(_), _) => self.mismatch(codes::TYPE_MISMATCH, value, "a whole number", place),
            (Kind::Number(range), Value::Number(number)) => self.in_range(*number, range, place),
            (Kind::Number(_), _) => self.mismatch(codes::TYPE_MISMATCH, value, "a number", place),
            (Kind::Numbers(len @ 1.., _), Value::Array(items)) if items.len() != len => {
                self.out.error(
                    codes::ARRAY_LENGTH_NOT_IN_LIST,
                    place,
                    format_args!("has {} numbers; expected {len}", items.len()),
                );
            }
            (Kind::Numbers(_, range), _) => self.items(value, place).for_each(|(index, item)| match item {
                Value::Number(number) => self.in_range(*number, range, &Place::Index(place, index)),
                _ => self.mismatch(codes::ARRAY_TYPE_MISMATCH, item, "a number", &Place::Index(place, index)),
            }),
            (Kind::Ref(table), Value::Number(number)) if number.fract() == 0.0 => self.reference(value, table, place),
            (Kind::Ref(_), _) => self.mismatch(codes::TYPE_MISMATCH, value, "an index", place),
            (Kind::Texts | Kind::Refs(_), _) => self.distinct(value, kind, place),
            (Kind::RefMap(_), Value::Object(members)) if members.is_empty() => {
                self.out.error(codes::EMPTY_ENTITY, place, "is an empty object")
            }
            (Kind::RefMap(table), Value::Object(members)) => {
                members.iter().for_each(|(key, member)| self.reference(member, table, &Place::Key(place, key)));
            }
            (Kind::Object(shape), Value::Object(_)) => self.object(value, shape, place),
            (Kind::Object(_) | Kind::RefMap(_), _) => self.mismatch(codes::TYPE_MISMATCH, value, "an object", place),
            (Kind::List(_) | Kind::Table(_) | Kind::RefMaps(_), _) => {
                self.items(value, place).for_each(|(index, item)| {
                    let place = Place::Index(place, index);
                    match (kind, item) {
                        (Kind::Table(shape), _) | (Kind::List(shape), Value::Object(_)) => {
                            self.value(item, Kind::Object(shape), &place)
                        }
                        (Kind::RefMaps(table), Value::Object(_)) => self.value(item, Kind::RefMap(table), &place),
                        _ => self.mismatch(codes::ARRAY_TYPE_MISMATCH, item, "an object", &place),
                    }
                })
            }
        }
    }

    fn distinct(&mut self, list: &Value, kind: Kind, place: &Place) {
        let mut seen = FxHashSet::default();
        for (index, item) in self.items(list, place) {
            let (place, key) = (Place::Index(place, index), (item.index(), item.str()));
            match kind {
                Kind::Refs(table) => self.reference(item, table, &place),
                _ if item.str().is_none() => self.mismatch(codes::ARRAY_TYPE_MISMATCH, item, "a string", &place),
                _ => {}
            }
            if list.items().len() > 1 && key != (None, None) && !seen.insert(key) {
                self.out.error(codes::DUPLICATE_ELEMENTS, place, format_args!("{item} is listed twice"));
            }
        }
    }

    fn object(&mut self, object: &Value, shape: &Shape, place: &Place) {
        let has = |key: &str| object.members().iter().any(|(held, _)| held == key);
        for key in shape.required.iter().filter(|key| !has(key)) {
            self.out.error(codes::UNDEFINED_PROPERTY, place, format_args!("has no `{key}`, which is required"));
        }
        for (key, needed) in shape.needs.iter().filter(|(key, needed)| has(key) && !has(needed)) {
            self.out.error(
                codes::UNSATISFIED_DEPENDENCY,
                Place::Key(place, key),
                format_args!("needs `{needed}` in the same object"),
            );
        }
        self.members(object, shape.name, place, |key| {
            shape.members.iter().find(|(known, _)| *known == key).map(|(_, kind)| *kind)
        });
    }

    fn members(&mut self, object: &Value, shape: &str, place: &Place, kind_of: impl Fn(&str) -> Option<Kind>) {
        for (key, member) in object.members() {
            let place = Place::Key(place, key);
            match (kind_of(key), &**key, member) {
                (Some(kind), ..) => self.value(member, kind, &place),
                (_, "extras", _) => {}
                (_, "extensions", Value::Object(extensions)) => {
                    extensions.iter().for_each(|(name, extension)| {
                        self.extension(name, extension, shape, &Place::Key(&place, name))
                    });
                }
                (_, "extensions", _) => self.mismatch(codes::TYPE_MISMATCH, member, "an object", &place),
                _ => self.out.warning(codes::UNEXPECTED_PROPERTY, place, "glTF has no such property"),
            }
        }
    }

    fn extension(&mut self, name: &str, extension: &Value, holder: &str, place: &Place) {
        let shape = EXTENSIONS.iter().find(|(known, on, _)| *known == name && *on == holder);
        if !matches!(extension, Value::Object(_)) {
            self.mismatch(codes::TYPE_MISMATCH, extension, "an object", place);
        } else if !self.tables.declared.contains(name) {
            self.out.error(codes::UNDECLARED_EXTENSION, place, format_args!("{name} is not in extensionsUsed"));
        } else if let Some((.., shape)) = shape {
            self.object(extension, shape, place);
            if self.missing_roots.contains(&name) && extension.members().is_empty() {
                self.out.error(
                    codes::UNSATISFIED_DEPENDENCY,
                    place,
                    format_args!("needs {name} in the root object's extensions"),
                );
            }
        } else if holder == "material" && names::is_material_extension(name) {
            let is_ior_zero = extension.get("ior").number() == Some(0.0);
            self.members(extension, "extension", place, |key| material_member(name, key, is_ior_zero));
        } else if names::is_known(name) {
            self.out.error(
                codes::UNEXPECTED_EXTENSION_OBJECT,
                place,
                format_args!("{name} does not belong on this {holder}"),
            );
        }
    }
}

pub(super) fn material_member(extension: &str, key: &str, is_ior_zero: bool) -> Option<Kind> {
    if let Some(slot) =
        Slot::ALL.iter().find(|slot| slot.info().extension == Some(extension) && slot.info().path == key)
    {
        return Some(Kind::Object(if *slot == Slot::ClearcoatNormal {
            &shapes::NORMAL_TEXTURE_USE
        } else {
            &shapes::TEXTURE_USE
        }));
    }
    let factor =
        Factor::ALL.iter().find(|factor| factor.info().extension == Some(extension) && factor.info().path == key)?;
    let range = match factor {
        // An IOR of zero is also allowed, for compatibility with specular-glossiness materials.
        Factor::Ior if !is_ior_zero => [1.0, f64::MAX],
        Factor::AttenuationDistance => shapes::ABOVE_ZERO,
        _ => factor
            .info()
            .range
            .map(|bound| if bound.abs() == f32::MAX { f64::MAX.copysign(bound.into()) } else { bound.into() }),
    };
    let len = factor.info().default.len();
    Some(if len == 1 { Kind::Number(range) } else { Kind::Numbers(len, range) })
}
