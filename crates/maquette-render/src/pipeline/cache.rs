//! The cache of pipelines. Each is built on first use, and shared by all draws that differ only in their data.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use maquette_scene::{Error, parallel};
use rustc_hash::FxHashMap;

use super::fullscreen::screen_pipeline;
use super::keys::{Phase, PipelineKey, Program, ProgramId, ScreenKey, Sides, Stage};
use super::layouts::Layouts;
use super::mesh::{self, Pipeline};
use crate::device::adapter::Backend;
use crate::device::gpu::Gpu;
use crate::shaders::compose;

#[derive(Default)]
pub(crate) struct Pipelines {
    programs: Vec<Program>,
    program_ids: FxHashMap<Program, ProgramId>,
    indices: FxHashMap<PipelineKey, usize>,
    requested: Vec<PipelineKey>,
    pub built: Vec<Pipeline>,
    /// Those that are not yet in `screens` are requested.
    screen_keys: Vec<ScreenKey>,
    pub screens: Vec<wgpu::RenderPipeline>,
    shared: Arc<Shared>,
}

/// The shader modules and pipelines that sibling renderers share.
#[derive(Default)]
struct Shared {
    modules: SharedCache<String, wgpu::ShaderModule>,
    pipelines: SharedCache<SharedKey, Result<Pipeline, Error>>,
    screens: Mutex<Vec<(ScreenKey, wgpu::RenderPipeline)>>,
}

/// A [`PipelineKey`] with the program itself, whose id differs between renderers.
type SharedKey = (Program, Stage, Phase, Sides, bool);

/// An index into [`Pipelines::screens`].
#[derive(Clone, Copy)]
pub(crate) struct ScreenId(pub usize);

type SharedCache<K, V> = Mutex<FxHashMap<K, Arc<OnceLock<V>>>>;

/// The map is not locked while a value is built, so only threads that want the same key wait for each other.
fn get_or_build<K: Eq + Hash, V: Clone>(cache: &SharedCache<K, V>, key: K, build: impl FnOnce() -> V) -> V {
    let slot = cache.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    slot.get_or_init(build).clone()
}

impl Pipelines {
    pub fn sibling(&self) -> Self {
        Self { shared: self.shared.clone(), ..Self::default() }
    }

    pub fn program(&mut self, program: Program) -> ProgramId {
        *self.program_ids.entry(program).or_insert_with_key(|program| {
            self.programs.push(program.clone());
            ProgramId(self.programs.len() as u32 - 1)
        })
    }

    /// The index that the pipeline will have in `built` after the next [`Pipelines::build`].
    pub fn request(&mut self, key: PipelineKey) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.requested.push(key);
            self.built.len() + self.requested.len() - 1
        })
    }

    pub fn request_screen(&mut self, key: ScreenKey) -> ScreenId {
        ScreenId(self.screen_keys.iter().position(|known| *known == key).unwrap_or_else(|| {
            self.screen_keys.push(key);
            self.screen_keys.len() - 1
        }))
    }

    /// Builds what was requested, on all cores.
    pub fn build(&mut self, gpu: &Gpu, layouts: &mut Layouts) -> Result<(), Error> {
        let with_layout = |key: PipelineKey| {
            let program = &self.programs[key.program.0 as usize];
            (key, program, layouts.material(gpu, program.features.binding_kinds()))
        };
        let jobs: Vec<_> = self.requested.iter().copied().map(with_layout).collect();
        let (layouts, Shared { modules, pipelines, screens }) = (&*layouts, &*self.shared);
        let work = |job: usize| {
            let (key, program, material) = &jobs[job];
            get_or_build(pipelines, ((*program).clone(), key.stage, key.phase, key.sides, key.mirrored), || {
                let shader = compose::mesh_shader(program, key.stage, key.phase)?;
                let module = get_or_build(modules, shader.text.clone(), || compose::module(gpu, &shader.text));
                let lighting = matches!(key.stage, Stage::Color(_) | Stage::Peel).then_some(&layouts.lighting);
                let (material, deltas) =
                    (shader.has_material.then_some(material), shader.has_deltas.then_some(&layouts.deltas));
                let groups = [Some(&layouts.pass), lighting, material, deltas];
                Ok(mesh::build(gpu, key, &program.shape, &shader, &module, &groups))
            })
        };
        // OpenGL builds one at a time anyway, and is slow to move from thread to thread.
        let is_serial = gpu.adapter.backend == Backend::Gl;
        let meshes = || parallel::map(jobs.len(), if is_serial { jobs.len() } else { 1 }, work);
        let new_screens = &self.screen_keys[self.screens.len()..];
        let mut build_screens = || {
            let mut shared = screens.lock().unwrap_or_else(PoisonError::into_inner);
            new_screens.iter().try_for_each(|&key| {
                let known = shared.iter().position(|(known, _)| *known == key).unwrap_or(shared.len());
                if known == shared.len() {
                    shared.push((key, screen_pipeline(gpu, layouts, key)?));
                }
                self.screens.push(shared[known].1.clone());
                Ok(())
            })
        };
        let (screens, built) = match is_serial || new_screens.is_empty() {
            true => (build_screens(), meshes()),
            false => parallel::join(build_screens, meshes),
        };
        self.built.extend(built.into_iter().collect::<Result<Vec<_>, _>>()?);
        self.requested.clear();
        screens
    }
}
