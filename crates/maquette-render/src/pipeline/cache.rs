//! The cache of mesh pipelines. Each is built on first use, and shared by all draws that differ only in their data.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use maquette_scene::{Error, parallel};
use rustc_hash::FxHashMap;

use super::keys::{Phase, PipelineKey, Program, ProgramId, Sides, Stage};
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
    shared: Arc<Shared>,
}

/// The shader modules and pipelines that sibling renderers share.
#[derive(Default)]
struct Shared {
    modules: SharedCache<String, wgpu::ShaderModule>,
    pipelines: SharedCache<(Program, Stage, Phase, Sides, bool), Result<Pipeline, Error>>,
}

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

    /// Builds what was requested, on all cores.
    pub fn build(&mut self, gpu: &Gpu, layouts: &mut Layouts) -> Result<(), Error> {
        let with_layout = |key: PipelineKey| {
            let program = &self.programs[key.program.0 as usize];
            (key, program, layouts.material(gpu, program.features.binding_kinds()))
        };
        let jobs: Vec<_> = self.requested.iter().copied().map(with_layout).collect();
        let (layouts, Shared { modules, pipelines }) = (&*layouts, &*self.shared);
        let work = |job: usize| {
            let (key, program, material) = &jobs[job];
            get_or_build(pipelines, ((*program).clone(), key.stage, key.phase, key.sides, key.mirrored), || {
                let shader = compose::mesh_shader(program, key.stage, key.phase)?;
                let module = get_or_build(modules, shader.text.clone(), || compose::module(gpu, &shader.text));
                let lighting = matches!(key.stage, Stage::Color { .. }).then_some(&layouts.lighting);
                let (material, deltas) =
                    (shader.has_fragment.then_some(material), shader.has_deltas.then_some(&layouts.deltas));
                let groups = [Some(&layouts.pass), lighting, material, deltas];
                Ok(mesh::build(gpu, key, &program.shape, &shader, &module, &groups))
            })
        };
        // OpenGL builds one at a time anyway, and is slow to move from thread to thread.
        let per_task = if gpu.adapter.backend == Backend::Gl { jobs.len() } else { 1 };
        let built = parallel::map(jobs.len(), per_task, work).into_iter().collect::<Result<Vec<_>, _>>()?;
        self.built.extend(built);
        self.requested.clear();
        Ok(())
    }
}
