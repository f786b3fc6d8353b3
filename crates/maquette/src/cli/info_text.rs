//! Formats the text output of `maquette info`.

use std::fmt::Display;

use maquette::description::{ClipInfo, ImageInfo, MaterialInfo, MeshInfo};
use maquette::{Description, Id, Node, Scene};

use crate::cli::terminal::printable;

/// The largest indentation level in the node tree, so that a deep hierarchy does not fill the screen with spaces.
const DEEPEST_INDENT: usize = 24;

struct Page<'a> {
    text: String,
    all: &'a Description,
}

impl Page<'_> {
    fn line(&mut self, depth: usize, text: impl Display) {
        self.text.extend(["  ".repeat(depth), printable(text), "\n".into()]);
    }

    fn left_out(&mut self, depth: usize, count: usize) {
        if count > 0 {
            self.line(depth, format_args!("... and {count} more (--all lists them)"));
        }
    }

    /// Writes a heading, and for each item a line with its name and summary, followed by any lines from `details`.
    fn section<T>(
        &mut self,
        key: &str,
        items: &[T],
        summary: impl Fn(&T) -> (Option<&String>, String),
        details: impl Fn(&mut Self, &T),
    ) {
        let count = self.all.counts[key];
        if count > 0 {
            self.line(0, "");
            self.line(0, format_args!("{key} ({count})"));
        }
        for (index, item) in items.iter().enumerate() {
            let (name, summary) = summary(item);
            self.line(1, format!("[{index}]{}  {summary}", quoted(name)).trim_end());
            details(self, item);
        }
        self.left_out(1, count - items.len());
    }
}

fn quoted(name: Option<&String>) -> String {
    name.map_or(String::new(), |name| format!(" \"{name}\""))
}

fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}

/// Rounds to four significant digits, but keeps at least three decimal places.
fn rounded(number: impl Into<f64>) -> f64 {
    let number: f64 = number.into();
    let scale = 10f64.powf((4.0 - number.abs().log10().ceil()).clamp(3.0, 12.0));
    (number * scale).round() / scale + 0.0
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn bytes(count: u64) -> String {
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|(size, _)| count as f64 >= *size);
    unit.map_or(format!("{count} B"), |(size, name)| format!("{:.1} {name}", count as f64 / size))
}

fn summary(page: &mut Page, file: &str) {
    let all = page.all;
    let mut field = |name: &str, text: &str| page.line(0, format_args!("{name:<12}{text}"));
    field("file", file);
    for (key, text) in [("format", &all.format), ("generator", &all.generator), ("copyright", &all.copyright)] {
        text.iter().for_each(|text| field(key, text));
    }
    let required: std::collections::HashSet<_> = all.extensions_required.iter().collect();
    let marked = |name: &String| if required.contains(name) { format!("{name} (required)") } else { name.clone() };
    if !all.extensions_used.is_empty() {
        field("extensions", &joined(all.extensions_used.iter().map(marked), ", "));
    }
    if let Some(bounds) = &all.bounds {
        let [min, max] = [bounds.min, bounds.max].map(|corner| joined(corner.map(rounded), " "));
        field("bounds", &format!("{} m, from ({min}) to ({max})", joined(bounds.size.map(rounded), " x ")));
    }
    let vertices = counted(all.stored_vertices, "vertex", "vertices");
    field("triangles", &format!("{} shown; {} stored, on {vertices}", all.triangles, all.stored_triangles));
    let gpu = &all.gpu_bytes;
    let parts = [
        ("vertices", gpu.vertices),
        ("indices", gpu.indices),
        ("morph targets", gpu.morph_targets),
        ("textures", gpu.textures),
    ];
    let parts = parts.into_iter().filter(|(_, size)| *size > 0).map(|(part, size)| format!("{part} {}", bytes(size)));
    field("GPU memory", format!("{} ({})", bytes(gpu.total), joined(parts, ", ")).trim_end_matches(" ()"));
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
        let name = quoted(node.name.as_ref());
        let held = joined(held.into_iter().flatten(), ", ");
        page.line(
            DEEPEST_INDENT.min(depth),
            format!("[{}]{name}  {held}", node.file_index.unwrap_or(id.index() as u32)).trim_end(),
        );
        waiting.extend(children[id.index()].iter().map(|&child| (child, depth + 1)));
    }
    page.left_out(1, scene.nodes.len().saturating_sub(most));
}

fn mesh_details(page: &mut Page, mesh: &MeshInfo) {
    for part in &mesh.primitives {
        let indices = part
            .indices
            .as_ref()
            .map_or("no indices".into(), |indices| format!("{} {} indices", indices.count, indices.format));
        let material = part.material.map_or("default material".into(), |material| format!("material {material}"));
        let layout = if part.interleaved { "interleaved" } else { "separate streams" };
        let upload = if part.uploaded_as_stored { "uploaded as stored" } else { "repacked" };
        let vertices = counted(part.vertices as u64, "vertex", "vertices");
        page.line(2, format_args!("{}: {vertices}, {indices}, {material}; {layout}, {upload}", part.mode));
        for attribute in &part.attributes {
            let why = attribute.repacked.as_ref().map_or(String::new(), |why| format!("; repacked: {why}"));
            let place =
                format!("stream {}, offset {}, stride {}", attribute.stream, attribute.offset, attribute.stride);
            page.line(3, format_args!("{:<11} {:<10} {place}{why}", attribute.name, attribute.format));
        }
        part.indices_repacked.iter().for_each(|why| page.line(3, format_args!("indices     rewritten: {why}")));
    }
    page.left_out(2, mesh.primitive_count - mesh.primitives.len());
    let names = mesh
        .morph_targets
        .iter()
        .enumerate()
        .map(|(index, target)| target.name.clone().unwrap_or(format!("[{index}]")));
    if !mesh.morph_targets.is_empty() {
        page.line(2, format_args!("morph targets ({}): {}", mesh.morph_targets.len(), joined(names, ", ")));
    }
}

fn material_summary(material: &MaterialInfo) -> String {
    format!(
        "{}, {}{}",
        material.shading,
        material.alpha_mode,
        if material.double_sided { ", double-sided" } else { "" }
    )
}

fn material_details(page: &mut Page, material: &MaterialInfo) {
    let factors = material
        .factors
        .iter()
        .map(|(name, value)| format!("{name} {}", joined(value.iter().copied().map(rounded), " ")));
    let textures = material.textures.iter().map(|(slot, texture)| match texture.uv_set {
        0 => format!("{slot} image {}", texture.image),
        set => format!("{slot} image {} (UV set {set})", texture.image),
    });
    let lists = [("factors", joined(factors, ", ")), ("textures", joined(textures, ", "))];
    for (what, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
        page.line(2, format_args!("{what}: {list}"));
    }
}

fn image_summary(image: &ImageInfo) -> String {
    let place = image.path.as_deref().unwrap_or("embedded");
    match (&image.format, image.width.zip(image.height), image.bytes) {
        _ if image.missing => format!("missing: {place}"),
        (Some(format), Some((width, height)), None) => format!("{width}x{height} {format}"),
        (Some(format), Some((width, height)), Some(size)) => {
            format!("{width}x{height} {format}, {}, {place}", bytes(size as u64))
        }
        _ => format!("unreadable, {place}"),
    }
}

fn clip_summary(clip: &ClipInfo) -> String {
    if clip.interpolations.is_empty() {
        return "animates nothing".into();
    }
    let kinds = clip.interpolations.iter().map(|(&kind, count)| match clip.linear_by_default {
        implied @ 1.. if kind == "LINEAR" => format!("{count} {kind} ({implied} only by default)"),
        _ => format!("{count} {kind}"),
    });
    let [channels, samplers, times] = [
        counted(clip.channel_count as u64, "channel", "channels"),
        counted(clip.sampler_count as u64, "sampler", "samplers"),
        counted(clip.time_accessors as u64, "time accessor", "time accessors"),
    ];
    let (start, end, kinds, shared) =
        (rounded(clip.start), rounded(clip.end), joined(kinds, ", "), clip.shared_time_accessors);
    format!("{start} to {end} s; {channels}: {kinds}; {samplers} on {times}, {shared} shared")
}

fn clip_details(page: &mut Page, clip: &ClipInfo) {
    for channel in clip.channels.iter().flatten() {
        let node =
            channel.node.map_or(String::new(), |index| format!("node {index}{} ", quoted(channel.node_name.as_ref())));
        let implied = if channel.interpolation_stated { "" } else { " (by default)" };
        let (kind, keys) = (channel.interpolation, counted(channel.keys as u64, "key", "keys"));
        page.line(2, format_args!("{node}{}: sampler {}, {kind}{implied}, {keys}", channel.path, channel.sampler));
    }
}

fn no_details<T>(_: &mut Page, _: &T) {}

/// Formats the description `all` as text. `most` is the length to which its lists were truncated.
pub fn of(file: &str, scene: &Scene, all: &Description, most: usize) -> String {
    let mut page = Page { text: String::new(), all };
    summary(&mut page, file);
    if scene.root_sets.len() > 1 {
        page.section(
            "scenes",
            &all.scenes,
            |set| (set.name.as_ref(), format!("roots {}", joined(&set.roots, " "))),
            no_details,
        );
    }
    tree(&mut page, scene, most);
    page.section(
        "meshes",
        &all.meshes,
        |mesh| (mesh.name.as_ref(), counted(mesh.triangles, "triangle", "triangles")),
        mesh_details,
    );
    page.section(
        "materials",
        &all.materials,
        |material| (material.name.as_ref(), material_summary(material)),
        material_details,
    );
    page.section("images", &all.images, |image| (image.name.as_ref(), image_summary(image)), no_details);
    page.section(
        "skins",
        &all.skins,
        |skin| (skin.name.as_ref(), counted(skin.joints as u64, "joint", "joints")),
        no_details,
    );
    page.section("clips", &all.clips, |clip| (clip.name.as_ref(), clip_summary(clip)), clip_details);
    page.section("cameras", &all.cameras, |camera| (camera.name.as_ref(), camera.projection.clone()), no_details);
    page.section(
        "lights",
        &all.lights,
        |light| (light.name.as_ref(), format!("{}, intensity {}", light.kind, rounded(light.intensity))),
        no_details,
    );
    page.section("variants", &all.variants, |variant| (Some(&variant.name), String::new()), no_details);
    page.text
}
