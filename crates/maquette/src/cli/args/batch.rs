//! The options of a run over many models.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use maquette::{Batch, Error, Task, parse_list};

use crate::cli::terminal::wrong_usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Many models")]
#[group(skip)]
pub struct BatchArgs {
    /// Take the models that this file lists, one a line and relative to FOLDER if that is given; - is standard input
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Take only the models with these extensions, also from archives
    #[arg(long, value_name = "EXTENSION,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Skip the models that the report has as done with the same options, and whose inputs have not changed
    #[arg(long)]
    resume: bool,
    /// Take only every Nth model, so that N runs with different values of I take them all
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Give up on a model after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// How many models are worked on at once [default: one for each core; for render, from 2 to 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Also write index.html, a page for looking through the results
    #[arg(long)]
    page: bool,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.ok_or("expected I/N, as in 1/4")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds: &f64| *seconds > 0.0);
    seconds.map(|seconds| Duration::from_secs_f64(seconds.min(1e9))).ok_or("expected a number above 0")
}

fn read_list(list: &Path) -> Result<Vec<String>, Error> {
    let mut bytes = Vec::new();
    let read = match list.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(list).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    let names = read.map_err(|cause| Error::new(format!("cannot be read: {cause}"))).and_then(|_| parse_list(&bytes));
    names.map_err(|error| error.in_file(list.display()))
}

impl BatchArgs {
    /// The one model that the command is for, or `None` if it is for a folder or a list.
    pub fn single_model<'a>(&self, input: Option<&'a Path>) -> Result<Option<&'a Path>, Error> {
        let is_used = self.resume
            || self.page
            || !self.only.is_empty()
            || self.shard.is_some()
            || self.time_limit.is_some()
            || self.jobs.is_some();
        match input.filter(|input| !input.is_dir() && self.list.is_none()) {
            Some(_) if is_used => Err(wrong_usage(
                "--only, --resume, --shard, --page, --jobs and --time-limit are for a folder or a --list",
            )),
            model => Ok(model),
        }
    }

    pub fn batch(&self, task: Task, input: Option<&Path>, output: Option<&Path>) -> Result<Batch, Error> {
        let mut batch = Batch::new(task, input.unwrap_or(Path::new("")), "");
        (batch.output, batch.list) = (output.map(Into::into), self.list.as_deref().map(read_list).transpose()?);
        (batch.resume, batch.shard, batch.page) = (self.resume, self.shard, self.page);
        (batch.time_limit, batch.jobs) = (self.time_limit.or(batch.time_limit), self.jobs.map(Into::into));
        batch.only.clone_from(&self.only);
        Ok(batch)
    }
}
