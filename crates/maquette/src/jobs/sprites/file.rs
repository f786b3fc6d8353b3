//! Draws a sprite sheet of a model's file, and writes it with its description.

use std::ops::ControlFlow;
use std::path::Path;

use maquette_io::{InputLog, Naming, OutputFile};
use maquette_render::Renderer;
use maquette_scene::Error;

use super::draw::render_sprites;
use super::options::SpriteOptions;
use super::sheet::SpriteSheet;
use crate::jobs::guard;
use crate::jobs::progress::Progress;
use crate::jobs::render::values::PictureFormat;
use crate::jobs::series::Series;
use crate::jobs::settings::invalid;
use crate::jobs::sinks::images::encode_color;

/// Draws a sprite sheet of the model at `model`. The atlas goes to `output`, a `.png` or a `.webp`, and its description to
/// the same name with `.json`. It never replaces an input, nor a description that no earlier run wrote.
pub fn render_sprites_file(
    model: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &SpriteOptions,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<SpriteSheet, Error> {
    let (model, output, log) = (model.as_ref(), output.as_ref(), InputLog::new());
    let format = PictureFormat::of(output).filter(|format| matches!(format, PictureFormat::Png | PictureFormat::Webp));
    let format = format.ok_or_else(|| invalid("a sprite sheet's name must end in .png or .webp"))?;
    options.validate()?;
    let (description, mut series) =
        ([output.with_extension("json")], Series::new(output, ("/sprites", false), false, true));
    let write = || {
        let scene = options.render.load.logging_loader(&log).load(model)?;
        options.render.named_files().for_each(|path| log.add_file(path));
        guard::spare_inputs(model, &log.inputs(), [output.to_owned(), description[0].clone()])?;
        if !options.render.overwrite {
            series.admit(&description)?;
        }
        let mut sheet = render_sprites(&mut Renderer::new(&options.render.gpu_options())?, &scene, options, progress)?;
        sheet.findings.splice(0..0, scene.findings.iter().cloned());
        guard::unchanged(&log)?;
        output.parent().map_or(Ok(()), guard::make_folder)?;
        let atlas = OutputFile::with(output, Naming::Given, |file| encode_color(file, format, &sheet.picture, None))?;
        let json = sheet.to_json(&output.file_name().unwrap_or_default().to_string_lossy());
        let json = OutputFile::with(&description[0], Naming::Derived, |file| file.write_all(json.as_bytes()))?;
        series.claim(&description)?;
        atlas.commit()?;
        json.commit()?;
        series.finish(&description, true).map(|()| sheet)
    };
    write().map_err(|error| guard::explain(error, &log, model))
}
