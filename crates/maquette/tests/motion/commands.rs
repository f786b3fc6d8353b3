//! The processing options of `convert`, and `diff`, as a user runs them.

use std::process::Command;

use maquette::*;
use serde_json::Value;
use tempfile::TempDir;

use crate::fbx_animation::download;
use crate::fbx_materials::{painted, tga};
use crate::fixtures::*;
use crate::processing::{STEPS, patchwork, processed};

pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn save(&self, name: &str, scene: &Scene) {
        Writer::new().save(scene, self.0.path().join(name)).unwrap();
    }

    pub fn load(&self, name: &str) -> Scene {
        load(self.0.path().join(name)).unwrap()
    }

    /// Standard output and then standard error.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> [String; 2] {
        let output =
            Command::new(env!("CARGO_BIN_EXE_maquette")).args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let printed = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {printed:#?}");
        printed
    }

    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), status)[0]).unwrap()
    }
}

#[test]
fn every_processing_step_leaves_the_picture_as_it_was() {
    let (scene, mut renderer) = (patchwork(), Renderer::new(&GpuOptions::default()).unwrap());
    let view = View::new(96, 64).seen_from(Viewpoint::look_at([1.3, 0.8, 2.5], [1.1, 0.5, 0.0], 0.7));
    let mut draw =
        |scene: &Scene| renderer.render(&[Figure::new(&Pose::rest(scene))], &view).unwrap().wait().unwrap().rgba;
    let before = draw(&scene);
    let count =
        |lane: usize| before.as_chunks::<4>().0.iter().filter(|pixel| pixel[lane] / 3 > pixel[2 - lane] / 2).count();
    assert!(count(0) > 300 && count(2) > 300, "both materials are in view");
    for step in STEPS {
        let after = draw(&processed(&scene, step));
        // A triangle that starts at another corner may round differently.
        assert!(before.iter().zip(after).all(|(a, b)| a.abs_diff(b) <= 1));
    }
}

#[test]
fn processing_survives_the_file_and_is_reported() {
    let desk = Desk::new();
    desk.save("in.glb", &patchwork());
    let report = desk.json("convert in.glb out.glb --optimize", 0).to_string();
    assert!(report.contains(r#""vertices":864"#) && report.contains(r#""vertices":169"#), "{report}");
    let cases = [
        ("--layout interleaved", vec![32], Topology::Triangles),
        ("--layout separate --strips", vec![12, 12, 8], Topology::TriangleStrip),
        ("--optimize --layout position/normal:snorm8+texcoord_0:unorm16", vec![12, 8], Topology::Triangles),
    ];
    for (options, strides, topology) in cases {
        desk.run(&format!("convert in.glb out.glb {options}"), 0);
        let written = &desk.load("out.glb").meshes[0].primitives[0].clone();
        assert_eq!((written.vertices.layout().strides, written.topology), (strides, topology));
        desk.run("diff in.glb out.glb", 0);
    }
    assert!(desk.run("convert in.glb out.glb --layout normal:uint8", 2)[1].contains("snorm8, snorm16, float32"));
}

#[test]
fn a_character_and_its_motions_become_one_glb() {
    let desk = Desk::new();
    desk.put("hero.fbx", download("mixamorig", None).to_text());
    desk.put("hop.fbx", download("mixamorig9", Some(1.0)).to_text());
    desk.put("leap.fbx", download("mixamorig", Some(3.0)).to_text());
    let clips = || desk.load("hero.glb").clips.iter().map(|clip| clip.name.clone().unwrap()).collect::<Vec<_>>();
    assert!(desk.run("convert hero.fbx hero.glb --animations hop.fbx leap.fbx", 0)[1].contains("HeadTop_End"));
    assert_eq!(clips(), ["hop", "leap"]);
    desk.run("convert hero.fbx hero.glb --drop-clip hop --animations hop.fbx leap.fbx", 0);
    assert_eq!(clips(), ["leap"]);
    assert!(desk.run("convert hero.glb other.glb --keep-clip hop", 1)[1].contains("the clips are 0 \"leap\""));
    assert!(desk.run("convert hero.fbx other.glb --animations hero.fbx", 1)[1].contains("hero.fbx: it has no clip"));
}

#[test]
fn textures_of_an_asset_pack_are_found_beside_the_model_or_where_the_user_allows() {
    let (desk, (mut fbx, material)) = (Desk::new(), painted(&[]));
    fbx.texture(material, "DiffuseColor", "../Textures/wood.tga", &[]);
    desk.put("pack/Models/crate.fbx", fbx.to_text());
    desk.put("pack/Textures/wood.tga", tga(&[[1, 1, 1, 255]]));
    let convert = |options: &str| {
        let [_, warnings] = desk.run(&format!("convert pack/Models/crate.fbx crate.glb{options}"), 0);
        (desk.load("crate.glb").images.iter().find_map(|image| Some(image.pixels.as_ref()?.levels[0][0])), warnings)
    };
    let (shade, warnings) = convert("");
    assert!(shade.is_none() && warnings.contains("--root"), "{warnings}");
    assert_eq!([convert(" --root pack").0, convert(" --textures pack/Textures").0], [Some(1); 2]);

    desk.put("pack/Models/barrel.fbm/wood.tga", tga(&[[2, 2, 2, 255]]));
    desk.put("pack/Models/crate.fbm/wood.tga", tga(&[[3, 3, 3, 255]]));
    assert_eq!(convert("").0, Some(3));
}

#[test]
fn a_forgotten_atlas_can_be_assigned() {
    let desk = Desk::new();
    desk.put("crate.fbx", painted(&[]).0.to_text());
    desk.put("atlas.tga", tga(&[[10, 20, 30, 255]]));
    desk.run("convert crate.fbx crate.glb --texture paint=atlas.tga", 0);
    let scene = desk.load("crate.glb");
    let image = scene.materials[0].texture(Slot::BaseColor).unwrap().image;
    assert_eq!(*scene[image].pixels.as_ref().unwrap().levels[0], [10, 20, 30, 255]);
    assert!(desk.run("convert crate.fbx crate.glb --texture wood=atlas.tga", 1)[1].contains("there are \"paint\""));
}

#[test]
fn diff_names_the_worst_node_and_time() {
    let desk = Desk::new();
    let kicking = |degrees: f32| {
        let Leg { mut data, knee, skin, .. } = leg();
        data[skin].name = Some("trousers".into());
        let keys = [0.0, 10.0, degrees, 30.0].map(|degrees| turn(0, degrees));
        add_clip(&mut data, "kick", [(Target::Rotation(knee), linear(&[0.0, 1.0, 1.25, 3.0], &keys))]);
        data.build().unwrap()
    };
    desk.save("a.glb", &kicking(20.0));
    desk.save("b.glb", &kicking(24.0));
    desk.save("still.glb", &leg().data.build().unwrap());
    desk.run("convert a.glb a.maq --optimize --strips", 0);
    assert_eq!(desk.json("diff a.glb a.maq", 0)["alike"], true);

    let poses = &desk.json("diff a.glb b.glb", 1)["poses"];
    assert_eq!(
        (&poses[0]["alike"], &poses[1]["node"], &poses[1]["time"]),
        (&true.into(), &"trousers".into(), &1.25.into())
    );
    assert_near([poses[1]["distance"].as_f64().unwrap() as f32], [2f32.to_radians().sin()], 1e-5);
    assert!(desk.run("diff a.glb still.glb", 1)[0].contains("only the first model has it"));
    assert_eq!(desk.json("diff a.glb missing.glb", 3)["ok"], false);
}

#[test]
fn diff_sees_what_vertices_alone_do_not_show() {
    let desk = Desk::new();
    let changed = |name: &str, change: fn(&mut SceneData)| {
        let mut data = scene_of(cube()).edit();
        change(&mut data);
        desk.save(name, &data.build().unwrap());
    };
    changed("cube.glb", |_| ());
    changed("holed.glb", |data| data.meshes[0].primitives[0].indices = cube().indices.unwrap().slice(0, 33));
    changed("inverted.glb", |data| {
        data.meshes[0].primitives[0].indices =
            Some(Stream::from_indices(cube().elements().iter().rev().copied().collect()));
    });
    changed("red.glb", |data| {
        data.meshes[0].primitives[0].material =
            Some(data.add(Material::default().with_factor(Factor::BaseColor, &[1.0, 0.0, 0.0])));
    });
    assert!(desk.run("diff cube.glb holed.glb", 1)[0].contains("24.0000 m² and 22.0000 m²"));
    assert!(desk.run("diff cube.glb inverted.glb", 1)[0].contains("face the other way"));
    assert!(desk.run("diff cube.glb red.glb", 1)[0].contains("materials: 0 -> 1"));
    assert!(desk.run("diff cube.glb red.glb --pictures", 1)[0].contains("pictures: DIFFER"));
    desk.run("diff cube.glb cube.glb --pictures", 0);
}

#[test]
fn diff_sees_a_lost_texture_and_a_changed_or_swapped_material() {
    let desk = Desk::new();
    let painted = |name: &str, change: fn(&mut SceneData)| {
        let mut data = SceneData::new();
        let texels: Vec<u8> =
            (0..64 * 64).flat_map(|at: u32| [(at % 64 * 4) as u8, (at / 64 * 4) as u8, 0, 255]).collect();
        let image = data.add(Image::from_pixels(Pixels::new(64, 64, PixelFormat::Rgba8, texels)));
        let wood = Material::default().with_texture(Slot::BaseColor, TextureRef::new(image));
        for (x, material) in [(0.0, wood), (5.0, Material::default().with_factor(Factor::Roughness, &[0.2]))] {
            let mut part = grid(2);
            part.material = Some(data.add(material));
            let node = add_mesh_node(&mut data, part);
            data[node].transform.translation[0] = x;
        }
        change(&mut data);
        desk.save(name, &data.build().unwrap());
    };
    painted("a.glb", |_| ());
    painted("lost.glb", |data| data.materials[0].set_texture(Slot::BaseColor, None));
    painted("other.glb", |data| data.images[0] = Image::from_pixels(Pixels::new(1, 1, PixelFormat::Rgba8, vec![9; 4])));
    painted("rough.glb", |data| data.materials[1].set_factor(Factor::Roughness, &[0.9]));
    painted("swapped.glb", |data| data.materials.swap(0, 1));
    let cases = [
        ("lost", "texture is missing in the second"),
        ("other", "shows another image"),
        ("rough", "[0.2] and [0.9]"),
        ("swapped", "on other triangles"),
    ];
    for (name, words) in cases {
        let [said, _] = desk.run(&format!("diff a.glb {name}.glb"), 1);
        assert!(said.contains(words), "{said}");
    }
    desk.run("convert a.glb small.glb --max-texture-size 8 --optimize --quantize", 0);
    desk.run("diff a.glb small.glb", 0);
}

#[test]
fn diff_finds_one_moved_key_among_many_clips() {
    let desk = Desk::new();
    let dancing = |leap: f32| {
        let mut data = SceneData::new();
        let node = add_mesh_node(&mut data, grid(200));
        let times: Vec<f32> = (0..100).map(|key| key as f32).collect();
        for clip in 0..40 {
            let keys: Vec<_> =
                (0..100).map(|key| [0.0, if (clip, key) == (23, 41) { leap } else { 0.0 }, 0.0]).collect();
            add_clip(&mut data, &format!("dance {clip}"), [(Target::Translation(node), linear(&times, &keys))]);
        }
        data.build().unwrap()
    };
    desk.save("a.glb", &dancing(0.0));
    desk.save("b.glb", &dancing(5.0));
    let poses = desk.json("diff a.glb b.glb", 1)["poses"].as_array().unwrap().clone();
    let differing: Vec<_> = poses.iter().filter(|pose| pose["alike"] == false).collect();
    assert_eq!(
        (differing.len(), &differing[0]["clips"][0]["index"], &differing[0]["time"]),
        (1, &23.into(), &41.0.into())
    );
    assert!(poses[1]["moments"].as_u64() < Some(100), "equal clips are still thinned");
}

#[test]
fn diff_does_not_say_that_a_moved_open_mesh_is_turned_over() {
    let desk = Desk::new();
    let mut moved = scene_of(grid(4)).edit();
    moved.nodes[0].transform.translation = [1.0; 3];
    desk.save("a.glb", &scene_of(grid(4)));
    desk.save("b.glb", &moved.build().unwrap());
    assert_eq!(desk.json("diff a.glb b.glb", 1)["poses"][0]["surface"], Value::Null);
}

#[test]
fn diff_sees_changed_texture_coordinates_vertex_colours_and_material_animation() {
    let desk = Desk::new();
    let painted = |name: &str, change: &dyn Fn(&mut SceneData)| {
        let (mut data, mut part) = (SceneData::new(), grid(4));
        let image = data.add(Image::from_pixels(Pixels::new(1, 1, PixelFormat::Rgba8, vec![200; 4])));
        let wood = data.add(Material::default().with_texture(Slot::BaseColor, TextureRef::new(image)));
        part.material = Some(wood);
        add_mesh_node(&mut data, part);
        let keys = linear(&[0.0, 1.0], &[[1.0], [0.2]]);
        add_clip(&mut data, "polish", [(Target::Factor(wood, Factor::Roughness), keys)]);
        change(&mut data);
        desk.save(name, &data.build().unwrap());
    };
    let uvs = grid(4).vertices.get(&Attribute::TexCoord(0)).unwrap().floats::<2>().into_owned();
    let with = |name: &str, attribute: Attribute, stream: Stream| {
        painted(name, &|data| {
            let vertices = &mut data.meshes[0].primitives[0].vertices;
            *vertices = vertices.clone().with(attribute.clone(), stream.clone());
        });
    };
    painted("a.glb", &|_| ());
    with("zeroed.glb", Attribute::TexCoord(0), Stream::from_floats(vec![[0.0; 2]; uvs.len()]));
    with("flipped.glb", Attribute::TexCoord(0), Stream::from_floats(uvs.iter().map(|&[u, v]| [u, 1.0 - v]).collect()));
    with("black.glb", Attribute::Color(0), Stream::from_floats(vec![[0.0; 3]; uvs.len()]));
    with("white.glb", Attribute::Color(0), Stream::from_floats(vec![[1.0; 3]; uvs.len()]));
    painted("dull.glb", &|data| data.clips[0].curves[0] = linear(&[0.0, 1.0], &[[1.0], [0.9]]));
    for (name, weight) in [("morphed.glb", 1.0), ("unmorphed.glb", 0.0)] {
        painted(name, &|data| {
            let colors =
                |value| Vertices::new().with(Attribute::Color(0), Stream::from_floats(vec![[value; 3]; uvs.len()]));
            let mesh = &mut data.meshes[0];
            mesh.primitives[0].vertices.insert(Attribute::Color(0), Stream::from_floats(vec![[1.0; 3]; uvs.len()]));
            mesh.primitives[0].targets = vec![colors(-1.0)];
            mesh.targets = vec![MorphTarget::default()];
            mesh.targets[0].weight = weight;
        });
    }
    assert!(desk.run("diff morphed.glb unmorphed.glb", 1)[0].contains("vertex colours"));
    let cases = [
        ("zeroed", "texture coordinates"),
        ("flipped", "texture coordinates"),
        ("black", "vertex colours"),
        ("dull", "animated differently"),
    ];
    for (name, words) in cases {
        let [said, _] = desk.run(&format!("diff a.glb {name}.glb"), 1);
        assert!(said.contains(words), "{said}");
    }
    desk.run("diff a.glb white.glb", 0);
}
