//! What each preset stands for, and which lossy options cannot go together.

use maquette_io::{FileFormat, TextureFormat};
use maquette_scene::{Error, Tolerance};

use super::options::ConvertOptions;
use super::shrink_options::{Amount, Preset};
use crate::jobs::settings::refuse_any;

impl ConvertOptions {
    /// The options with those of the preset filled in, and with no preset.
    pub fn without_preset(&self) -> Self {
        let mut options = self.clone();
        let (shrink, percent) = (&mut options.shrink, |percent: f32| Tolerance::Share(percent / 100.0));
        let preset = shrink.preset.take();
        if shrink.draco && matches!(preset, None | Some(Preset::Engine)) {
            // Draco stores whole numbers. Rounding before it does keeps the error known, and the borders of meshes closed.
            shrink.position_error.get_or_insert(percent(0.005));
            shrink.uv_bits.get_or_insert(12);
        }
        let Some(preset) = preset else { return options };
        (shrink.drop_unused_attributes, shrink.fold_textures, shrink.compact) = (true, true, true);
        options.metallic_roughness = true;
        let (error, clip_error, format, screen_size) = match preset {
            Preset::Web => (0.025, 0.08, TextureFormat::Webp, 1280),
            Preset::Mobile => (0.06, 0.15, TextureFormat::Ktx2, 768),
            Preset::Engine => {
                shrink.clip_error.get_or_insert(percent(0.02));
                shrink.screen_size.get_or_insert(4096);
                return options;
            }
        };
        (shrink.join, shrink.instance) = (true, true);
        shrink.simplify.get_or_insert(percent(error));
        shrink.position_error.get_or_insert(percent(error / 2.0));
        shrink.clip_error.get_or_insert(percent(clip_error));
        shrink.normal_bits.get_or_insert(8);
        shrink.uv_bits.get_or_insert(12);
        shrink.texture_format.get_or_insert(format);
        shrink.screen_size.get_or_insert(screen_size);
        // three.js reads only four.
        options.max_weights.get_or_insert(4);
        let is_open = !(self.meshopt || self.quantize || self.strips || shrink.draco);
        options.meshopt |= !shrink.draco;
        shrink.draco |= preset == Preset::Web && is_open && cfg!(feature = "draco-encoder");
        options
    }

    pub(super) fn validate_shrinking(&self, format: FileFormat) -> Result<(), Error> {
        let (is_gltf, whole) = (matches!(format, FileFormat::Glb | FileFormat::Gltf), self.without_preset());
        let (shrink, is_outside) =
            (&whole.shrink, |number: Option<u32>, low, high| number.is_some_and(|n| n < low || n > high));
        let needs_gltf =
            self.shrink.preset.is_some() || shrink.draco || shrink.compact || shrink.texture_format.is_some();
        refuse_any([
            (needs_gltf && !is_gltf, "presets, Draco, compacting and texture formats are for .glb and .gltf"),
            (shrink.max_bytes.is_some() && format != FileFormat::Glb, "a budget of bytes is for .glb"),
            (
                shrink.max_bytes.is_some() && shrink.lods > 0,
                "a budget of bytes cannot be combined with levels of detail",
            ),
            (
                shrink.has_budget() && !cfg!(feature = "render"),
                "a budget is met by drawing, which needs the feature render",
            ),
            (shrink.max_triangles == Some(Amount(0)), "a model must keep at least one triangle"),
            (
                shrink.lods > 0 && !is_gltf && !shrink.lod_files,
                "MSFT_lod is for .glb and .gltf; write the levels as files",
            ),
            (shrink.lods > 8, "there can be at most 8 levels of detail"),
            (shrink.lod_files && shrink.lods == 0, "files for the levels of detail need their number"),
            (
                shrink.draco && (self.quantize || self.strips),
                "Draco has its own rounding and order, so it takes no quantising or strips",
            ),
            (
                shrink.simplify_ratio.is_some_and(|ratio| !(ratio > 0.0 && ratio <= 1.0)),
                "the share of triangles must be above 0 and at most 1",
            ),
            (is_outside(shrink.normal_bits, 4, 16), "a normal takes from 4 to 16 bits"),
            (
                shrink.normal_bits.is_some() && !whole.meshopt && !shrink.draco,
                "the bits of a normal need meshopt or Draco",
            ),
            (is_outside(shrink.uv_bits, 4, 20), "texture coordinates take from 4 to 20 bits"),
            (is_outside(shrink.texture_quality, 1, 100), "the quality of textures must be from 1 to 100"),
            (
                shrink.texture_quality.is_some() && shrink.texture_format.is_none(),
                "the quality of textures needs their format",
            ),
            (shrink.screen_size == Some(0), "the screen must have at least one pixel"),
        ])
    }
}
