//! Loads the stress models, without images, beside the `gltf` crate.
//!
//! The `gltf` crate stops at parsed JSON and raw buffers. maquette also checks every index and builds its scene.

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use maquette::{Loader, Scene};
use maquette_benchmarks::{STRESS_MODELS, geometric_mean, least_times, paths, time};

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

fn count(bytes: usize) {
    if IS_COUNTING.load(Relaxed) {
        ALLOCATED.fetch_add(bytes, Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: the caller keeps this function's contract, which is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.saturating_sub(layout.size()));
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn peer(path: &Path) -> (gltf::Document, Vec<gltf::buffer::Data>) {
    let file = gltf::Gltf::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let buffers = gltf::import_buffers(&file.document, path.parent(), file.blob).unwrap();
    (file.document, buffers)
}

fn mapped(loader: &Loader, path: &Path) -> Scene {
    // SAFETY: nothing changes the stress models while this runs.
    unsafe { loader.load_mapped(path) }.unwrap()
}

fn main() {
    let folder = &paths(1, "load FOLDER (filled by `benchmarks/models.py stress`)")[0];
    let loader = Loader::new().decode_images(false);
    let (mut read_ratios, mut mapped_ratios) = (Vec::new(), Vec::new());
    println!("| model | gltf, ms | read, ms | ratio | mapped, ms | ratio |\n|---|---|---|---|---|---|");
    for name in STRESS_MODELS {
        let path = &folder.join(name);
        let (ours, (theirs, _)) = (loader.load(path).unwrap(), peer(path));
        assert_eq!((ours.nodes.len(), ours.meshes.len()), (theirs.nodes().len(), theirs.meshes().len()));
        drop((ours, theirs));
        let [peer, read, mapped] = least_times(
            9,
            [&|| time(|| peer(path)), &|| time(|| loader.load(path).unwrap()), &|| time(|| mapped(&loader, path))],
        );
        println!("| {name} | {peer:.1} | {read:.1} | {:.1}x | {mapped:.1} | {:.1}x |", peer / read, peer / mapped);
        read_ratios.push(peer / read);
        mapped_ratios.push(peer / mapped);
    }
    println!(
        "| geometric mean | | | {:.1}x | | {:.1}x |",
        geometric_mean(&read_ratios),
        geometric_mean(&mapped_ratios)
    );

    let dense = folder.join("dense.glb");
    IS_COUNTING.store(true, Relaxed);
    let _scene = mapped(&loader, &dense);
    let (allocated, size) = (ALLOCATED.load(Relaxed), dense.metadata().unwrap().len());
    println!(
        "\nMapping dense.glb allocates {allocated} bytes, {:.4}% of its size.",
        100.0 * allocated as f64 / size as f64
    );
}
