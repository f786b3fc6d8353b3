//! BVH motion files.

use maquette::*;

use crate::fixtures::*;
use crate::people::pose_at;

const ARM: &str = "HIERARCHY
ROOT Upper Arm
{
\tOFFSET 0 5 0
\tCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
\tJOINT Elbow
\t{
\t\tOFFSET 2.0 0 0
\t\tCHANNELS 3 Yrotation Zrotation Xrotation
\t\tEnd Site
\t\t{
\t\t\tOFFSET 1 0 0
\t\t}
\t}
}
MOTION
Frames: 2
Frame Time: 0.5
0 5 0 0 0 0 0 0 0
1 2 3 90 0 90 90 90 0
";

fn read(text: &str) -> Result<Scene, Error> {
    Loader::new().load_bytes(text.as_bytes().to_vec())
}

#[test]
fn channels_turn_in_their_order_however_the_file_is_typed() {
    let lower = ARM.replace("CHANNELS", "channels").replace("rotation", "ROTATION").replace("Frames:", "frames :");
    let spellings = [
        ARM.replace('\n', "\r\n"),
        ARM.replace('\n', "\r"),
        format!("\u{feff}{ARM}"),
        ARM.replace("\n\t{", "{").replace("2.0", "2,0"),
        lower,
    ];
    for text in spellings.iter().map(String::as_str).chain([ARM]) {
        let scene = read(text).unwrap();
        let nodes = ["Upper Arm", "Elbow", "Elbow_End"].map(|name| scene.node_named(name).unwrap());
        assert_near(place(&Pose::rest(&scene), nodes[2]), [3.0, 5.0, 0.0], 0.0);
        // The root turns about Y and then about Z, which takes +X to -Z and +Y to -X. The elbow takes +X to +Y.
        let pose = pose_at(&scene, 0, 0.5);
        assert_near(
            nodes.map(|node| place(&pose, node)).as_flattened(),
            [1.0, 2.0, 3.0, 1.0, 2.0, 1.0, 0.0, 2.0, 1.0],
            1e-5,
        );
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let cases = [
        (
            ARM.replace("Frames: 2", "Frames: 999999999999"),
            "line 21: the file states 999999999999 frames of 9 numbers, but it ends in frame 3",
        ),
        (ARM.replace("Frames: 2", "Frames: 1"), "line 20: the file states 1 frames of 9 numbers, but more follow"),
        (ARM.replace("Time: 0.5", "Time: 0"), "line 18: expected a frame time above zero"),
        (ARM.replace("3 Yrot", "3 Wrot"), "line 9: expected a channel such as Xposition"),
        (ARM.replace("1 2 3", "1 nan 3"), "line 20: expected a finite number"),
    ];
    for (text, expected) in cases {
        let error = read(&text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!((0..ARM.len() - 2).all(|end| read(&ARM[..end]).is_err()));
}

#[test]
fn positions_that_are_always_zero_leave_a_joint_at_its_offset() {
    let six = ARM.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition");
    let scene = read(&six.replace("0 5 0 0 0 0 ", "0 5 0 0 0 0 0 0 0 ").replace("90 0 90 ", "90 0 90 0 0 0 ")).unwrap();
    assert_near(place(&pose_at(&scene, 0, 0.0), scene.node_named("Elbow").unwrap()), [2.0, 5.0, 0.0], 0.0);
}
