//! The changes that a conversion makes to a loaded model.

use maquette_io::{FileFormat, Loader};
use maquette_scene::{Attribute, Error, Factor, Id, Material, Pose, Processing, Scene, Slot, TextureRef};

use super::options::ConvertOptions;
use crate::jobs::pose_options::find_clip;

/// `scene` with the changes that `options` ask for. What they have to report is added to its findings.
pub(super) fn apply(scene: Scene, options: &ConvertOptions, loader: &Loader) -> Result<Scene, Error> {
    let mut first = Processing::default();
    first.drop_unknown_extensions = options.drop_unknown_extensions;
    let scene = add_clips(scene.process(&first)?, options, loader)?;
    let scene = assign_textures(choose_clips(scene, options)?, options, loader)?;
    let scene = super::placing::apply(scene, options)?;
    let mut processing = options.geometry_processing();
    processing.metallic_roughness = options.metallic_roughness;
    scene.process(&processing)
}

/// As [`apply`], with only the clip that `format` is to store, and with the pose if it stores one.
pub(super) fn for_format(
    scene: Scene,
    format: FileFormat,
    options: &ConvertOptions,
    loader: &Loader,
) -> Result<(Scene, Option<Pose>), Error> {
    let mut scene = apply(scene, options, loader)?;
    if !format.holds_one_pose()
        && let Some((clip, _)) = options.pose.moment(&scene)?
    {
        let mut data = scene.edit();
        data.clips = vec![data[clip].clone()];
        scene = data.build()?;
    }
    let pose = format.holds_one_pose().then(|| options.pose.pose(&scene)).transpose()?;
    Ok((scene, pose))
}

fn add_clips(scene: Scene, options: &ConvertOptions, loader: &Loader) -> Result<Scene, Error> {
    options.animations.iter().try_fold(scene, |scene, path| {
        let source = loader.clone().decode_images(false).load(path)?;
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

fn choose_clips(scene: Scene, options: &ConvertOptions) -> Result<Scene, Error> {
    if options.keep_clips.is_empty() && options.drop_clips.is_empty() {
        return Ok(scene);
    }
    let mut kept = vec![options.keep_clips.is_empty(); scene.clips.len()];
    for (choices, keep) in [(&options.keep_clips, true), (&options.drop_clips, false)] {
        for choice in choices {
            kept[find_clip(&scene, choice)?.index()] = keep;
        }
    }
    let (mut data, mut kept) = (scene.edit(), kept.into_iter());
    data.clips.retain(|_| kept.next() == Some(true));
    data.build()
}

fn assign_textures(scene: Scene, options: &ConvertOptions, loader: &Loader) -> Result<Scene, Error> {
    options.textures.iter().try_fold(scene, |scene, assignment| {
        let chosen = materials_called(&scene, &assignment.material)?;
        let mut data = scene.edit();
        let image = data.add(loader.load_image(&assignment.image)?);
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

/// The materials that `name` means. It is an error if there are none, or if none is on a mesh with texture coordinates.
fn materials_called(scene: &Scene, name: &str) -> Result<Vec<Id<Material>>, Error> {
    let called = |(_, material): &(_, &Material)| name == "*" || material.name.as_deref() == Some(name);
    let mut chosen: Vec<_> = scene.all::<Material>().filter(called).map(|(id, _)| id).collect();
    if chosen.is_empty() {
        let names: Vec<_> =
            scene.materials.iter().filter_map(|m| Some(format!("{:?}", m.name.as_ref()?))).take(100).collect();
        let known = if names.is_empty() { "none has a name".into() } else { format!("there are {}", names.join(", ")) };
        return Err(Error::new(format!("cannot assign a texture: there is no material called {name:?}; {known}")));
    }
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let bare = primitives.filter(|primitive| primitive.vertices.get(&Attribute::TexCoord(0)).is_none());
    let bare: std::collections::BTreeSet<_> = bare.filter_map(|primitive| primitive.material).collect();
    chosen.retain(|id| !bare.contains(id));
    if chosen.is_empty() {
        return Err(Error::new(format!(
            "cannot assign a texture: {name:?} is on a mesh that has no texture coordinates"
        )));
    }
    Ok(chosen)
}
