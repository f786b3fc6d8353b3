//! The renderer, and the models that it holds.

use maquette_scene::{Error, Finding, Id, Image, Pixels, Scene, SceneData};

use crate::backdrop::Backdrop;
use crate::batches::Batches;
use crate::canvases::Offscreen;
use crate::frame_data::FrameData;
use crate::gpu::Gpu;
use crate::ground::Ground;
use crate::layouts::Layouts;
use crate::model::Model;
use crate::pipelines::Pipelines;
use crate::placements::Placements;
use crate::{Adapter, Backend, GpuOptions, Prepared, PreparedImage, UploadedImages};

/// Draws figures. It uploads a scene when it first meets it, and holds it until [`Renderer::remove`].
pub struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) layouts: Layouts,
    pub(crate) pipelines: Pipelines,
    pub(crate) models: Vec<Model>,
    pub(crate) batches: Batches,
    pub(crate) placements: Placements,
    pub(crate) data: FrameData,
    pub(crate) backdrop: Option<Backdrop>,
    pub(crate) ground: Option<Ground>,
    pub(crate) offscreen: Offscreen,
    /// Draws, triangles, and whether nothing was in view.
    pub(crate) last_frame: (usize, u64, bool),
    findings: Vec<Finding>,
}

/// What the last frame took, and what the renderer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderStats {
    /// The last frame's draw calls for meshes, in all of its passes.
    pub draws: usize,
    /// The triangles of those draws.
    pub triangles: u64,
    /// Whether no mesh was in the camera's view.
    pub is_blank: bool,
    /// The pipelines for meshes that have been built so far.
    pub pipelines: usize,
    /// The scenes that are held.
    pub models: usize,
    /// The vertex and index buffers that they take.
    pub buffers: usize,
    /// The bytes of their vertices.
    pub vertex_bytes: u64,
    /// The bytes of their indices.
    pub index_bytes: u64,
    /// The bytes of their images, mipmaps and morph targets.
    pub texture_bytes: u64,
}

impl Renderer {
    /// Opens a device of its own. That takes a tenth of a second or more, so load models meanwhile.
    pub fn new(options: &GpuOptions) -> Result<Self, Error> {
        Gpu::open(options).map(Self::on)
    }

    pub(crate) fn on(gpu: Gpu) -> Self {
        let (pipelines, batches, placements, data, offscreen) = Default::default();
        Self {
            layouts: Layouts::new(&gpu),
            gpu,
            pipelines,
            models: Vec::new(),
            batches,
            placements,
            data,
            backdrop: None,
            ground: None,
            offscreen,
            last_frame: (0, 0, true),
            findings: Vec::new(),
        }
    }

    /// Another renderer on the same device, for another thread, which shares this one's pipelines.
    ///
    /// There is none where threads would only wait for each other: on OpenGL, and on a software rasteriser.
    #[doc(hidden)]
    pub fn sibling(&self) -> Option<Self> {
        let helps = self.gpu.adapter.backend != Backend::Gl && !self.gpu.adapter.is_software;
        helps.then(|| Self { pipelines: self.pipelines.sibling(), ..Self::on(self.gpu.clone()) })
    }

    /// What it draws with.
    pub fn adapter(&self) -> &Adapter {
        &self.gpu.adapter
    }

    /// Uploads a scene that was prepared beforehand, unless it holds that scene already.
    pub fn add(&mut self, prepared: Prepared) -> Result<(), Error> {
        if self.find(&prepared.scene).is_none() {
            self.models.push(Model::upload(&self.gpu, &self.layouts, prepared)?);
        }
        self.gpu.check()
    }

    /// Uploads `image` now, so that its memory is free for the next.
    #[doc(hidden)]
    pub fn upload_image(&self, image: PreparedImage, uploaded: &mut UploadedImages) {
        uploaded.0.upload(&self.gpu, image);
    }

    /// Lets go of `scene` and of its memory on the GPU, and says whether it held it.
    pub fn remove(&mut self, scene: &Scene) -> bool {
        let Some(index) = self.find(scene) else { return false };
        (self.batches, self.placements) = Default::default();
        self.models.swap_remove(index);
        // wgpu frees what is dropped only when it is polled.
        let _ = self.gpu.device.poll(wgpu::PollType::Poll);
        true
    }

    /// Adds an image for materials that are drawn on `scene` to use. It is held for as long as the scene is.
    pub fn add_image(&mut self, scene: &Scene, pixels: Pixels) -> Result<Id<Image>, Error> {
        let mut checked = SceneData::new();
        checked.add(Image::from_pixels(pixels));
        let checked = checked.build()?;
        let unusable =
            || Error::new(checked.findings.first().map_or("the image has no texels", |finding| &finding.message));
        let pixels = checked.images[0].pixels.clone().ok_or_else(unusable)?;
        let model = self.model_of(scene)?;
        let images = &mut self.models[model].images;
        let id = Id::new(scene.images.len() + images.added);
        images.added += 1;
        images.keep(id, pixels);
        Ok(id)
    }

    /// The counts of the last frame, and the sizes of what is held.
    pub fn stats(&self) -> RenderStats {
        let total = |of: fn(&Model) -> u64| self.models.iter().map(of).sum();
        RenderStats {
            draws: self.last_frame.0,
            triangles: self.last_frame.1,
            is_blank: self.last_frame.2,
            pipelines: self.pipelines.built.len(),
            models: self.models.len(),
            buffers: self.models.iter().map(|model| model.vertices.count() + model.indices.count()).sum(),
            vertex_bytes: total(|model| model.vertices.bytes),
            index_bytes: total(|model| model.indices.bytes),
            texture_bytes: total(Model::texture_bytes),
        }
    }

    /// What had to be scaled down, split or left out to fit the adapter, since this was last asked.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        for model in &mut self.models {
            self.findings.append(&mut model.geometry.findings);
            self.findings.append(&mut model.images.findings);
        }
        std::mem::take(&mut self.findings)
    }

    pub(crate) fn report(&mut self, finding: Finding) {
        if !self.findings.iter().any(|known| known.code == finding.code) {
            self.findings.push(finding);
        }
    }

    fn find(&self, scene: &Scene) -> Option<usize> {
        self.models.iter().position(|model| model.scene.is_same(scene))
    }

    pub(crate) fn model_of(&mut self, scene: &Scene) -> Result<usize, Error> {
        match self.find(scene) {
            Some(index) => Ok(index),
            None => self.add(Prepared::new(scene)).map(|()| self.models.len() - 1),
        }
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("adapter", self.adapter()).finish_non_exhaustive()
    }
}
