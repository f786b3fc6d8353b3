//! The viewer's state that persists between frames, and its per-frame update.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use maquette::{Background, Error, Prepared, Property, View};
use winit::event_loop::EventLoopProxy;

use super::canvas::Canvas;
use super::model::{Model, Opening};
use super::reader::{News, Reader, Report};
use super::viewport::Viewport;
use crate::cli::terminal;

pub struct Viewer {
    opening: Opening,
    pub reader: Reader,
    /// `path` is the file that was opened last, and `shown_path` is the one that `model` came from. They differ while a
    /// file loads and after it fails to load, because the previous model stays on screen.
    path: Option<PathBuf>,
    shown_path: Option<PathBuf>,
    pub model: Option<Model>,
    to_upload: Option<Prepared>,
    pub is_loading: bool,
    pub error: Option<Error>,
    pub view: View,
    pub shown_property: Option<Property>,
    pub shows_panels: bool,
    viewport: Viewport,
    /// When the pose was last advanced, or `None` if the animation is not running.
    moving_since: Option<Instant>,
    /// The smoothed time between frames while the animation is running.
    pub frame_time: Option<Duration>,
}

impl Viewer {
    pub fn new(file: Option<&Path>, opening: Opening, proxy: EventLoopProxy<Report>) -> Result<Self, Error> {
        let mut reader = Reader::new(proxy);
        file.into_iter().for_each(|file| reader.open(file, opening.clone()));
        let mut view = opening.options.view()?;
        if view.background == Background::Transparent {
            view.background = Background::Color([0; 3]);
        }
        Ok(Self {
            reader,
            path: file.map(Path::to_owned),
            shown_path: None,
            model: None,
            to_upload: None,
            is_loading: file.is_some(),
            error: None,
            view,
            shown_property: opening.options.show,
            opening,
            shows_panels: true,
            viewport: Viewport::default(),
            moving_since: None,
            frame_time: None,
        })
    }

    /// Opens a dropped file. Ignores the options that apply only to the first model, such as its clip and camera.
    pub fn open_dropped(&mut self, path: &Path) {
        let mut options = self.opening.options.clone();
        options.pose = Default::default();
        (options.scene, options.variant, options.camera, options.eye) = (None, None, None, None);
        self.reader.open(path, Opening { options, is_at_rest: false });
        self.path = Some(path.to_owned());
    }

    pub fn receive(&mut self, report: Report) {
        if !self.reader.is_current(&report) {
            return;
        }
        self.is_loading = matches!(report.news, News::Started);
        match report.news {
            News::Started => {}
            News::Failed(error) => self.fail(error),
            News::Checked(findings) => self.model.iter_mut().for_each(|model| model.findings = Some(findings.clone())),
            News::Loaded(loaded) => {
                let (mut model, prepared) = *loaded;
                self.path.iter().for_each(|path| terminal::warn(path.display(), &model.scene().findings));
                self.path.iter().for_each(|path| terminal::warn(path.display(), &model.stage.findings));
                if let Some(meter) = model.to_expose.take() {
                    // The exposure that the user set stays, unless this model or the last one had to be metered.
                    if self.view.light_intensity.is_some_and(|dimming| dimming < 1.0) {
                        self.view.exposure = 1.0;
                    }
                    meter.expose(&mut self.view);
                }
                let earlier = self.model.take().filter(|_| self.shown_path == self.path);
                self.error = earlier.and_then(|earlier| model.take_over(earlier).err());
                (self.model, self.to_upload, self.shown_path) = (Some(model), Some(prepared), self.path.clone());
                self.moving_since = None;
            }
        }
    }

    pub fn fail(&mut self, error: Error) {
        if self.error.as_ref() != Some(&error) {
            terminal::report_error(&error, false);
        }
        self.error = Some(error);
    }

    pub fn has_only_failed(&self) -> bool {
        self.path.is_some() && self.model.is_none() && !self.is_loading
    }

    /// The name of the file that is being loaded, or otherwise of the file that is displayed.
    pub fn file_name(&self) -> Option<String> {
        let path = self.shown_path.as_ref().filter(|_| !self.is_loading).or(self.path.as_ref())?;
        Some(terminal::printable(path.file_name()?.display()))
    }

    pub fn title(&self) -> String {
        self.file_name().map_or("maquette".to_owned(), |name| format!("{name} - maquette"))
    }

    pub fn take_keys(&mut self, ui: &egui::Ui) {
        if ui.ctx().egui_wants_keyboard_input() {
            return;
        }
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        self.shows_panels ^= pressed(Key::P);
        if pressed(Key::R) {
            self.reader.reload();
        }
        let Some(model) = &mut self.model else { return };
        if pressed(Key::Space) {
            model.player.toggle(model.stage.scene());
        }
        if pressed(Key::F) {
            model.frame_selection();
        }
        if ui.input(|input| input.key_pressed(Key::Escape)) {
            model.selection = None;
        }
    }

    pub fn show_picture(&mut self, ui: &mut egui::Ui, canvas: &mut Canvas) -> Result<(), Error> {
        let Some(area) = Viewport::area(ui, canvas.largest_side()) else { return Ok(()) };
        self.view.size = area.size;
        self.view.show = self.shown_property.and_then(Property::show);
        let Some(model) = &mut self.model else { return canvas.draw(area.corner, &[], &[], &self.view) };

        let since = std::mem::replace(&mut self.moving_since, model.player.is_moving().then(Instant::now));
        let passed = since.map(|since| since.elapsed());
        self.frame_time = passed.map(|new| self.frame_time.map_or(new, |old| (old * 7 + new) / 8));
        let seconds = passed.unwrap_or_default().as_secs_f32();
        model.advance(seconds, self.shown_property == Some(Property::Skeleton))?;
        if self.moving_since.is_some() {
            ui.ctx().request_repaint();
        }
        if let Some(prepared) = self.to_upload.take() {
            // Drawing an empty frame frees the previous model first, so the two need not fit in GPU memory together.
            canvas.draw(area.corner, &[], &[], &self.view)?;
            canvas.renderer.add(prepared)?;
        }

        model.fit(self.view.aspect());
        self.viewport.take_pointer(ui, &area, model, &mut canvas.renderer, &self.view)?;
        model.fit(self.view.aspect());
        self.view.viewpoint = Some(model.viewpoint());
        self.view.ground_level = (!model.bounds.is_empty()).then_some(model.bounds.min[1]);
        let drawn = canvas.draw(area.corner, &model.stage.figures(), model.outlined().as_slice(), &self.view);
        if let Some(findings) = &mut model.findings {
            canvas.renderer.take_findings().into_iter().for_each(|finding| {
                if !findings.contains(&finding) {
                    findings.push(finding);
                }
            });
        }
        drawn
    }
}
