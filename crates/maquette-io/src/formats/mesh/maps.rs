//! Fetches the images of materials, and packs separate maps into the channel layouts that glTF requires.

use maquette_scene::{
    AlphaMode, Error, Factor, Finding, Id, Image, Material, PixelFormat, Pixels, SceneData, Severity, Slot, TextureRef,
    codes, linear_from_srgb,
};
use rustc_hash::FxHashMap;

use super::vertices::allocate;
use crate::codecs::images::height_map::NormalMaps;
use crate::context::Context;
use crate::source::file_name;

/// One channel of a texture, times `scale`, plus `bias`.
#[derive(Clone, Copy)]
pub(crate) struct ScalarMap {
    pub texture: TextureRef,
    pub channel: usize,
    pub scale: f32,
    pub bias: f32,
    /// Whether the source is sRGB-encoded, and whether the result must be. Scale and bias apply to linear values.
    pub srgb: [bool; 2],
}

impl ScalarMap {
    pub fn new(texture: TextureRef, channel: usize) -> Self {
        Self { texture, channel, scale: 1.0, bias: 0.0, srgb: [false; 2] }
    }

    /// Whether a factor can stand for its scale and bias.
    pub fn is_plain(&self) -> bool {
        self.bias == 0.0 && (0.0..=1.0).contains(&self.scale) && self.srgb[0] == self.srgb[1]
    }

    /// The code that it makes of a code of the source.
    fn recode(&self, code: usize) -> u8 {
        let stored = code as f64 / 255.0;
        let linear = if self.srgb[0] { linear_from_srgb(stored) } else { stored };
        let value = linear * f64::from(self.scale) + f64::from(self.bias);
        let encoded = match self.srgb[1] {
            false => value,
            true if value <= 0.003_130_8 => value * 12.92,
            true => 1.055 * value.powf(1.0 / 2.4) - 0.055,
        };
        (255.0 * encoded + 0.5) as u8
    }

    fn key(&self) -> ChannelKey {
        (self.texture.image, self.channel, self.scale.to_bits(), self.bias.to_bits(), self.srgb)
    }
}

type ChannelKey = (Id<Image>, usize, u32, u32, [bool; 2]);

/// How the values of one channel are distributed.
#[derive(Clone, Copy, Default)]
struct Spread {
    texels: usize,
    clear: usize,
    partial: usize,
}

pub(crate) struct Maps<'a> {
    context: &'a Context<'a>,
    by_path: FxHashMap<String, Option<Id<Image>>>,
    packed: FxHashMap<[Option<ChannelKey>; 4], Id<Image>>,
    spreads: FxHashMap<Id<Image>, Option<[Spread; 4]>>,
    normal_maps: NormalMaps,
}

impl<'a> Maps<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            by_path: <_>::default(),
            packed: <_>::default(),
            spreads: <_>::default(),
            normal_maps: <_>::default(),
        }
    }

    /// The image at the first of `paths` that is there, or a substitute. If there is none, it adds a warning.
    pub fn fetch(&mut self, paths: &[&str], place: &str, data: &mut SceneData) -> Result<Option<Id<Image>>, Error> {
        if let Some(&known) = self.by_path.get(paths[0]) {
            return Ok(known);
        }
        let mut image = Image::default();
        self.context.files.fetch_image(&mut image, paths, true, place, &mut data.findings)?;
        Ok(self.add(paths[0], image, data))
    }

    /// Adds `image`, which is known as `path` from now on. It returns `None` if the image has no bytes.
    pub fn add(&mut self, path: &str, mut image: Image, data: &mut SceneData) -> Option<Id<Image>> {
        *self.by_path.entry(path.to_owned()).or_insert_with(|| {
            image.name = Some(file_name(path).to_owned());
            let is_found = image.encoded.as_deref().and_then(crate::image_header).is_some();
            if let Some(path) = image.path.as_ref().filter(|_| image.encoded.is_some() && !is_found) {
                let message = format!("left out \"{path}\": its header is damaged; materials keep their plain colour");
                data.findings.push(Finding::new(Severity::Warning, codes::IMAGE_UNDECODABLE, "", message));
            }
            is_found.then(|| data.add(image))
        })
    }

    /// Decodes an image, and adds a warning if it cannot be decoded.
    fn spreads(&mut self, id: Id<Image>, data: &mut SceneData) -> Result<Option<[Spread; 4]>, Error> {
        if let Some(&known) = self.spreads.get(&id) {
            return Ok(known);
        }
        if data[id].pixels.is_none() {
            match self.context.decode_image(&data[id].encoded.clone().unwrap_or_default()) {
                Ok(pixels) => data[id].pixels = Some(pixels),
                Err(error) if crate::memory::is_exhaustion(&error) => return Err(error),
                Err(error) => {
                    let name = data[id].name.clone().unwrap_or_default();
                    let message = format!("cannot decode \"{name}\": {error}; materials keep their plain colour");
                    let place = format!("images[{}]", id.index());
                    data.findings.push(Finding::new(Severity::Warning, codes::IMAGE_UNDECODABLE, place, message));
                    data[id].encoded = None;
                }
            }
        }
        let spreads = data[id].pixels.as_ref().map(|pixels| {
            let mut counts = [[0usize; 256]; 4];
            for texel in texels(pixels) {
                counts.iter_mut().zip(texel).for_each(|(counts, &value)| counts[usize::from(value)] += 1);
            }
            counts.map(|counts| Spread {
                texels: counts.iter().sum(),
                clear: counts[..16].iter().sum(),
                partial: counts[16..240].iter().sum(),
            })
        });
        self.spreads.insert(id, spreads);
        Ok(spreads)
    }

    /// The alpha mode for `channel` of an image as opacity. It is a cut-out if few texels are partly transparent beside
    /// those that are clear, as when they lie only along edges.
    pub fn alpha_mode(&mut self, id: Id<Image>, channel: usize, data: &mut SceneData) -> Result<AlphaMode, Error> {
        Ok(match self.spreads(id, data)?.unwrap_or_default()[channel] {
            Spread { clear: 0, partial: 0, .. } => AlphaMode::Opaque,
            Spread { texels, clear, partial, .. } if partial * 4 <= clear && clear + partial < texels => {
                AlphaMode::Mask
            }
            _ => AlphaMode::Blend,
        })
    }

    /// The normal map for a bump map, which exporters use for normals and for heights alike.
    pub fn normals_from_bump(&mut self, bump: TextureRef, data: &mut SceneData) -> Result<Option<Id<Image>>, Error> {
        let is_decoded = self.spreads(bump.image, data)?.is_some();
        is_decoded.then(|| self.normal_maps.of(&bump, data, self.context.budget)).transpose()
    }

    /// Makes an image of four channels, at the size of the largest source. One that has no source is white.
    /// The texture has the coordinates of the first source, and is `None` if no source can be decoded.
    pub fn pack(
        &mut self,
        mut channels: [Option<ScalarMap>; 4],
        data: &mut SceneData,
    ) -> Result<Option<TextureRef>, Error> {
        for channel in &mut channels {
            if let Some(map) = channel
                && self.spreads(map.texture.image, data)?.is_none()
            {
                *channel = None;
            }
        }
        let Some(mut texture) = channels.iter().flatten().next().map(|map| map.texture) else { return Ok(None) };
        let key = channels.map(|map| map.as_ref().map(ScalarMap::key));
        if !self.packed.contains_key(&key) {
            let sources = channels.map(|map| Some((map?, data[map?.texture.image].pixels.clone()?)));
            let mut image = Image::from_pixels(self.combine(&sources)?);
            image.name =
                data[texture.image].name.as_deref().map(|name| format!("{} packed", crate::source::stem(name)));
            self.packed.insert(key, data.add(image));
        }
        texture.image = self.packed[&key];
        Ok(Some(texture))
    }

    fn combine(&self, sources: &[Option<(ScalarMap, Pixels)>; 4]) -> Result<Pixels, Error> {
        let sizes = sources.iter().flatten().map(|(_, pixels)| (pixels.width, pixels.height));
        let (width, height) =
            sizes.max_by_key(|&(width, height)| u64::from(width) * u64::from(height)).unwrap_or((1, 1));
        let mut packed: Vec<[u8; 4]> = allocate(width as usize * height as usize, self.context.budget)?;
        packed.fill([255; 4]);
        let nearest =
            |at: usize, from: u32, to: u32| ((2 * at as u64 + 1) * u64::from(from) / (2 * u64::from(to))) as usize;
        for (lane, source) in sources.iter().enumerate() {
            let Some((map, pixels)) = source else { continue };
            let codes: [u8; 256] = std::array::from_fn(|code| map.recode(code));
            let columns: Vec<usize> = (0..width as usize).map(|x| nearest(x, pixels.width, width)).collect();
            for (y, row) in packed.chunks_exact_mut(width as usize).enumerate() {
                let from = &texels(pixels)[nearest(y, pixels.height, height) * pixels.width as usize..];
                row.iter_mut().zip(&columns).for_each(|(to, &x)| to[lane] = codes[usize::from(from[x][map.channel])]);
            }
        }
        Ok(Pixels::new(width, height, PixelFormat::Rgba8, packed.into_flattened()))
    }

    /// Gives `material` its maps of roughness and metalness. Each replaces the factor that the material has.
    pub fn set_roughness_and_metalness(
        &mut self,
        material: &mut Material,
        [rough, metal]: [Option<ScalarMap>; 2],
        data: &mut SceneData,
    ) -> Result<(), Error> {
        let Some(first) = rough.or(metal).map(|map| map.texture) else { return Ok(()) };
        let fits = |map: Option<ScalarMap>, channel: usize, factor: Factor| match map {
            Some(map) => map.texture.image == first.image && map.channel == channel && map.is_plain(),
            None => material.scalar(factor) == 0.0,
        };
        let is_packed = fits(rough, 1, Factor::Roughness) && fits(metal, 2, Factor::Metallic);
        let texture = if is_packed { Some(first) } else { self.pack([None, rough, metal, None], data)? };
        material.set_texture(Slot::MetallicRoughness, texture);
        for (map, factor) in [(rough, Factor::Roughness), (metal, Factor::Metallic)] {
            if let Some(map) = map.filter(|map| is_packed || data[map.texture.image].pixels.is_some()) {
                material.set_factor(factor, &[if is_packed { map.scale } else { 1.0 }]);
            }
        }
        Ok(())
    }

    /// Puts `map` in the alpha channel of `material`'s base colour.
    pub fn set_opacity(&mut self, material: &mut Material, map: ScalarMap, data: &mut SceneData) -> Result<(), Error> {
        let colors = material.texture(Slot::BaseColor).copied();
        if colors.is_some_and(|colors| colors.image == map.texture.image) && map.channel == 3 && map.is_plain() {
            let rgb = material.factor(Factor::BaseColor);
            material.set_factor(Factor::BaseColor, &[rgb[0], rgb[1], rgb[2], rgb[3] * map.scale]);
            return Ok(());
        }
        let [red, green, blue] = [0, 1, 2].map(|channel| colors.map(|colors| ScalarMap::new(colors, channel)));
        material.set_texture(Slot::BaseColor, self.pack([red, green, blue, Some(map)], data)?);
        Ok(())
    }
}

fn texels(pixels: &Pixels) -> &[[u8; 4]] {
    pixels.levels[0].as_chunks().0
}
