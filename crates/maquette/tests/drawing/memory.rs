//! Running out of memory is an error with the code `OUT_OF_MEMORY`: never an abort, and never a picture that lacks
//! its textures. Each case runs in a process of its own, whose address space is capped.

use std::process::Command;

use crate::fixtures::*;

const MIB: u64 = 1 << 20;
/// An image of this side takes 256 MiB, and its mipmaps 85 MiB more.
const LARGE: u32 = 8192;

/// Lets this process map only `bytes` more than it has now.
fn cap_memory(bytes: u64) {
    const RLIMIT_AS: i32 = 9;
    unsafe extern "C" {
        fn setrlimit(resource: i32, limits: &[u64; 2]) -> i32;
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mapped = status.lines().find_map(|line| line.strip_prefix("VmSize:")?.strip_suffix("kB")).unwrap();
    let limit = mapped.trim().parse::<u64>().unwrap() * 1024 + bytes;
    // SAFETY: on 64-bit Linux, `struct rlimit` is two 64-bit numbers.
    assert_eq!(unsafe { setrlimit(RLIMIT_AS, &[limit; 2]) }, 0);
}

/// Runs the test `name` again in a child process for each back end, in which `case` must run out of memory.
fn assert_runs_out(name: &str, case: impl FnOnce(&mut Renderer) -> Result<(), Error>) {
    const CHILD: &str = "MAQUETTE_TEST_BACKEND";
    let Ok(backend) = std::env::var(CHILD) else {
        for backend in ["vulkan", "gl"] {
            let mut child = Command::new(std::env::current_exe().unwrap());
            // With one arena, no thread has address space in reserve that the cap would not count.
            child.env(CHILD, backend).env("MALLOC_ARENA_MAX", "1");
            let output = child.args(["--exact", &format!("memory::{name}"), "--nocapture"]).output().unwrap();
            let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            assert!(output.status.success() && said.contains("1 passed"), "{backend}: {}\n{said}", output.status);
        }
        return;
    };
    let mut options = GpuOptions::default();
    // A GPU's own memory is not part of the address space.
    options.adapter = Some("llvmpipe".into());
    options.backend = Some(if backend == "gl" { Backend::Gl } else { Backend::Vulkan });
    let mut renderer = Renderer::new(&options).unwrap();
    // The first picture starts all threads and the shader compiler.
    draw(&mut renderer, &textured(pixels(1, &[BLACK])), &View::new(8, 8));
    let error = case(&mut renderer).unwrap_err();
    assert_eq!(error.code(), Some("OUT_OF_MEMORY"), "{error}");
}

fn textured(pixels: Pixels) -> Scene {
    swatch(|data| unlit(WHITE).with_texture(Slot::BaseColor, TextureRef::new(data.add(Image::from_pixels(pixels)))))
}

fn with_large_texture() -> Scene {
    textured(Pixels::new(LARGE, LARGE, PixelFormat::Rgba8, vec![0; 4 * (LARGE * LARGE) as usize]))
}

fn try_to_draw(renderer: &mut Renderer, scene: &Scene, view: &View) -> Result<(), Error> {
    renderer.render(&[Figure::new(&Pose::rest(scene))], view)?.wait().map(drop)
}

#[test]
fn decoding_an_image() {
    assert_runs_out("decoding_an_image", |_| {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, LARGE, LARGE);
        encoder.set_depth(png::BitDepth::One);
        encoder.write_header().unwrap().write_image_data(&vec![0; (LARGE * LARGE / 8) as usize]).unwrap();
        let mut data = textured(pixels(1, &[BLACK])).edit();
        (data.images[0].pixels, data.images[0].encoded) = (None, Some(file.into()));
        let (glb, _) = Writer::new().to_glb(&data.build().unwrap()).unwrap();
        cap_memory(128 * MIB);
        Loader::new().load_bytes(glb).map(drop)
    });
}

#[test]
fn making_mipmaps() {
    assert_runs_out("making_mipmaps", |renderer| {
        let scene = with_large_texture();
        cap_memory(48 * MIB);
        try_to_draw(renderer, &scene, &plain())
    });
}

#[test]
fn uploading_an_image() {
    assert_runs_out("uploading_an_image", |renderer| {
        let scene = with_large_texture();
        cap_memory(200 * MIB);
        try_to_draw(renderer, &scene, &plain())
    });
}

#[test]
fn drawing_a_huge_picture() {
    assert_runs_out("drawing_a_huge_picture", |renderer| {
        cap_memory(512 * MIB);
        try_to_draw(renderer, &textured(pixels(1, &[BLACK])), &View::new(16384, 16384))
    });
}

#[test]
fn reading_a_picture_back() {
    assert_runs_out("reading_a_picture_back", |renderer| {
        let (pose, mut view) = (Pose::rest(&textured(pixels(1, &[BLACK]))), plain());
        view.size = [4096, 4096];
        let mut readback = renderer.render(&[Figure::new(&pose)], &view).unwrap();
        while !readback.is_ready() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        cap_memory(32 * MIB);
        readback.wait().map(drop)
    });
}
