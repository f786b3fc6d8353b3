//! What a preset tries next when its result is larger than the input.

use maquette_io::TextureFormat;
use maquette_scene::Scene;

use super::options::ConvertOptions;
use super::shrink_options::Preset;

/// Other ways to write `source`, in order of preference. Each keeps what the user asked for beside the preset.
pub(super) fn alternatives(asked: &ConvertOptions, source: &Scene) -> Vec<ConvertOptions> {
    let Some(preset) = asked.shrink.preset.filter(|_| asked.shrink.lods == 0 && !asked.shrink.has_budget()) else {
        return Vec::new();
    };
    let (mut options, mut all) = (asked.without_preset(), Vec::new());
    let had = |name: &str| source.asset.extensions_used.iter().any(|used| used.ends_with(name));
    if preset == Preset::Engine {
        // An engine that reads the input can read what the input used.
        (options.meshopt, options.shrink.draco) =
            (options.meshopt || had("meshopt_compression"), options.shrink.draco || had("draco_mesh_compression"));
        options.quantize |= had("mesh_quantization") && !options.shrink.draco;
        options.shrink.texture_format =
            options.shrink.texture_format.or(had("texture_webp").then_some(TextureFormat::Webp));
        return vec![options];
    }
    if preset == Preset::Mobile && asked.shrink.texture_format.is_none() && !source.images.is_empty() {
        for format in [TextureFormat::Etc1s, TextureFormat::Webp] {
            options.shrink.texture_format = Some(format);
            all.push(options.clone());
        }
    }
    if !(asked.meshopt || asked.quantize || asked.strips || asked.shrink.draco) {
        // The JSON of an extension outweighs what it saves in a tiny model.
        let mut plain = options.clone();
        (plain.meshopt, plain.shrink.draco, plain.shrink.normal_bits) = (false, false, None);
        options.shrink.draco ^= true;
        all.extend([plain].into_iter().chain(cfg!(feature = "draco-encoder").then_some(options)));
    }
    all
}
