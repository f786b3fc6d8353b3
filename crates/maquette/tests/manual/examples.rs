//! The manual's examples, word for word, between what they take for granted and a look at what they give.

use std::ops::ControlFlow;
use std::process::Command;
use std::sync::LazyLock;

use maquette::wgpu30::wgpu;
use maquette::*;
use serde_json::json;

use crate::fbx_text::Fbx;
use crate::fixture::{Folder, Gltf, swatch};

type Outcome = Result<(), Error>;

/// Makes the models that the examples name, in the working directory. Each is a triangle whose node a clip moves.
fn enter_folder() {
    static FOLDER: LazyLock<Folder> = LazyLock::new(|| {
        let (folder, mut file) = (Folder::new(), Gltf::triangle().with("/nodes/0/name", "Head".into()));
        let input = file.floats("SCALAR", &[0.0, 1.0]);
        for (name, metres) in [("Walk", 1.0), ("Run", 3.0)] {
            let output = file.floats("VEC3", &[0.0, 0.0, 0.0, metres, 0.0, 0.0]);
            let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "translation" } });
            let sampler = json!({ "input": input, "output": output });
            file.add("animations", json!({ "name": name, "samplers": [sampler], "channels": [channel] }));
        }
        ["lamp.glb", "fox.glb", "chair.glb"].into_iter().for_each(|name| _ = folder.put(name, file.glb()));
        std::env::set_current_dir(folder.path("")).unwrap();
        folder
    });
    LazyLock::force(&FOLDER);
}

fn drawn_pixels(picture: &Picture) -> usize {
    picture.rgba.chunks(4).filter(|pixel| *pixel != [255; 4]).count()
}

#[test]
fn loading_and_reading_vertices() -> Outcome {
    enter_folder();
    let mut uploaded = Vec::new();
    let mut my_upload = |positions: &[[f32; 3]], normals: Option<&[[f32; 3]]>, triangles: &[[u32; 3]]| {
        uploaded.push((positions.len(), normals.is_some(), triangles.to_vec()));
    };
    let scene = maquette::load("lamp.glb")?;
    for primitive in scene.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let positions = primitive.positions().map(Stream::floats::<3>).unwrap_or_default();
        let normals = primitive.vertices.get(&Attribute::Normal).map(Stream::floats::<3>);
        my_upload(&positions, normals.as_deref(), &primitive.triangles());
    }
    assert_eq!(uploaded, [(3, false, vec![[0, 1, 2]])]);

    let scene = maquette::load("lamp.glb")?;
    for finding in &scene.findings {
        eprintln!("{finding}");
    }
    let primitive = &scene.meshes[0].primitives[0];
    let normals = primitive.vertices.get(&Attribute::Normal).map(Stream::floats::<3>);
    let (layout, buffers) = primitive.vertices.layout_and_buffers();
    let plan = maquette::upload_plan(primitive);
    assert_eq!((normals, layout.strides, buffers[0].len(), plan.vertex_bytes), (None, vec![12], 36, 36));

    let mut bound = Vec::new();
    let mut bind = |attribute: &OpenGlAttribute, bytes: &[u8]| bound.push((attribute.size, bytes.len()));
    let vertices = primitive.vertices.fetchable_by(GraphicsApi::OpenGl)?;
    let (layout, buffers) = vertices.layout_and_buffers();
    for a in layout.to_opengl(Attribute::usual_location)? {
        bind(&a, &buffers[a.binding as usize]);
    }
    assert_eq!(bound, [(3, 36)]);
    Ok(())
}

#[test]
fn fetching_between_two_steps() -> Outcome {
    let model_bytes = Gltf::textured(json!({ "uri": "wood.png" })).glb();
    let fetch = |path: &str| if path == "wood.png" { Ok(swatch(7)) } else { Err(Error::new("no such file")) };
    let parsed = Loader::new().parse(model_bytes)?;
    let mut files = MemorySource::new();
    for path in parsed.files() {
        files.insert(&path, fetch(&path)?);
    }
    let scene = parsed.finish(&files)?;
    assert_eq!(crate::fixture::first_texel(&scene), Some([7, 20, 30, 255]));
    Ok(())
}

#[test]
fn building_processing_and_saving() -> Outcome {
    enter_folder();
    let mut data = SceneData::new();
    let positions = Stream::from_floats(vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let vertices = Vertices::new().with(Attribute::Position, positions);
    let mesh = data.add(Mesh::new([Primitive::new(vertices, None)]));
    data.add(Node::with_mesh(mesh, Transform::IDENTITY));
    let scene = data.build()?;

    let mut processing = maquette::Processing::optimize();
    processing.tangents = true;
    let scene = scene.process(&processing)?;

    let findings = Writer::new().quantize(true).meshopt(true).save(&scene, "small.glb")?;
    assert_eq!((findings, Statistics::of(&load("small.glb")?).triangles), (vec![], 1));
    Ok(())
}

#[test]
fn crossfading_and_root_motion() -> Outcome {
    enter_folder();
    let seconds = 0.5;
    let scene = maquette::load("fox.glb")?;
    let (mut mixer, mut pose) = (Mixer::new(&scene), Pose::rest(&scene));
    let (walk, run) = (mixer.add(scene.find_clip("Walk")?), mixer.add(scene.find_clip("Run")?));
    mixer.play(walk);
    mixer.crossfade_in_step(run, 0.4);
    mixer.update(seconds, &mut pose);
    let head = scene.node_named("Head").map(|node| pose.world(node));
    assert!((head.unwrap()[3][0] - 1.5).abs() < 1e-5);

    let (hips, mut place) = (Id::new(0), Transform::IDENTITY);
    mixer.set_root_motion(RootMotion::TravelAndTurn(hips));
    mixer.update(seconds, &mut pose);
    place = mixer.root_step().apply(place);
    assert!((place.translation[0] - 1.5).abs() < 1e-5);
    Ok(())
}

#[test]
fn retargeting_pose_by_pose() -> Outcome {
    enter_folder();
    let (motion, character) = (load("fox.glb")?, load("lamp.glb")?);
    let mut retargeting = Retargeting::new(&motion, &character)?;
    let (mut source, mut pose) = (Pose::rest(&motion), Pose::rest(&character));
    source.sample(motion.find_clip("Walk")?, 0.5);
    retargeting.apply(&source, &mut pose);
    assert!((pose.world(Id::new(0))[3][0] - 0.5).abs() < 1e-5);
    Ok(())
}

#[test]
fn converting_an_fbx_in_memory() -> Outcome {
    let mut file = Fbx::default();
    let node = file.node("hero", 0, &[]);
    file.square(node, &[]);
    let material = file.material(node, "skin", &[]);
    file.texture(material, "DiffuseColor", "skin.png", &[]);
    let (fbx_bytes, png_bytes) = (file.to_text().into_bytes(), swatch(9));

    let textures = MemorySource::new().with("skin.png", png_bytes);
    let scene = Loader::new().decode_images(false).load_from(fbx_bytes, &textures)?;
    let (glb, findings) = Writer::new().to_glb(&scene)?;
    assert!(findings.iter().all(|finding| finding.severity < Severity::Error));
    assert_eq!(crate::fixture::first_texel(&Loader::new().load_bytes(glb)?), Some([9, 20, 30, 255]));
    Ok(())
}

/// One test, since drivers do not all take kindly to devices on several threads.
#[test]
fn drawing() -> Outcome {
    enter_folder();
    thumbnails()?;
    own_frame()
}

fn thumbnails() -> Outcome {
    let pose = Pose::rest(&maquette::load("chair.glb")?);
    let mut renderer = Renderer::new(&GpuOptions::default())?;
    let picture = renderer.render(&[Figure::new(&pose)], &View::new(256, 256))?.wait()?;
    maquette::save_png(&picture, "chair.png")?;
    let saved = Loader::new().load_image("chair.png")?.encoded.unwrap();
    let decoded = image::load_from_memory(&saved).unwrap().into_rgba8().into_raw();
    assert!(drawn_pixels(&picture) > 10_000 && decoded == picture.rgba);
    drop(renderer);

    let scene = maquette::load("fox.glb")?;
    let mut pose = Pose::rest(&scene);
    pose.sample(scene.find_clip("Run")?, 0.5);
    let mut renderer = Renderer::new(&GpuOptions::default())?;
    let picture = renderer.render(&[Figure::new(&pose)], &View::new(512, 512))?.wait()?;
    assert!(drawn_pixels(&picture) > 40_000);
    Ok(())
}

fn own_frame() -> Outcome {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.flags, descriptor.backends) = (wgpu::InstanceFlags::empty(), wgpu::Backends::PRIMARY);
    let adapter = pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let (width, height, pose) = (64, 64, Pose::rest(&load("chair.glb")?));
    let [color_view, depth_view] = [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Depth32Float].map(|format| {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    });
    let my_projection = glam::camera::rh::proj::directx::perspective(0.8, 1.0, 0.1, 50.0).to_cols_array_2d();
    let mut encoder = device.create_command_encoder(&Default::default());

    let mut renderer = wgpu30::renderer(&device, &queue);
    let target = wgpu30::Target::new(&color_view, &depth_view);
    let mut viewpoint = Viewpoint::look_at([0.0, 0.0, 5.0], [0.0; 3], 0.8);
    viewpoint.clip_from_camera = Some(my_projection);
    let view = View::new(width, height).seen_from(viewpoint);
    wgpu30::draw(&mut renderer, &mut encoder, &target, &[Figure::new(&pose)], &view)?;
    queue.submit([encoder.finish()]);
    assert_eq!((renderer.stats().draws, renderer.stats().triangles), (1, 1));
    Ok(())
}

#[test]
fn a_dataset() -> Outcome {
    enter_folder();
    let mut options = RenderOptions::default();
    (options.size, options.views) = ([256, 256], Some(Views::Sphere(8)));
    options.layers = vec![Layer::Color, Layer::Depth];
    let (scene, mut frames) = (maquette::load("chair.glb")?, Vec::new());
    let mut renderer = Renderer::new(&GpuOptions::default())?;
    render_frames(&mut renderer, &scene, &options, &mut frames, no_progress)?;
    for Frame { color, depth, camera, .. } in &frames {
        train(color.as_ref(), depth.as_deref(), camera.intrinsics, camera.world_from_camera);
    }
    assert_eq!(frames.len(), 8);

    /// Every pixel's depth and camera must lead back to the triangle, which lies in the plane z = 0.
    fn train(color: Option<&Picture>, depth: Option<&[f32]>, intrinsics: [[f64; 3]; 3], placed: [[f64; 4]; 4]) {
        let seen = depth.unwrap().iter().enumerate().filter(|(_, depth)| **depth > 0.0);
        assert!(drawn_pixels(color.unwrap()) >= seen.clone().count());
        for (at, &depth) in seen {
            let ray = |axis: usize, pixel: usize| (pixel as f64 + 0.5 - intrinsics[axis][2]) / intrinsics[axis][axis];
            let [x, y, z, shift] = placed[2];
            assert!(((x * ray(0, at % 256) + y * ray(1, at / 256) + z) * f64::from(depth) + shift).abs() < 1e-3);
        }
    }
    assert!(frames[0].depth.iter().flatten().any(|depth| *depth > 0.0));
    Ok(())
}

#[test]
fn a_movie() -> Outcome {
    enter_folder();
    let is_cancelled = || false;
    let mut options = RenderOptions::default();
    (options.size, options.pose.clip) = ([128, 128], Some("Run".into()));
    let rendered = render_file("fox.glb", "run.gif", &options, |progress| {
        eprintln!("frame {} of {}", progress.done, progress.total);
        if is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let decoder = gif::Decoder::new(std::fs::File::open(&rendered.outputs[0]).unwrap()).unwrap();
    assert_eq!(decoder.into_iter().count(), 25);

    let stop = |progress: Progress| if progress.done == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let cancelled = render_file("fox.glb", "cancelled.gif", &options, stop).unwrap_err();
    assert!(cancelled.code() == Some("CANCELLED") && !std::path::Path::new("cancelled.gif").exists());
    Ok(())
}

#[test]
fn a_folder_run() -> Outcome {
    enter_folder();
    let program = env!("CARGO_BIN_EXE_maquette");
    std::fs::create_dir("models").and_then(|()| std::fs::copy("fox.glb", "models/fox.glb")).unwrap();
    std::fs::write("models/bad.glb", "glTF").unwrap();
    let mut batch = Batch::new(Task::Render(RenderOptions::default()), "models", "pictures");
    batch.resume = true;
    let worker = || {
        let mut command = Command::new(program);
        command.arg("worker");
        command
    };
    let summary = batch.run(worker, |_, outcome| {
        outcome.iter().flat_map(|outcome| &outcome.error).for_each(|error| eprintln!("{error}"));
        ControlFlow::Continue(())
    })?;
    assert_eq!((summary.done, summary.failed), (1, 1));
    assert!(std::path::Path::new("pictures/fox.glb.png").exists());
    assert_eq!(batch.run(worker, |_, _| ControlFlow::Break(())).unwrap_err().code(), Some("CANCELLED"));
    assert_eq!(batch.run(worker, |_, _| ControlFlow::Continue(()))?.skipped, 1);
    Ok(())
}

#[test]
fn a_comparison() -> Outcome {
    enter_folder();
    let mut options = ConvertOptions::default();
    (options.optimize, options.quantize) = (true, true);
    convert("fox.glb", "fox-small.glb", &options)?;
    let (before, after) = (maquette::load("fox.glb")?, maquette::load("fox-small.glb")?);
    let comparison = compare(&before, &after, &CompareOptions::default(), no_progress)?;
    for pose in comparison.poses.iter().filter(|pose| !pose.alike) {
        eprintln!("{:?} is {} m off at {:?} s", pose.node, pose.distance, pose.time);
    }
    assert!(comparison.is_alike());
    assert_eq!(comparison.poses.len(), 3);
    Ok(())
}

#[test]
fn shipping_with_proof() -> Outcome {
    enter_folder();
    let mut options = ConvertOptions::default();
    options.shrink.preset = Some(Preset::Web);
    let converted = convert("fox.glb", "fox-web.glb", &options)?;
    assert!(converted.output_bytes <= converted.input_bytes);

    let (before, after) = (maquette::load("fox.glb")?, maquette::load("fox-web.glb")?);
    let (mut renderer, mut judging) = (Renderer::new(&GpuOptions::default())?, PictureOptions::default());
    judging.threshold = Some(0.1);
    assert!(compare_pictures(&mut renderer, &before, &after, &judging, no_progress)?.alike);
    Ok(())
}

#[test]
fn a_gate() -> Result<(), Box<dyn std::error::Error>> {
    enter_folder();
    std::fs::write("rules.toml", "[budgets]\ntriangles = 0")?;
    let mut options = CheckOptions::default();
    (options.rules, options.deny) = (Some("rules.toml".into()), Some(Deny::Warnings));
    let findings = Gate::new(&options)?.check("fox.glb");
    assert!(findings.iter().any(|finding| finding.code == codes::OVER_BUDGET));
    Ok(())
}
