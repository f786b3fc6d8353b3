//! The options of `convert` that change a model.

use std::path::PathBuf;

use maquette::{
    Arrangement, Attribute, Component, Error, Factor, Format, Id, Material, Processing, Scene, Slot, Statistics,
    TextureRef,
};
use serde_json::{Value, json};

use crate::load_args::{LoadArgs, load_mapped};
use crate::pose_args::find_clip;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Processing")]
#[group(skip)]
pub struct ProcessArgs {
    /// Weld, reorder, share what is equal and drop what is unused; names and the picture stay
    #[arg(long)]
    optimize: bool,
    /// Join equal vertices
    #[arg(long)]
    weld: bool,
    /// Write triangle strips in place of lists
    #[arg(long)]
    strips: bool,
    /// interleaved, separate, or your own buffers, as in position/normal:snorm8+texcoord_0:unorm16
    #[arg(long, value_name = "LAYOUT", value_parser = arrangement)]
    layout: Option<Arrangement>,
    /// Make normals anew, smooth where faces meet at up to this angle
    #[arg(long, value_name = "DEGREES", value_parser = crease_angle)]
    normals: Option<f32>,
    /// Add MikkTSpace tangents where a normal map lacks them
    #[arg(long)]
    tangents: bool,
    /// Turn specular-glossiness materials into metallic-roughness ones
    #[arg(long)]
    pub metallic_roughness: bool,
    /// Keep only this many joints a vertex, the weightiest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    max_weights: Option<u8>,
    /// Add the clips of these files, matched by bone name
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub animations: Vec<PathBuf>,
    /// Keep only this clip; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    keep_clip: Vec<String>,
    /// Leave this clip out; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    drop_clip: Vec<String>,
    /// Give a material this base colour texture; * means every material; may be repeated
    #[arg(long, value_name = "MATERIAL=FILE", value_parser = assignment)]
    texture: Vec<(String, PathBuf)>,
}

fn crease_angle(text: &str) -> Result<f32, &'static str> {
    let degrees = text.parse().ok().filter(|degrees| (0.0..=180.0).contains(degrees));
    degrees.map(f32::to_radians).ok_or("expected an angle from 0 to 180")
}

fn assignment(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(material, file)| !material.is_empty() && !file.is_empty());
    parts.map(|(material, file)| (material.into(), file.into())).ok_or("expected MATERIAL=FILE")
}

fn arrangement(text: &str) -> Result<Arrangement, String> {
    match text {
        "interleaved" => Ok(Arrangement::Interleaved),
        "separate" => Ok(Arrangement::Separate),
        _ => {
            let buffer = |buffer: &str| buffer.split('+').map(attribute_and_format).collect();
            text.split('/').map(buffer).collect::<Result<_, _>>().map(Arrangement::Grouped)
        }
    }
}

fn attribute_and_format(text: &str) -> Result<(Attribute, Option<Format>), String> {
    let (name, format) = text.split_once(':').map_or((text, None), |(name, format)| (name, Some(format)));
    let attribute = match Attribute::from_name(&name.to_uppercase()) {
        Attribute::Custom(_) if name.starts_with('_') => Attribute::Custom(name.into()),
        Attribute::Custom(_) => {
            return Err(format!(
                "there is no layout or attribute called \"{name}\"; expected interleaved, separate, or attributes \
                 such as position, normal, tangent, texcoord_0, color_0, joints_0 and weights_0"
            ));
        }
        known => known,
    };
    let Some(format) = format else { return Ok((attribute, None)) };
    let small = [Component::I8, Component::U8, Component::I16, Component::U16];
    let all = small.into_iter().flat_map(|component| [Format::normalized(component, 1), Format::new(component, 1)]);
    // What glTF allows, with KHR_mesh_quantization.
    let allowed = all.chain([Format::float(1)]).filter(|format| {
        let (signed, float) =
            (matches!(format.component, Component::I8 | Component::I16), format.component == Component::F32);
        match attribute {
            Attribute::Normal | Attribute::Tangent => float || (signed && format.normalized),
            Attribute::Color(_) | Attribute::Weights(_) => float || (!signed && format.normalized),
            Attribute::Joints(_) => !float && !signed && !format.normalized,
            _ => true,
        }
    });
    match allowed.clone().find(|known| known.to_string() == format) {
        Some(format) => Ok((attribute, Some(format))),
        None => {
            let names: Vec<_> = allowed.map(|format| format.to_string()).collect();
            Err(format!("{attribute} cannot be stored as \"{format}\"; expected one of {}", names.join(", ")))
        }
    }
}

/// The geometry before and after processing.
pub struct Comparison([Statistics; 2]);

impl Comparison {
    /// A small table.
    pub fn text(&self) -> String {
        let row = |label: &str, figure: fn(&Statistics) -> String| {
            format!("{label:<24}{:>12}{:>12}\n", figure(&self.0[0]), figure(&self.0[1]))
        };
        [
            format!("{:<24}{:>12}{:>12}\n", "", "before", "after"),
            row("vertices", |s| s.vertices.to_string()),
            row("triangles", |s| s.triangles.to_string()),
            row("indices", |s| s.indices.to_string()),
            row("draws", |s| s.draws.to_string()),
            row("cache misses a triangle", |s| format!("{:.2}", s.cache_misses_per_triangle)),
            row("bytes of geometry", |s| s.geometry_bytes.to_string()),
        ]
        .concat()
    }

    /// An object with `before` and `after`.
    pub fn json(&self) -> Value {
        let [before, after] =
            self.0.map(|Statistics { vertices, indices, triangles, draws, cache_misses_per_triangle: misses, geometry_bytes, .. }| {
                json!({
                    "vertices": vertices, "indices": indices, "triangles": triangles, "draws": draws,
                    "cache_misses_per_triangle": (f64::from(misses) * 1e4).round() / 1e4, "geometry_bytes": geometry_bytes,
                })
            });
        json!({ "before": before, "after": after })
    }
}

impl ProcessArgs {
    /// `scene` with the changes that were asked for. What they have to report is added to its findings.
    pub fn apply(&self, scene: Scene, load: &LoadArgs) -> Result<Scene, Error> {
        let scene = self.assign_textures(self.choose_clips(self.add_clips(scene, load)?)?, load)?;
        scene.process(&self.processing())
    }

    /// [`ProcessArgs::apply`], and what it did to the geometry if any option touches that.
    pub fn apply_and_compare(&self, scene: Scene, load: &LoadArgs) -> Result<(Scene, Option<Comparison>), Error> {
        let mut of_geometry = self.processing();
        of_geometry.metallic_roughness = false;
        let before = (of_geometry != Processing::default()).then(|| Statistics::of(&scene));
        let scene = self.apply(scene, load)?;
        let comparison = before.map(|before| Comparison([before, Statistics::of(&scene)]));
        Ok((scene, comparison))
    }

    fn processing(&self) -> Processing {
        let mut processing = if self.optimize { Processing::optimize() } else { Processing::default() };
        processing.weld |= self.weld;
        (processing.normals, processing.tangents) = (self.normals, self.tangents);
        (processing.strips, processing.arrangement) = (self.strips, self.layout.clone());
        processing.metallic_roughness = self.metallic_roughness;
        processing.max_weights = self.max_weights.map(usize::from);
        processing
    }

    fn add_clips(&self, scene: Scene, load: &LoadArgs) -> Result<Scene, Error> {
        self.animations.iter().try_fold(scene, |scene, path| {
            let source = load_mapped(&load.loader().decode_images(false), path)?;
            let label = path.file_stem().unwrap_or_default().to_string_lossy();
            let mut data = scene.with_clips_of(&source, &label).map_err(|error| error.in_file(path.display()))?.edit();
            let about_clips = source.findings.iter().filter(|finding| finding.place.starts_with("animations["));
            for mut finding in about_clips.cloned() {
                finding.place = format!("{}: {}", path.display(), finding.place);
                data.findings.push(finding);
            }
            data.build()
        })
    }

    fn choose_clips(&self, scene: Scene) -> Result<Scene, Error> {
        if self.keep_clip.is_empty() && self.drop_clip.is_empty() {
            return Ok(scene);
        }
        let mut kept = vec![self.keep_clip.is_empty(); scene.clips.len()];
        for (choices, keep) in [(&self.keep_clip, true), (&self.drop_clip, false)] {
            for choice in choices {
                kept[find_clip(&scene, choice)?.index()] = keep;
            }
        }
        let (mut data, mut kept) = (scene.edit(), kept.into_iter());
        data.clips.retain(|_| kept.next() == Some(true));
        data.build()
    }

    fn assign_textures(&self, scene: Scene, load: &LoadArgs) -> Result<Scene, Error> {
        self.texture.iter().try_fold(scene, |scene, (name, path)| {
            let chosen = materials_called(&scene, name)?;
            let mut data = scene.edit();
            let image = data.add(load.loader().load_image(path)?);
            for id in chosen {
                let mut texture = data[id].texture(Slot::BaseColor).copied().unwrap_or(TextureRef::new(image));
                texture.image = image;
                // The plain colour stood in for the texture, and would now tint it.
                data[id].set_factor(Factor::BaseColor, &[1.0; 3]);
                data[id].set_texture(Slot::BaseColor, Some(texture));
            }
            data.build()
        })
    }
}

/// Those that `name` means. It is an error if there are none, or if none is on a mesh with texture coordinates.
fn materials_called(scene: &Scene, name: &str) -> Result<Vec<Id<Material>>, Error> {
    let called = |(_, material): &(_, &Material)| name == "*" || material.name.as_deref() == Some(name);
    let mut chosen: Vec<_> = scene.all::<Material>().filter(called).map(|(id, _)| id).collect();
    if chosen.is_empty() {
        let names: Vec<_> =
            scene.materials.iter().filter_map(|m| Some(format!("{:?}", m.name.as_ref()?))).take(100).collect();
        let known = if names.is_empty() { "none has a name".into() } else { format!("there are {}", names.join(", ")) };
        return Err(Error::new(format!("--texture: there is no material called {name:?}; {known}")));
    }
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let bare = primitives.filter(|primitive| primitive.vertices.get(&Attribute::TexCoord(0)).is_none());
    let bare: std::collections::BTreeSet<_> = bare.filter_map(|primitive| primitive.material).collect();
    chosen.retain(|id| !bare.contains(id));
    if chosen.is_empty() {
        return Err(Error::new(format!("--texture: {name:?} is on a mesh that has no texture coordinates")));
    }
    Ok(chosen)
}
