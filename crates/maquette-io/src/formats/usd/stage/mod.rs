//! Composes layers into a stage: one tree of prims, each with the opinions about it in order of strength.

mod arcs;
mod attribute;
mod census;
mod children;
mod classes;
mod index;
mod layers;
mod prim;
mod rest;
mod strength;

use std::rc::Rc;

use arcs::Composer;
pub(super) use attribute::{Attribute, When};
pub(super) use children::DEEPEST_PRIM;
use children::{Children, record};
use index::{Index, Site};
pub(super) use layers::Location;
use layers::OpenLayer;
use maquette_scene::{Blob, Error};
pub(super) use prim::Prim;
use prim::{Record, Tree};

use super::findings::Findings;
use super::layer::{Field, Fields, allow_items};
use super::package::Package;
use crate::context::Context;

pub(super) struct Stage<'a> {
    tree: Tree<'a>,
    root: Rc<OpenLayer>,
    pub packages: Vec<Package<'a>>,
}

impl<'a> Stage<'a> {
    pub fn open(bytes: &Blob, context: &'a Context<'a>, findings: &'a Findings) -> Result<Self, Error> {
        let mut composer = Composer::new(context, findings);
        let root = composer.layers.open_root(bytes)?;
        let top = Index::of(Site::new(&composer.layers.stack(root.clone())?, "/"));
        let (mut prims, mut pending) = (Vec::<Record>::new(), Vec::new());
        let mut next = Some((top.clone(), None));
        while let Some((index, parent)) = next {
            let record = record(&index, parent);
            if let Some(children) = Children::of(index, &record, pending.len(), context)? {
                let id = allow_items("prims", prims.len() as u64, context)?;
                if id == census::PRIMS_BEFORE_COUNTING {
                    census::allow(&top, &mut composer, context)?;
                }
                pending.push((id, children));
                parent.into_iter().for_each(|parent| prims[parent].children.push(id));
                prims.push(record);
            }
            next = None;
            while let Some((id, children)) = pending.last_mut().filter(|_| next.is_none()) {
                match children.next(&mut composer)? {
                    Some(index) => next = Some((index, Some(*id))),
                    None => drop(pending.pop()),
                }
            }
        }
        let by_path = prims.iter().map(|record| record.path.clone()).zip(0..).collect();
        let start = root.layer.fields().number(Field::StartTimeCode).filter(|start| start.is_finite());
        let tree = Tree { prims, by_path, start_time_code: start.unwrap_or(0.0), findings };
        Ok(Self { tree, root, packages: composer.layers.packages })
    }

    /// The root layer's fields, which are the stage's.
    pub fn fields(&self) -> &Fields {
        self.root.layer.fields()
    }

    pub fn time_codes_per_second(&self) -> f64 {
        self.root.layer.time_codes_per_second()
    }

    pub fn start_time_code(&self) -> f64 {
        self.tree.start_time_code
    }

    pub fn root(&self) -> Prim<'_> {
        Prim::new(&self.tree, 0)
    }

    /// The pseudo-root and then every prim, parents first.
    pub fn prims(&self) -> impl DoubleEndedIterator<Item = Prim<'_>> + ExactSizeIterator {
        (0..self.tree.prims.len()).map(|id| Prim::new(&self.tree, id))
    }
}
