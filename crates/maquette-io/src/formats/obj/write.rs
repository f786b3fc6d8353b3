//! Writes a pose as Wavefront OBJ, with an MTL material library.

use std::fmt::Write as _;
use std::io::{self, Write};

use maquette_scene::{
    Attribute, Error, Factor, Material, Pose, PosedVertices, Primitive, SceneData, Shading, Slot, TextureRef, Wrap,
    codes,
};
use rustc_hash::FxHashSet;

use crate::Writer;
use crate::formats::format::{Contents, Subject};
use crate::formats::mesh::posed::{base_color, exported, flipped_uvs, pose_of};
use crate::formats::report::Report;
use crate::formats::write_images::{self as images, Reader};
use crate::output::companions::Companions;

/// The MTL's keyword for each map that it has one for. The rest are from its common PBR extension.
const MAPS: [(Slot, &str); 4] =
    [(Slot::BaseColor, "map_Kd"), (Slot::GlossyDiffuse, "map_Kd"), (Slot::Emissive, "map_Ke"), (Slot::Normal, "norm")];

pub(super) fn encode<'a>(
    subject: Subject<'a>,
    writer: &Writer,
    companions: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let pose = pose_of(subject);
    let mut library = Library::new(&pose, writer, companions, report)?;
    let library_name = companions.add("mtl", vec![std::mem::take(&mut library.text).into_bytes().into()]);
    Ok(Contents::Streamed(Box::new(move |out, report| write(out, &pose, &library, &library_name, report))))
}

/// Replaces the characters of `name` that would end a name or a line in OBJ.
fn word(name: &str) -> String {
    let is_plain =
        |c: char| !c.is_whitespace() && !c.is_control() && !matches!(c, '#' | '\\' | '\u{202a}'..='\u{202e}');
    name.chars().take(200).map(|c| if is_plain(c) { c } else { '_' }).collect()
}

/// The texture whose coordinates are written, since OBJ has one set and no transform.
fn leading_texture(material: &Material) -> Option<&TextureRef> {
    MAPS.iter().find_map(|(slot, _)| material.texture(*slot))
}

/// The text of the MTL file, and the name of each material in it.
struct Library {
    text: String,
    names: Vec<String>,
}

impl Library {
    fn new(pose: &Pose, writer: &Writer, companions: &mut Companions, report: &mut Report) -> Result<Self, Error> {
        let mut data = SceneData::new();
        (data.images, data.findings) = (pose.scene().images.clone(), pose.scene().findings.clone());
        for (id, _) in pose.scene().all::<Material>() {
            let mut material = pose.material(id).clone();
            let colour =
                if material.shading == Shading::SpecularGlossiness { Slot::GlossyDiffuse } else { Slot::BaseColor };
            for &slot in Slot::ALL.iter().filter(|slot| ![colour, Slot::Emissive, Slot::Normal].contains(slot)) {
                material.set_texture(slot, None);
            }
            data.add(material);
        }
        let files = images::to_files(&mut data, writer, Reader::PngOrJpeg, report)?;
        let file_names: Vec<_> = data
            .images
            .iter()
            .zip(&files)
            .map(|(image, file)| file.as_ref().map(|file| file.add_to(companions, image)))
            .collect();

        let mut library = Self { text: "newmtl default\nKd 0.8 0.8 0.8\n".into(), names: Vec::new() };
        let mut taken = FxHashSet::from_iter(["default".to_owned()]);
        for (index, material) in data.materials.iter().enumerate() {
            let mut name = word(material.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("material"));
            while !taken.insert(name.clone()) {
                name = format!("{name}_{index}");
            }
            // Writing to a `String` cannot fail.
            let _ = describe(&mut library.text, &name, material, &file_names);
            library.names.push(name);
        }
        Ok(library)
    }
}

fn describe(text: &mut String, name: &str, material: &Material, file_names: &[Option<String>]) -> std::fmt::Result {
    let is_glossy = material.shading == Shading::SpecularGlossiness;
    let colour = base_color(material);
    let roughness =
        if is_glossy { 1.0 - material.scalar(Factor::Glossiness) } else { material.scalar(Factor::Roughness) };
    let metallic = if is_glossy { 0.0 } else { material.scalar(Factor::Metallic) };
    let emissive = material.factor(Factor::Emissive);
    writeln!(text, "\nnewmtl {name}\nKd {} {} {}", colour[0], colour[1], colour[2])?;
    writeln!(text, "Ke {} {} {}", emissive[0], emissive[1], emissive[2])?;
    writeln!(text, "d {}", colour[3])?;
    writeln!(text, "Ns {}\nNi {}", 1000.0 * (1.0 - roughness).powi(2), material.scalar(Factor::Ior))?;
    writeln!(text, "Pr {roughness}\nPm {metallic}\nillum {}", if material.shading == Shading::Unlit { 0 } else { 2 })?;
    for (slot, keyword) in MAPS {
        if let Some(texture) = material.texture(slot)
            && let Some(file) = &file_names[texture.image.index()]
        {
            let clamp = if texture.sampler.wrap == [Wrap::Clamp; 2] { "-clamp on " } else { "" };
            writeln!(text, "{keyword} {clamp}{file}")?;
        }
    }
    Ok(())
}

/// Buffers output lines, because a call through `dyn Write` for each number would cost more than formatting it.
struct Lines<'a> {
    out: &'a mut dyn Write,
    pending: Vec<u8>,
    /// How many positions, texture coordinates and normals have been written.
    counts: [u64; 3],
    not_finite: usize,
}

impl Lines<'_> {
    fn end_line(&mut self) -> io::Result<()> {
        self.pending.push(b'\n');
        if self.pending.len() >= 1 << 17 {
            self.out.write_all(&self.pending)?;
            self.pending.clear();
        }
        Ok(())
    }

    fn numbers<T: ryu::Float + Into<f64>>(&mut self, keyword: &str, numbers: &[T]) -> io::Result<()> {
        self.pending.extend_from_slice(keyword.as_bytes());
        for &number in numbers {
            let (mut digits, is_finite) = (ryu::Buffer::new(), number.into().is_finite());
            let text = if is_finite { digits.format_finite(number) } else { "0" };
            self.not_finite += usize::from(!is_finite);
            self.pending.push(b' ');
            self.pending.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
        }
        self.end_line()
    }

    fn primitive(
        &mut self,
        primitive: &Primitive,
        posed: &PosedVertices,
        uvs: &[[f32; 2]],
        origin: [f64; 3],
    ) -> io::Result<()> {
        for position in &posed.positions {
            if origin == [0.0; 3] {
                self.numbers("v", position)?;
            } else {
                self.numbers("v", &[0, 1, 2].map(|axis| f64::from(position[axis]) + origin[axis]))?;
            }
        }
        let normals = posed.normals.as_deref().unwrap_or_default();
        uvs.iter().try_for_each(|uv| self.numbers("vt", uv))?;
        normals.iter().try_for_each(|normal| self.numbers("vn", normal))?;

        let lens = [posed.positions.len(), uvs.len(), normals.len()];
        let fields = lens.iter().rposition(|len| *len > 0).map_or(0, |last| last + 1);
        for &[a, b, c] in primitive.triangles().iter() {
            self.pending.push(b'f');
            for corner in if posed.mirrored { [a, c, b] } else { [a, b, c] } {
                for (field, &len) in lens[..fields].iter().enumerate() {
                    self.pending.push(if field == 0 { b' ' } else { b'/' });
                    if len > 0 {
                        let number = self.counts[field] + u64::from(corner) + 1;
                        self.pending.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                    }
                }
            }
            self.end_line()?;
        }
        self.counts.iter_mut().zip(lens).for_each(|(count, len)| *count += len as u64);
        Ok(())
    }
}

fn write(
    out: &mut dyn Write,
    pose: &Pose,
    library: &Library,
    library_name: &str,
    report: &mut Report,
) -> io::Result<()> {
    let scene = pose.scene();
    let one_line = |text: &str| text.replace(|c: char| c.is_control() || c == '\\', " ");
    writeln!(out, "# Written by maquette")?;
    scene.asset.copyright.iter().try_for_each(|copyright| writeln!(out, "# {}", one_line(copyright)))?;
    writeln!(out, "mtllib {}", one_line(library_name))?;

    let mut lines = Lines { out, pending: Vec::new(), counts: [0; 3], not_finite: 0 };
    for (id, mesh) in exported(pose) {
        let node = &scene[id];
        let name = node.name.as_ref().or(scene[mesh].name.as_ref()).filter(|name| !name.is_empty());
        writeln!(lines.pending, "o {}", name.map_or(format!("node_{}", id.index()), |name| word(name)))?;
        for primitive in &scene[mesh].primitives {
            if !primitive.topology.has_triangles() {
                let place = format!("meshes[{}]", mesh.index());
                report.warn(codes::NOT_TRIANGLES, place, "points and lines are left out of an OBJ");
            } else if primitive.triangle_count() > 0 {
                let material = primitive.material.map_or("default", |material| &library.names[material.index()]);
                writeln!(lines.pending, "usemtl {material}")?;
                if primitive.vertices.get(&Attribute::Color(0)).is_some() {
                    report.warn(
                        codes::VERTEX_COLORS_NOT_WRITTEN,
                        format!("meshes[{}]", mesh.index()),
                        "vertex colours are left out of an OBJ",
                    );
                }
                let texture = primitive.material.and_then(|id| leading_texture(pose.material(id)));
                let uvs = flipped_uvs(pose, id, primitive, texture);
                pose.posed_vertices(id, primitive)
                    .try_for_each(|posed| lines.primitive(primitive, &posed, &uvs, scene.origin))?;
            }
        }
    }
    if lines.not_finite > 0 {
        report.warn(
            codes::ACCESSOR_INVALID_FLOAT,
            "",
            format!("{} numbers are not finite, and were written as 0", lines.not_finite),
        );
    }
    lines.out.write_all(&lines.pending)
}
