//! Reads UsdUVTexture shaders: their images, wrap modes, coordinates and transforms.

use maquette_scene::{Error, Id, Image, SceneData, TextureRef, UvTransform, Wrap};
use rustc_hash::FxHashMap;

use super::network::{Input, Shader};
use crate::context::Context;
use crate::formats::mesh::maps::{Maps, ScalarMap};
use crate::formats::usd::stage::{Location, Stage};
use crate::source::beside;
use crate::source::fetch::Fetch;
use crate::source::files::Files;

/// The output of a texture shader.
#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub texture: TextureRef,
    /// `None` for the colour.
    pub channel: Option<usize>,
    pub scale: [f32; 4],
    pub bias: [f32; 4],
    /// `None` if the file leaves it open. Then colours are taken as sRGB, and other data as linear.
    is_srgb: Option<bool>,
}

impl Texture {
    /// Its channel `lane`, or the one channel that is connected, for a slot that is sRGB-encoded or not.
    pub fn map(&self, lane: usize, into_srgb: bool) -> ScalarMap {
        let channel = self.channel.unwrap_or(lane);
        let srgb = [channel < 3 && self.is_srgb.unwrap_or(into_srgb), into_srgb];
        ScalarMap {
            scale: self.scale[channel],
            bias: self.bias[channel],
            srgb,
            ..ScalarMap::new(self.texture, channel)
        }
    }
}

pub(super) struct Textures<'s> {
    pub maps: Maps<'s>,
    context: &'s Context<'s>,
    /// The files of each package, which are searched as a model's folder is.
    packages: Vec<Files<'s>>,
    known: FxHashMap<Location, Option<Id<Image>>>,
}

impl<'s> Textures<'s> {
    pub fn new(stage: &'s Stage<'s>, context: &'s Context<'s>) -> Self {
        let packages = stage.packages.iter().map(|package| Files::new(context.loader, package, "")).collect();
        Self { maps: Maps::new(context), context, packages, known: FxHashMap::default() }
    }

    /// The texture that feeds `input`, if one does and its image is there. The name of its coordinates is added to
    /// `uv_names`, whose order gives the sets their numbers.
    pub fn read(
        &mut self,
        input: &Input,
        uv_names: &mut Vec<String>,
        data: &mut SceneData,
    ) -> Result<Option<Texture>, Error> {
        let Some((shader, channel)) = input.source else { return Ok(None) };
        if !shader.is("UsdUVTexture") {
            shader.report_unknown();
            return Ok(None);
        }
        let Some(image) = self.image(shader, data)? else { return Ok(None) };
        let mut texture = TextureRef::new(image);
        texture.sampler.wrap = ["wrapS", "wrapT"].map(|name| match shader.input(name).text() {
            Some("clamp") => Wrap::Clamp,
            Some("mirror") => Wrap::Mirror,
            Some("black") => {
                shader.0.not_carried("the wrap mode \"black\" became \"clamp\"");
                Wrap::Clamp
            }
            _ => Wrap::Repeat,
        });
        let name;
        (name, texture.transform) = coordinates(shader);
        texture.uv_set = uv_names.iter().position(|known| known == name).unwrap_or_else(|| {
            uv_names.push(name.to_owned());
            uv_names.len() - 1
        }) as u8;
        let is_srgb = match shader.input("sourceColorSpace").text() {
            Some("sRGB") => Some(true),
            Some("raw") => Some(false),
            _ => None,
        };
        let (scale, bias) = (shader.input("scale").numbers(), shader.input("bias").numbers());
        Ok(Some(Texture {
            texture,
            channel,
            scale: scale.unwrap_or([1.0; 4]),
            bias: bias.unwrap_or([0.0; 4]),
            is_srgb,
        }))
    }

    fn image(&mut self, shader: Shader, data: &mut SceneData) -> Result<Option<Id<Image>>, Error> {
        let file = shader.input("file");
        let Some((stated, attribute)) = file.text().filter(|path| !path.is_empty()).zip(file.attribute()) else {
            return Ok(None);
        };
        if stated.contains("<UDIM>") {
            shader.0.not_carried("of a UDIM texture only tile 1001 was read, which repeats");
        }
        let stated = stated.replace("<UDIM>", "1001");
        let location = Location { path: beside(&attribute.location.path, &stated), ..*attribute.location };
        if let Some(&known) = self.known.get(&location) {
            return Ok(known);
        }
        // A path that does not start with a dot may also start from the top of the model's folder or package.
        let paths = [&*location.path, &stated];
        let paths = &paths[..if stated.starts_with('.') { 1 } else { 2 }];
        let files: &dyn Fetch = location.package.map_or(&*self.context.files, |package| &self.packages[package]);
        let mut image = Image::default();
        files.fetch_image(&mut image, paths, true, shader.0.path(), &mut data.findings)?;
        let path = image.path.clone().unwrap_or_default();
        let key = location.package.map_or(path.clone(), |package| format!("[{package}]/{path}"));
        let id = self.maps.add(&key, image, data);
        if let Some(embedded) = id.filter(|_| location.package.is_some()) {
            data[embedded].path = None;
        }
        Ok(*self.known.entry(location).or_insert(id))
    }
}

/// The name of the primvar that a texture reads, which is empty if it names none, and the transform of that.
fn coordinates(texture: Shader<'_>) -> (&str, UvTransform) {
    let (mut source, mut transform) = (texture.input("st").source, UvTransform::IDENTITY);
    if let Some((shader, _)) = source.filter(|(shader, _)| shader.is("UsdTransform2d")) {
        let rotation = shader.input("rotation").number().unwrap_or(0.0).to_radians();
        let scale = shader.input("scale").numbers().unwrap_or([1.0; 2]);
        let [x, y] = shader.input("translation").numbers().unwrap_or([0.0; 2]);
        // USD's origin is the bottom left of an image, and a scene's is the top left.
        let offset = [x - rotation.sin() * scale[1], 1.0 - rotation.cos() * scale[1] - y];
        (source, transform) = (shader.input("in").source, UvTransform { offset, rotation, scale });
    }
    let name = source.map(|(shader, _)| {
        shader.primvar().unwrap_or_else(|| {
            shader.0.not_carried(format!("texture coordinates from {} were replaced by the mesh's own", shader.id()));
            ""
        })
    });
    (name.unwrap_or_default(), transform)
}
