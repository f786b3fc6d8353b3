//! What `info` says of a model, for people.

use maquette::{Id, Node, Scene};
use serde_json::Value;

use super::describe::node_index;
use crate::terminal::printable;

/// Deeper nodes are not indented further, or a long chain would fill the screen with spaces.
const DEEPEST_INDENT: usize = 24;

#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, depth: usize, text: impl std::fmt::Display) {
        self.0.extend(["  ".repeat(depth), printable(text), "\n".into()]);
    }

    fn left_out(&mut self, depth: usize, count: usize) {
        if count > 0 {
            self.line(depth, format_args!("... and {count} more (--all lists them)"));
        }
    }

    /// A heading, and for each item a line that ends with what `summary` gives, then whatever `details` adds.
    fn section(
        &mut self,
        all: &Value,
        key: &str,
        summary: impl Fn(&Value) -> String,
        details: impl Fn(&mut Self, &Value),
    ) {
        let (listed, count) = (items(&all[key]), whole(&all["counts"][key]) as usize);
        if count > 0 {
            self.line(0, "");
            self.line(0, format_args!("{key} ({count})"));
        }
        for (index, item) in listed.iter().enumerate() {
            let name = item["name"].as_str().map_or(String::new(), |name| format!(" \"{name}\""));
            self.line(1, format!("[{index}]{name}  {}", summary(item)).trim_end());
            details(self, item);
        }
        self.left_out(1, count - listed.len());
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn whole(number: &Value) -> u64 {
    number.as_u64().unwrap_or(0)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(plain).collect::<Vec<_>>().join(" "),
        Value::Number(number) if number.is_f64() => {
            let number = number.as_f64().unwrap_or(0.0);
            let scale = 10f64.powf((4.0 - number.abs().log10().ceil()).clamp(3.0, 12.0));
            ((number * scale).round() / scale + 0.0).to_string()
        }
        other => other.to_string(),
    }
}

fn counted(count: &Value, one: &str, many: &str) -> String {
    format!("{} {}", whole(count), if whole(count) == 1 { one } else { many })
}

fn bytes(count: &Value) -> String {
    let count = whole(count);
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|(size, _)| count as f64 >= *size);
    unit.map_or(format!("{count} B"), |(size, name)| format!("{:.1} {name}", count as f64 / size))
}

/// Each member of `object`, as `describe` puts it, joined by commas.
fn members(object: &Value, describe: impl Fn(&str, &Value) -> String) -> String {
    object.as_object().into_iter().flatten().map(|(key, value)| describe(key, value)).collect::<Vec<_>>().join(", ")
}

fn summary(page: &mut Page, all: &Value) {
    let mut field = |name: &str, text: String| page.line(0, format_args!("{name:<12}{text}"));
    for key in ["file", "format", "generator", "copyright"].into_iter().filter(|key| !all[key].is_null()) {
        field(key, plain(&all[key]));
    }
    let required: std::collections::HashSet<_> = items(&all["extensions_required"]).iter().map(plain).collect();
    let marked = |name: String| if required.contains(&name) { name + " (required)" } else { name };
    let extensions: Vec<String> = items(&all["extensions_used"]).iter().map(plain).map(marked).collect();
    if !extensions.is_empty() {
        field("extensions", extensions.join(", "));
    }
    if let bounds @ Value::Object(_) = &all["bounds"] {
        let size = items(&bounds["size"]).iter().map(plain).collect::<Vec<_>>().join(" x ");
        field("bounds", format!("{size} m, from ({}) to ({})", plain(&bounds["min"]), plain(&bounds["max"])));
    }
    let vertices = counted(&all["stored_vertices"], "vertex", "vertices");
    field("triangles", format!("{} shown; {} stored, on {vertices}", all["triangles"], all["stored_triangles"]));
    let gpu = &all["gpu_bytes"];
    let parts = ["vertices", "indices", "morph_targets", "textures"].into_iter().filter(|part| whole(&gpu[part]) > 0);
    let parts: Vec<String> = parts.map(|part| format!("{} {}", part.replace('_', " "), bytes(&gpu[part]))).collect();
    field("GPU memory", format!("{} ({})", bytes(&gpu["total"]), parts.join(", ")).trim_end_matches(" ()").into());
}

fn tree(page: &mut Page, scene: &Scene, most: usize) {
    let mut children: Vec<Vec<Id<Node>>> = vec![Vec::new(); scene.nodes.len()];
    let mut waiting = Vec::new();
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        match node.parent {
            Some(parent) => children[parent.index()].push(Id::new(index)),
            None => waiting.push((Id::new(index), 1)),
        }
    }
    page.line(0, "");
    page.line(0, format_args!("nodes ({})", scene.nodes.len()));
    for _ in 0..most {
        let Some((id, depth)) = waiting.pop() else { break };
        let node: &Node = &scene[id];
        let held = [
            node.mesh.map(|mesh| format!("mesh {}", mesh.index())),
            node.instances.as_ref().map(|instances| format!("{} instances", instances.len())),
            node.skin.map(|skin| format!("skin {}", skin.index())),
            node.camera.map(|camera| format!("camera {}", camera.index())),
            node.light.map(|light| format!("light {}", light.index())),
            node.hidden.then(|| "hidden".into()),
        ];
        let name = node.name.as_ref().map_or(String::new(), |name| format!(" \"{name}\""));
        let held = held.into_iter().flatten().collect::<Vec<_>>().join(", ");
        page.line(DEEPEST_INDENT.min(depth), format!("[{}]{name}  {held}", node_index(scene, id)).trim_end());
        waiting.extend(children[id.index()].iter().map(|&child| (child, depth + 1)));
    }
    page.left_out(1, scene.nodes.len().saturating_sub(most));
}

fn mesh_details(page: &mut Page, mesh: &Value) {
    for part in items(&mesh["primitives"]) {
        let indices = match &part["indices"] {
            Value::Null => "no indices".into(),
            indices => format!("{} {} indices", indices["count"], plain(&indices["format"])),
        };
        let material = if part["material"].is_null() {
            "default material".into()
        } else {
            format!("material {}", part["material"])
        };
        let layout = if part["interleaved"] == true { "interleaved" } else { "separate streams" };
        let upload = if part["uploaded_as_stored"] == true { "uploaded as stored" } else { "repacked" };
        let vertices = counted(&part["vertices"], "vertex", "vertices");
        page.line(2, format_args!("{}: {vertices}, {indices}, {material}; {layout}, {upload}", plain(&part["mode"])));
        for attribute in items(&part["attributes"]) {
            let [name, format, stream, offset, stride] =
                ["name", "format", "stream", "offset", "stride"].map(|key| plain(&attribute[key]));
            let why = attribute["repacked"].as_str().map_or(String::new(), |why| format!("; repacked: {why}"));
            page.line(
                3,
                format_args!("{name:<11} {format:<10} stream {stream}, offset {offset}, stride {stride}{why}"),
            );
        }
        part["indices_repacked"]
            .as_str()
            .into_iter()
            .for_each(|why| page.line(3, format_args!("indices     rewritten: {why}")));
    }
    page.left_out(2, whole(&mesh["primitive_count"]) as usize - items(&mesh["primitives"]).len());
    let targets = items(&mesh["morph_targets"]).iter().enumerate();
    let names: Vec<String> =
        targets.map(|(index, target)| target["name"].as_str().map_or(format!("[{index}]"), Into::into)).collect();
    if !names.is_empty() {
        page.line(2, format_args!("morph targets ({}): {}", names.len(), names.join(", ")));
    }
}

fn material_details(page: &mut Page, material: &Value) {
    let factors = members(&material["factors"], |name, value| format!("{name} {}", plain(value)));
    let textures = members(&material["textures"], |slot, texture| match whole(&texture["uv_set"]) {
        0 => format!("{slot} image {}", texture["image"]),
        set => format!("{slot} image {} (UV set {set})", texture["image"]),
    });
    for (what, list) in [("factors", factors), ("textures", textures)].iter().filter(|(_, list)| !list.is_empty()) {
        page.line(2, format_args!("{what}: {list}"));
    }
}

fn image_summary(image: &Value) -> String {
    let place = image["path"].as_str().unwrap_or("embedded");
    match &image["format"] {
        _ if image["missing"] == true => format!("missing: {place}"),
        Value::Null => format!("unreadable, {place}"),
        format if image["bytes"].is_null() => format!("{}x{} {}", image["width"], image["height"], plain(format)),
        format => {
            format!("{}x{} {}, {}, {place}", image["width"], image["height"], plain(format), bytes(&image["bytes"]))
        }
    }
}

fn clip_summary(clip: &Value) -> String {
    let kinds = members(&clip["interpolations"], |kind, count| match whole(&clip["linear_by_default"]) {
        implied @ 1.. if kind == "LINEAR" => format!("{count} {kind} ({implied} only by default)"),
        _ => format!("{count} {kind}"),
    });
    if kinds.is_empty() {
        return "animates nothing".into();
    }
    let [channels, samplers, times] = [
        counted(&clip["channel_count"], "channel", "channels"),
        counted(&clip["sampler_count"], "sampler", "samplers"),
        counted(&clip["time_accessors"], "time accessor", "time accessors"),
    ];
    let (start, end, shared) = (plain(&clip["start"]), plain(&clip["end"]), &clip["shared_time_accessors"]);
    format!("{start} to {end} s; {channels}: {kinds}; {samplers} on {times}, {shared} shared")
}

fn clip_details(page: &mut Page, clip: &Value) {
    for channel in items(&clip["channels"]) {
        let node = match (channel["node"].as_u64(), channel["node_name"].as_str()) {
            (Some(index), Some(name)) => format!("node {index} \"{name}\" "),
            (Some(index), None) => format!("node {index} "),
            _ => String::new(),
        };
        let implied = if channel["interpolation_stated"] == true { "" } else { " (by default)" };
        let [path, sampler, kind] = ["path", "sampler", "interpolation"].map(|key| plain(&channel[key]));
        page.line(
            2,
            format_args!(
                "{node}{path}: sampler {sampler}, {kind}{implied}, {}",
                counted(&channel["keys"], "key", "keys")
            ),
        );
    }
}

pub fn of(scene: &Scene, all: &Value, most: usize) -> String {
    let (mut page, nothing_more) = (Page::default(), |_: &mut Page, _: &Value| ());
    summary(&mut page, all);
    if scene.root_sets.len() > 1 {
        page.section(all, "scenes", |set| format!("roots {}", plain(&set["roots"])), nothing_more);
    }
    tree(&mut page, scene, most);
    page.section(all, "meshes", |mesh| counted(&mesh["triangles"], "triangle", "triangles"), mesh_details);
    let material_summary = |material: &Value| {
        let sides = if material["double_sided"] == true { ", double-sided" } else { "" };
        format!("{}, {}{sides}", plain(&material["shading"]), plain(&material["alpha_mode"]))
    };
    page.section(all, "materials", material_summary, material_details);
    page.section(all, "images", image_summary, nothing_more);
    page.section(all, "skins", |skin| counted(&skin["joints"], "joint", "joints"), nothing_more);
    page.section(all, "clips", clip_summary, clip_details);
    page.section(all, "cameras", |camera| plain(&camera["type"]), nothing_more);
    page.section(
        all,
        "lights",
        |light| format!("{}, intensity {}", plain(&light["type"]), plain(&light["intensity"])),
        nothing_more,
    );
    page.section(all, "variants", |_| String::new(), nothing_more);
    page.0
}
