//! The sink that writes frames to files, and the names of those files.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use maquette_io::{Inputs, Naming, OutputFile};
use maquette_scene::Error;

use super::animated_webp::AnimatedWebp;
use super::dataset::Dataset;
use super::gif::{Gif, PALETTE_PREVIEWS};
use super::images::{write_color, write_grey, write_npy, write_rgba};
use super::movie::{Movie, apng};
use super::series::Series;
use super::video::{Video, require_ffmpeg};
use crate::jobs::guard;
use crate::jobs::render::frame::{Frame, FrameSink, Rendered, Sequence};
use crate::jobs::render::values::{Layer, PictureFormat};
use crate::jobs::settings::OptionValue;

/// Writes frames to files, each whole or not at all, and makes their folder if it is missing.
///
/// One picture or a movie goes to the output path itself. Several pictures are numbered, so `run.png` becomes
/// `run.000.png`, `run.001.png` and so on. Other layers get names such as `run.000.depth.npy`, and a job with views or
/// layers also writes its cameras and object ids to `run.json`. The frames and layers that an earlier job left at the
/// same output are removed, unless they were changed since. If a job draws all variants, each gets its name after the
/// output's stem, as in `chair.Red_velvet.png`.
pub struct FileSink {
    /// The output that was asked for, and the lower-case names that its variants have taken.
    asked: (PathBuf, HashSet<String>),
    output: PathBuf,
    naming: Naming,
    format: PictureFormat,
    /// The model and its inputs, which must not be replaced.
    spared: Option<(PathBuf, Inputs)>,
    size: [u32; 2],
    /// The number of digits in a file's name, if the frames are numbered.
    digits: Option<usize>,
    movie: Option<(OutputFile, Box<dyn Movie>)>,
    dataset: Option<Dataset>,
    series: Option<Series>,
    /// Whether the caller records the written files itself, as a batch does in its report.
    is_recorded: bool,
    written: Vec<PathBuf>,
}

impl FileSink {
    /// The extension of `output` gives the format, which is otherwise PNG.
    pub fn new(output: impl Into<PathBuf>, naming: Naming) -> Self {
        let output = output.into();
        let format = PictureFormat::of(&output).unwrap_or(PictureFormat::Png);
        let (spared, digits, movie, dataset, series, written) = (None, None, None, None, None, Vec::new());
        Self {
            asked: (output.clone(), HashSet::new()),
            output,
            naming,
            format,
            spared,
            size: [0; 2],
            digits,
            movie,
            dataset,
            series,
            is_recorded: false,
            written,
        }
    }

    pub(crate) fn recorded_by_caller(self) -> Self {
        Self { is_recorded: true, ..self }
    }

    fn writes_several_files(&self) -> bool {
        self.digits.is_some() || self.dataset.is_some()
    }

    pub(crate) fn sparing(self, model: &Path, inputs: Inputs) -> Self {
        Self { spared: Some((model.into(), inputs)), ..self }
    }

    pub(crate) fn in_format(self, format: Option<PictureFormat>) -> Self {
        Self { format: format.unwrap_or(self.format), ..self }
    }

    /// Sends the next sequence to files that are named after `variant`.
    fn name_after(&mut self, variant: &str) {
        let (asked, taken) = &mut self.asked;
        let plain = |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
        let mut name: String = variant.chars().take(40).map(plain).collect();
        while name.is_empty() || !taken.insert(name.to_lowercase()) {
            name += &format!("_{}", taken.len());
        }
        let stem = if PictureFormat::of(&asked).is_some() { asked.with_extension("") } else { asked.clone() };
        (self.output, self.naming) = (self.format.append_to(stem.with_added_extension(name)), Naming::Derived);
    }

    fn start_movie(&self, file: io::BufWriter<std::fs::File>, sequence: &Sequence) -> io::Result<Box<dyn Movie>> {
        Ok(match self.format {
            PictureFormat::Gif => Box::new(Gif::new(file, sequence)?),
            PictureFormat::Apng => Box::new(apng(file, sequence)?),
            PictureFormat::AnimatedWebp => Box::new(AnimatedWebp::new(file, sequence)?),
            format => Box::new(Video::new(file, sequence, format)?),
        })
    }

    /// Where `layer` of frame `index` goes.
    fn path(&self, index: usize, layer: Layer) -> PathBuf {
        let ending = match layer {
            Layer::Color if self.digits.is_none() => return self.output.clone(),
            Layer::Color => self.format.extension(),
            Layer::Depth | Layer::Ids => layer.text() + ".npy",
            Layer::Normals | Layer::BaseColor | Layer::Mask => layer.text() + ".png",
        };
        let number = self.digits.map_or(String::new(), |digits| format!("{index:0digits$}."));
        self.output.with_extension(number + &ending)
    }

    fn write_layers(&mut self, frame: &Frame) -> Result<Vec<PathBuf>, Error> {
        let (size, mut paths) = (self.size, Vec::new());
        let mut path = |layer| paths.push_mut(self.path(frame.index, layer)).clone();
        if let Some(picture) = &frame.color {
            let naming = if self.digits.is_some() { Naming::Derived } else { self.naming };
            write_color(&path(Layer::Color), naming, self.format, picture, frame.linear.as_ref())?;
        }
        if let Some(depths) = &frame.depth {
            write_npy(&path(Layer::Depth), size, "<f4", depths.iter().map(|depth| depth.to_le_bytes()))?;
        }
        if let Some(normals) = &frame.normals {
            let encode = |normal: &[f32; 3]| {
                let [x, y, z] = normal.map(|along| (along * 127.5 + 128.0) as u8);
                if *normal == [0.0; 3] { [0; 4] } else { [x, y, z, u8::MAX] }
            };
            let texels: Vec<[u8; 4]> = normals.iter().map(encode).collect();
            write_rgba(&path(Layer::Normals), Naming::Derived, PictureFormat::Png, size, texels.as_flattened())?;
        }
        if let Some(colors) = &frame.base_color {
            write_rgba(&path(Layer::BaseColor), Naming::Derived, PictureFormat::Png, size, colors.as_flattened())?;
        }
        if let Some(mask) = &frame.mask {
            write_grey(&path(Layer::Mask), size, mask)?;
        }
        if let Some(ids) = &frame.ids {
            write_npy(&path(Layer::Ids), size, "<u4", ids.iter().map(|id| id.to_le_bytes()))?;
        }
        Ok(paths)
    }
}

impl FrameSink for FileSink {
    fn previews(&self) -> usize {
        if self.format == PictureFormat::Gif { PALETTE_PREVIEWS } else { 0 }
    }

    fn begin(&mut self, sequence: &Sequence) -> Result<(), Error> {
        let options = sequence.options;
        self.format =
            options.format.filter(|asked| asked.extension() == self.format.extension()).unwrap_or(self.format);
        options.for_format(self.format)?;
        if self.format.is_video() {
            require_ffmpeg()?;
        }
        sequence.variant.into_iter().for_each(|variant| self.name_after(variant));
        let is_numbered = !options.is_one_frame() && !self.format.is_movie();
        self.size = options.size;
        self.digits = is_numbered.then(|| (sequence.frames - 1).to_string().len().max(3));
        if let Some((model, inputs)) = &self.spared {
            let layers = if options.layers.is_empty() { &[Layer::Color] } else { &options.layers[..] };
            let frames = 0..if is_numbered { sequence.frames } else { 1 };
            let paths = frames.flat_map(|index| layers.iter().map(move |&layer| (index, layer)));
            let description = options.is_dataset().then(|| self.output.with_extension("json"));
            guard::spare_inputs(model, inputs, paths.map(|(index, layer)| self.path(index, layer)).chain(description))?;
        }
        self.dataset = options.is_dataset().then(|| Dataset::new(&self.output, self.size)).transpose()?;
        self.output.parent().map_or(Ok(()), guard::make_folder)?;
        self.series = Some(Series::new(&self.output, is_numbered));
        if self.format.is_movie() {
            let file = OutputFile::new(&self.output, self.naming)?;
            let movie = self.start_movie(file.writer()?, sequence).map_err(|cause| file.error(&cause))?;
            self.movie = Some((file, movie));
        }
        Ok(())
    }

    fn frame(&mut self, frame: Frame) -> Result<(), Error> {
        if let Some(((file, movie), picture)) = self.movie.as_mut().zip(frame.color.as_ref()) {
            return movie.add(frame.index, picture).map_err(|cause| file.error(&cause));
        }
        let paths = self.write_layers(&frame)?;
        self.dataset.iter_mut().for_each(|dataset| dataset.add_view(&frame, &paths));
        if self.writes_several_files() {
            self.series.iter_mut().try_for_each(|series| series.add(&paths))?;
        }
        self.written.extend(paths);
        Ok(())
    }

    fn finish(&mut self, rendered: &mut Rendered) -> Result<(), Error> {
        let stays_listed = self.writes_several_files() && !self.is_recorded;
        if let Some((file, movie)) = self.movie.take() {
            movie.finish().map_err(|cause| file.error(&cause))?;
            file.commit()?;
            self.written.push(self.output.clone());
        }
        if let Some(dataset) = self.dataset.take() {
            dataset.write(rendered)?;
            self.written.push(dataset.path);
        }
        self.series.take().map_or(Ok(()), |series| series.finish(&self.written, stays_listed))?;
        rendered.outputs.append(&mut self.written);
        Ok(())
    }
}
