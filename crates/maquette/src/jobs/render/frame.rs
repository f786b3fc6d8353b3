//! What a render job gives: frames with their pixels and cameras, and the sink that takes them.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DMat4, DVec2, DVec3, Mat4};
use maquette_scene::view::{LinearPicture, Picture, SurfaceSamples, Viewpoint};
use maquette_scene::{Error, Finding, Projection};
use serde::Serialize;

use super::options::RenderOptions;

/// One picture with its other layers. A layer is `Some` if [`RenderOptions::layers`] asks for it, and its pixels run in
/// rows from the top left.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The frame's number, from 0.
    pub index: usize,
    /// Which of the job's views it is, or 0 if the job has no set of views. The views of one moment come together.
    pub view: usize,
    /// Which step of the clip or the turntable it is, or 0 if nothing moves.
    pub step: usize,
    /// The moment of the clip in seconds, or `None` for the rest pose.
    pub time: Option<f32>,
    /// The name of the material variant, if one is drawn. With all variants, the frames of each are numbered from 0.
    pub variant: Option<String>,
    /// The camera that it was drawn with.
    pub camera: FrameCamera,
    /// The light that was chosen for it, if the job's light is random.
    pub light: Option<FrameLight>,
    /// The shaded picture.
    pub color: Option<Picture>,
    /// The same picture in linear light, if [`RenderOptions::bit_depth`] is 16.
    pub linear: Option<LinearPicture>,
    /// Metres along the camera's axis, or 0 where there is no surface.
    pub depth: Option<Vec<f32>>,
    /// World-space normals with their normal maps, or zeros.
    pub normals: Option<Vec<[f32; 3]>>,
    /// The unlit base colour, as sRGB and alpha.
    pub base_color: Option<Vec<[u8; 4]>>,
    /// 255 where there is a surface, and 0 elsewhere.
    pub mask: Option<Vec<u8>>,
    /// The [`FrameObject::id`] of the surface, or 0.
    pub ids: Option<Vec<u32>>,
    /// The perceptual roughness, from 0 to 1.
    pub roughness: Option<Vec<f32>>,
    /// The metalness, from 0 to 1.
    pub metalness: Option<Vec<f32>>,
    /// The emitted light in linear RGB.
    pub emission: Option<Vec<[f32; 3]>>,
    /// The normals in the axes of [`FrameCamera`], so that one which faces the camera has a negative Z, or zeros.
    pub camera_normals: Option<Vec<[f32; 3]>>,
    /// World-space positions, or zeros.
    pub position: Option<Vec<[f32; 3]>>,
    /// The pixels that each surface moves to the right and down until the next frame, or zeros. That is the next step
    /// of the same view, or with no clip the next view. A surface that ends behind the camera has NaN.
    pub flow: Option<Vec<[f32; 2]>>,
    /// The objects that `ids` shows, in order of id.
    pub objects: Vec<FrameObject>,
    /// The model's joints with parents first, if [`RenderOptions::joints`] asks for them.
    pub joints: Vec<FrameJoint>,
}

/// A joint as one frame sees it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrameJoint {
    /// The node's index in the model's file.
    pub node: usize,
    /// The node's name.
    pub name: Option<String>,
    /// The index in [`Frame::joints`] of the nearest joint above it.
    pub parent: Option<usize>,
    /// The position in the world.
    pub position: [f64; 3],
    /// Where it lies in the picture, hidden or not, or `None` if it is behind the camera.
    pub pixel: Option<[f64; 2]>,
    /// Metres along the camera's axis.
    pub depth: f64,
}

/// The light that was chosen by chance for a frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrameLight {
    /// The file name of the panorama, if it is one of a pool.
    pub environment: Option<String>,
    /// How far the environment is turned about +Y, in degrees.
    pub environment_rotation: f32,
    /// The direction in which the random sun's light travels, if there is one.
    pub sun: Option<[f32; 3]>,
    /// That sun's illuminance.
    pub sun_lux: f32,
}

/// A frame's camera in COLMAP's convention: it looks along +Z with +Y down, and the centre of pixel (x, y) is at
/// (x + 0.5, y + 0.5). Matrices are lists of rows. OpenCV has the same axes, with a principal point that is 0.5 less.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrameCamera {
    /// Whether the projection is orthographic, and not perspective.
    pub is_orthographic: bool,
    /// Takes a point of the camera to pixels, after the division by its Z for a perspective camera.
    pub intrinsics: [[f64; 3]; 3],
    /// The world-to-camera transform.
    pub camera_from_world: [[f64; 4]; 4],
    /// The camera-to-world transform.
    pub world_from_camera: [[f64; 4]; 4],
}

pub(crate) fn rows(matrix: DMat4) -> [[f64; 4]; 4] {
    matrix.transpose().to_cols_array_2d()
}

pub(crate) fn from_rows(rows: &[[f64; 4]; 4]) -> DMat4 {
    DMat4::from_cols_array_2d(rows).transpose()
}

pub(crate) fn pixel_centre(pixel: usize, width: u32) -> DVec2 {
    DVec2::new((pixel % width as usize) as f64, (pixel / width as usize) as f64) + 0.5
}

impl FrameCamera {
    pub(crate) fn new(viewpoint: &Viewpoint, size: [u32; 2], origin: [f64; 3]) -> Self {
        let [width, height] = size.map(f64::from);
        let [x, y] = viewpoint.half_extent((width / height) as f32).map(f64::from);
        let placed = Mat4::from_cols_array_2d(&viewpoint.world_from_camera).as_dmat4();
        let world_from_camera =
            DMat4::from_translation(origin.into()) * placed * DMat4::from_scale(DVec3::new(1.0, -1.0, -1.0));
        // Only a perspective camera from a file has a matrix, for a principal point off the centre or oblong pixels.
        let [scale_x, scale_y, shift_x, shift_y] =
            viewpoint.clip_from_camera.map_or([1.0 / x, 1.0 / y, 0.0, 0.0], |clip| {
                [clip[0][0], clip[1][1], -clip[2][0], clip[2][1]].map(f64::from)
            });
        Self {
            is_orthographic: matches!(viewpoint.projection, Projection::Orthographic { .. }),
            intrinsics: [
                [width / 2.0 * scale_x, 0.0, width / 2.0 * (1.0 + shift_x)],
                [0.0, height / 2.0 * scale_y, height / 2.0 * (1.0 + shift_y)],
                [0.0, 0.0, 1.0],
            ],
            camera_from_world: rows(world_from_camera.inverse()),
            world_from_camera: rows(world_from_camera),
        }
    }

    /// Where a point in the camera's axes lies in the picture, or `None` if it is behind the camera.
    pub(crate) fn project(&self, point: DVec3) -> Option<DVec2> {
        let ([[fx, _, cx], [_, fy, cy], _], flat) = (self.intrinsics, self.is_orthographic);
        let seen = (flat || point.z > 0.0).then(|| point.truncate() / if flat { 1.0 } else { point.z })?;
        Some(seen * DVec2::new(fx, fy) + DVec2::new(cx, cy))
    }

    /// The point in the camera's axes that lies at `depth` behind the centre of the pixel with this number.
    pub(crate) fn unproject(&self, pixel: usize, width: u32, depth: f32) -> DVec3 {
        let ([[fx, _, cx], [_, fy, cy], _], depth) = (self.intrinsics, f64::from(depth));
        let ray = (pixel_centre(pixel, width) - DVec2::new(cx, cy)) / DVec2::new(fx, fy);
        (ray * if self.is_orthographic { 1.0 } else { depth }).extend(depth)
    }
}

/// What a number in [`Frame::ids`] stands for. It means the same in every frame of a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FrameObject {
    /// The number, from 1.
    pub id: u32,
    /// The node's index in the model's file.
    pub node: usize,
    /// The node's name.
    pub node_name: Option<String>,
    /// The name of its mesh.
    pub mesh_name: Option<String>,
    /// The name of the primitive's material.
    pub material_name: Option<String>,
    /// The primitive's index in the mesh.
    pub primitive: usize,
    /// The index of the node's GPU instance, or 0.
    pub instance: usize,
}

/// How bright a job's frames were drawn. Given as the options of the same names, these repeat it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Exposure {
    /// The factor on all light.
    pub exposure: f32,
    /// The further factor on the file's own lights.
    pub lights: f32,
}

/// What a finished render job has to tell.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rendered {
    /// The files that were written, in calls that write files.
    pub outputs: Vec<PathBuf>,
    /// The flaws that did not stop the job.
    pub findings: Vec<Finding>,
    /// The triangles that the last frame drew, in all of its passes.
    pub triangles: u64,
    /// The exposure that the job chose, if the file's lights were too bright.
    pub metered: Option<Exposure>,
    /// The objects that the `ids` layer shows, in order of id.
    pub objects: Vec<FrameObject>,
    /// The transform from the file's space to the cameras' world, as a list of rows.
    pub world_from_model: [[f64; 4]; 4],
    /// The mean share of a frame that the model covers. With no layer but the colour, it is the share that differs
    /// from the background, and is unknown if that is the environment.
    pub coverage: Option<f32>,
    /// The mean luma of the covered pixels, from 0 for black to 1 for white.
    pub brightness: Option<f32>,
    /// The samples of the surface, if [`RenderOptions::points`] asks for them.
    pub points: Option<Arc<SurfaceSamples>>,
}

/// What a [`FrameSink`] learns before the first frame.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sequence<'a> {
    /// The job's options.
    pub options: &'a RenderOptions,
    /// The name of the variant whose frames follow, if the job draws all variants.
    pub variant: Option<&'a str>,
    /// The number of frames that will follow.
    pub frames: usize,
    /// The number of views, of which each step has one frame. It is 1 if the job has no set of views.
    pub views: usize,
    /// Whether no other sequence follows.
    pub is_last: bool,
    /// As [`Rendered::world_from_model`].
    pub world_from_model: [[f64; 4]; 4],
    /// As [`Rendered::points`].
    pub points: Option<Arc<SurfaceSamples>>,
    /// The time from one frame to the next in a movie.
    pub seconds_each: f32,
    /// Pictures from across the sequence, at most as many as [`FrameSink::previews`] asked for.
    pub previews: Vec<Picture>,
}

/// Takes the frames of a render job one at a time, so that memory does not grow with their number.
///
/// A `Vec<Frame>` collects them, and a [`FileSink`](crate::FileSink) writes them.
pub trait FrameSink {
    /// How many sample pictures it needs before the first frame, as a GIF does to choose its palette.
    fn previews(&self) -> usize {
        0
    }

    /// Called before the first frame. A job that draws all variants has one sequence, from here to `finish`, for each.
    fn begin(&mut self, sequence: &Sequence) -> Result<(), Error> {
        let _ = sequence;
        Ok(())
    }

    /// Takes the next frame. An error ends the job.
    fn frame(&mut self, frame: Frame) -> Result<(), Error>;

    /// Called after the last frame, unless the job failed or was cancelled. A sink that wrote files adds them to
    /// [`Rendered::outputs`].
    fn finish(&mut self, rendered: &mut Rendered) -> Result<(), Error> {
        let _ = rendered;
        Ok(())
    }
}

impl FrameSink for Vec<Frame> {
    fn frame(&mut self, frame: Frame) -> Result<(), Error> {
        self.push(frame);
        Ok(())
    }
}
