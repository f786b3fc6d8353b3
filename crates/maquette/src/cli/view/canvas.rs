//! Renders the model and the selection's silhouette to offscreen textures, and composites them into the window. Both
//! textures are cached, so redrawing the panels does not redraw any mesh.

use maquette::wgpu30::{self, wgpu};
use maquette::{
    Background, Error, Figure, Id, Matrix, Node, Picture, RenderStats, Renderer, Scene, Show, TraceOptions, View,
    Viewpoint,
};

use super::grid::{Grid, GridPainter};
use super::refining::Refining;

/// An sRGB format, so that blending happens in linear space.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// The cache key of a layer: every rendering input that the viewer can change.
#[derive(PartialEq)]
struct Content {
    /// Each figure's revision, variant and transform.
    figures: Vec<(u64, Option<usize>, Matrix)>,
    /// The nodes whose meshes are hidden by a change.
    hidden: Vec<Id<Node>>,
    size: [u32; 2],
    viewpoint: Option<Viewpoint>,
    look: (Option<Show>, bool, bool, f32, Background),
    grid: Option<Grid>,
}

struct Targets {
    color: wgpu::TextureView,
    samples: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
    binding: wgpu::BindGroup,
}

/// An offscreen render target, and the pipeline that composites it into the window.
struct Layer {
    pipeline: wgpu::RenderPipeline,
    targets: Option<Targets>,
    content: Option<Content>,
    scenes: Vec<Scene>,
    /// It is made when a grid is first drawn.
    grid_painter: Option<GridPainter>,
}

pub struct Canvas {
    pub renderer: Renderer,
    /// The outline has its own renderer, because one that alternated between the layers would re-sort its draws each
    /// time.
    outline_renderer: Renderer,
    picture: Layer,
    outline: Layer,
    refining: Refining,
    /// The picture, if it shows traced light.
    pub traced: Option<Picture>,
    /// The picture's top left corner in the window.
    corner: [u32; 2],
    /// The statistics of the last render of the model. They are copied here so that picking does not overwrite them.
    pub stats: RenderStats,
    pub pictures_drawn: u64,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Canvas {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, window_format: wgpu::TextureFormat) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("canvas.wgsl"));
        Self {
            renderer: wgpu30::renderer(device, queue),
            outline_renderer: wgpu30::renderer(device, queue),
            picture: Layer::new(device, &module, "picture", window_format),
            outline: Layer::new(device, &module, "outline", window_format),
            refining: Refining::Done,
            traced: None,
            corner: [0; 2],
            stats: RenderStats::default(),
            pictures_drawn: 0,
            device: device.clone(),
            queue: queue.clone(),
        }
    }

    pub fn can_draw_wireframe(&self) -> bool {
        self.device.features().contains(wgpu::Features::POLYGON_MODE_LINE)
    }

    pub fn largest_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    /// Makes the next [`Canvas::draw`] render the model again. Call it when the view's environment changes.
    pub fn invalidate(&mut self) {
        self.picture.content = None;
    }

    /// Re-renders each of the two layers if its inputs have changed.
    pub fn draw(
        &mut self,
        corner: [u32; 2],
        figures: &[Figure],
        outlined: &[Figure],
        view: &View,
        grid: Option<Grid>,
    ) -> Result<(), Error> {
        self.corner = corner;
        let gpu = (&self.device, &self.queue);
        if self.picture.draw(gpu, &mut self.renderer, figures, view, grid)? {
            (self.stats, self.pictures_drawn) = (self.renderer.stats(), self.pictures_drawn + 1);
            (self.refining, self.traced) = (Refining::restart(), None);
        }
        let mut bare = View::without_light(view.size[0], view.size[1]);
        (bare.viewpoint, bare.samples, bare.shadows) = (view.viewpoint, 1, false);
        bare.background = Background::Transparent;
        if outlined.is_empty() {
            self.outline.hold_only(&mut self.outline_renderer, &[]);
            self.outline.content = None;
            return Ok(());
        }
        self.outline.draw(gpu, &mut self.outline_renderer, outlined, &bare, None).map(drop)
    }

    /// Goes on path-tracing the picture that was last drawn, and returns whether there is more to do.
    pub fn refine(&mut self, figures: &[Figure], view: &View, options: &TraceOptions) -> Result<bool, Error> {
        let traced = self.refining.advance(&mut self.renderer, figures, view, options)?;
        if let Some((picture, targets)) = traced.zip(self.picture.targets.as_ref()) {
            let texture = targets.color.texture();
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * picture.width), rows_per_image: None };
            self.queue.write_texture(texture.as_image_copy(), &picture.rgba, layout, texture.size());
            self.traced = Some(picture);
        }
        Ok(!matches!(self.refining, Refining::Done))
    }

    pub fn paint(&self, pass: &mut wgpu::RenderPass, window_size: [u32; 2]) {
        for layer in [&self.picture, &self.outline] {
            let (Some(targets), Some(content)) = (&layer.targets, &layer.content) else { continue };
            if (0..2).all(|axis| self.corner[axis] + content.size[axis] <= window_size[axis]) {
                let ([x, y], [width, height]) = (self.corner.map(|n| n as f32), content.size.map(|n| n as f32));
                pass.set_viewport(x, y, width, height, 0.0, 1.0);
                pass.set_pipeline(&layer.pipeline);
                pass.set_bind_group(0, &targets.binding, &[]);
                pass.draw(0..3, 0..1);
            }
        }
    }
}

impl Layer {
    fn new(device: &wgpu::Device, module: &wgpu::ShaderModule, entry: &str, format: wgpu::TextureFormat) -> Self {
        let constants = [("ENCODES", f64::from(u8::from(!format.is_srgb())))];
        let compilation_options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(entry),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("cover"),
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options,
                targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Self { pipeline, targets: None, content: None, scenes: Vec::new(), grid_painter: None }
    }

    /// Frees the GPU resources of previously drawn scenes that `figures` no longer uses.
    fn hold_only(&mut self, renderer: &mut Renderer, figures: &[Figure]) {
        let wanted: Vec<Scene> = figures.iter().map(|figure| figure.pose.scene().clone()).collect();
        for scene in self.scenes.iter().filter(|held| !wanted.iter().any(|scene| scene.is_same(held))) {
            renderer.remove(scene);
        }
        self.scenes = wanted;
    }

    /// Re-renders the layer if its inputs have changed, and returns whether it did.
    fn draw(
        &mut self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        renderer: &mut Renderer,
        figures: &[Figure],
        view: &View,
        grid: Option<Grid>,
    ) -> Result<bool, Error> {
        let changes = figures.iter().flat_map(|figure| figure.changes);
        let content = Some(Content {
            figures: figures
                .iter()
                .map(|figure| (figure.pose.revision(), figure.variant.map(|id| id.index()), figure.transform))
                .collect(),
            hidden: changes.filter(|change| change.material.is_none()).map(|change| change.node).collect(),
            grid,
            size: view.size,
            viewpoint: view.viewpoint,
            look: (view.show, view.ground, view.shadows, view.exposure, view.background),
        });
        if self.content == content {
            return Ok(false);
        }
        self.content = content;
        self.hold_only(renderer, figures);
        let fits = |targets: &Targets| [targets.color.texture().width(), targets.color.texture().height()] == view.size;
        let targets = self.targets.take().filter(fits).unwrap_or_else(|| Targets::new(device, &self.pipeline, view));
        let targets = self.targets.insert(targets);
        let mut target = wgpu30::Target::new(targets.samples.as_ref().unwrap_or(&targets.color), &targets.depth);
        target.resolve = targets.samples.as_ref().map(|_| &targets.color);
        (target.reversed_depth, target.clear) = (true, true);
        let mut encoder = device.create_command_encoder(&Default::default());
        wgpu30::draw(renderer, &mut encoder, &target, figures, view)?;
        if let Some((grid, viewpoint)) = grid.zip(view.viewpoint) {
            let painter = self.grid_painter.get_or_insert_with(|| GridPainter::new(device, &target));
            painter.draw(queue, &mut encoder, &target, grid.uniform(&viewpoint, view.aspect()));
        }
        queue.submit([encoder.finish()]);
        Ok(true)
    }
}

impl Targets {
    fn new(device: &wgpu::Device, pipeline: &wgpu::RenderPipeline, view: &View) -> Self {
        let texture = |label, format, sample_count, usage| {
            let texture = device.create_texture(&wgpu::TextureDescriptor {
                label: Some(label),
                size: wgpu::Extent3d { width: view.size[0], height: view.size[1], depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        let color = texture("layer", FORMAT, 1, wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST);
        let unread = wgpu::TextureUsages::empty();
        Self {
            samples: (view.samples > 1).then(|| texture("samples", FORMAT, view.samples, unread)),
            depth: texture("depth", wgpu::TextureFormat::Depth32Float, view.samples, unread),
            binding: device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&color) }],
            }),
            color,
        }
    }
}
