//! Reads a set of views from a dataset's own JSON, or from a `transforms.json` as nerfstudio and NeRF have it.

use std::path::Path;

use glam::{DMat3, DMat4, DVec3, Mat4, Vec3};
use maquette_scene::view::{Viewpoint, clip_range, corners, projection_matrix};
use maquette_scene::{Bounds, Error, Projection, codes};
use serde::Deserialize;

use super::frame::from_rows;

#[derive(Deserialize)]
struct File {
    width: Option<f64>,
    height: Option<f64>,
    views: Option<Vec<OwnView>>,
    frames: Option<Vec<NerfFrame>>,
    #[serde(flatten)]
    lens: NerfLens,
}

#[derive(Deserialize)]
struct OwnView {
    #[serde(default)]
    step: usize,
    view: Option<usize>,
    projection: Option<String>,
    intrinsics: [[f64; 3]; 3],
    world_from_camera: Vec<[f64; 4]>,
}

#[derive(Deserialize)]
struct NerfFrame {
    transform_matrix: Vec<[f64; 4]>,
    #[serde(flatten)]
    lens: NerfLens,
}

/// A `transforms.json` has these for all frames, or for each.
#[derive(Deserialize)]
struct NerfLens {
    camera_model: Option<String>,
    camera_angle_x: Option<f64>,
    fl_x: Option<f64>,
    fl_y: Option<f64>,
    cx: Option<f64>,
    cy: Option<f64>,
    w: Option<f64>,
    h: Option<f64>,
    k1: Option<f64>,
    k2: Option<f64>,
    k3: Option<f64>,
    p1: Option<f64>,
    p2: Option<f64>,
}

/// A camera that looks along -Z with +Y up, and its intrinsics for a picture of `size`.
struct Camera {
    world_from_camera: DMat4,
    size: [f64; 2],
    focal: [f64; 2],
    principal: [f64; 2],
    is_orthographic: bool,
}

/// The cameras of the file at `path`, for pictures of `size`, in a world that is measured from `origin`. `bounds` holds
/// the model in that world.
pub(super) fn read(path: &Path, size: [u32; 2], origin: [f64; 3], bounds: Bounds) -> Result<Vec<Viewpoint>, Error> {
    let read = || {
        let unreadable = |cause| Error::new(format!("cannot be read: {cause}")).with_code(codes::IO_ERROR);
        let bytes = std::fs::read(path).map_err(unreadable)?;
        let file: File = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|cause| Error::new(format!("is not a file of cameras: {cause}")))?;
        let size = size.map(f64::from);
        // An animated set repeats its views at each step.
        let own = file.views.iter().flatten().enumerate().filter(|(_, view)| view.step == 0 || view.view.is_none());
        let own = own.map(|(at, view)| (format!("views[{at}]"), own_camera(&file, view, size)));
        let frames = file.frames.iter().flatten().enumerate();
        let frames = frames.map(|(at, frame)| (format!("frames[{at}]"), nerf_camera(&file.lens, frame, size)));
        let viewpoint = |(place, camera): (String, Result<Camera, Error>)| {
            camera.and_then(|camera| camera.viewpoint(size, origin, bounds)).map_err(|error| error.at(place))
        };
        let viewpoints = own.chain(frames).map(viewpoint).collect::<Result<Vec<_>, _>>()?;
        if viewpoints.is_empty() { Err(Error::new("has no cameras in `views` or in `frames`")) } else { Ok(viewpoints) }
    };
    read().map_err(|error| error.in_file(path.display()))
}

fn matrix(rows: &[[f64; 4]]) -> Result<DMat4, Error> {
    let (&[x, y, z] | &[x, y, z, _]) = rows else { return Err(Error::new("the matrix must have three or four rows")) };
    let matrix = from_rows(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]);
    let turn = DMat3::from_mat4(matrix);
    let is_affine = rows.get(3).is_none_or(|last| last[..3] == [0.0; 3]);
    if is_affine && (turn.transpose() * turn).abs_diff_eq(DMat3::IDENTITY, 1e-3) && turn.determinant() > 0.0 {
        return Ok(matrix);
    }
    Err(Error::new("the matrix is not a rotation and a translation, written as a list of rows"))
}

fn own_camera(file: &File, view: &OwnView, size: [f64; 2]) -> Result<Camera, Error> {
    let [[fx, _, cx], [_, fy, cy], _] = view.intrinsics;
    Ok(Camera {
        world_from_camera: matrix(&view.world_from_camera)? * DMat4::from_scale(DVec3::new(1.0, -1.0, -1.0)),
        size: [file.width.unwrap_or(size[0]), file.height.unwrap_or(size[1])],
        focal: [fx, fy],
        principal: [cx, cy],
        is_orthographic: view.projection.as_deref() == Some("orthographic"),
    })
}

fn nerf_camera(shared: &NerfLens, frame: &NerfFrame, size: [f64; 2]) -> Result<Camera, Error> {
    let either = |field: fn(&NerfLens) -> Option<f64>| field(&frame.lens).or_else(|| field(shared));
    let is_distorted = |lens: &NerfLens| {
        [lens.k1, lens.k2, lens.k3, lens.p1, lens.p2].iter().flatten().any(|&term| term != 0.0)
            || !matches!(lens.camera_model.as_deref(), None | Some("OPENCV" | "PINHOLE" | "SIMPLE_PINHOLE"))
    };
    if is_distorted(shared) || is_distorted(&frame.lens) {
        return Err(Error::new("the lens has distortion, and only pinhole cameras can be drawn"));
    }
    let size @ [width, height] = [either(|lens| lens.w).unwrap_or(size[0]), either(|lens| lens.h).unwrap_or(size[1])];
    let by_angle = || either(|lens| lens.camera_angle_x).map(|angle| width / 2.0 / (angle / 2.0).tan());
    let fx = either(|lens| lens.fl_x).or_else(by_angle).ok_or_else(|| Error::new("has no fl_x or camera_angle_x"))?;
    Ok(Camera {
        world_from_camera: matrix(&frame.transform_matrix)?,
        size,
        focal: [fx, either(|lens| lens.fl_y).unwrap_or(fx)],
        principal: [either(|lens| lens.cx).unwrap_or(width / 2.0), either(|lens| lens.cy).unwrap_or(height / 2.0)],
        is_orthographic: false,
    })
}

impl Camera {
    fn viewpoint(&self, size: [f64; 2], origin: [f64; 3], bounds: Bounds) -> Result<Viewpoint, Error> {
        let ([width, height], aspect) = (self.size, size[0] / size[1]);
        if !(width / height / aspect - 1.0).abs().le(&(1.0 / size[0].min(size[1]))) {
            return Err(Error::new(format!(
                "the camera is for pictures of {width}x{height}; give a size of that shape"
            )));
        }
        let [x, y] = [0, 1].map(|axis| self.size[axis] / 2.0 / self.focal[axis]);
        let [shift_x, shift_y] = [0, 1].map(|axis| 2.0 * self.principal[axis] / self.size[axis] - 1.0);
        if ![x, y].iter().all(|half| (1e-6..if self.is_orthographic { 1e30 } else { 1e3 }).contains(half)) {
            return Err(Error::new("the focal length is out of range"));
        }
        let placed = (DMat4::from_translation(-DVec3::from(origin)) * self.world_from_camera).as_mat4();
        let is_plain = shift_x.abs().max(shift_y.abs()).max((x / y / aspect - 1.0).abs()) < 1e-6;
        let projection = match self.is_orthographic {
            true if !is_plain => return Err(Error::new("an orthographic camera must be centred, with square pixels")),
            true => Projection::Orthographic { x_mag: x as f32, y_mag: y as f32 },
            false => Projection::Perspective { y_fov: 2.0 * y.atan() as f32, aspect: None },
        };
        let mut viewpoint = Viewpoint::new(placed.to_cols_array_2d(), projection);
        if !is_plain {
            // The renderer fits no planes to a given matrix. They leave room for the ground's shadow.
            let (camera_from_world, room) = (placed.inverse(), Vec3::from(bounds.size()).max_element());
            let depths = corners(bounds).map(|corner| -camera_from_world.transform_point3(corner).z);
            let far = depths.clone().fold(0.0, f32::max) + room;
            let near = (depths.fold(far, f32::min) - room).max(1e-4 * far);
            let mut clip: Mat4 = projection_matrix(&viewpoint, aspect as f32, clip_range(&viewpoint, near..far), true);
            (clip.x_axis.x, clip.y_axis.y) = (x.recip() as f32, y.recip() as f32);
            (clip.z_axis.x, clip.z_axis.y) = (-shift_x as f32, shift_y as f32);
            viewpoint.clip_from_camera = Some(clip.to_cols_array_2d());
        }
        Ok(viewpoint)
    }
}
