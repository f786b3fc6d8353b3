//! The one place where a scene's tables are checked.

use crate::{Error, Id, RootSet, SceneData};

pub(crate) fn check(data: &mut SceneData) -> Result<(), Error> {
    if data.root_sets.is_empty() {
        let roots = data.nodes.iter().enumerate().filter(|(_, node)| node.parent.is_none());
        let roots = roots.map(|(index, _)| Id::new(index)).collect();
        data.add(RootSet { roots, ..RootSet::default() });
    }
    Ok(())
}
