//! The asset, cameras, lights and images.

use std::f32::consts::FRAC_PI_4;

use maquette_scene::{Asset, Camera, Error, Finding, Image, Light, LightKind, Projection, Severity, codes};

use super::buffers::{Views, file_path};
use super::common::{self, Notes, missing, not_in_list};
use crate::context::Context;
use crate::formats::gltf::uri::{self, Uri};
use crate::json::{NumberParser, Reader, Value};

/// Refuses any version of glTF but 2.
pub(super) fn require_version(asset: &Value, parse_number: NumberParser) -> Result<(), Error> {
    let text = |key| asset.get(key).string().or_else(|| asset.get(key).number().map(|number| format!("{number:?}")));
    let (version, least) = (text("version"), text("minVersion"));
    let message = match (version.as_deref().map(|version| (version, version.split('.').next())), least.as_deref()) {
        (Some((version, Some("0" | "1"))), _) => {
            format!("this is glTF {version}; expected 2.0. Export it again, or upgrade it with `gltf-pipeline`")
        }
        (Some((version, major)), _) if major != Some("2") => format!("this is glTF {version}; expected 2.0"),
        (_, Some(least)) if parse_number(least).is_some_and(|least| least > 2.0) => {
            format!("this needs a reader of glTF {least}; maquette reads 2.0")
        }
        _ => return Ok(()),
    };
    Err(Error::new(message).with_code(codes::UNKNOWN_ASSET_MAJOR_VERSION))
}

pub(super) fn asset(json: &Value, asset: &mut Asset, notes: &mut Notes) {
    asset.generator = json.get("generator").string();
    asset.copyright = json.get("copyright").string();
    notes.scan_members(json);
    asset.metadata = notes.metadata(json, |_| false);
}

pub(super) fn camera(json: &Value, notes: &mut Notes) -> Result<Camera, Error> {
    let (perspective, orthographic) = (json.get("perspective"), json.get("orthographic"));
    let is_orthographic =
        orthographic.is_some() && (json.get("type").str() != Some("perspective") || !perspective.is_some());
    let lens = if is_orthographic { orthographic } else { perspective };
    let required = |key| lens.get(key).float().ok_or_else(|| missing(key));
    let projection = if is_orthographic {
        Projection::Orthographic { x_mag: required("xmag")?, y_mag: required("ymag")? }
    } else {
        Projection::Perspective { y_fov: required("yfov")?, aspect: lens.get("aspectRatio").float() }
    };
    let mut camera = Camera::new(projection, lens.get("znear").float().unwrap_or(0.0), lens.get("zfar").float());
    camera.name = json.get("name").string();
    notes.scan_members(json);
    camera.metadata = notes.metadata(json, |_| false);
    Ok(camera)
}

pub(super) fn light(json: &Value, notes: &mut Notes) -> Result<Light, Error> {
    let kind = match json.get("type").str() {
        Some("directional") => LightKind::Directional,
        Some("point") => LightKind::Point,
        Some("spot") => LightKind::Spot {
            inner_angle: json.at_path("spot/innerConeAngle").float().unwrap_or(0.0),
            outer_angle: json.at_path("spot/outerConeAngle").float().unwrap_or(FRAC_PI_4),
        },
        _ => return Err(not_in_list(json.get("type"), "directional, point or spot").at("type")),
    };
    let mut light = Light::new(kind, json.get("intensity").float().unwrap_or(1.0));
    light.name = json.get("name").string();
    light.color = json.get("color").floats().unwrap_or([1.0; 3]);
    light.range = json.get("range").float();
    notes.scan_members(json);
    light.metadata = notes.metadata(json, |_| false);
    Ok(light)
}

/// Where an image's bytes are.
#[derive(Default)]
pub(super) struct ImageLink {
    pub uri: Option<Uri>,
    pub view: Option<u32>,
}

pub(super) fn parse_image(
    json: &mut Reader,
    text: &maquette_scene::Blob,
    notes: &mut Notes,
) -> Result<(Image, ImageLink), Error> {
    let (mut image, mut link) = (Image::default(), ImageLink::default());
    json.object(|json, key| {
        match key {
            b"name" => image.name = common::name(json)?,
            b"uri" => link.uri = Some(Uri::new(json.bytes()?, text)),
            b"bufferView" => link.view = json.optional_index()?,
            _ => notes.other_member(json, key, &mut image.metadata)?,
        }
        Ok(())
    })?;
    Ok((image, link))
}

pub(super) fn fetch_image(
    image: &mut Image,
    index: usize,
    link: &ImageLink,
    is_used: bool,
    views: &Views,
    context: &Context,
    findings: &mut Vec<Finding>,
) -> Result<(), Error> {
    let place = format!("images[{index}]");
    let embedded = match (link.view, &link.uri) {
        (Some(view), _) => views.bytes(view as usize, || "bufferView".into()),
        (_, Some(Uri::Data(data))) => uri::decode_data(data),
        (_, Some(Uri::File(literal))) => {
            let path = file_path(literal, &place, findings);
            return context.files.fetch_image(image, &[&path, literal], is_used, &place, findings);
        }
        (None, None) => Err(missing("uri")),
    };
    match embedded {
        Ok(bytes) => image.encoded = Some(bytes),
        Err(error) if crate::memory::is_exhaustion(&error) => return Err(error.at(place)),
        Err(error) => {
            let message = format!("cannot read the image: {error}; materials keep their plain colour");
            findings.push(Finding::new(Severity::Warning, codes::IMAGE_MISSING, place, message));
        }
    }
    Ok(())
}
