//! An environment as plain numbers, in which the browser viewer passes it from one WebAssembly module to another.

use std::sync::Arc;

use glam::Vec3A;

use super::{ENVIRONMENT_MAPS, Environment, LightSource, OctahedralMap};

/// The light sources of `environment`, and then the side and the texels of each of its maps, as vectors of floats.
pub fn pack_environment(Environment(maps, sources): &Environment) -> Vec<u8> {
    let sources = sources.iter().flat_map(|source| [source.toward, Vec3A::splat(source.spread), source.power]);
    let maps =
        maps.iter().flat_map(|map| [Vec3A::splat(map.side as f32)].into_iter().chain(map.texels.iter().copied()));
    bytemuck::cast_slice(&sources.chain(maps).map(<[f32; 3]>::from).collect::<Vec<_>>()).to_vec()
}

/// The inverse of [`pack_environment`], whose result `bytes` must be.
pub fn unpack_environment(bytes: &[u8]) -> Environment {
    let mut vectors = bytes.chunks_exact(12).map(|vector| Vec3A::from_array(bytemuck::pod_read_unaligned(vector)));
    let mut next = || vectors.next().unwrap_or_default();
    let sources = std::array::from_fn(|_| LightSource { toward: next(), spread: next().x, power: next() });
    let maps = (0..ENVIRONMENT_MAPS).map(|_| {
        let side = next().x as usize;
        OctahedralMap { side, texels: (0..side * side).map(|_| next()).collect() }
    });
    Environment(maps.collect(), Arc::new(sources))
}
