//! Writes a pose as a binary PLY: triangles and points, with normals, colours and one texture.

use std::io::{self, Write};

use glam::{DVec3, Vec3, Vec4};
use maquette_scene::{
    Attribute, Error, Id, Image, Material, Node, Pose, Primitive, SceneData, Shading, Slot, TextureRef, Topology, codes,
};

use crate::Writer;
use crate::formats::format::{Contents, Subject};
use crate::formats::mesh::posed::{base_color, exported_primitives, flipped_uvs, pose_of};
use crate::formats::report::Report;
use crate::formats::write_images::{self, Reader};
use crate::output::companions::Companions;

/// What every vertex of the file has.
struct Layout {
    is_double: bool,
    has_normals: bool,
    has_colors: bool,
    texture_file: Option<String>,
}

/// The primitives that are written: all but lines.
fn parts(pose: &Pose) -> Vec<(Id<Node>, &Primitive)> {
    let mut parts = exported_primitives(pose);
    parts.retain(|(_, primitive)| primitive.topology.has_triangles() || primitive.topology == Topology::Points);
    parts
}

fn color_texture<'a>(pose: &'a Pose, primitive: &Primitive) -> Option<&'a TextureRef> {
    let material = pose.material(primitive.material?);
    let slot = if material.shading == Shading::SpecularGlossiness { Slot::GlossyDiffuse } else { Slot::BaseColor };
    material.texture(slot).filter(|texture| primitive.vertices.get(&Attribute::TexCoord(texture.uv_set)).is_some())
}

pub(super) fn encode<'a>(
    subject: Subject<'a>,
    writer: &Writer,
    companions: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let pose = pose_of(subject);
    let parts = parts(&pose);
    if parts.len() < exported_primitives(&pose).len() {
        report.warn(codes::NOT_TRIANGLES, "", "lines are left out of a PLY");
    }
    let total = |count: fn(&Primitive) -> usize| -> u64 {
        parts.iter().map(|&(node, primitive)| count(primitive) as u64 * pose.instance_count(node) as u64).sum()
    };
    let (vertices, faces) = (total(|primitive| primitive.vertices.len()), total(Primitive::triangle_count));
    if !(1..=i32::MAX as u64).contains(&vertices) {
        return Err(Error::new(format!("the model has {vertices} vertices, and a PLY holds from 1 to {}", i32::MAX)));
    }

    let images: Vec<_> =
        parts.iter().map(|(_, part)| color_texture(&pose, part).map(|texture| texture.image)).collect();
    let only_image = images[0].filter(|&first| images.iter().all(|&image| image == Some(first)));
    if only_image.is_none() && images.iter().any(Option::is_some) {
        report.warn(
            codes::CONTENT_LEFT_OUT,
            "",
            "textures are left out of a PLY, unless all of the model has the same one",
        );
    }
    let texture_file =
        only_image.map(|image| add_image(&pose, image, writer, companions, report)).transpose()?.flatten();
    let has = |primitive: &Primitive, attribute| primitive.vertices.get(&attribute).is_some();
    let is_colored = |primitive: &Primitive| {
        let [red, green, blue, _] = primitive.material.map_or([1.0; 4], |id| base_color(pose.material(id)));
        has(primitive, Attribute::Color(0))
            || red != green
            || green != blue
            || primitive.material != parts[0].1.material
    };
    let layout = Layout {
        is_double: pose.scene().origin != [0.0; 3],
        has_normals: parts.iter().all(|(_, primitive)| has(primitive, Attribute::Normal)),
        has_colors: texture_file.is_none() && parts.iter().any(|(_, primitive)| is_colored(primitive)),
        texture_file,
    };
    Ok(Contents::Streamed(Box::new(move |out, report| {
        let mut out = io::BufWriter::with_capacity(1 << 18, out);
        write_header(&mut out, &layout, vertices, faces)?;
        let mirrored = write_vertices(&mut out, &pose, &layout, report)?;
        write_faces(&mut out, &pose, mirrored)?;
        out.flush()
    })))
}

/// Stores an image beside the model, and returns its name.
fn add_image(
    pose: &Pose,
    image: Id<Image>,
    writer: &Writer,
    companions: &mut Companions,
    report: &mut Report,
) -> Result<Option<String>, Error> {
    let mut data = SceneData::new();
    (data.images, data.findings) = (pose.scene().images.clone(), pose.scene().findings.clone());
    data.add(Material::default().with_texture(Slot::BaseColor, TextureRef::new(image)));
    let files = write_images::to_files(&mut data, writer, Reader::PngOrJpeg, report)?;
    Ok(files[image.index()].as_ref().map(|file| file.add_to(companions, &data[image])))
}

fn write_header(out: &mut impl Write, layout: &Layout, vertices: u64, faces: u64) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment Written by maquette")?;
    layout.texture_file.iter().try_for_each(|name| writeln!(out, "comment TextureFile {name}"))?;
    writeln!(out, "element vertex {vertices}")?;
    let properties = [
        (true, if layout.is_double { "double" } else { "float" }, "x y z"),
        (layout.has_normals, "float", "nx ny nz"),
        (layout.texture_file.is_some(), "float", "s t"),
        (layout.has_colors, "uchar", "red green blue alpha"),
    ];
    for (_, scalar, names) in properties.into_iter().filter(|(is_written, ..)| *is_written) {
        names.split(' ').try_for_each(|name| writeln!(out, "property {scalar} {name}"))?;
    }
    if faces > 0 {
        writeln!(out, "element face {faces}\nproperty list uchar int vertex_indices")?;
    }
    writeln!(out, "end_header")
}

/// The sRGB colour of each vertex, with its material's colour multiplied in.
fn colors(pose: &Pose, node: Id<Node>, primitive: &Primitive) -> Vec<[u8; 4]> {
    let tint = Vec4::from(primitive.material.map_or([1.0; 4], |id| base_color(pose.material(id))));
    let encode = |color: Vec4| {
        let srgb =
            |value: f32| if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
        [srgb(color.x), srgb(color.y), srgb(color.z), color.w].map(|value| (value * 255.0 + 0.5) as u8)
    };
    match pose.posed_colors(node, primitive) {
        Some(colors) => colors.into_iter().map(|color| encode(Vec4::from(color) * tint)).collect(),
        None => vec![encode(tint); primitive.vertices.len()],
    }
}

/// Returns whether each instance of each part is mirrored.
fn write_vertices(out: &mut impl Write, pose: &Pose, layout: &Layout, report: &mut Report) -> io::Result<Vec<bool>> {
    let (origin, mut mirrored, mut is_finite) = (DVec3::from(pose.scene().origin), Vec::new(), true);
    for (node, primitive) in parts(pose) {
        let colors = if layout.has_colors { colors(pose, node, primitive) } else { Vec::new() };
        let uvs = if layout.texture_file.is_some() {
            flipped_uvs(pose, node, primitive, color_texture(pose, primitive))
        } else {
            Vec::new()
        };
        for posed in pose.posed_vertices(node, primitive) {
            mirrored.push(posed.mirrored);
            let normals = posed.normals.as_deref().filter(|_| layout.has_normals).unwrap_or_default();
            for (vertex, &position) in posed.positions.iter().enumerate() {
                let position = Some(Vec3::from(position)).filter(|position| position.is_finite());
                is_finite &= position.is_some();
                match position.unwrap_or_default() {
                    position if layout.is_double => {
                        out.write_all(bytemuck::bytes_of(&(position.as_dvec3() + origin)))?
                    }
                    position => out.write_all(bytemuck::bytes_of(&position))?,
                }
                out.write_all(normals.get(vertex).map_or(&[], bytemuck::bytes_of))?;
                out.write_all(uvs.get(vertex).map_or(&[], bytemuck::bytes_of))?;
                out.write_all(colors.get(vertex).map_or(&[], bytemuck::bytes_of))?;
            }
        }
    }
    if !is_finite {
        report.warn(codes::ACCESSOR_INVALID_FLOAT, "", "positions that are not finite were written as 0");
    }
    Ok(mirrored)
}

fn write_faces(out: &mut impl Write, pose: &Pose, mirrored: Vec<bool>) -> io::Result<()> {
    let (mut first, mut mirrored) = (0, mirrored.into_iter());
    for (node, primitive) in parts(pose) {
        let triangles = primitive.triangles();
        for is_mirrored in mirrored.by_ref().take(pose.instance_count(node)) {
            for &[a, b, c] in triangles.iter() {
                let mut record = [3; 13];
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|vertex| first + vertex);
                record[1..].copy_from_slice(bytemuck::bytes_of(&corners));
                out.write_all(&record)?;
            }
            first += primitive.vertices.len() as u32;
        }
    }
    Ok(())
}
