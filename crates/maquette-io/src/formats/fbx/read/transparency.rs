//! Infers a material's alpha mode from the alpha of its texture.

use maquette_scene::{AlphaMode, Id, Image, Pixels, SceneData, Slot, parallel};

use super::images::texels;
use crate::context::Context;

/// The alpha mode for using channel `lane` as opacity. An image is a cut-out (`Mask`) if it has few partly transparent
/// texels compared with fully transparent ones, as happens when they lie only along edges.
pub(super) fn alpha_mode(pixels: &Pixels, lane: usize) -> AlphaMode {
    let count = |(clear, partial): (usize, usize), texel: &[u8; 4]| {
        (clear + usize::from(texel[lane] < 16), partial + usize::from((16..240).contains(&texel[lane])))
    };
    match texels(pixels).iter().fold((0, 0), count) {
        (0, 0) => AlphaMode::Opaque,
        (clear, partial) if partial * 4 <= clear && clear + partial < texels(pixels).len() => AlphaMode::Mask,
        _ => AlphaMode::Blend,
    }
}

fn is_png_with_alpha(bytes: &[u8]) -> bool {
    let header = png::Decoder::new(std::io::Cursor::new(bytes)).read_info();
    header.is_ok_and(|reader| reader.info().trns.is_some() || reader.info().color_type.samples().is_multiple_of(2))
}

/// Many exporters do not mark a colour texture's alpha as opacity, for example on nets or leaves. This enables alpha
/// masking if the texture is a PNG with a clean cut-out. In other formats, alpha often holds gloss or a team colour.
pub(super) fn find_unstated_cut_outs(data: &mut SceneData, context: &Context) {
    let colors = |material: &maquette_scene::Material| {
        material
            .texture(Slot::BaseColor)
            .filter(|_| material.alpha_mode == AlphaMode::Opaque)
            .map(|texture| texture.image)
    };
    let mut candidates: Vec<Id<Image>> = data.materials.iter().filter_map(colors).collect();
    candidates.sort_unstable();
    candidates.dedup();
    let is_cut_out = |&id: &Id<Image>| {
        let Some(encoded) = data[id].encoded.as_deref().filter(|bytes| is_png_with_alpha(bytes)) else { return false };
        let pixels = data[id].pixels.clone().or_else(|| context.decode_image(encoded).ok());
        pixels.is_some_and(|pixels| alpha_mode(&pixels, 3) == AlphaMode::Mask)
    };
    let found = parallel::map(candidates.len(), 1, |at| Some(candidates[at]).filter(is_cut_out));
    let cut_outs: Vec<Id<Image>> = found.into_iter().flatten().collect();
    for material in &mut data.materials {
        if colors(material).is_some_and(|id| cut_outs.binary_search(&id).is_ok()) {
            material.alpha_mode = AlphaMode::Mask;
        }
    }
}
