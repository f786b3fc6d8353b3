//! How much sooner a cooked file is ready to upload than its source.
//!
//! Ready means that every byte a GPU takes exists: images decoded with their mipmaps, tangents where a normal map
//! needs them, and vertices and indices in a form that can be fetched. A cooked file has all that once it is loaded.

use std::path::Path;

use maquette::{Loader, Material, Processing, Scene, Writer, upload_plan};
use maquette_benchmarks::{least_times, paths, time};

fn mapped(path: &Path) -> Scene {
    // SAFETY: nothing changes the models while this runs.
    unsafe { Loader::new().load_mapped(path) }.unwrap()
}

/// Does what is left to do, and gives how many images and primitives needed any of it.
fn make_ready(scene: Scene) -> (Scene, usize) {
    let mut processing = Processing::default();
    processing.tangents = true;
    let (mut data, mut changed) = (scene.process(&processing).unwrap().edit(), 0);
    for (slot, texture) in data.materials.iter().flat_map(Material::textures) {
        if let Some(pixels) =
            data.images[texture.image.index()].pixels.as_mut().filter(|pixels| pixels.levels.len() == 1)
        {
            *pixels = pixels.with_mipmaps(slot.info().srgb);
            changed += usize::from(pixels.levels.len() > 1);
        }
    }
    for primitive in data.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let plan = upload_plan(primitive);
        changed += usize::from(!plan.repacked.is_empty() || plan.repacked_indices.is_some());
        std::hint::black_box((plan.vertex_buffers(primitive), plan.indices(primitive)));
    }
    (data.build().unwrap(), changed)
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let cooked = &scratch.path().join("model.maq");
    println!("| model | source loaded, ms | source ready, ms | .maq, ms | ratio to loaded | ratio to ready |");
    println!("|---|---|---|---|---|---|");
    for source in &paths(1, "cooked MODEL...") {
        Writer::new().save(&mapped(source), cooked).unwrap();
        assert_eq!(make_ready(mapped(cooked)).1, 0, "a cooked file leaves nothing to do");
        let [loaded, ready, after] = least_times(
            15,
            [&|| time(|| mapped(source)), &|| time(|| make_ready(mapped(source))), &|| time(|| mapped(cooked))],
        );
        let name = source.file_name().unwrap_or_default().display();
        println!("| {name} | {loaded:.2} | {ready:.2} | {after:.3} | {:.1}x | {:.1}x |", loaded / after, ready / after);
    }
}
