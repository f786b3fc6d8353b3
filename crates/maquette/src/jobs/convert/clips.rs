//! The changes that a conversion makes to clips: adding, choosing, editing and splitting them.

use std::path::Path;

use maquette_io::Loader;
use maquette_scene::{BoneMap, Clip, Error, Id, Marker, Scene};

use super::clip_options::{ClipOptions, Named};
use super::options::ConvertOptions;
use crate::jobs::file_names::FileNames;
use crate::jobs::pose_options::find_clip;

/// Adds, tidies, edits, renames and chooses clips, in that order. `label` names a clip that has only a default name.
pub(super) fn apply(scene: Scene, options: &ConvertOptions, loader: &Loader, label: &str) -> Result<Scene, Error> {
    let mut scene =
        options.animations.iter().try_fold(scene, |scene, path| add_clips(scene, path, &options.clips, loader))?;
    if options.clips.tidy_names {
        scene = scene.with_tidy_clip_names(label)?;
    }
    if options.clips.edits() {
        scene = edit(scene, &options.clips)?;
    }
    if !options.clips.renames.is_empty() {
        let renames =
            options.clips.renames.iter().map(|Named { name, value }| Ok((find_clip(&scene, name)?, value.clone())));
        let (renames, mut data) = (renames.collect::<Result<Vec<_>, Error>>()?, scene.edit());
        renames.into_iter().for_each(|(clip, name)| data[clip].name = Some(name));
        scene = data.build()?;
    }
    choose_clips(scene, options)
}

fn add_clips(scene: Scene, path: &Path, options: &ClipOptions, loader: &Loader) -> Result<Scene, Error> {
    let motion = loader.clone().decode_images(false).load(path)?;
    let read = |file: &Path| {
        let json = std::fs::read_to_string(file).map_err(|cause| Error::new(format!("cannot be read: {cause}")));
        json.and_then(|json| BoneMap::from_json(&json, &motion, &scene)).map_err(|error| error.in_file(file.display()))
    };
    let map = options.bone_map.as_deref().map_or_else(|| Ok(BoneMap::new(&motion, &scene)), read)?;
    let label = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut data =
        scene.with_mapped_clips_of(&motion, &label, &map).map_err(|error| error.in_file(path.display()))?.edit();
    for mut finding in motion.findings.iter().filter(|finding| finding.place.starts_with("animations[")).cloned() {
        finding.place = format!("{}: {}", path.display(), finding.place);
        data.findings.push(finding);
    }
    data.build()
}

fn edit(scene: Scene, options: &ClipOptions) -> Result<Scene, Error> {
    let mut is_chosen: Vec<bool> =
        scene.clips.iter().map(|clip| options.only.is_empty() && !clip.channels.is_empty()).collect();
    options.only.iter().try_for_each(|choice| find_clip(&scene, choice).map(|clip| is_chosen[clip.index()] = true))?;
    match is_chosen.iter().filter(|&&is_chosen| is_chosen).count() {
        0 => return Err(Error::new("there is no clip to edit")),
        count @ 2.. if !options.cuts.is_empty() => {
            return Err(Error::new(format!(
                "only one clip can be cut into ranges, and there are {count}; choose the clip to edit"
            ))
            .with_code(maquette_scene::codes::INVALID_OPTIONS));
        }
        _ => {}
    }
    let (mut data, mut edited) = (scene.edit(), Vec::new());
    for (index, (mut clip, is_chosen)) in std::mem::take(&mut data.clips).into_iter().zip(is_chosen).enumerate() {
        let first = data.clips.len();
        if is_chosen {
            data.clips.extend(pieces(&mut clip, options).map_err(|error| error.at(format!("animations[{index}]")))?);
            edited.extend((first..data.clips.len()).map(Id::<Clip>::new));
        } else {
            data.clips.push(clip);
        }
    }
    edited.into_iter().try_fold(data.build()?, |mut scene, clip| {
        if options.close_loop {
            scene = scene.with_closed_loop(clip)?;
        }
        if options.in_place {
            scene = scene.with_clip_in_place(clip)?;
        } else if let Some(bone) = &options.root_bone {
            scene = scene.with_travel_on_bone(clip, bone)?;
        }
        let Some(rate) = options.resample else { return Ok(scene) };
        let mut data = scene.edit();
        data[clip] = data[clip].resampled(rate)?;
        data.build()
    })
}

/// What `clip` becomes by marking, trimming or cutting it, and changing its speed.
fn pieces(clip: &mut Clip, options: &ClipOptions) -> Result<Vec<Clip>, Error> {
    for Named { name, value } in &options.markers {
        if !(clip.start..=clip.end).contains(value) {
            let Clip { start, end, .. } = clip;
            return Err(Error::new(format!(
                "the marker {name:?} at {value} s is not in the clip, which lasts from {start} to {end} s"
            )));
        }
        clip.markers.push(Marker::new(name, *value));
    }
    let mut pieces = Vec::new();
    for Named { name, value } in &options.cuts {
        let mut piece = clip.trimmed(value.from, value.to)?;
        (piece.name, piece.file_index) = (Some(name.clone()), None);
        pieces.push(piece);
    }
    if pieces.is_empty() {
        pieces.push(options.trim.map_or_else(|| Ok(clip.clone()), |range| clip.trimmed(range.from, range.to))?);
    }
    pieces
        .into_iter()
        .map(|piece| options.speed.map_or_else(|| Ok(piece.clone()), |factor| piece.at_speed(factor)))
        .collect()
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

/// The model to write, and the files beside it that have one clip each, with the part of their names that tells which.
pub(super) fn split(scene: Scene, options: &ClipOptions) -> Result<(Scene, Vec<(String, Scene)>), Error> {
    let strip = |scene: Scene| if options.clips_only { scene.without_meshes() } else { Ok(scene) };
    if !options.split && !options.clips_only {
        return Ok((scene, Vec::new()));
    } else if scene.default_clip().is_none() {
        return Err(Error::new("there is no clip to write"));
    } else if !options.split {
        return Ok((strip(scene)?, Vec::new()));
    }
    let (mut names, base, mut data) = (FileNames::default(), strip(scene.clone())?, scene.edit());
    (data.clips, data.findings) = (Vec::new(), base.findings.clone());
    let mut bare = base.edit();
    let clips = std::mem::take(&mut bare.clips);
    let single = |(index, clip): (usize, Clip)| {
        let name = names.next(clip.name.as_deref().unwrap_or(&index.to_string()));
        let mut data = bare.clone();
        data.clips.push(clip);
        Ok((name, data.build()?))
    };
    let files = clips.into_iter().enumerate().filter(|(_, clip)| !clip.channels.is_empty()).map(single);
    Ok((data.build()?, files.collect::<Result<_, Error>>()?))
}
