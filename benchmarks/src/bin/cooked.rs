//! How much sooner a cooked file is ready to upload than its source.
//!
//! Both sides go through the same steps. *Loaded* is a `Scene` with its images decoded. *Ready* adds mipmaps, tangents
//! where a normal map needs them, and for each primitive its layout and the buffers that a GPU can fetch.

use std::path::Path;

use maquette::{Attribute, Loader, Material, Primitive, Scene, Slot, Writer, generate_tangents, upload_plan};
use maquette_benchmarks::{least_times, paths, time};

fn mapped(path: &Path) -> Scene {
    // SAFETY: nothing changes the models while this runs.
    unsafe { Loader::new().load_mapped(path) }.unwrap()
}

/// Does what is left to do, and gives how many images and primitives needed new bytes.
fn make_ready(scene: Scene) -> (Scene, usize) {
    let (mut changed, mut is_done) = (0, vec![false; scene.images.len()]);
    for (slot, texture) in scene.materials.iter().flat_map(Material::textures) {
        if let Some(pixels) = &scene[texture.image].pixels
            && !std::mem::replace(&mut is_done[texture.image.index()], true)
        {
            changed += usize::from(pixels.with_mipmaps(slot.info().srgb).levels.len() > pixels.levels.len());
        }
    }
    let with_tangents = |primitive: &Primitive| {
        let map = scene[primitive.material?].texture(Slot::Normal)?;
        primitive.vertices.get(&Attribute::Tangent).is_none().then(|| generate_tangents(primitive, map.uv_set))?
    };
    for stored in scene.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let made = with_tangents(stored);
        let primitive = made.as_ref().unwrap_or(stored);
        let plan = upload_plan(primitive);
        changed += usize::from(made.is_some() || !plan.repacked.is_empty() || plan.repacked_indices.is_some());
        std::hint::black_box((plan.vertex_buffers(primitive), plan.indices(primitive)));
    }
    (scene, changed)
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let cooked = &scratch.path().join("model.maq");
    println!("| model | source loaded, ms | .maq loaded, ms | ratio | source ready, ms | .maq ready, ms | ratio |");
    println!("|---|---|---|---|---|---|---|");
    for source in &paths(1, "cooked MODEL...") {
        Writer::new().save(&mapped(source), cooked).unwrap();
        assert_eq!(make_ready(mapped(cooked)).1, 0, "a cooked file leaves no bytes to make");
        let (loaded, ready) = (|path| time(|| mapped(path)), |path| time(|| make_ready(mapped(path))));
        let times = least_times(15, [&|| loaded(source), &|| loaded(cooked), &|| ready(source), &|| ready(cooked)]);
        let compared = |before: f64, after: f64| format!("{before:.2} | {after:.3} | {:.1}x", before / after);
        let name = source.file_name().unwrap_or_default().display();
        println!("| {name} | {} | {} |", compared(times[0], times[1]), compared(times[2], times[3]));
    }
}
