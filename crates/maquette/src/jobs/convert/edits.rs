//! The changes that a conversion makes to a loaded model.

use maquette_io::{FileFormat, Loader, Writer};
use maquette_scene::{
    Attribute, Error, Factor, Finding, Id, Material, Pose, Processing, Scene, Severity, Slot, TextureRef, codes,
};

use super::options::ConvertOptions;
use super::shrink::{self, Losses};
use super::{clips, lods};
use crate::jobs::describe::drawn_triangles;
use crate::jobs::patterns::matching_nodes;
use crate::jobs::progress::Callback;

/// A model with all changes made, ready to be written.
pub(super) struct Edited {
    pub scene: Scene,
    pub writer: Writer,
    /// The pose, for a format that stores one.
    pub pose: Option<Pose>,
    /// The levels of detail or the clips that get files of their own, each with what its file's name gets.
    pub parts: Vec<(String, Scene)>,
    pub losses: Losses,
}

/// The loader for further files, and the stem of the model's own.
pub(super) type Reading<'a> = (&'a Loader, &'a str);

/// `scene` with the changes that `options` ask for. What they have to report is added to its findings.
pub(super) fn apply(
    scene: Scene,
    asked: &ConvertOptions,
    (loader, label): Reading,
    progress: Callback,
) -> Result<Edited, Error> {
    let (mut options, mut first, mut losses) = (asked.without_preset(), Processing::default(), Losses::default());
    first.drop_unknown_extensions = options.drop_unknown_extensions;
    let scene = clips::apply(scene.process(&first)?, &options, loader, label)?;
    let scene = assign_textures(scene, &options, loader)?;
    let scene = super::placing::apply(choose_nodes(scene, &options)?, &options)?;
    let (mut processing, mut last) = (options.geometry_processing(), Processing::default());
    processing.metallic_roughness = options.metallic_roughness;
    if options.shrink.is_used() {
        // Reducing gives lists with separate attributes, so these come after it.
        (last.strips, last.arrangement) = (std::mem::take(&mut processing.strips), processing.arrangement.take());
    }
    let mut scene = scene.process(&processing)?;
    if options.shrink.is_used() {
        let (whole, is_drawn) = (shrink::prepare(scene, &options)?, |scene: &Scene| drawn_triangles(scene) > 0);
        (scene, losses, options) = shrunk(&whole, asked, progress)?;
        if options.shrink.simplify_ratio.is_some() && is_drawn(&whole) && !is_drawn(&scene) {
            return Err(Error::new("vanishes at that share of its triangles").with_code(codes::BUDGET_NOT_REACHED));
        }
    }
    let levels = lods::levels(&scene, &options)?.into_iter().map(|level| level.process(&last));
    let (mut levels, mut scene, mut groups) =
        (levels.collect::<Result<Vec<_>, _>>()?, scene.process(&last)?, Vec::new());
    if !levels.is_empty() && !options.shrink.lod_files {
        (scene, groups) = lods::with_level_nodes(scene, &std::mem::take(&mut levels))?;
    }
    let (scene, mut parts) = clips::split(scene, &options.clips)?;
    parts.extend((1..).map(|level| format!("lod{level}")).zip(levels));
    Ok(Edited { scene, writer: options.writer().lods(groups), pose: None, parts, losses })
}

/// It also gives the options that the result is to be written with, which a budget chooses.
fn shrunk(scene: &Scene, asked: &ConvertOptions, progress: Callback) -> Result<(Scene, Losses, ConvertOptions), Error> {
    #[cfg(feature = "render")]
    if asked.shrink.has_budget() {
        return super::budget::fit(scene, asked, progress).map(|fitted| (fitted.scene, fitted.losses, fitted.options));
    }
    let options = asked.without_preset();
    let (scene, losses) = shrink::geometry(scene, &options, 1.0)?.with(shrink::textures(scene, &options, progress)?)?;
    Ok((scene, losses, options))
}

/// As [`apply`], with only the clip that `format` is to store, and with the pose if it stores one.
pub(super) fn for_format(
    scene: Scene,
    format: FileFormat,
    options: &ConvertOptions,
    reading: Reading,
    progress: Callback,
) -> Result<Edited, Error> {
    let mut edited = apply(scene, options, reading, progress)?;
    for scene in [&mut edited.scene]
        .into_iter()
        .chain(edited.parts.iter_mut().map(|(_, part)| part))
        .filter(|_| !format.holds_one_pose())
    {
        if let Some((clip, _)) = options.pose.moment(scene)? {
            let mut data = scene.clone().edit();
            data.clips = vec![data[clip].clone()];
            *scene = data.build()?;
        }
    }
    edited.pose = format.holds_one_pose().then(|| options.pose.pose(&edited.scene)).transpose()?;
    Ok(edited)
}

fn choose_nodes(scene: Scene, options: &ConvertOptions) -> Result<Scene, Error> {
    let (keep, drop) = (&options.shrink.keep_nodes, &options.shrink.drop_nodes);
    if keep.is_empty() && drop.is_empty() {
        return Ok(scene);
    }
    let (mut verdicts, mut unmatched) = (vec![None; scene.nodes.len()], Vec::new());
    for (pattern, is_dropped) in
        keep.iter().map(|pattern| (pattern, false)).chain(drop.iter().map(|pattern| (pattern, true)))
    {
        let (nodes, message) =
            (matching_nodes(&scene, pattern), format!("no node or mesh has a name that matches {pattern:?}"));
        unmatched
            .extend(nodes.is_empty().then(|| Finding::new(Severity::Warning, codes::NO_NODE_MATCHES, "", message)));
        nodes.into_iter().for_each(|node| verdicts[node.index()] = Some(is_dropped));
    }
    if !keep.is_empty() && !verdicts.contains(&Some(false)) {
        return Err(Error::new("no node or mesh has a name that is to be kept, so nothing would be left")
            .with_code(codes::NO_NODE_MATCHES));
    }
    for (index, node) in scene.nodes.iter().enumerate() {
        verdicts[index] = verdicts[index].or_else(|| verdicts[node.parent?.index()]);
    }
    let mut data = scene.without_nodes(|node| verdicts[node.index()].unwrap_or(!keep.is_empty()))?.edit();
    if data.nodes.is_empty() && !verdicts.is_empty() {
        return Err(
            Error::new("every node is to be dropped, so nothing would be left").with_code(codes::NO_NODE_MATCHES)
        );
    }
    data.findings.append(&mut unmatched);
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
