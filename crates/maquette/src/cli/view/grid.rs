//! A measuring grid under or behind the model.

use glam::{DMat4, DVec3, Mat4, Vec3};
use maquette::wgpu30::{Target, wgpu};
use maquette::{Bounds, Projection, Viewpoint};

/// The sRGB colours of the X, Y and Z axes.
pub const AXIS_COLORS: [[u8; 3]; 3] = [[226, 66, 66], [86, 176, 56], [60, 122, 232]];

/// The model is at least this many cells across, and less than ten times as many.
const FEWEST_CELLS: f32 = 3.0;
/// The grid has faded at this many times the model's size from its centre.
const REACH: f64 = 2.0;

/// The fields of `Grid` in `grid.wgsl`.
type Uniform = [[f32; 4]; 8];

#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    subject: Bounds,
    /// Added to a point of the world, it gives the user's coordinates, to which the lines are aligned.
    origin: [f64; 3],
}

impl Grid {
    pub fn around(subject: Bounds, origin: [f64; 3]) -> Option<Self> {
        Some(Self { subject, origin }).filter(|grid| !subject.is_empty() && grid.spacing().is_normal())
    }

    /// The distance between two lines: a power of ten.
    pub fn spacing(&self) -> f32 {
        10f32.powf((Vec3::from(self.subject.size()).max_element() / FEWEST_CELLS).log10().floor())
    }

    pub fn uniform(&self, viewpoint: &Viewpoint, aspect: f32) -> Uniform {
        let world_from_camera = Mat4::from_cols_array_2d(&viewpoint.world_from_camera).as_dmat4();
        let back = world_from_camera.z_axis.truncate();
        // From the front or the side, a floor would be edge-on, so there the grid stands behind the model.
        let normal = [0, 2].into_iter().find(|&axis| back[axis].abs() > 0.9999).unwrap_or(1);
        let axes = [[2, 1], [0, 2], [0, 1]][normal];
        let (spacing, origin) = (f64::from(self.spacing()), DVec3::from(self.origin));
        let center = Vec3::from(self.subject.center()).as_dvec3();
        // The grid's own origin is a major line near the model, so that 32-bit floats suffice.
        let mut anchor = ((center + origin) / (10.0 * spacing)).round() * (10.0 * spacing) - origin;
        anchor[normal] =
            if normal != 1 && back[normal] < 0.0 { self.subject.max } else { self.subject.min }[normal].into();
        // A character that is caught in mid-stride still has its floor at zero.
        if normal == 1 && (0.0..0.25 * f64::from(self.subject.size()[1])).contains(&(anchor.y + origin.y)) {
            anchor.y = -origin.y;
        }
        let [x, y, z] = [axes[0], axes[1], normal].map(|axis| (DVec3::AXES[axis] * spacing).extend(0.0));
        let grid_from_world = DMat4::from_cols(x, y, z, anchor.extend(1.0)).inverse();

        let [a, b, c, d] = (grid_from_world * world_from_camera).as_mat4().to_cols_array_2d();
        let [center, zero] = [center, -origin].map(|point| grid_from_world.transform_point3(point).as_vec3());
        let [width, height] = viewpoint.half_extent(aspect);
        let has_perspective = f32::from(matches!(viewpoint.projection, Projection::Perspective { .. }));
        let radius = REACH * f64::from(Vec3::from(self.subject.size()).max_element()) / spacing;
        let [along_x, along_y] = axes.map(|axis| {
            let [r, g, b] = AXIS_COLORS[axis];
            egui::Rgba::from_srgba_premultiplied(r, g, b, u8::MAX).to_array()
        });
        [
            a,
            b,
            c,
            d,
            [width, height, has_perspective, radius as f32],
            [center.x, center.y, zero.x, zero.y],
            along_x,
            along_y,
        ]
    }
}

pub struct GridPainter {
    pipeline: wgpu::RenderPipeline,
    uniform: wgpu::Buffer,
    binding: wgpu::BindGroup,
}

impl GridPainter {
    /// A painter for targets like `target`, whose depth must be reversed.
    pub fn new(device: &wgpu::Device, target: &Target) -> Self {
        let module = &device.create_shader_module(wgpu::include_wgsl!("grid.wgsl"));
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("grid"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            // The grid is behind the model, so it is drawn at the farthest depth.
            depth_stencil: Some(wgpu::DepthStencilState {
                format: target.depth_format,
                depth_write_enabled: Some(false),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: target.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState { blend, ..target.format.into() })],
            }),
            multiview_mask: None,
            cache: None,
        });
        let uniform = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("grid"),
            size: size_of::<Uniform>() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let binding = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("grid"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: uniform.as_entire_binding() }],
        });
        Self { pipeline, uniform, binding }
    }

    /// Adds the grid to the picture that is in `target`.
    pub fn draw(&self, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder, target: &Target, uniform: Uniform) {
        queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        let store = wgpu::StoreOp::Store;
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: target.color,
                depth_slice: None,
                resolve_target: target.resolve,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: target.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Load, store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.binding, &[]);
        pass.draw(0..3, 0..1);
    }
}
