//! What every fuzz target does with its bytes.

use maquette::{Id, Limits, Loader, MemorySource, Node, Pose, Writer};

/// Checks and loads `bytes`, if they start with `magic`. Whatever loads must pose, and be written so that it loads.
pub fn exercise(magic: &[u8], bytes: Vec<u8>) {
    if bytes.starts_with(magic) {
        exercise_with(bytes, &MemorySource::new());
    }
}

/// As [`exercise`], for a model whose other files are in `source`.
pub fn exercise_with(bytes: Vec<u8>, source: &MemorySource) {
    // Low enough that running out of memory or time is a fault, and not an honest large model.
    let mut limits = Limits::default();
    (limits.decoded_bytes, limits.image_pixels, limits.items) = (1 << 24, 1 << 18, 1 << 14);
    (limits.placed_primitives, limits.placed_elements) = (1 << 14, 1 << 20);
    let loader = Loader::new().limits(limits);
    let findings = loader.check_from(bytes.clone(), source);
    let Ok(scene) = loader.load_from(bytes, source) else { return assert!(!findings.is_empty()) };

    let mut pose = Pose::rest(&scene);
    for (index, clip) in scene.clips.iter().enumerate().take(4) {
        pose.sample(Id::new(index), clip.start.midpoint(clip.end));
    }
    pose.bounds();
    for (id, node) in scene.all::<Node>() {
        let primitives = node.mesh.iter().flat_map(|&mesh| &scene[mesh].primitives);
        primitives.for_each(|primitive| pose.posed_vertices(id, primitive).for_each(drop));
    }
    let writer = Writer::new().limits(limits);
    for (written, _) in [writer.to_glb(&scene), writer.to_cooked(&scene), writer.to_usdz(&scene)].into_iter().flatten()
    {
        Loader::new().decode_images(false).load_bytes(written).expect("what was written loads");
    }
}
