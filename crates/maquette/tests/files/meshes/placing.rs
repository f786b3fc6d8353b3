//! `convert --scale`, `--up` and `--origin`.

use serde_json::json;

use super::*;
use crate::fixture::*;

#[test]
fn the_options_name_the_files_own_axes_and_units() {
    let folder = Folder::new();
    folder.put("a.stl", stl::TEXT);
    folder.put("a.obj", "v 0 0 0\nv 0.5 0 0\nv 0 2 3\nf 1 2 3");
    let cases = [
        ("a.stl b.glb --up z", [0.0, 3.0, -2.0]),
        ("a.stl b.glb --up y", [0.0, 2.0, 3.0]),
        ("a.obj b.glb --up z --scale 0.001", [0.0, 0.003, -0.002]),
        ("a.obj b.glb --up -y --origin center", [0.25, -1.0, 1.5]),
        ("a.stl b.glb --scale 2 --origin base", [-0.5, 6.0, -2.0]),
    ];
    for (arguments, apex) in cases {
        assert_eq!(folder.run(&format!("convert {arguments}")).code, Some(0));
        assert_alike(&corners(&loaded(folder.read("b.glb")), None)[2..], &[apex], 1e-6);
    }
    for wrong in ["--scale 0", "--scale -1", "--scale nan", "--origin top"] {
        assert_eq!(folder.run(&format!("convert a.obj c.glb {wrong}")).code, Some(2));
    }
}

#[test]
fn clips_are_placed_with_the_model() {
    let (folder, mut file) = (Folder::new(), Gltf::triangle());
    file.animate(json!({ "node": 0, "path": "translation" }), &[0.0, 1.0], "VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 4.0]);
    folder.put("a.glb", file.glb());
    assert_eq!(folder.run("convert a.glb b.glb --scale 2 --up z").code, Some(0));
    let expected = [[0.0, 8.0, 0.0], [2.0, 8.0, 0.0], [0.0, 8.0, -2.0]];
    assert_alike(&corners(&loaded(folder.read("b.glb")), Some(1.0)), &expected, 1e-5);
}
