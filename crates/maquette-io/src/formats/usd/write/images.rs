//! Brings materials into the form that UsdPreviewSurface can hold, and their images into PNG or JPEG.

use std::collections::hash_map::Entry;

use glam::Vec3;
use maquette_scene::{
    Error, Factor, Id, Image, Material, PixelFormat, Pixels, Pose, Processing, SceneData, Shading, Slot,
};
use rustc_hash::FxHashMap;

use crate::Writer;
use crate::formats::report::Report;
use crate::formats::write_images::{ImageFile, Reader, rgba_of, to_files};
use crate::limits::Budget;
use crate::memory::is_exhaustion;

/// The slots that UsdPreviewSurface has an input for.
const SLOTS: [Slot; 7] = [
    Slot::BaseColor,
    Slot::MetallicRoughness,
    Slot::Normal,
    Slot::Occlusion,
    Slot::Emissive,
    Slot::Clearcoat,
    Slot::ClearcoatRoughness,
];

/// The scene's materials in its order, and then the default one, with the images that they name.
pub(super) struct Prepared {
    pub data: SceneData,
    pub files: Vec<Option<ImageFile>>,
}

pub(super) fn prepare(rest: &Pose, writer: &Writer, budget: &Budget, report: &mut Report) -> Result<Prepared, Error> {
    let (scene, mut data) = (rest.scene(), SceneData::new());
    (data.images, data.materials) = (scene.images.clone(), scene.materials.clone());
    data.add(Material::default());
    let glossy = data.materials.iter().filter(|material| material.shading == Shading::SpecularGlossiness);
    if glossy.clone().next().is_some() {
        let textures = glossy
            .flat_map(|material| [Slot::GlossyDiffuse, Slot::SpecularGlossiness].map(|slot| material.texture(slot)));
        for image in Vec::from_iter(textures.flatten().map(|texture| texture.image)) {
            data[image].pixels = decoded(&data[image], writer, budget)?;
        }
        let mut processing = Processing::default();
        processing.metallic_roughness = true;
        data = data.build()?.process(&processing)?.edit();
        report.0.append(&mut data.findings);
    }
    for material in &mut data.materials {
        // One that could not be converted keeps its diffuse colour.
        if material.shading == Shading::SpecularGlossiness {
            let (color, texture) =
                (material.factor(Factor::GlossyDiffuse).to_vec(), material.texture(Slot::GlossyDiffuse).copied());
            material.set_factor(Factor::BaseColor, &color);
            material.set_factor(Factor::Metallic, &[0.0]);
            material.set_texture(Slot::BaseColor, texture);
            material.shading = Shading::MetallicRoughness;
        }
        let has_coat = material.scalar(Factor::Clearcoat) > 0.0;
        let is_kept = |slot: &Slot| match slot {
            _ if material.shading == Shading::Unlit => *slot == Slot::BaseColor,
            Slot::Clearcoat | Slot::ClearcoatRoughness => has_coat,
            _ => SLOTS.contains(slot),
        };
        Vec::from_iter(Slot::ALL.iter().filter(|slot| !is_kept(slot)))
            .into_iter()
            .for_each(|&slot| material.set_texture(slot, None));
    }
    bake_normal_scales(&mut data, writer, budget)?;
    data.findings.clone_from(&scene.findings);
    Ok(Prepared { files: to_files(&mut data, writer, Reader::PngOrJpeg, report)?, data })
}

/// `None` if it cannot be decoded, which is reported when its file is made.
fn decoded(image: &Image, writer: &Writer, budget: &Budget) -> Result<Option<Pixels>, Error> {
    match rgba_of(image, writer, budget) {
        Err(error) if is_exhaustion(&error) => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

/// USD's validators accept only one scale and bias for a normal map, so any other strength goes into its image.
fn bake_normal_scales(data: &mut SceneData, writer: &Writer, budget: &Budget) -> Result<(), Error> {
    let mut baked = FxHashMap::<(Id<Image>, u32), Id<Image>>::default();
    for index in 0..data.materials.len() {
        let scale = data.materials[index].scalar(Factor::NormalScale);
        let Some(mut texture) = data.materials[index].texture(Slot::Normal).copied().filter(|_| scale != 1.0) else {
            continue;
        };
        let key = (texture.image, scale.to_bits());
        if let Entry::Vacant(slot) = baked.entry(key) {
            let Some(pixels) = decoded(&data[texture.image], writer, budget)? else { continue };
            budget.spend(pixels.levels[0].len() as u64)?;
            let scaled = pixels.levels[0].as_chunks::<4>().0.iter().flat_map(|&[x, y, z, _]| {
                let normal = Vec3::from([x, y, z].map(f32::from)) / 127.5 - 1.0;
                let codes = (normal * Vec3::new(scale, scale, 1.0)).normalize_or(Vec3::Z) * 127.5 + 128.0;
                [codes.x as u8, codes.y as u8, codes.z as u8, u8::MAX]
            });
            let mut image = Image::from_pixels(Pixels::new(
                pixels.width,
                pixels.height,
                PixelFormat::Rgba8,
                Vec::from_iter(scaled),
            ));
            image.name.clone_from(&data[texture.image].name);
            slot.insert(data.add(image));
        }
        texture.image = baked[&key];
        data.materials[index].set_texture(Slot::Normal, Some(texture));
    }
    Ok(())
}
