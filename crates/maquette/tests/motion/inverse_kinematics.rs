//! Two-bone and look-at IK.

use glam::Vec3;
use maquette::*;

use crate::fixtures::*;
use crate::people::*;

#[test]
fn a_limb_reaches_its_target_and_bends_towards_its_pole() {
    let person = Person::new(Build { axes: 2, unit: 0.01, lengths: [0.4, 0.3, 0.3, 0.3, 0.1, 0.1], ..ORDINARY });
    let (rest, joints @ [hip, knee, ankle]) = (Pose::rest(&person.scene()), person.limbs[2]);
    let solve = |offset: Vec3, weight| {
        let (mut pose, mut ik) = (rest.clone(), TwoBoneIk::new(joints, (point(&rest, hip) + offset).into()));
        (ik.pole, ik.weight) = (Some([9.0, 0.78, 0.0]), weight);
        (pose.reach(&ik), pose)
    };
    // The sides are 3, 4 and 5.
    let (left, pose) = solve(Vec3::NEG_Y * 0.5, 1.0);
    assert_near([left], [0.0], 1e-5);
    assert_near((point(&pose, knee) - point(&rest, hip)).to_array(), [0.24, -0.32, 0.0], 1e-4);
    assert!(orientation(&pose, ankle).angle_between(orientation(&rest, ankle)) < 2e-3);
    assert_near([solve(Vec3::Z * 2.0, 1.0).0, solve(Vec3::NEG_Y * 0.5, 0.0).0], [1.3, 0.2], 1e-4);
    assert_near(place(&solve(Vec3::NAN, 1.0).1, ankle), place(&rest, ankle), 1e-6);
}

#[test]
fn a_head_looks_at_its_target_within_its_limit() {
    let person = Person::new(Build { axes: 3, ..ORDINARY });
    let rest = Pose::rest(&person.scene());
    for (max_degrees, weight, degrees) in [(180.0, 1.0, 90.0), (40.0, 1.0, 40.0), (180.0, 0.5, 45.0f32)] {
        let (mut pose, mut ik) =
            (rest.clone(), LookAtIk::new(person.head, (point(&rest, person.head) + Vec3::X).into()));
        (ik.max_angle, ik.weight) = (f32::to_radians(max_degrees), weight);
        pose.look_at(&ik);
        let gaze = orientation(&pose, person.head) * orientation(&rest, person.head).inverse() * Vec3::Z;
        assert_near(gaze.to_array(), [degrees.to_radians().sin(), 0.0, degrees.to_radians().cos()], 1e-3);
    }
}
