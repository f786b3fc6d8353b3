//! The variants of the path tracer's kernels that the test of shader translation covers.

use maquette_scene::Slot;
use maquette_scene::view::ToneMap;

use super::kernels::{Kernel, PathKey, text};
use super::materials::MaterialsKey;
use crate::pipeline::features::LOBES;
use crate::shaders::translation::pairwise::pairwise;

pub(crate) fn texts() -> Vec<String> {
    let paths = pairwise(|switches| {
        let slots = [0, 1 << Slot::Normal as u32, u32::MAX];
        let materials = MaterialsKey {
            lobes: (0..LOBES.len()).map(|bit| u32::from(switches.flag()) << bit).sum(),
            slots: switches.one_of(&slots),
            has_alpha: switches.flag(),
            has_glossiness: switches.flag(),
            has_more_uvs: switches.flag(),
        };
        Kernel::Paths(PathKey {
            materials,
            stack: 16,
            texels_width: 4096,
            has_instances: switches.flag(),
            has_environment: switches.flag(),
            has_lights: switches.flag(),
            has_emitters: switches.flag(),
            has_ground: switches.flag(),
        })
    });
    let filters = [ToneMap::Neutral, ToneMap::Aces, ToneMap::None].map(Kernel::Filter);
    let kernels = [Kernel::Pack, Kernel::Errors, Kernel::Means].into_iter().chain(filters).chain(paths);
    kernels.map(|kernel| text(kernel).unwrap()).collect()
}
