//! Locates texture images, and packs separate maps into the channel layouts that glTF requires.

use glam::{DAffine2, DVec2};
use maquette_scene::{
    Error, Finding, Id, Image, PixelFormat, Pixels, SceneData, Severity, TextureRef, UvTransform, Wrap, codes,
};
use rustc_hash::FxHashMap;

use super::file::name;
use crate::codecs::images::height_map::NormalMaps;
use crate::context::Context;

/// Returns the file texture behind a material map. For a layered or shader texture, that is its first file texture.
pub(super) fn file_texture(map: &ufbx::MaterialMap) -> Option<&ufbx::Texture> {
    let texture = map.texture.as_deref().filter(|_| map.texture_enabled)?;
    if texture.type_ == ufbx::TextureType::File {
        Some(texture)
    } else {
        texture.file_textures.first().map(|first| &**first)
    }
}

/// Where one channel of a packed image comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Channel {
    Full,
    Of(Id<Image>, usize),
    Inverse(Id<Image>, usize),
}

/// Properties of an image that are found by scanning its texels.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    pub has_alpha: bool,
}

pub(super) struct Images<'a> {
    context: &'a Context<'a>,
    /// The embedded images, by lower-case file path. Of the textures that share an image, only one may hold its bytes.
    embedded: FxHashMap<String, &'a [u8]>,
    by_path: FxHashMap<(String, usize), Option<Id<Image>>>,
    packed: FxHashMap<[Channel; 4], Id<Image>>,
    normal_maps: NormalMaps,
    surveys: FxHashMap<Id<Image>, Option<Survey>>,
    /// The first error that fetching an image gave. It fails the load.
    pub failure: Option<Error>,
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl<'a> Images<'a> {
    pub fn new(scene: &'a ufbx::Scene, context: &'a Context<'a>) -> Self {
        let videos = scene.videos.iter().filter(|video| !video.content.is_empty());
        let named =
            videos.flat_map(|video| [&video.relative_filename, &video.absolute_filename].map(|path| (path, video)));
        let named = named.filter(|(path, _)| !path.is_empty());
        let embedded = named.map(|(path, video)| (path.to_lowercase(), &*video.content)).collect();
        Self {
            context,
            embedded,
            by_path: <_>::default(),
            packed: <_>::default(),
            normal_maps: <_>::default(),
            surveys: <_>::default(),
            failure: None,
        }
    }

    /// Converts `texture` to an image reference with wrap modes and a UV transform. `None` if its image cannot be
    /// found.
    pub fn reference(&mut self, texture: &ufbx::Texture, data: &mut SceneData) -> Option<TextureRef> {
        let mut reference = TextureRef::new(self.image(texture, data)?);
        let wrap = |mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        (reference.sampler.wrap, reference.transform) =
            ([texture.wrap_u, texture.wrap_v].map(wrap), uv_transform(texture));
        Some(reference)
    }

    fn image(&mut self, texture: &ufbx::Texture, data: &mut SceneData) -> Option<Id<Image>> {
        let mut paths = vec![texture.relative_filename.to_string(), texture.absolute_filename.to_string()];
        paths.extend(
            texture
                .video
                .iter()
                .flat_map(|video| [&video.relative_filename, &video.absolute_filename].map(|path| path.to_string())),
        );
        if paths[0].contains(char::REPLACEMENT_CHARACTER) {
            // A name that is not valid UTF-8 is usually in Windows-1252, which is nearly Latin-1.
            paths.insert(0, texture.raw_relative_filename.iter().map(|&byte| char::from(byte)).collect());
        }
        paths.retain(|path| !path.is_empty());
        let shared = || paths.iter().find_map(|path| self.embedded.get(&path.to_lowercase()).copied());
        let content = Some(&*texture.content).filter(|bytes| !bytes.is_empty()).or_else(shared);
        let stated = paths
            .first()
            .cloned()
            .or(content.map(|_| format!("{} {}", texture.element.name, texture.element.typed_id)))?;

        *self.by_path.entry((stated, content.map_or(0, <[u8]>::len))).or_insert_with_key(|(stated, _)| {
            let mut image = Image::default();
            image.name = name(file_name(stated));
            match content {
                Some(bytes) => image.encoded = Some(bytes.to_vec().into()),
                None => {
                    let (paths, place) = (
                        paths.iter().map(String::as_str).collect::<Vec<_>>(),
                        format!("Texture \"{}\"", texture.element.name),
                    );
                    let fetched = self.context.files.fetch_image(&mut image, &paths, true, &place, &mut data.findings);
                    self.failure = self.failure.take().or(fetched.err());
                }
            }
            let found = image.encoded.is_some();
            Some(data.add(image)).filter(|_| found)
        })
    }

    /// Decodes an image and scans its texels. If decoding fails, adds a warning and returns `None`.
    pub fn survey(&mut self, id: Id<Image>, data: &mut SceneData) -> Result<Option<Survey>, Error> {
        if let Some(&known) = self.surveys.get(&id) {
            return Ok(known);
        }
        if data[id].pixels.is_none() {
            match self.context.decode_image(data[id].encoded.as_deref().unwrap_or_default()) {
                Ok(pixels) => data[id].pixels = Some(pixels),
                Err(error) if crate::memory::is_exhaustion(&error) => return Err(error),
                Err(error) => {
                    let place = format!("Image \"{}\"", data[id].name.as_deref().unwrap_or_default());
                    let message = format!("cannot decode it: {}; materials keep their plain colour", error.message());
                    data.findings.push(Finding::new(Severity::Warning, codes::IMAGE_UNDECODABLE, place, message));
                    data[id].encoded = None;
                }
            }
        }
        let survey = data[id]
            .pixels
            .as_ref()
            .map(|pixels| Survey { has_alpha: texels(pixels).iter().any(|texel| texel[3] < 255) });
        self.surveys.insert(id, survey);
        Ok(survey)
    }

    /// The normal map for a bump slot: the decoded image of `bump` if it is one already, and otherwise one that is made
    /// from its heights.
    pub fn as_normal_map(&mut self, bump: &TextureRef, data: &mut SceneData) -> Result<Id<Image>, Error> {
        self.normal_maps.of(bump, data, self.context.budget)
    }

    /// Packs four channels into a new image, at the size of the largest source. Call `survey` on each source first,
    /// because that decodes it.
    pub fn pack(&mut self, channels: [Channel; 4], label: &str, data: &mut SceneData) -> Result<Id<Image>, Error> {
        if let Some(&known) = self.packed.get(&channels) {
            return Ok(known);
        }
        let sources = channels.map(|channel| match channel {
            Channel::Full => None,
            Channel::Of(id, lane) => data[id].pixels.as_ref().map(|pixels| (pixels, lane, 0)),
            Channel::Inverse(id, lane) => data[id].pixels.as_ref().map(|pixels| (pixels, lane, 255)),
        });
        let sizes = sources.iter().flatten().map(|(pixels, ..)| (pixels.width, pixels.height));
        let (width, height) =
            sizes.max_by_key(|&(width, height)| u64::from(width) * u64::from(height)).unwrap_or((1, 1));
        let mut packed = vec![255u8; self.context.budget.spend(PixelFormat::Rgba8.byte_len(width, height))?];
        for (to, (pixels, from, flip)) in sources.into_iter().enumerate().filter_map(|(to, source)| Some((to, source?)))
        {
            let nearest =
                |at: usize, from: u32, to: u32| ((2 * at as u64 + 1) * u64::from(from) / (2 * u64::from(to))) as usize;
            let columns: Vec<usize> = (0..width as usize).map(|x| nearest(x, pixels.width, width)).collect();
            for (y, row) in packed.as_chunks_mut::<4>().0.chunks_exact_mut(width as usize).enumerate() {
                let source = &texels(pixels)[nearest(y, pixels.height, height) * pixels.width as usize..];
                row.iter_mut().zip(&columns).for_each(|(texel, &x)| texel[to] = source[x][from] ^ flip);
            }
        }
        let mut image = Image::from_pixels(Pixels::new(width, height, PixelFormat::Rgba8, packed));
        image.name = Some(label.to_owned());
        let id = data.add(image);
        self.packed.insert(channels, id);
        Ok(id)
    }
}

pub(super) fn texels(pixels: &Pixels) -> &[[u8; 4]] {
    pixels.levels[0].as_chunks().0
}

/// The texture's UV transform, adjusted for texture coordinates whose V has been flipped for glTF.
pub(super) fn uv_transform(texture: &ufbx::Texture) -> UvTransform {
    let stated = |name: &str, default: f64| {
        ufbx::find_prop(&texture.element.props, name)
            .map_or([default; 3], |prop| [prop.value_vec4.x, prop.value_vec4.y, prop.value_vec4.z])
    };
    let planar = |name, default| DVec2::from_slice(&stated(name, default));
    let about = |pivot, change| {
        DAffine2::from_translation(planar(pivot, 0.0)) * change * DAffine2::from_translation(-planar(pivot, 0.0))
    };
    let swap = if stated("UVSwap", 0.0)[0] == 0.0 {
        DAffine2::IDENTITY
    } else {
        DAffine2::from_cols(DVec2::Y, DVec2::X, DVec2::ZERO)
    };
    let placed = DAffine2::from_translation(planar("Translation", 0.0))
        * about("TextureRotationPivot", DAffine2::from_angle(stated("Rotation", 0.0)[2].to_radians()))
        * about("TextureScalingPivot", DAffine2::from_scale(planar("Scaling", 1.0)))
        * swap;
    let flip = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::Y);
    let flipped = flip * placed * flip;
    let Some(along) = flipped.x_axis.try_normalize().filter(|_| flipped.is_finite() && flipped.y_axis != DVec2::ZERO)
    else {
        return UvTransform::IDENTITY;
    };
    UvTransform {
        offset: flipped.translation.as_vec2().to_array().map(|number| number + 0.0),
        rotation: -along.to_angle() as f32 + 0.0,
        scale: [flipped.x_axis.length() as f32, along.perp_dot(flipped.y_axis) as f32],
    }
}
