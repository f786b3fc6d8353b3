//! A device, and the jobs that draw a loaded model with it.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use maquette::{Error, GpuOptions, OptionValue, RenderOptions, Scene, codes};
use pyo3::prelude::*;
use serde_json::json;

use crate::errors::catching;
use crate::files::rendered_json;
use crate::frames::{Arrays, Stacks};
use crate::model::Model;
use crate::options::{Words, parse};
use crate::pose::Pose;
use crate::work::{self, Control};

/// The renderers of one device that no job is using. Threads each get a sibling where that lets them draw at once, and
/// otherwise take turns at the first.
struct Device {
    options: GpuOptions,
    first: Mutex<Option<Seat>>,
    /// Makes the siblings. It never draws, so it is free while the first does.
    parent: Mutex<Option<maquette::Renderer>>,
    siblings: Mutex<Vec<Seat>>,
}

/// A renderer that keeps the scenes of its last job only, so that its memory does not grow.
struct Seat {
    renderer: maquette::Renderer,
    scenes: Vec<Scene>,
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Seat {
    fn new(renderer: maquette::Renderer) -> Self {
        Self { renderer, scenes: Vec::new() }
    }

    fn run<T>(&mut self, scenes: Vec<Scene>, job: impl Job<T>) -> Result<T, Error> {
        for old in self.scenes.iter().filter(|old| !scenes.iter().any(|new| new.is_same(old))) {
            self.renderer.remove(old);
        }
        self.scenes = scenes;
        catching(|| job(&mut self.renderer))
    }
}

trait Job<T>: FnOnce(&mut maquette::Renderer) -> Result<T, Error> {}
impl<T, F: FnOnce(&mut maquette::Renderer) -> Result<T, Error>> Job<T> for F {}

/// Whether the device cannot be trusted after this outcome, so that the next job must open a new one.
fn spoils<T>(outcome: &Result<T, Error>) -> bool {
    matches!(
        outcome.as_ref().err().and_then(Error::code),
        Some(codes::GPU_FAILED | codes::OUT_OF_MEMORY | codes::CRASHED)
    )
}

impl Device {
    fn run<T>(&self, scenes: Vec<Scene>, job: impl Job<T>) -> Result<T, Error> {
        let mut first = match self.first.try_lock() {
            Ok(first) => first,
            Err(_) if let Some(mut sibling) = self.sibling() => {
                let outcome = sibling.run(scenes, job);
                if spoils(&outcome) {
                    self.forget_siblings();
                } else {
                    lock(&self.siblings).push(sibling);
                }
                return outcome;
            }
            Err(_) => lock(&self.first),
        };
        let mut seat = first.take().map_or_else(|| self.open(), Ok)?;
        let outcome = seat.run(scenes, job);
        if spoils(&outcome) {
            self.forget_siblings();
        } else {
            *first = Some(seat);
        }
        outcome
    }

    fn open(&self) -> Result<Seat, Error> {
        let mut parent = lock(&self.parent);
        let renderer = maquette::Renderer::new(&self.options)?;
        *parent = renderer.sibling();
        Ok(Seat::new(renderer))
    }

    fn sibling(&self) -> Option<Seat> {
        let idle = lock(&self.siblings).pop();
        idle.or_else(|| lock(&self.parent).as_ref()?.sibling().map(Seat::new))
    }

    fn forget_siblings(&self) {
        lock(&self.siblings).clear();
        *lock(&self.parent) = None;
    }
}

/// It opens its device in its first job.
#[pyclass(frozen, module = "maquette._native")]
pub struct Renderer(ManuallyDrop<Arc<Device>>);

impl Drop for Renderer {
    fn drop(&mut self) {
        if !work::has_inherited_driver() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}

impl Renderer {
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        scenes: Vec<Scene>,
        listener: Option<Bound<PyAny>>,
        job: impl FnOnce(&mut maquette::Renderer, &Control) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let device = Arc::clone(&self.0);
        work::draw(py, listener.as_ref(), move |control| {
            device.run(scenes, |renderer: &mut maquette::Renderer| job(renderer, control))
        })
    }
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(options: Words) -> PyResult<Self> {
        let (first, parent, siblings) = Default::default();
        Ok(Self(ManuallyDrop::new(Arc::new(Device { options: parse(&options)?, first, parent, siblings }))))
    }

    /// The adapter's name, its API, and whether it is a software rasteriser.
    fn adapter(&self, py: Python) -> PyResult<(String, String, bool)> {
        let adapter = self.run(py, Vec::new(), None, |renderer, _| Ok(renderer.adapter().clone()))?;
        Ok((adapter.name, adapter.backend.text(), adapter.is_software))
    }

    /// The arrays of all frames, and the rest of the result as JSON.
    fn render(
        &self,
        py: Python,
        pose: &Pose,
        options: Words,
        listener: Option<Bound<PyAny>>,
    ) -> PyResult<(Arrays, String)> {
        let (pose, options) = (pose.0.clone(), parse::<RenderOptions>(&options)?);
        self.run(py, vec![pose.scene().clone()], listener, move |renderer, control| {
            let mut stacks = Stacks::default();
            let rendered = maquette::render_pose(renderer, &pose, &options, &mut stacks, control.progress())?;
            Ok((stacks.into_arrays(&rendered), rendered_json(&rendered)))
        })
    }

    fn save(
        &self,
        py: Python,
        model: &Model,
        pose: &Pose,
        output: PathBuf,
        options: Words,
        listener: Option<Bound<PyAny>>,
    ) -> PyResult<String> {
        let (pose, source, options) = (pose.0.clone(), model.source.clone(), parse::<RenderOptions>(&options)?);
        self.run(py, vec![pose.scene().clone()], listener, move |renderer, control| {
            let rendered =
                maquette::save_pose(renderer, &pose, output, &options, source.as_deref(), control.progress())?;
            Ok(rendered_json(&rendered))
        })
    }

    fn pick(&self, py: Python, pose: &Pose, pixel: [u32; 2], options: Words) -> PyResult<String> {
        let (pose, options) = (pose.0.clone(), parse::<RenderOptions>(&options)?);
        self.run(py, vec![pose.scene().clone()], None, move |renderer, _| {
            Ok(json!(maquette::pick_pose(renderer, &pose, &options, pixel)?).to_string())
        })
    }

    fn compare_pictures(&self, py: Python, first: &Model, second: &Model, threshold: Option<f32>) -> PyResult<String> {
        let mut options = maquette::PictureOptions::default();
        options.threshold = threshold;
        let (first, second) = (first.scene.clone(), second.scene.clone());
        self.run(py, vec![first.clone(), second.clone()], None, move |renderer, control| {
            Ok(json!(maquette::compare_pictures(renderer, &first, &second, &options, control.progress())?).to_string())
        })
    }
}
