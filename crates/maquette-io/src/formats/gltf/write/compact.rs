//! Leaves out of the JSON what no program needs: defaults, the names of plumbing, and digits that are only noise.

use crate::json::Value;

/// Programs look up nodes, meshes, materials and clips by name, and not these.
const NAMELESS: [&str; 6] = ["accessors", "bufferViews", "buffers", "images", "samplers", "textures"];

fn items<'v, 'a>(holder: &'v mut Value<'a>, key: &'a str) -> &'v mut [Value<'a>] {
    match holder.get(key).is_some().then(|| holder.entry(key)) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

fn remove_if(object: &mut Value, key: &str, is_default: impl Fn(&Value) -> bool) {
    if is_default(object.get(key)) {
        object.remove(key);
    }
}

/// Rounds the floats among `values` to `digits` decimal places of the largest of them.
fn round(values: &mut [Value], digits: i32) {
    let largest = values.iter().filter_map(Value::number).fold(0.0, |most: f64, number| most.max(number.abs()));
    let unit = 10f64.powi(digits - 1 - largest.log10().floor().clamp(-30.0, 30.0) as i32);
    for value in values {
        if let Value::Float(number) = value {
            *number = ((f64::from(*number) * unit).round() / unit + 0.0) as f32;
        }
    }
}

fn round_factors(value: &mut Value) {
    match value {
        Value::Object(members) => {
            // A texture's transform is not a factor, and an error in it grows with the texture coordinates.
            let factors = members.iter_mut().filter(|(key, _)| !key.ends_with("Texture"));
            factors.for_each(|(_, member)| round_factors(member));
        }
        Value::Array(items) => round(items, 4),
        number => round(std::slice::from_mut(number), 4),
    }
}

pub(super) fn compact(root: &mut Value) {
    NAMELESS.into_iter().for_each(|table| items(root, table).iter_mut().for_each(|item| item.remove("name")));
    items(root, "bufferViews")
        .iter_mut()
        .for_each(|view| remove_if(view, "byteOffset", |offset| offset.index() == Some(0)));
    for sampler in items(root, "animations").iter_mut().flat_map(|clip| items(clip, "samplers")) {
        remove_if(sampler, "interpolation", |name| name.str() == Some("LINEAR"));
    }
    for node in items(root, "nodes") {
        for (key, digits, default) in
            [("translation", 8, &[0.0; 3][..]), ("rotation", 6, &[0.0, 0.0, 0.0, 1.0]), ("scale", 6, &[1.0; 3])]
        {
            // Each axis of a scale stands alone.
            items(node, key).chunks_mut(if key == "scale" { 1 } else { 4 }).for_each(|numbers| round(numbers, digits));
            remove_if(node, key, |numbers| numbers.items().iter().filter_map(Value::float).eq(default.iter().copied()));
        }
    }
    items(root, "materials").iter_mut().for_each(round_factors);
}
