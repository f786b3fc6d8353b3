//! The viewer's state that persists between frames, and its per-frame update.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use maquette::{Background, Environment, Error, Id, Prepared, Property, View};
use winit::event_loop::EventLoopProxy;

use super::assembly::Request;
use super::canvas::Canvas;
use super::commands::Command;
use super::folder::{Neighbours, model_at};
use super::guides::Guides;
use super::model::{Model, Opening};
use super::reader::{Loaded, News, Reader, Report};
use super::viewport::Viewport;
use crate::cli::terminal;

/// A message that goes away by itself.
pub struct Remark {
    pub text: String,
    pub since: Instant,
    /// The files of the character that was shown before, if the model's clips can be put on that.
    pub character: Option<Vec<PathBuf>>,
}

pub struct Viewer {
    opening: Opening,
    pub reader: Reader,
    /// `path` is the file that was opened last, and `shown_files` are those that `model` came from: its own, and then
    /// those of its motions. They differ while a file loads and after it fails to load, because the previous model stays
    /// on screen.
    path: Option<PathBuf>,
    shown_files: Vec<PathBuf>,
    /// Whether the file that is loading was dropped.
    is_dropped: bool,
    pub neighbours: Neighbours,
    pub model: Option<Model>,
    to_upload: Option<Prepared>,
    pub is_loading: bool,
    pub error: Option<Error>,
    pub remark: Option<Remark>,
    pub view: View,
    /// The background while the environment is not shown.
    plain_background: Background,
    is_light_stale: bool,
    pub shown_property: Option<Property>,
    pub shows_panels: bool,
    pub guides: Guides,
    /// What keys, menus and buttons have asked for in this frame.
    pub commands: Vec<Command>,
    viewport: Viewport,
    /// When the pose was last advanced, or `None` if the animation is not running.
    moving_since: Option<Instant>,
    /// The smoothed time between frames while the animation is running.
    pub frame_time: Option<Duration>,
}

fn name_of(path: &Path) -> String {
    terminal::printable(path.file_name().unwrap_or_default().display())
}

impl Viewer {
    pub fn new(file: Option<&Path>, opening: Opening, proxy: EventLoopProxy<Report>) -> Result<Self, Error> {
        let mut reader = Reader::new(proxy);
        file.into_iter().for_each(|file| reader.open(Request::Known(vec![file.to_owned()]), opening.clone()));
        let mut view = opening.options.view()?;
        let plain_background =
            Background::Color(if let Background::Color(color) = view.background { color } else { [0; 3] });
        view.shadows |= view.ground;
        if view.background == Background::Transparent {
            view.background = plain_background;
        }
        Ok(Self {
            reader,
            path: file.map(Path::to_owned),
            shown_files: Vec::new(),
            is_dropped: false,
            neighbours: file.map(Neighbours::of).unwrap_or_default(),
            model: None,
            to_upload: None,
            is_loading: file.is_some(),
            error: None,
            remark: None,
            view,
            plain_background,
            is_light_stale: false,
            shown_property: opening.options.show,
            opening,
            shows_panels: true,
            guides: Guides::default(),
            commands: Vec::new(),
            viewport: Viewport::default(),
            moving_since: None,
            frame_time: None,
        })
    }

    /// Opens other files. Ignores the options that apply only to the first model, such as its clip and camera.
    fn open(&mut self, request: Request) {
        let mut options = self.opening.options.clone();
        options.pose = Default::default();
        (options.scene, options.variant, options.camera, options.eye) = (None, None, None, None);
        (self.path, self.neighbours) = (Some(request.name().to_owned()), Neighbours::of(request.name()));
        (self.is_dropped, self.is_loading, self.remark) = (matches!(request, Request::Dropped { .. }), true, None);
        self.reader.open(request, Opening { options, is_at_rest: false });
    }

    /// Lights the model with a dropped panorama, retargets dropped motions to it, or opens a dropped model or folder.
    pub fn take_dropped(&mut self, paths: Vec<PathBuf>) {
        let is_panorama = |path: &PathBuf| {
            path.extension().is_some_and(|own| ["hdr", "exr"].iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let (mut panoramas, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_panorama);
        panoramas.pop().into_iter().for_each(|path| self.reader.open_environment(path));
        let has_mesh = self.model.as_ref().is_some_and(|model| !model.scene().meshes.is_empty());
        let onto = if has_mesh { self.shown_files.clone() } else { Vec::new() };
        // A model's textures and buffers may have been dragged along with it.
        let is_model = |path: &&PathBuf| path.is_dir() || maquette::FileKind::of(path) != maquette::FileKind::Other;
        let has_model = others.iter().any(|path| is_model(&path));
        match others
            .iter()
            .filter(|path| !has_model || is_model(path))
            .map(|path| model_at(path))
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(files) if files.is_empty() => {}
            Ok(files) => self.open(Request::Dropped { files, onto }),
            Err(error) => _ = self.fail(error),
        }
    }

    /// Opens the model that is `count` places further on in the folder.
    pub fn step_files(&mut self, count: isize) {
        // The folder is listed again, because files may have come or gone.
        self.neighbours = self.path.as_deref().map(Neighbours::of).unwrap_or_default();
        match self.neighbours.step(count) {
            Some(next) => self.open(Request::Known(vec![next.to_owned()])),
            None => self.say("There is no other model in this folder.".into()),
        }
    }

    /// The file of the model that is shown.
    pub fn shown_file(&self) -> Option<&PathBuf> {
        self.shown_files.first()
    }

    /// Shows `character` again, with the clips of the model that is shown now.
    pub fn retarget_to(&mut self, character: Vec<PathBuf>) {
        self.open(Request::Known([character, self.shown_files.clone()].concat()));
    }

    pub fn receive(&mut self, report: Report) {
        if !self.reader.is_current(&report) {
            return;
        }
        match report.news {
            News::Started => self.is_loading = true,
            News::Failed(error) => (self.is_loading, _) = (false, self.fail(error)),
            News::Checked(findings) => self.model.iter_mut().for_each(|model| model.findings = Some(findings.clone())),
            News::Loaded(loaded) => self.show(*loaded),
            News::Lit(Ok(environment)) => self.light(Some(environment)),
            News::Lit(Err(error)) => _ = self.fail(error),
        }
    }

    fn show(&mut self, Loaded { mut model, prepared, files, refusal }: Loaded) {
        terminal::warn(files[0].display(), model.scene().findings.iter().chain(&model.stage.findings));
        if let Some(meter) = model.to_expose.take() {
            // The exposure that the user set stays, unless this model or the last one had to be metered.
            if self.view.light_intensity.is_some_and(|dimming| dimming < 1.0) {
                self.view.exposure = 1.0;
            }
            meter.expose(&mut self.view);
        }
        let (earlier, is_same) = (self.model.take(), self.shown_files.first() == files.first());
        let moves_a_skin = |model: &Model| !model.scene().skins.is_empty() && model.scene().default_clip().is_some();
        let had_skin = earlier.as_ref().is_some_and(|earlier| !earlier.scene().skins.is_empty());
        if std::mem::take(&mut self.is_dropped) && !is_same && had_skin && moves_a_skin(&model) {
            let text = format!("{} has a mesh, so it was opened as a model.", name_of(&files[0]));
            self.remark = Some(Remark { text, since: Instant::now(), character: Some(self.shown_files.clone()) });
        }
        self.error = earlier.filter(|_| is_same).and_then(|earlier| model.take_over(earlier).err());
        if let Some(motion) = files[1..].last().filter(|last| !is_same || Some(*last) != self.shown_files.last()) {
            model.playback.cut_to(model.scene().clips.len().checked_sub(1).map(Id::new), None, true);
            model.playback.filter.clear();
            self.say(format!("Retargeted {} to {}.", name_of(motion), name_of(&files[0])));
        }
        refusal.into_iter().for_each(|error| _ = self.fail(error));
        if self.path.as_ref() != files.first() {
            (self.path, self.neighbours) = (Some(files[0].clone()), Neighbours::of(&files[0]));
        }
        (self.model, self.to_upload, self.shown_files) = (Some(model), Some(prepared), files);
        (self.moving_since, self.is_loading) = (None, false);
    }

    /// Lights the model with `environment`, or with the studio.
    pub fn light(&mut self, environment: Option<Environment>) {
        (self.view.environment, self.is_light_stale) = (Some(environment.unwrap_or_else(Environment::studio)), true);
        self.error.take_if(|_| self.model.is_some() && self.path.as_ref() == self.shown_files.first());
    }

    pub fn show_environment(&mut self, is_shown: bool) {
        self.view.background = if is_shown { Background::Environment } else { self.plain_background };
    }

    pub fn say(&mut self, text: String) {
        self.remark = Some(Remark { text, since: Instant::now(), character: None });
    }

    /// Shows `error`, and returns whether it is new.
    pub fn fail(&mut self, error: Error) -> bool {
        let is_new = self.error.as_ref() != Some(&error);
        if is_new {
            terminal::report_error(&error, false);
        }
        self.error = Some(error);
        is_new
    }

    pub fn has_only_failed(&self) -> bool {
        self.path.is_some() && self.model.is_none() && !self.is_loading
    }

    /// The name of the file that is being loaded, or otherwise of the file that is displayed.
    pub fn file_name(&self) -> Option<String> {
        self.shown_files.first().filter(|_| !self.is_loading).or(self.path.as_ref()).map(|path| name_of(path))
    }

    pub fn title(&self) -> String {
        self.file_name().map_or("maquette".to_owned(), |name| format!("{name} - maquette"))
    }

    /// Draws the picture, with the guides and `captions` over it.
    pub fn show_picture(&mut self, ui: &mut egui::Ui, canvas: &mut Canvas, captions: Vec<String>) -> Result<(), Error> {
        let Some(area) = Viewport::area(ui, canvas.largest_side()) else { return Ok(()) };
        self.view.size = area.size;
        if std::mem::take(&mut self.is_light_stale) {
            canvas.invalidate();
        }
        let Some(model) = &mut self.model else { return canvas.draw(area.corner, &[], &[], &self.view, None) };

        let since = std::mem::replace(&mut self.moving_since, model.playback.player.is_moving().then(Instant::now));
        let passed = since.map(|since| since.elapsed());
        self.frame_time = passed.map(|new| self.frame_time.map_or(new, |old| (old * 7 + new) / 8));
        model.advance(passed.unwrap_or_default().as_secs_f32(), self.shown_property)?;
        self.view.show = self.shown_property.and_then(Property::show).filter(|_| model.joint_weights.is_none());
        if self.moving_since.is_some() {
            ui.ctx().request_repaint();
        }
        if let Some(prepared) = self.to_upload.take() {
            // Drawing an empty frame frees the previous model first, so the two need not fit in GPU memory together.
            canvas.draw(area.corner, &[], &[], &self.view, None)?;
            canvas.renderer.add(prepared)?;
        }

        model.camera.update(self.view.aspect());
        self.viewport.take_pointer(ui, &area, model, &mut canvas.renderer, &self.view)?;
        model.camera.update(self.view.aspect());
        let viewpoint = *self.view.viewpoint.insert(model.viewpoint());
        self.view.ground_level = (!model.bounds.is_empty()).then_some(model.bounds.min[1]);
        let drawn = canvas.draw(
            area.corner,
            &model.figures(),
            model.outlined().as_slice(),
            &self.view,
            self.guides.grid(model),
        );
        // Debug views, the skeleton and the grid are the rasteriser's.
        let is_shaded = self.shown_property.is_none() && self.guides.grid(model).is_none();
        if self.opening.options.trace
            && is_shaded
            && drawn.is_ok()
            && canvas.refine(&model.figures(), &self.view, &self.opening.options.tracing)?
        {
            ui.ctx().request_repaint();
        }
        self.guides.draw(&ui.painter_at(area.rect), model, &viewpoint, captions);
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
