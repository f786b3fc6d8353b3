//! The parsed file that every step of the conversion reads, and the names and user properties of its elements.

use super::space::Space;

/// A parsed file and its nodes' adjusted coordinate spaces. Threads can share this, but not references into the file.
pub(super) struct File {
    pub scene: ufbx::SceneRoot,
    pub space: Space,
}

pub(super) fn name(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// Converts an element's user-defined properties to glTF extras.
pub(super) fn extras(element: &ufbx::Element) -> maquette_scene::Metadata {
    use serde_json::json;
    use ufbx::PropType;
    let value = |prop: &ufbx::Prop| {
        let ufbx::Vec4 { x, y, z, w } = prop.value_vec4;
        match prop.type_ {
            PropType::Boolean => json!(prop.value_int != 0),
            PropType::Integer => json!(prop.value_int),
            PropType::String | PropType::DateTime => json!(&*prop.value_str),
            _ if prop.flags.has_any(ufbx::PropFlags::VALUE_VEC4) => json!([x, y, z, w]),
            _ if prop.flags.has_any(ufbx::PropFlags::VALUE_VEC3) => json!([x, y, z]),
            _ if prop.flags.has_any(ufbx::PropFlags::VALUE_VEC2) => json!([x, y]),
            _ if prop.flags.has_any(ufbx::PropFlags::VALUE_REAL) => json!(x),
            _ => json!(&*prop.value_str),
        }
    };
    let own = element.props.props.iter().filter(|prop| prop.flags.has_any(ufbx::PropFlags::USER_DEFINED));
    let entries: serde_json::Map<_, _> = own.map(|prop| (prop.name.to_string(), value(prop))).collect();
    let mut metadata = maquette_scene::Metadata::default();
    if !entries.is_empty() {
        metadata.set_extras(serde_json::Value::Object(entries).to_string());
    }
    metadata
}
