//! Reads back the surfaces pass: one pixel of it for picking, or all of it for a dataset.

use std::sync::Arc;

use glam::{Mat4, Vec3, Vec3A};
use maquette_scene::view::{Figure, View, Viewpoint};
use maquette_scene::{Error, Hit, memory};

use crate::device::readback::{Readback, Rows};
use crate::draw::batches::Object;
use crate::pipeline::keys::{SURFACE_FORMAT, Stage};
use crate::renderer::Renderer;

/// The nearest surface at the middle of each pixel, top row first. Blended surfaces with alpha below 0.1 are ignored.
#[derive(Clone, Debug)]
pub struct Surfaces {
    size: [u32; 2],
    /// Each word of the pass's texels, for all pixels. A dataset often needs only one or two.
    planes: [Vec<u32>; 4],
    objects: Arc<Vec<Object>>,
}

fn planes(rows: &Rows, [width, height]: [u32; 2]) -> Result<[Vec<u32>; 4], Error> {
    let plane = || memory::with_capacity(width as usize * height as usize);
    let mut planes = [plane()?, plane()?, plane()?, plane()?];
    for texels in rows.iter().map(|row| row.as_chunks::<4>().0.as_chunks::<4>().0) {
        for (word, plane) in planes.iter_mut().enumerate() {
            plane.extend(texels.iter().map(|texel| u32::from_ne_bytes(texel[word])));
        }
    }
    Ok(planes)
}

impl Surfaces {
    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    fn words(&self, word: usize) -> impl ExactSizeIterator<Item = u32> {
        self.planes[word].iter().copied()
    }

    /// What each pixel shows, if anything.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = Option<Object>> {
        self.words(0).map(|id| self.objects.get(id.wrapping_sub(1) as usize).copied())
    }

    /// The distance in front of the camera's plane, or zero where there is nothing.
    pub fn depths(&self) -> impl ExactSizeIterator<Item = f32> {
        self.words(1).map(f32::from_bits)
    }

    /// As [`Surfaces::depths`], as a slice.
    pub fn depth_map(&self) -> &[f32] {
        bytemuck::cast_slice(&self.planes[1])
    }

    /// The shading normal in the world, with its normal map, or zero where there is nothing.
    pub fn normals(&self) -> impl ExactSizeIterator<Item = [f32; 3]> {
        // The centres are those of the shader's encoding, and the third part has half the steps.
        let unpack = |word: i32| {
            Vec3A::new(
                ((word & 2047) - 1023) as f32,
                ((word >> 11 & 2047) - 1023) as f32,
                (2 * ((word >> 22 & 1023) - 511)) as f32 * (1023.0 / 1022.0),
            )
        };
        self.words(2).map(move |word| if word == 0 { [0.0; 3] } else { unpack(word as i32).normalize_or_zero().into() })
    }

    /// The base colour in sRGB, unlit. Alpha is 255, or zero where there is nothing.
    pub fn base_colors(&self) -> impl ExactSizeIterator<Item = [u8; 4]> {
        self.words(3).map(u32::to_le_bytes)
    }
}

/// The material at the middle of each pixel, with its textures applied, top row first. All is zero where there is nothing.
#[derive(Clone, Debug)]
pub struct SurfaceProperties(Surfaces);

impl SurfaceProperties {
    /// The perceptual roughness, from 0 to 1.
    pub fn roughness(&self) -> impl ExactSizeIterator<Item = f32> {
        self.0.words(3).map(|word| f32::from(word as u16) / 65535.0)
    }

    /// The metalness, from 0 to 1.
    pub fn metalness(&self) -> impl ExactSizeIterator<Item = f32> {
        self.0.words(3).map(|word| f32::from((word >> 16) as u16) / 65535.0)
    }

    /// The emitted light in linear RGB, which can exceed 1.
    pub fn emission(&self) -> impl ExactSizeIterator<Item = [f32; 3]> {
        self.0.words(0).zip(self.0.words(1)).zip(self.0.words(2)).map(|((r, g), b)| [r, g, b].map(f32::from_bits))
    }
}

/// The surface under one pixel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pick {
    /// The primitive that was hit.
    pub object: Object,
    /// The position in world space.
    pub position: [f32; 3],
    /// Its shading normal in the world, with its normal map.
    pub normal: [f32; 3],
    ray: (Vec3, Vec3),
}

impl Pick {
    /// Finds the triangle by casting a ray against the picked primitive, because WebGPU has no primitive index.
    ///
    /// `figures` must be those that were drawn. The hit is in the space of the figure's scene. It is `None` for points
    /// and lines.
    pub fn hit(&self, figures: &[Figure]) -> Option<Hit> {
        let Object { figure, node, primitive, instance } = self.object;
        let figure = figures.get(figure)?;
        let scene_from_world = Mat4::from_cols_array_2d(&figure.transform).inverse();
        // It starts just short of the surface, to get past triangles that alpha has cut away. At a silhouette the
        // rasteriser's rounding can cover a pixel whose ray misses, so rays right beside it are tried too.
        let (position, direction) = (Vec3::from(self.position), self.ray.1);
        let distance = position.distance(self.ray.0);
        let (x, y) = direction.any_orthonormal_pair();
        [Vec3::ZERO, x, -x, y, -y].into_iter().find_map(|aside| {
            let origin = scene_from_world.transform_point3(position + (aside * 0.02 - direction) * (2e-3 * distance));
            figure.pose.pick_primitive(
                node,
                primitive,
                instance,
                origin.into(),
                scene_from_world.transform_vector3(direction).into(),
            )
        })
    }
}

impl Renderer {
    /// Starts to find what lies at every pixel of `view`. The lighting, background and samples are ignored.
    pub fn render_surfaces(&mut self, figures: &[Figure], view: &View) -> Result<Readback<Surfaces>, Error> {
        self.read_surfaces(figures, view, (Stage::Surface, view.size, Mat4::IDENTITY), |surfaces, _| surfaces)
    }

    /// As [`Renderer::render_surfaces`], for the roughness, metalness and emission at every pixel.
    pub fn render_properties(&mut self, figures: &[Figure], view: &View) -> Result<Readback<SurfaceProperties>, Error> {
        let pass = (Stage::Properties, view.size, Mat4::IDENTITY);
        self.read_surfaces(figures, view, pass, |surfaces, _| SurfaceProperties(surfaces))
    }

    /// Starts to find what lies at one pixel, counted from the top left. Only what could cover it is drawn.
    pub fn pick(&mut self, figures: &[Figure], view: &View, [x, y]: [u32; 2]) -> Result<Readback<Option<Pick>>, Error> {
        let size @ [width, height] = view.size;
        if x >= width || y >= height {
            return Err(Error::new(format!("pixel {x}, {y} is outside a picture of {width}x{height}")));
        }
        let middle = [x as f32 + 0.5, y as f32 + 0.5];
        let shift = Vec3::new(width as f32 - 2.0 * middle[0], 2.0 * middle[1] - height as f32, 0.0);
        let crop = Mat4::from_translation(shift) * Mat4::from_scale(Vec3::new(width as f32, height as f32, 1.0));
        self.read_surfaces(figures, view, (Stage::Surface, [1, 1], crop), move |surfaces, viewpoint| {
            let (origin, direction) = viewpoint.ray(size, middle);
            let ray @ (origin, direction) = (Vec3::from(origin), Vec3::from(direction));
            let forward = -Vec3::from_slice(&viewpoint.world_from_camera[2]);
            let position = origin + direction * (surfaces.depths().next()? / direction.dot(forward));
            Some(Pick {
                object: surfaces.objects().next()??,
                position: position.into(),
                normal: surfaces.normals().next()?,
                ray,
            })
        })
    }

    fn read_surfaces<T>(
        &mut self,
        figures: &[Figure],
        view: &View,
        (stage, size, crop): (Stage, [u32; 2], Mat4),
        finish: impl FnOnce(Surfaces, Viewpoint) -> T + Send + 'static,
    ) -> Result<Readback<T>, Error> {
        let (texture, target) = self.offscreen.get(&self.gpu, size, SURFACE_FORMAT, 1)?;
        let mut encoder = self.gpu.encoder();
        self.update(figures)?;
        let (frame, resources) = self.frame_and_resources();
        let viewpoint = frame.encode_surfaces(resources, &mut encoder, (stage, &target, crop), figures, view)?;
        let objects = frame.batches.objects.clone();
        let finish = move |rows: Rows| Ok(finish(Surfaces { size, planes: planes(&rows, size)?, objects }, viewpoint));
        Readback::start(&self.gpu, &self.offscreen.spares, encoder, &texture, finish)
    }
}
