//! The sink that writes frames to files.

use std::path::{Path, PathBuf};

use maquette_io::{Inputs, Naming, OutputFile};
use maquette_scene::Error;

use super::animated_webp::AnimatedWebp;
use super::gif::{Gif, PALETTE_PREVIEWS};
use super::layer_files::LayerFiles;
use super::movie::{Movie, apng};
use super::names::{Names, Numbering};
use super::stills::Stills;
use super::video::{Video, require_ffmpeg};
use super::webdataset::{Samples, Shard};
use crate::jobs::file_names::FileNames;
use crate::jobs::guard;
use crate::jobs::render::frame::{Frame, FrameSink, Rendered, Sequence};
use crate::jobs::render::options::RenderOptions;
use crate::jobs::render::values::{Layout, PictureFormat};
use crate::jobs::series::Series;

/// Writes frames to files, each whole or not at all, and makes their folder if it is missing.
///
/// One picture or a movie goes to the output path itself. Several pictures are numbered, so `run.png` becomes
/// `run.000.png`, `run.001.png` and so on. Other layers get names such as `run.000.depth.npy`, and a job with views or
/// layers also writes its cameras and object ids to `run.json`. With another [`Layout`], the output is a folder or a tar
/// file. The frames and layers that an earlier job left at the same output are removed, unless they were changed since.
/// A file that no such job wrote is not replaced, unless it is the output itself or [`RenderOptions::overwrite`] is set.
/// If a job draws all variants, each gets its name after the output's stem, as in `chair.Red_velvet.png`.
pub struct FileSink {
    output: PathBuf,
    naming: Naming,
    /// The model and its inputs, which must not be replaced.
    spared: Option<(PathBuf, Inputs)>,
    /// Whether the caller records the written files itself, as a batch does in its report.
    is_recorded: bool,
    variants: FileNames,
    /// Where the frames of the current sequence go, and whether it is the last.
    target: Option<(Target, bool)>,
    /// The one tar file that all sequences of a WebDataset go to.
    shard: Option<Shard>,
    series: Option<Series>,
    /// The files of all sequences, and how many of them are in the series and in the job's outputs already.
    written: Vec<PathBuf>,
    listed: usize,
    reported: usize,
}

enum Target {
    Movie(PathBuf, OutputFile, Box<dyn Movie>),
    Stills(Stills),
    Samples(Samples),
}

impl FileSink {
    /// The extension of `output` gives the format, which is otherwise PNG.
    pub fn new(output: impl Into<PathBuf>, naming: Naming) -> Self {
        // A slash at the end of a folder's name is dropped.
        let output = output.into().components().collect();
        let (spared, is_recorded, variants, target, shard, series, written, listed, reported) = Default::default();
        Self { output, naming, spared, is_recorded, variants, target, shard, series, written, listed, reported }
    }

    pub(crate) fn recorded_by_caller(self) -> Self {
        Self { is_recorded: true, ..self }
    }

    pub(crate) fn sparing(self, model: &Path, inputs: Inputs) -> Self {
        Self { spared: Some((model.into(), inputs)), ..self }
    }

    /// `options` with the format and the layout that the output's name gives.
    fn options_for(&self, options: &RenderOptions) -> Result<RenderOptions, Error> {
        let named = PictureFormat::of(&self.output);
        let is_tar = self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tar"));
        if is_tar || options.layout != Layout::Files {
            return options.for_output(&self.output);
        }
        let named = named.unwrap_or(PictureFormat::Png);
        options.for_format(options.format.filter(|asked| asked.extension() == named.extension()).unwrap_or(named))
    }

    /// Whether the output's name is the model's whole name with an extension, so that the files belong to that model.
    fn is_named_after_model(&self) -> bool {
        self.is_recorded || self.spared.as_ref().is_some_and(|(model, _)| model.file_name() == self.output.file_stem())
    }

    fn spare_inputs(&self, outputs: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
        self.spared.as_ref().map_or(Ok(()), |(model, inputs)| guard::spare_inputs(model, inputs, outputs))
    }

    /// Where the sequence of a variant goes, and who named that.
    fn output_for(&self, variant: Option<String>, options: &RenderOptions) -> (PathBuf, Naming) {
        let Some(variant) = variant else { return (self.output.clone(), self.naming) };
        if options.layout.is_folder() {
            return (self.output.join(variant), Naming::Derived);
        }
        let stem = if PictureFormat::of(&self.output).is_some() {
            self.output.with_extension("")
        } else {
            self.output.clone()
        };
        (stem.with_added_extension(variant).with_added_extension(options.extension()), Naming::Derived)
    }

    fn start_movie(
        &self,
        path: PathBuf,
        naming: Naming,
        format: PictureFormat,
        sequence: &Sequence,
    ) -> Result<Target, Error> {
        if format.is_video() {
            require_ffmpeg()?;
        }
        self.spare_inputs([path.clone()])?;
        path.parent().map_or(Ok(()), guard::make_folder)?;
        let output = OutputFile::new(&path, naming)?;
        let file = output.writer()?;
        let start = || -> std::io::Result<Box<dyn Movie>> {
            Ok(match format {
                PictureFormat::Gif => Box::new(Gif::new(file, sequence)?),
                PictureFormat::Apng => Box::new(apng(file, sequence)?),
                PictureFormat::AnimatedWebp => Box::new(AnimatedWebp::new(file, sequence)?),
                _ => Box::new(Video::new(file, sequence, format)?),
            })
        };
        let movie = start().map_err(|cause| output.error(&cause))?;
        Ok(Target::Movie(path, output, movie))
    }

    /// Adds the files that were written since the last call to the series, if the job writes several.
    fn list_written(&mut self) -> Result<(), Error> {
        let fresh = &self.written[std::mem::replace(&mut self.listed, self.written.len())..];
        self.series.iter_mut().filter(|series| series.has_several_files).try_for_each(|series| series.add(fresh))
    }
}

impl FrameSink for FileSink {
    fn previews(&self) -> usize {
        if PictureFormat::of(&self.output) == Some(PictureFormat::Gif) { PALETTE_PREVIEWS } else { 0 }
    }

    fn begin(&mut self, sequence: &Sequence) -> Result<(), Error> {
        let options = self.options_for(sequence.options)?;
        let (files, format) = (LayerFiles::new(&options), options.format.unwrap_or(PictureFormat::Png));
        let variant = sequence.variant.map(|variant| self.variants.next(variant));
        let is_numbered = options.layout.is_folder() || !sequence.options.is_one_frame() && !format.is_movie();
        let target = if options.layout == Layout::WebDataset {
            if self.shard.is_none() {
                self.spare_inputs([self.output.clone()])?;
                self.output.parent().map_or(Ok(()), guard::make_folder)?;
                self.shard = Some(Shard::new(&self.output, self.naming)?);
            }
            Target::Samples(Samples::new(sequence, files, variant))
        } else {
            let (output, naming) = self.output_for(variant, &options);
            let job = (if sequence.variant.is_some() { "/variants" } else { "" }, is_numbered);
            let has_several = is_numbered || sequence.variant.is_some() || options.is_dataset();
            let mut series = self
                .series
                .take()
                .unwrap_or_else(|| Series::new(&self.output, job, options.layout.is_folder(), has_several));
            let is_guarded = series.has_several_files && !self.is_named_after_model();
            let admit = |paths: &[PathBuf]| if is_guarded && !options.overwrite { series.admit(paths) } else { Ok(()) };
            let (target, derived) = if format.is_movie() {
                let derived = vec![output.clone()];
                admit(&derived)?;
                (self.start_movie(output, naming, format, sequence)?, derived)
            } else {
                let names = Names { output, files, numbering: is_numbered.then(|| Numbering::new(sequence)) };
                let stills = Stills::new(names, naming, sequence);
                let derived = if is_guarded { stills.derived_paths() } else { Vec::new() };
                self.spare_inputs(stills.paths())?;
                admit(&derived)?;
                stills.prepare()?;
                (Target::Stills(stills), derived)
            };
            if is_guarded {
                series.claim(&derived)?;
            }
            self.series = Some(series);
            target
        };
        self.target = Some((target, sequence.is_last));
        Ok(())
    }

    fn frame(&mut self, frame: Frame) -> Result<(), Error> {
        match self.target.as_mut().map(|(target, _)| target) {
            Some(Target::Movie(_, file, movie)) => frame
                .color
                .iter()
                .try_for_each(|picture| movie.add(frame.index, picture))
                .map_err(|cause| file.error(&cause)),
            Some(Target::Samples(samples)) => self.shard.iter_mut().try_for_each(|shard| shard.add(samples, &frame)),
            Some(Target::Stills(stills)) => stills.add(&frame, &mut self.written).and(self.list_written()),
            None => Err(Error::new("a frame came before its sequence began")),
        }
    }

    fn finish(&mut self, rendered: &mut Rendered) -> Result<(), Error> {
        let Some((target, is_last)) = self.target.take() else { return Ok(()) };
        match target {
            Target::Movie(path, file, movie) => {
                movie.finish().map_err(|cause| file.error(&cause))?;
                file.commit()?;
                self.written.push(path);
                self.list_written()?;
            }
            Target::Stills(stills) => stills.finish(rendered, &mut self.written).and(self.list_written())?,
            Target::Samples(_) => {}
        }
        if let Some(shard) = self.shard.take_if(|_| is_last) {
            shard.finish()?;
            self.written.push(self.output.clone());
        }
        if let Some(series) = self.series.take_if(|_| is_last) {
            series.finish(&self.written, !self.is_recorded)?;
        }
        rendered.outputs.extend_from_slice(&self.written[std::mem::replace(&mut self.reported, self.written.len())..]);
        if is_last {
            self.variants = FileNames::default();
            (self.written, self.listed, self.reported) = Default::default();
        }
        Ok(())
    }
}
