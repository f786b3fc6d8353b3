//! Opens the layers and packages that a stage names, and gathers sublayers into layer stacks.

use std::io;
use std::rc::Rc;

use maquette_scene::{Blob, Error, Finding, Severity, codes};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Source;
use crate::context::Context;
use crate::formats::format::Probe;
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::{Field, Layer, SPEC_BYTES, TimeMap};
use crate::formats::usd::package::Package;
use crate::formats::usd::signatures::{BINARY_SIGNATURE, TEXT_SIGNATURE, ZIP_SIGNATURE};
use crate::formats::usd::{usda, usdc};
use crate::memory::is_exhaustion;
use crate::source::{beside, is_absolute, normalize};

/// How deeply packages may lie inside packages.
const DEEPEST_PACKAGE: usize = 8;

/// Where a file is: in one of [`Layers::packages`], or else among the model's own files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub package: Option<usize>,
    pub path: String,
}

#[derive(Debug)]
pub struct OpenLayer {
    pub layer: Layer,
    pub location: Location,
}

/// A layer and its sublayers, strongest first. Each has the map from its time codes to those of the first.
pub(super) type Stack = Rc<[(Rc<OpenLayer>, TimeMap)]>;

pub(super) struct Layers<'a> {
    context: &'a Context<'a>,
    findings: &'a Findings,
    pub packages: Vec<Package<'a>>,
    /// How many packages lie around each, and its root layer.
    roots: Vec<(usize, String)>,
    opened_packages: FxHashMap<Location, usize>,
    layers: FxHashMap<Location, Option<Rc<OpenLayer>>>,
    stacks: FxHashMap<Location, Stack>,
}

impl<'a> Layers<'a> {
    pub fn new(context: &'a Context<'a>, findings: &'a Findings) -> Self {
        let (packages, roots, opened_packages, layers, stacks) = Default::default();
        Self { context, findings, packages, roots, opened_packages, layers, stacks }
    }

    /// The layer that the model's own file is, or that it holds.
    pub fn open_root(&mut self, bytes: &Blob) -> Result<Rc<OpenLayer>, Error> {
        let location = Location { package: None, path: self.context.model_name.into() };
        let layer = self.parse(bytes, location.clone())?;
        self.layers.insert(location, Some(layer.clone()));
        Ok(layer)
    }

    fn parse(&mut self, bytes: &Blob, location: Location) -> Result<Rc<OpenLayer>, Error> {
        let layer = if bytes.starts_with(BINARY_SIGNATURE) {
            usdc::parse(bytes, self.context)?
        } else if Probe::new(bytes, "").text.starts_with(TEXT_SIGNATURE) {
            usda::parse(bytes, self.context)?
        } else if bytes.starts_with(ZIP_SIGNATURE) {
            let package = self.package(bytes, location)?;
            let location = Location { package: Some(package), path: self.roots[package].1.clone() };
            let bytes = self.packages[package].read(&location.path, u64::MAX).map_err(|cause| {
                let plain = |cause| Error::new(format!("cannot be unpacked: {cause}")).with_code(codes::UNREADABLE);
                cause.downcast().unwrap_or_else(plain)
            });
            let layer = bytes.and_then(|bytes| self.parse(&bytes, location.clone()));
            let layer = layer.map_err(|error| error.at(format!("({})", location.path)))?;
            self.layers.insert(location, Some(layer.clone()));
            return Ok(layer);
        } else {
            let start = bytes[..bytes.len().min(12)].escape_ascii();
            let message = format!("starts with \"{start}\"; expected a USD layer");
            return Err(Error::new(message).with_code(codes::UNKNOWN_FORMAT));
        };
        Ok(Rc::new(OpenLayer { layer, location }))
    }

    fn package(&mut self, bytes: &Blob, location: Location) -> Result<usize, Error> {
        if let Some(&known) = self.opened_packages.get(&location) {
            return Ok(known);
        }
        let depth = location.package.map_or(0, |outer| self.roots[outer].0 + 1);
        if depth >= DEEPEST_PACKAGE {
            let message = format!("packages lie more than {DEEPEST_PACKAGE} deep inside each other");
            return Err(Error::new(message).with_code(codes::LIMIT_EXCEEDED));
        }
        let package = Package::open(bytes, self.context)?;
        self.roots.push((depth, package.root_layer()?));
        self.packages.push(package);
        Ok(*self.opened_packages.entry(location).or_insert(self.packages.len() - 1))
    }

    /// The layer that `from` calls `asset`. One that is missing is a warning, and one that is damaged an error.
    pub fn open(&mut self, from: &OpenLayer, asset: &str, place: &str) -> Result<Option<Rc<OpenLayer>>, Error> {
        self.context.budget.spend(SPEC_BYTES + (from.location.path.len() + asset.len()) as u64)?;
        // `a.usdz[b.usd]` is a layer inside a package.
        let (outer, inner) = match asset.strip_suffix(']').and_then(|asset| asset.split_once('[')) {
            Some((outer, inner)) => (outer, Some(inner)),
            None => (asset, None),
        };
        let path = if is_absolute(outer) { outer.into() } else { normalize(&beside(&from.location.path, outer)) };
        let mut layer = self.open_at(Location { path, ..from.location }, outer, place)?;
        if let (Some(root), Some(inner)) = (&layer, inner) {
            layer = self.open_at(Location { path: normalize(inner), ..root.location }, inner, place)?;
        }
        Ok(layer)
    }

    fn open_at(&mut self, mut location: Location, stated: &str, place: &str) -> Result<Option<Rc<OpenLayer>>, Error> {
        if let Some(known) = self.layers.get(&location) {
            return Ok(known.clone());
        }
        let key = location.clone();
        let layer = match self.fetch(&mut location, stated, place) {
            Ok(bytes) => Some(self.parse(&bytes, location).map_err(|error| error.at(format!("({})", key.path)))?),
            Err(error) if is_exhaustion(&error) => return Err(error),
            Err(error) => {
                let message = format!("{}; what that layer holds was left out", error.message());
                self.findings.add(Finding::new(Severity::Warning, codes::FILE_MISSING, place, message));
                None
            }
        };
        Ok(self.layers.entry(key).or_insert(layer).clone())
    }

    /// A path that does not start with a dot may also start from the top of the model's folder or package.
    fn fetch(&self, location: &mut Location, stated: &str, place: &str) -> Result<Blob, Error> {
        let read = |path: &str| match location.package {
            Some(package) => self.packages[package].read(path, u64::MAX),
            None => self.context.files.read_exactly(&[path]).map(|(_, bytes)| bytes),
        };
        let failure = match read(&location.path) {
            Ok(bytes) => return Ok(bytes),
            Err(failure) if failure.kind() == io::ErrorKind::OutOfMemory => {
                let message = format!("there is not enough memory to read \"{stated}\"");
                return Err(Error::new(message).at(place).with_code(codes::OUT_OF_MEMORY));
            }
            Err(failure) => failure.downcast::<Error>(),
        };
        let cause = match failure {
            Ok(error) => return Err(error.at(format!("({})", location.path))),
            Err(cause) => cause,
        };
        if let Some(Ok(bytes)) = (!stated.starts_with('.') && !is_absolute(stated)).then(|| read(&normalize(stated))) {
            location.path = normalize(stated);
            return Ok(bytes);
        }
        if location.package.is_some() {
            let cause = if cause.kind() == io::ErrorKind::NotFound {
                "there is no such file".into()
            } else {
                cause.to_string()
            };
            return Err(Error::new(format!("cannot read \"{}\" in the package: {cause}", location.path)));
        }
        let mut findings = Vec::new();
        let bytes = self.context.files.fetch_file(&[&location.path], place, &mut findings);
        findings.into_iter().for_each(|finding| self.findings.add(finding));
        bytes
    }

    pub fn stack(&mut self, root: Rc<OpenLayer>) -> Result<Stack, Error> {
        if let Some(known) = self.stacks.get(&root.location) {
            return Ok(known.clone());
        }
        let (key, mut stack, mut seen) = (root.location.clone(), Vec::new(), FxHashSet::default());
        let mut pending = vec![(root, TimeMap::IDENTITY)];
        while let Some((open, time)) = pending.pop() {
            // A layer that comes again, as in a cycle, has no opinion that its first place does not override.
            if !seen.insert(open.location.clone()) {
                continue;
            }
            let (fields, start) = (open.layer.fields(), pending.len());
            if fields.get(Field::LayerRelocates).is_some() {
                self.findings
                    .not_carried("", "relocates were ignored, so prims keep the places that their layers give");
            }
            for item in fields.list(Field::SubLayers).into_iter().flat_map(|list| list.items()) {
                let Some(asset) = &item.asset else { continue };
                if let Some(sublayer) = self.open(&open, asset, "subLayers")? {
                    let time = time.after(item.time).after(change_of_rate(&open, &sublayer));
                    pending.push((sublayer, time));
                }
            }
            pending[start..].reverse();
            stack.push((open, time));
        }
        Ok(self.stacks.entry(key).or_insert(stack.into()).clone())
    }
}

/// Maps the time codes of `inner` to those of `outer` that are the same number of seconds.
pub(super) fn change_of_rate(outer: &OpenLayer, inner: &OpenLayer) -> TimeMap {
    TimeMap::new(0.0, outer.layer.time_codes_per_second() / inner.layer.time_codes_per_second())
}
