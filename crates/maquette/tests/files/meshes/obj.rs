//! Reading OBJ and MTL.

use maquette::{AlphaMode, Attribute, Factor, Loader, Slot, Topology, Wrap, Writer};

use super::*;
use crate::containers::zip;
use crate::fixture::*;

const SQUARE: &str = "v 0 0 0\nv 0.5 0 0\nv 0.5 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 0 2\n";

pub const RICH: &str = "# C:\\models\\\nmtllib a.mtl\nv 0 0 0 1 0 0\nv 0.5 0 0\nv 0.5 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 0 2\n\
                        o big chair\ng seat\nusemtl old oak\nf 1/1/1 2/2/1 \\\n 3/2/1 -1/-2/-1 # a square\ng back rest\ns 1\n\
                        f 1 2 3\nl 1 2 3\np 4\n";

fn with_library(library: &str, images: &[(&str, &[u8])]) -> Scene {
    let model = format!("mtllib a.mtl\n{SQUARE}usemtl m\nf 1/1 2/2 3/2\n");
    load_with(model, &[&[("a.mtl", format!("newmtl m\n{library}").as_bytes())], images].concat()).unwrap()
}

#[test]
fn objects_groups_and_elements_are_read_however_the_text_was_saved() {
    for text in spellings(RICH).into_iter().chain([RICH.into()]) {
        let library = if text.contains('\t') { "newmtl old \toak\r\n" } else { "\u{feff}newmtl old oak\r\n" };
        let scene = load_with(&text, &[("a.mtl", library.as_bytes())]).unwrap();
        let name = |node: &maquette::Node| node.name.clone().unwrap().replace('\t', "");
        assert_eq!(scene.nodes.iter().map(name).collect::<Vec<_>>(), ["big chair", "seat", "back rest"]);
        let parts = primitives(&scene);
        let kinds: Vec<_> = parts.iter().map(|part| (part.topology, part.element_count())).collect();
        assert_eq!(
            kinds,
            [(Topology::Triangles, 6), (Topology::Triangles, 3), (Topology::Lines, 4), (Topology::Points, 1)]
        );
        assert_eq!((areas(&scene).1, codes(&scene.findings)), (DVec3::Z * 0.75, vec![]));
        assert_eq!(at_corners(parts[0], Attribute::TexCoord(0))[..2], [[0.0, 1.0], [1.0, 0.75]]);
        assert_eq!(at_corners(parts[0], Attribute::Normal)[0], [0.0, 0.0, 1.0]);
        assert_eq!(at_corners(parts[0], Attribute::Color(0))[..2], [[1.0, 0.0, 0.0], [1.0; 3]]);
    }
}

#[test]
fn a_concave_polygon_keeps_its_notch_from_any_corner_and_side() {
    let outlines: [(&[&str], f64); 2] =
        [(&["0 0", "2 1", "4 0", "2 3"], 4.0), (&["0 0", "3 0", "3 2", "2 2", "2 1", "1 1", "1 2", "0 2"], 5.0)];
    for (outline, area) in outlines {
        for (start, side) in (0..outline.len()).flat_map(|start| [(start, 1.0), (start, -1.0)]) {
            let mut order: Vec<_> =
                (0..outline.len()).map(|at| format!(" {}", (at + start) % outline.len() + 1)).collect();
            if side < 0.0 {
                order.reverse();
            }
            let vertices: String = outline.iter().map(|point| format!("v 7 {point}\n")).collect();
            assert_eq!(areas(&loaded(format!("{vertices}f{}", order.concat()))), (area, DVec3::X * area * side));
        }
    }
}

#[test]
fn normals_are_smooth_within_a_smoothing_group_even_across_materials() {
    let roof = |first: &str, second: &str| {
        loaded(format!("v 0 0 0\nv 0 1 0\nv 1 0 -1\nv -1 0 -1\n{first}\nf 1 3 2\nusemtl other\n{second}\nf 1 2 4"))
    };
    let ridge = |scene: Scene| at_corners::<3>(primitives(&scene)[0], Attribute::Normal)[0];
    assert_near(&ridge(roof("s 1", "")), &[0.0, 0.0, 1.0]);
    assert_near(&ridge(roof("s 1", "s 2")), &[0.707, 0.0, 0.707]);
    assert!(primitives(&roof("s off", ""))[0].vertices.get(&Attribute::Normal).is_none());
}

#[test]
fn factors_follow_phong_and_the_pbr_extension() {
    let cases: [(&str, Factor, &[f32]); 9] = [
        ("Kd 0.1 0.2 0.3\nd 0.5\nTr 0.1", Factor::BaseColor, &[0.1, 0.2, 0.3, 0.5]),
        ("kd 0,25\nTr 0.25", Factor::BaseColor, &[0.25, 0.25, 0.25, 0.75]),
        ("Kd 1 1 1\nTr 1", Factor::BaseColor, &[1.0; 4]),
        ("Kd 0.1 0.2 0.3\nmap_Kd absent.png", Factor::BaseColor, &[0.1, 0.2, 0.3, 1.0]),
        ("Ns 250", Factor::Roughness, &[0.5]),
        ("Ns 250\nKs 0 0 0", Factor::Roughness, &[1.0]),
        ("Ns 250\nPr 0.2", Factor::Roughness, &[0.2]),
        ("Pm 0.7", Factor::Metallic, &[0.7]),
        ("Ke 4 2 0", Factor::Emissive, &[1.0, 0.5, 0.0]),
    ];
    for (library, factor, expected) in cases {
        let scene = with_library(library, &[]);
        assert_near(material(&scene, 0).factor(factor), expected);
        let is_blended = factor == Factor::BaseColor && expected[3] < 1.0;
        assert_eq!(material(&scene, 0).alpha_mode == AlphaMode::Blend, is_blended, "{library}");
    }
}

#[test]
fn a_comment_may_follow_a_file_name_and_a_name_may_have_a_hash() {
    let model = "mtllib my lib.mtl # exported\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl Material #25\nf 1/1 2/1 3/1";
    for (stated, path) in [("a.png\t# oak", "a.png"), ("\"a b.png\" #oak", "a b.png"), ("Map #1.png", "Map #1.png")] {
        let library = format!("newmtl Material #25\nmap_Kd {stated}");
        let scene = load_with(model, &[("my lib.mtl", library.as_bytes()), (path, &swatch(1))]).unwrap();
        assert_eq!((scene.images[0].path.as_deref(), scene.findings.len()), (Some(path), 0));
    }
}

#[test]
fn maps_keep_their_options_and_are_packed_as_gltf_needs() {
    let grey = |value| png(1, 1, |_, _| [value, value, value, 255]);
    let images = [
        ("my wood.png", &swatch(9)[..]),
        ("r.png", &grey(60)),
        ("m.png", &grey(200)),
        ("n.png", &png(1, 1, |_, _| [128, 128, 255, 255])),
    ];
    let library = "Kd 0 0 0\nmap_Kd -s 2 3 -clamp on -o 0.5 0.25 0 -blendu off my wood.png\nmap_Pr r.png\nmap_Pm m.png\n\
                   map_d m.png\nmap_Bump -bm 0.5 n.png";
    let scene = with_library(library, &images);
    let (found, texture) = (material(&scene, 0), |slot| *material(&scene, 0).texture(slot).unwrap());
    let texel = |slot| scene[texture(slot).image].pixels.as_ref().unwrap().levels[0].to_vec();
    let base = texture(Slot::BaseColor);
    assert_eq!(
        (base.transform.scale, base.transform.offset, base.sampler.wrap),
        ([2.0, 3.0], [0.5, -2.25], [Wrap::Clamp; 2])
    );
    assert_eq!((texel(Slot::BaseColor), found.factor(Factor::BaseColor)), (vec![9, 20, 30, 200], &[1.0; 4][..]));
    assert_eq!((&texel(Slot::MetallicRoughness)[1..3], found.scalar(Factor::Metallic)), (&[60, 200][..], 1.0));
    assert_eq!(
        (texel(Slot::Normal)[2], found.scalar(Factor::NormalScale), found.alpha_mode),
        (255, 0.5, AlphaMode::Blend)
    );
    assert_eq!(errors(Writer::new().to_glb(&scene).unwrap().0), [""; 0]);
}

#[test]
fn a_grey_bump_map_becomes_normals_that_lean_away_from_the_high_side() {
    let rising = png(64, 1, |x, _| [4 * x as u8, 4 * x as u8, 4 * x as u8, 255]);
    let scene = with_library("bump h.png", &[("h.png", &rising[..])]);
    let normals = scene[material(&scene, 0).texture(Slot::Normal).unwrap().image].pixels.as_ref().unwrap();
    let middle = &normals.levels[0][4 * 32..][..3];
    assert!(middle[0] < 127 && middle[1] == 128 && middle[2] > 250, "{middle:?}");
}

#[test]
fn libraries_and_textures_obey_the_rule_for_what_may_be_read() {
    let folder = Folder::new();
    let model =
        |libraries: &str| folder.put("kit/a.obj", format!("mtllib {libraries}\n{SQUARE}usemtl m\nf 1/1 2/2 3/2"));
    folder.put("outer.mtl", "newmtl m\nKd 1 0 0");
    folder.put("secret.png", swatch(1));
    folder.put("kit/empty.mtl", "");
    folder.put("kit/lib/inner.mtl", "newmtl m\nmap_Kd wood.png");
    folder.put("kit/lib/wood.png", swatch(2));
    folder.put("kit/nosy one.mtl", "newmtl m\nmap_Kd ../secret.png");
    let read = |libraries| Loader::new().load(model(libraries)).unwrap();
    assert_eq!(first_texel(&read("empty.mtl lib\\inner.mtl")).unwrap()[0], 2);
    assert_eq!((codes(&read("nosy one.mtl").findings), read("nosy one.mtl").images.len()), (vec!["IMAGE_MISSING"], 0));
    assert_eq!(codes(&read("C:\\art\\empty.mtl").findings), ["FILE_SUBSTITUTED"]);
    assert_eq!(codes(&read("../outer.mtl").findings), ["FILE_MISSING"]);
    assert_says(folder.run("convert kit/a.obj a.glb").err, &["outer.mtl", "--root"]);
    let widened = Loader::new().root(folder.path("")).load(model("../outer.mtl")).unwrap();
    assert_eq!(material(&widened, 0).factor(Factor::BaseColor), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn an_archive_gives_its_richest_format() {
    let (obj, glb) = (("a/m.obj", RICH.as_bytes()), ("m.glb", &Gltf::triangle().glb()[..]));
    assert_eq!(loaded(zip(&[obj, glb])).asset.format.as_deref(), Some("GLB"));
    assert_eq!(codes(&loaded(zip(&[obj, ("a/a.mtl", b"newmtl old oak")])).findings), [""; 0]);
}

#[test]
fn faults_name_their_line() {
    let cases = [
        ("f 1 2 5", "no vertex 5"),
        ("f 0 1 2", "start at 1"),
        ("f 1 2 -5", "only 4 come before"),
        ("f 1/3 2/1 3/1", "no texture coordinate 3"),
        ("f 1 2 3x", "\"3x\""),
        ("v 1, 2, 3", "commas"),
        ("v 1 2", "the end of the line"),
    ];
    for (line, message) in cases {
        assert_says(load(format!("{SQUARE}{line}\n").into()).unwrap_err(), &["line 8", message]);
    }
    assert_says(&loaded(format!("{SQUARE}f 1 2 3\nfoo\nsurf 0 1")).findings[0], &["line 9", "\"foo\""]);
    assert_eq!(primitives(&loaded(SQUARE))[0].topology, Topology::Points);
}

#[test]
fn state_and_relative_indices_carry_across_the_chunks_of_a_large_file() {
    let (points, triangles) = sheet(190);
    let mut text = String::from("g sheet\nusemtl m\ns 1\n");
    text.extend(points.iter().map(|[x, y, z]| format!("v {x} {y} \\\n{z}\n")));
    let relative = |triangle: &[u32; 3]| triangle.map(|at| i64::from(at) - points.len() as i64);
    text.extend(triangles.iter().map(relative).map(|[a, b, c]| format!("f {a} \\\n{b} {c}\n")));
    let scene = loaded(text);
    let [sheet] = primitives(&scene)[..] else { panic!("the parts were not joined") };
    let expected: Vec<_> = triangles.as_flattened().iter().map(|&at| points[at as usize]).collect();
    assert!(sheet.vertices.len() == points.len() && at_corners(sheet, Attribute::Position) == expected);
}
