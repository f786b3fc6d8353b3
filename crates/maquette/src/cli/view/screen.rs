//! The window's surface (its swapchain) and everything else that depends on the GPU device. After a device loss this is
//! recreated, while the viewer's state is kept.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use maquette::wgpu30::wgpu;
use maquette::{Error, GpuOptions};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::canvas::Canvas;
use super::device::Device;
use super::panels;

/// How long to wait before retrying when the surface returns no texture.
const RETRY: Duration = Duration::from_millis(100);

pub struct Screen {
    surface: Option<wgpu::Surface<'static>>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    pub canvas: Canvas,
    painter: egui_wgpu::Renderer,
    input: egui_winit::State,
    pub device: Device,
    pub window: Arc<Window>,
}

impl Screen {
    pub fn open(event_loop: &ActiveEventLoop, window: Arc<Window>, options: &GpuOptions) -> Result<Self, Error> {
        let (device, surface) = Device::open(event_loop, &window, options)?;
        let unfit = || Error::new(format!("{} cannot draw in this window", device.adapter.get_info().name));
        let mut configuration = surface.get_default_config(&device.adapter, 1, 1).ok_or_else(unfit)?;
        // egui blends its text in gamma space, so prefer a surface format without sRGB conversion.
        let is_plain = |format: &_| matches!(format, wgpu::TextureFormat::Bgra8Unorm | wgpu::TextureFormat::Rgba8Unorm);
        let plain = surface.get_capabilities(&device.adapter).formats.into_iter().find(is_plain);
        configuration.format = plain.unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;

        let context = egui::Context::default();
        panels::set_style(&context);
        // A press and a release must count as a click even if a slow frame comes between them.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        let (scale, side) = (window.scale_factor() as f32, device.raw.limits().max_texture_dimension_2d as usize);
        Ok(Self {
            surface: Some(surface),
            is_configured: false,
            canvas: Canvas::new(&device.raw, &device.queue, configuration.format),
            painter: egui_wgpu::Renderer::new(&device.raw, configuration.format, Default::default()),
            input: egui_winit::State::new(context, egui::ViewportId::ROOT, &window, Some(scale), None, Some(side)),
            configuration,
            device,
            window,
        })
    }

    pub fn take_input(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    /// Draws the user interface that `show` lays out. Returns the delay until the next frame is needed.
    pub fn draw(&mut self, mut show: impl FnMut(&mut egui::Ui, &mut Canvas)) -> Result<Duration, Error> {
        let (size, side) = (self.window.inner_size(), self.device.raw.limits().max_texture_dimension_2d);
        let size = [size.width.min(side), size.height.min(side)];
        if size.contains(&0) {
            // The window is minimised. The next resize event triggers a redraw.
            return Ok(Duration::MAX);
        }
        let Some(frame) = self.acquire(size)? else { return Ok(RETRY) };

        let context = self.input.egui_ctx().clone();
        let mut output = lay_out(&context, self.input.take_egui_input(&self.window), |ui| show(ui, &mut self.canvas));
        self.input.handle_platform_output(&self.window, output.platform_output);
        let Device { raw: device, queue, .. } = &self.device;
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.painter.update_texture(device, queue, id, delta));
        }
        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        let extent = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point: output.pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.painter.update_buffers(device, queue, &mut encoder, &shapes, &extent);

        let target = wgpu::RenderPassColorAttachment {
            view: &frame.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store },
        };
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() };
        let mut pass = encoder.begin_render_pass(&descriptor).forget_lifetime();
        self.canvas.paint(&mut pass, size);
        self.painter.render(&mut pass, &shapes, &extent);
        drop(pass);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        if self.device.why_lost().is_some() {
            abandon(frame);
            return Ok(Duration::MAX);
        }
        self.window.pre_present_notify();
        queue.present(frame);
        output.textures_delta.free.drain().for_each(|id| self.painter.free_texture(&id));
        Ok(output.viewport_output.get(&egui::ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay))
    }

    /// Acquires the next swapchain texture, or returns `None` if none is available yet. A lost surface is recreated.
    fn acquire(&mut self, size: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>, Error> {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(
                (self.device.instance.create_surface(self.window.clone()))
                    .map_err(|error| Error::new(format!("the window's surface cannot be recreated: {error}")))?,
            ),
        };
        if !self.is_configured || size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            // Configuring fails if the window was resized again in the meantime. In that case, retry on a later frame.
            let scope = self.device.raw.push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(&self.device.raw, &self.configuration);
            self.is_configured = pollster::block_on(scope.pop()).is_none();
            if !self.is_configured {
                self.surface = None;
                return Ok(None);
            }
        }
        match surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(frame) => return Ok(Some(frame)),
            wgpu::CurrentSurfaceTexture::Suboptimal(frame) => {
                self.is_configured = false;
                return Ok(Some(frame));
            }
            wgpu::CurrentSurfaceTexture::Timeout | wgpu::CurrentSurfaceTexture::Occluded => {}
            wgpu::CurrentSurfaceTexture::Outdated => self.is_configured = false,
            wgpu::CurrentSurfaceTexture::Lost | wgpu::CurrentSurfaceTexture::Validation => {
                (self.surface, self.is_configured) = (None, false);
            }
        }
        Ok(None)
    }
}

/// Lets go of the frame of a lost device. wgpu 30 then neither presents nor discards it, and panics when its surface is
/// dropped. It releases a frame only if that is dropped during unwinding.
fn abandon(frame: wgpu::SurfaceTexture) {
    let _ = catch_unwind(AssertUnwindSafe(move || {
        let _dropped = frame;
        resume_unwind(Box::new(()))
    }));
}

/// Runs a separate egui pass for each button press and release. egui misses a click on a slider if the press and the
/// release arrive in the same pass, which happens when frames are slow.
fn lay_out(
    context: &egui::Context,
    mut input: egui::RawInput,
    mut show: impl FnMut(&mut egui::Ui),
) -> egui::FullOutput {
    let events = std::mem::take(&mut input.events);
    let is_button = |event: &egui::Event| matches!(event, egui::Event::PointerButton { .. });
    let mut batches = events.chunk_by(|a, b| !is_button(a) && !is_button(b));
    let mut pass =
        |events: &[egui::Event]| context.run_ui(egui::RawInput { events: events.into(), ..input.clone() }, &mut show);
    let mut output = pass(batches.next().unwrap_or_default());
    batches.for_each(|batch| output.append(pass(batch)));
    output
}
