//! What a batch does, and to which models.

use std::path::{Path, PathBuf};
use std::time::Duration;

use maquette_io::FileFormat;
use maquette_scene::Error;

use crate::jobs::convert::options::ConvertOptions;
use crate::jobs::gate::{CheckOptions, Gate};
use crate::jobs::load_options::LoadOptions;
#[cfg(feature = "render")]
use crate::jobs::render::{options::RenderOptions, values::PictureFormat};
use crate::jobs::settings::{Changes, OptionValue, Settings, fingerprint, invalid};

/// What a [`Batch`] does to each model.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a batch has only one")]
pub enum Task {
    /// Draws it. `a/Box.glb` becomes `a/Box.glb.png`.
    #[cfg(feature = "render")]
    Render(RenderOptions),
    /// Converts it. `a/Box.fbx` becomes `a/Box.glb`, or `a/Box.fbx.glb` if two models would have that name.
    Convert(ConvertOptions),
    /// Checks it. A model fails if one of its findings is an error.
    Check(CheckOptions),
    /// Reads it, and reports its [`Facts`](crate::Facts).
    Describe(LoadOptions),
}

/// A task for every model below a folder, or of a list. [`Batch::run`] runs it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// What to do to each model.
    pub task: Task,
    /// The folder that is searched for models, or that the paths of `list` are relative to.
    pub input: PathBuf,
    /// The models, in place of all that are below `input`. A folder among them stands for its models. See [`parse_list`](crate::parse_list).
    pub list: Option<Vec<String>>,
    /// If this is not empty, takes only the models that have one of these extensions, also from archives.
    pub only: Vec<String>,
    /// The folder for the results and for `report.jsonl`. Only checking and describing can do without one.
    pub output: Option<PathBuf>,
    /// Skips the models that the report has as done with the same options, and whose inputs have not changed.
    pub resume: bool,
    /// With `(i, n)`, takes only every nth model. `i` may count from 0 or from 1.
    pub shard: Option<(usize, usize)>,
    /// Gives up on a model after this long. The default is 300 seconds for rendering, and no limit otherwise.
    pub time_limit: Option<Duration>,
    /// The number of models in flight, which bounds memory. The default is one for each core, and for rendering from
    /// 2 to 16.
    pub jobs: Option<usize>,
    /// Also writes `index.html`, to look through the results.
    pub page: bool,
    /// Lets a conversion replace models in the output folder that no earlier run wrote, and a WebDataset replace shards
    /// that hold other models.
    pub overwrite: bool,
    /// The number of models in each shard of a WebDataset. The default is 100.
    pub models_per_shard: usize,
}

impl Batch {
    /// A batch of every model below `input`, whose results go to `output`.
    pub fn new(task: Task, input: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        let (input, output) = (input.into(), Some(output.into()));
        let time_limit = task.is_rendering().then_some(Duration::from_secs(300));
        Self {
            task,
            input,
            list: None,
            only: Vec::new(),
            output,
            resume: false,
            shard: None,
            time_limit,
            jobs: None,
            page: false,
            overwrite: false,
            models_per_shard: 100,
        }
    }

    pub(super) fn job_count(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        self.jobs.unwrap_or(if self.task.is_rendering() { cores.clamp(2, 16) } else { cores }).max(1)
    }
}

impl Task {
    pub(super) fn name(&self) -> &'static str {
        match self {
            #[cfg(feature = "render")]
            Self::Render(_) => "render",
            Self::Convert(_) => "convert",
            Self::Check(_) => "check",
            Self::Describe(_) => "info",
        }
    }

    fn is_rendering(&self) -> bool {
        self.name() == "render"
    }

    pub(super) fn load(&self) -> &LoadOptions {
        match self {
            #[cfg(feature = "render")]
            Self::Render(options) => &options.load,
            Self::Convert(options) => &options.load,
            Self::Check(options) => &options.load,
            Self::Describe(options) => options,
        }
    }

    /// The task for the model at `entry` of an archive.
    pub(super) fn for_archive_entry(&self, entry: &str) -> Self {
        let mut task = self.clone();
        let load = match &mut task {
            #[cfg(feature = "render")]
            Self::Render(options) => &mut options.load,
            Self::Convert(options) => &mut options.load,
            Self::Check(options) => &mut options.load,
            Self::Describe(options) => options,
        };
        load.archive_entry = Some(entry.into());
        task
    }

    /// The files that the options name, and that shape every result.
    pub(super) fn named_files(&self) -> Vec<&Path> {
        match self {
            #[cfg(feature = "render")]
            Self::Render(options) => options.named_files().collect(),
            Self::Convert(options) => {
                options.animations.iter().chain(&options.clips.bone_map).map(PathBuf::as_path).collect()
            }
            Self::Check(options) => options.rules.as_deref().into_iter().collect(),
            Self::Describe(_) => Vec::new(),
        }
    }

    pub(super) fn is_dataset(&self) -> bool {
        match self {
            #[cfg(feature = "render")]
            Self::Render(options) => options.is_dataset(),
            _ => false,
        }
    }

    /// The extension of the results, or nothing for a task that writes none.
    pub(super) fn format(&self) -> String {
        match self {
            #[cfg(feature = "render")]
            Self::Render(options) => options.extension(),
            Self::Convert(options) => options.format.unwrap_or(FileFormat::Glb).text(),
            Self::Check(_) | Self::Describe(_) => String::new(),
        }
    }

    /// The task, validated, and in the one form that all tasks with the same effect have.
    pub(super) fn normalised(&self) -> Result<Self, Error> {
        let mut task = self.clone();
        match &mut task {
            #[cfg(feature = "render")]
            Self::Render(options) => {
                *options = options.for_format(options.format.unwrap_or(PictureFormat::Png))?;
                options.format.take_if(|format| *format == PictureFormat::Png);
                (options.rest_if_static, options.overwrite) = (false, false);
                if options.random.name.is_some() {
                    return Err(invalid("each of many models is named by its own path, so they take no name"));
                }
                if options.format.is_some_and(PictureFormat::is_video) {
                    crate::jobs::sinks::video::require_ffmpeg()?;
                }
            }
            Self::Convert(options) => {
                options.format.take_if(|format| *format == FileFormat::Glb);
                options.overwrite = false;
                options.validate(options.format.unwrap_or(FileFormat::Glb))?;
            }
            Self::Check(options) => drop(Gate::new(options)?),
            Self::Describe(_) => {}
        }
        Ok(task)
    }

    pub(super) fn changes(&self) -> Changes {
        match self {
            #[cfg(feature = "render")]
            Self::Render(options) => options.changes(),
            Self::Convert(options) => options.changes(),
            Self::Check(options) => options.changes(),
            Self::Describe(options) => options.changes(),
        }
    }

    /// The `options` of a report's line. A pool of environments adds a digest of the names and sizes of its files, since
    /// each of them shifts what is chosen from it.
    pub(super) fn fingerprint(&self) -> Result<String, Error> {
        let text = fingerprint(&self.changes());
        #[cfg(feature = "render")]
        if let Self::Render(options) = self
            && !options.random.environments.is_empty()
        {
            let pool = crate::jobs::render::lighting::pool(&options.random.environments)?;
            let label =
                |path: &PathBuf| format!("{:?} {}", path.file_name(), path.metadata().map_or(0, |file| file.len()));
            let digest = maquette_scene::random::Random::new(0, &[&pool.iter().map(label).collect::<String>()]).bits();
            return Ok(format!("{text} (pool {digest:016x})"));
        }
        Ok(text)
    }

    pub(super) fn from_changes(name: &str, changes: &Changes) -> Result<Self, Error> {
        match name {
            #[cfg(feature = "render")]
            "render" => Settings::from_changes(changes).map(Self::Render),
            "convert" => Settings::from_changes(changes).map(Self::Convert),
            "check" => Settings::from_changes(changes).map(Self::Check),
            "info" => Settings::from_changes(changes).map(Self::Describe),
            _ => Err(invalid(format!("the worker was built without the task {name}"))),
        }
    }
}
