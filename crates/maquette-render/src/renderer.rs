//! The renderer, and the models that it holds.

use maquette_scene::view::{Figure, View};
use maquette_scene::{Error, Finding, Id, Image, Pixels, Scene, SceneData, Severity, codes, memory};

use crate::device::adapter::{Adapter, Backend, GpuOptions};
use crate::device::gpu::Gpu;
use crate::draw::batches::Resources;
use crate::passes::frame::{FrameState, Owner};
use crate::pipeline::cache::Pipelines;
use crate::pipeline::layouts::Layouts;
use crate::resources::image_uses::PreparedImage;
use crate::resources::model::Model;
use crate::resources::prepared::{Prepared, UploadedImages};
use crate::resources::targets::{OffscreenTargets, RenderTarget};

/// A software rasteriser's textures lie on the heap, which is trimmed after a model with this many bytes of them.
const MIN_TRIMMED_BYTES: u64 = 32 << 20;

/// Draws figures. It uploads a scene the first time that it draws it, and holds it until [`Renderer::remove`].
///
/// After an error with the code `GPU_FAILED`, or one with `OUT_OF_MEMORY` from the device, all later calls fail too.
/// Create a new renderer then.
pub struct Renderer {
    pub(crate) gpu: Gpu,
    layouts: Layouts,
    pipelines: Pipelines,
    models: Vec<Model>,
    pub(crate) frame: FrameState,
    pub(crate) offscreen: OffscreenTargets,
    #[cfg(feature = "trace")]
    pub(crate) tracer: crate::trace::tracer::Tracer,
    findings: Vec<Finding>,
}

/// The counts of the last frame, and the sizes of what the renderer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderStats {
    /// The last frame's draw calls for meshes, in all of its passes but those for the environment's shadows.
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
    /// Opens a new device. That takes a tenth of a second or more, so load models meanwhile.
    pub fn new(options: &GpuOptions) -> Result<Self, Error> {
        Gpu::open(options).map(Self::on)
    }

    pub(crate) fn on(gpu: Gpu) -> Self {
        let (pipelines, models, frame, offscreen, findings) = Default::default();
        Self {
            layouts: Layouts::new(&gpu),
            gpu,
            pipelines,
            models,
            frame,
            offscreen,
            #[cfg(feature = "trace")]
            tracer: Default::default(),
            findings,
        }
    }

    /// Another renderer on the same device, for another thread. It shares this one's pipelines, but not its models.
    ///
    /// It returns `None` on OpenGL and on a software rasteriser, where threads would only wait for each other. There,
    /// let them take turns at one renderer.
    pub fn sibling(&self) -> Option<Self> {
        let runs_in_parallel = self.gpu.adapter.backend != Backend::Gl && !self.gpu.adapter.is_software;
        runs_in_parallel.then(|| self.on_same_device())
    }

    fn on_same_device(&self) -> Self {
        Self { pipelines: self.pipelines.sibling(), ..Self::on(self.gpu.clone()) }
    }

    /// The adapter that it draws with.
    pub fn adapter(&self) -> &Adapter {
        &self.gpu.adapter
    }

    /// Uploads a scene that was prepared beforehand, unless it holds that scene already.
    pub fn add(&mut self, prepared: Prepared) -> Result<(), Error> {
        if self.find(&prepared.scene).is_none() {
            self.models.push(Model::upload(&self.gpu, &self.layouts, prepared)?);
        }
        self.gpu.check_allocations()
    }

    /// Uploads the geometry, textures and materials of `figures` now, so that their first frame does not have to.
    pub fn preload(&mut self, figures: &[Figure]) -> Result<(), Error> {
        self.update(figures)
    }

    /// Uploads `image` into `uploaded` and frees its texels, as [`ImageUses`](crate::ImageUses) describes.
    ///
    /// A failure is kept in `uploaded`, and returned when the model is added.
    pub fn upload_image(&self, image: PreparedImage, uploaded: &mut UploadedImages) {
        uploaded.0.upload(&self.gpu, image);
    }

    /// Frees the GPU memory of `scene`, and returns whether the renderer held that scene.
    pub fn remove(&mut self, scene: &Scene) -> bool {
        let Some(index) = self.find(scene) else { return false };
        self.frame.forget_models();
        #[cfg(feature = "trace")]
        self.tracer.forget_models();
        let is_large = self.models.swap_remove(index).texture_bytes() >= MIN_TRIMMED_BYTES;
        // wgpu frees what is dropped only when it is polled.
        let _ = self.gpu.device.poll(wgpu::PollType::Poll);
        if is_large && self.gpu.adapter.is_software {
            memory::trim_heap();
        }
        true
    }

    /// Adds an image that a [`Change`](crate::Change) or a changed material of `scene` can use. It is held as long as
    /// the scene is.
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
            draws: self.frame.counts.draws,
            triangles: self.frame.counts.triangles,
            is_blank: !self.frame.counts.has_mesh_in_view,
            pipelines: self.pipelines.built.len(),
            models: self.models.len(),
            buffers: self.models.iter().map(|model| model.vertices.count() + model.indices.count()).sum(),
            vertex_bytes: total(|model| model.vertices.bytes),
            index_bytes: total(|model| model.indices.bytes),
            texture_bytes: total(Model::texture_bytes),
        }
    }

    /// The warnings since the last call, about what was scaled down, split or left out to fit the adapter.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        for model in &mut self.models {
            self.findings.append(&mut model.geometry.findings);
            self.findings.append(&mut model.images.findings);
        }
        std::mem::take(&mut self.findings)
    }

    /// Uploads the scenes of `figures` that are new, and brings the frame's state up to date with their poses.
    pub(crate) fn update(&mut self, figures: &[Figure]) -> Result<(), Error> {
        self.gpu.check()?;
        let model_of = figures.iter().map(|figure| self.model_of(figure.pose.scene())).collect::<Result<_, _>>()?;
        let (frame, mut resources) = self.frame_and_resources();
        frame.update(&mut resources, figures, model_of)
    }

    pub(crate) fn frame_and_resources(&mut self) -> (&mut FrameState, Resources<'_>) {
        let Self { gpu, layouts, pipelines, models, frame, .. } = self;
        (frame, Resources { gpu, layouts, pipelines, models })
    }

    /// Records a picture of `figures`, which must be those of the last [`Renderer::update`].
    pub(crate) fn encode_picture(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: (&RenderTarget, Owner),
        figures: &[Figure],
        view: &View,
    ) -> Result<(), Error> {
        let (frame, resources) = self.frame_and_resources();
        frame.encode_picture(resources, encoder, target, figures, &maquette_scene::view::metered(view, figures))?;
        let count = frame.counts.lights_without_shadow;
        if count > 0 {
            let message = format!("the shadow map has no room for the {count} faintest lights; they cast no shadow");
            self.report(Finding::new(Severity::Warning, codes::LIGHTS_WITHOUT_SHADOW, "", message));
        }
        Ok(())
    }

    /// Keeps `finding` for [`Renderer::take_findings`], unless one with its code is waiting there.
    pub(crate) fn report(&mut self, finding: Finding) {
        if !self.findings.iter().any(|known| known.code == finding.code) {
            self.findings.push(finding);
        }
    }

    fn find(&self, scene: &Scene) -> Option<usize> {
        self.models.iter().position(|model| model.scene.is_same(scene))
    }

    fn model_of(&mut self, scene: &Scene) -> Result<usize, Error> {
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::Barrier;

    use maquette_scene::view::{Picture, Viewpoint};
    use maquette_scene::*;

    use super::*;
    use crate::resources::image_uses::ImageUses;

    /// A lit triangle whose texture has the colour `rgb`, and is large enough to go through the staging buffers.
    fn textured_triangle(rgb: [u8; 3], double_sided: bool) -> Scene {
        let mut data = SceneData::new();
        let texels = [rgb[0], rgb[1], rgb[2], 255].repeat(512 * 512);
        let image = data.add(Image::from_pixels(Pixels::new(512, 512, PixelFormat::Rgba8, texels)));
        let mut material = Material::default().with_texture(Slot::BaseColor, TextureRef::new(image));
        material.double_sided = double_sided;
        let corners = Stream::from_floats(vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]);
        let mut primitive = Primitive::new(Vertices::new().with(Attribute::Position, corners), None);
        primitive.material = Some(data.add(material));
        let mesh = data.add(Mesh::new([primitive]));
        data.add(Node::with_mesh(mesh, Transform::IDENTITY));
        data.build().unwrap()
    }

    /// Uploads, draws and removes `scene`, as one job of a folder run does.
    fn draw(renderer: &mut Renderer, scene: &Scene, view: &View) -> Picture {
        let (mut prepared, mut uploaded) = (Prepared::new(scene), UploadedImages::default());
        let image = ImageUses::of(scene).prepare(Id::new(0), scene.images[0].pixels.as_ref().unwrap());
        renderer.upload_image(image, &mut uploaded);
        prepared.add_images(uploaded);
        renderer.add(prepared).unwrap();
        let picture = renderer.render(&[Figure::new(&Pose::rest(scene))], view).unwrap().wait().unwrap();
        assert!(renderer.remove(scene));
        picture
    }

    #[test]
    fn renderers_of_one_device_draw_at_the_same_time_what_one_draws_alone() {
        const THREADS: usize = 4;
        let options = GpuOptions { backend: Some(Backend::Vulkan), ..GpuOptions::default() };
        let mut first = Renderer::new(&options).unwrap();
        let view = View::new(48, 32).seen_from(Viewpoint::look_at([0.0, 0.0, 4.0], [0.0; 3], 0.8));
        let scenes: Vec<_> = (0..12).map(|n| textured_triangle([20 * n, 250 - 20 * n, 90], n % 2 == 0)).collect();

        // No pipeline exists yet, so the threads also race to build the shared ones.
        let (siblings, start) = (Vec::from_iter((0..THREADS).map(|_| first.on_same_device())), Barrier::new(THREADS));
        let work = |(thread, mut renderer): (usize, Renderer)| {
            start.wait();
            let order = (0..scenes.len()).map(|step| (step + 3 * thread) % scenes.len());
            Vec::from_iter(order.map(|number| (number, draw(&mut renderer, &scenes[number], &view))))
        };
        let drawn = std::thread::scope(|scope| {
            let threads = Vec::from_iter(siblings.into_iter().enumerate().map(|job| scope.spawn(|| work(job))));
            Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()))
        });

        let expected: Vec<_> = scenes.iter().map(|scene| draw(&mut first, scene, &view)).collect();
        assert!(expected.windows(2).all(|pair| pair[0] != pair[1]), "each scene has a picture of its own");
        assert_eq!(drawn.len(), THREADS * scenes.len());
        drawn.iter().for_each(|(number, picture)| assert!(*picture == expected[*number], "scene {number}"));
        assert_eq!(first.sibling().is_none(), first.adapter().is_software);
    }
}
