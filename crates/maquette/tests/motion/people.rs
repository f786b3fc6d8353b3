//! Humanoids of any build, axes and naming, and a walk with planted feet for them.

use std::f32::consts::TAU;

use glam::{Mat4, Quat, Vec3};
use maquette::*;

use crate::fixtures::*;

/// The names of the hips, a spine bone, the neck, the head, the shoulder, the upper arm, the lower arm, the hand, the
/// thigh, the shin, the foot and the toes. `#` is a number, `@` is Left or Right, and `%` is L or R.
pub const NAMINGS: [(&str, &str); 9] = [
    (
        "Mixamo",
        "mixamorig:Hips,mixamorig:Spine#,mixamorig:Neck,mixamorig:Head,mixamorig:@Shoulder,mixamorig:@Arm,mixamorig:@ForeArm,mixamorig:@Hand,mixamorig:@UpLeg,mixamorig:@Leg,mixamorig:@Foot,mixamorig:@ToeBase",
    ),
    ("Unreal", "pelvis,spine_0#,neck_01,head,clavicle_%,upperarm_%,lowerarm_%,hand_%,thigh_%,calf_%,foot_%,ball_%"),
    ("Unity", "Hips,Chest#,Neck,Head,@Shoulder,@UpperArm,@LowerArm,@Hand,@UpperLeg,@LowerLeg,@Foot,@Toes"),
    (
        "Rigify",
        "DEF-spine,DEF-spine.00#,DEF-spine.004,DEF-spine.006,DEF-shoulder.%,DEF-upper_arm.%,DEF-forearm.%,DEF-hand.%,DEF-thigh.%,DEF-shin.%,DEF-foot.%,DEF-toe.%",
    ),
    (
        "Biped",
        "Bip01 Pelvis,Bip01 Spine#,Bip01 Neck,Bip01 Head,Bip01 % Clavicle,Bip01 % UpperArm,Bip01 % Forearm,Bip01 % Hand,Bip01 % Thigh,Bip01 % Calf,Bip01 % Foot,Bip01 % Toe0",
    ),
    ("KayKit", "hips,chest#,neck,head,collar.%,upperarm.%,lowerarm.%,wrist.%,upperleg.%,lowerleg.%,foot.%,toes.%"),
    ("CMU", "root,back#,lowerneck,head,%clavicle,%humerus,%radius,%wrist,%femur,%tibia,%foot,%toes"),
    ("SMPL", "Pelvis,Spine#,Neck,Head,%_Collar,%_Shoulder,%_Elbow,%_Wrist,%_Hip,%_Knee,%_Ankle,%_Foot"),
    ("none", ",,,,,,,,,,,"),
];

#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub naming: usize,
    /// The lengths of the thigh, the shin, the upper arm and the lower arm, half the hips' width, and the foot's length.
    pub lengths: [f32; 6],
    pub spine_bones: usize,
    /// How far the arms hang below the horizontal, and how far the model is turned about +Y, in degrees.
    pub arm_drop: f32,
    pub facing: f32,
    /// The metres in a unit of the skeleton.
    pub unit: f32,
    /// With a seed above zero, each bone has axes of its own.
    pub axes: usize,
    pub has_twist_bones: bool,
    pub has_mesh: bool,
}

pub const ORDINARY: Build = Build {
    naming: 0,
    lengths: [0.44, 0.42, 0.28, 0.26, 0.09, 0.14],
    spine_bones: 3,
    arm_drop: 0.0,
    facing: 0.0,
    unit: 1.0,
    axes: 0,
    has_twist_bones: false,
    has_mesh: true,
};

pub struct Person {
    pub data: SceneData,
    pub build: Build,
    pub hips: Id<Node>,
    pub chest: Id<Node>,
    pub head: Id<Node>,
    /// The upper bone, the lower bone and the end of the left arm, the right arm, the left leg and the right leg.
    pub limbs: [[Id<Node>; 3]; 4],
    pub toes: [Id<Node>; 2],
    pub twists: Vec<Id<Node>>,
    worlds: Vec<Mat4>,
}

pub fn point(pose: &Pose, node: Id<Node>) -> Vec3 {
    place(pose, node).into()
}

pub fn orientation(pose: &Pose, node: Id<Node>) -> Quat {
    Mat4::from_cols_array_2d(&pose.world(node)).to_scale_rotation_translation().1
}

pub fn pose_at(scene: &Scene, clip: usize, seconds: f32) -> Pose {
    let mut pose = Pose::rest(scene);
    pose.sample(Id::new(clip), seconds);
    pose
}

impl Person {
    /// Adds a bone at `position` of a body that faces +Z, turned by `turn` from how it lies in a T-pose.
    fn bone(&mut self, name: String, parent: Id<Node>, position: Vec3, turn: Quat) -> Id<Node> {
        let seed = (self.build.axes * (7 + self.worlds.len())) as f32;
        let axes = Quat::from_scaled_axis(Vec3::new(seed.sin(), (2.3 * seed).sin(), (5.1 * seed).sin()) * 1.7);
        let world = Mat4::from_rotation_y(self.build.facing.to_radians())
            * Mat4::from_scale_rotation_translation(Vec3::splat(self.build.unit), turn * axes, position);
        let (_, rotation, translation) =
            (self.worlds[parent.index()].inverse() * world).to_scale_rotation_translation();
        let node = add_node(&mut self.data, &name, Some(parent), translation.into());
        (self.data[node].transform.rotation, self.data[node].name) =
            (rotation.into(), Some(name).filter(|name| !name.is_empty()));
        self.worlds.push(world);
        node
    }

    pub fn new(build: Build) -> Self {
        let (mut data, [thigh, shin, upper_arm, lower_arm, width, foot]) = (SceneData::new(), build.lengths);
        let root = add_node(&mut data, "Armature", None, [0.0; 3]);
        (data[root].transform.scale, data[root].transform.rotation) = ([build.unit; 3], turn(1, build.facing));
        let worlds = vec![Mat4::from_cols_array_2d(&data[root].transform.to_matrix())];
        let mut person = Self {
            data,
            build,
            hips: root,
            chest: root,
            head: root,
            limbs: [[root; 3]; 4],
            toes: [root; 2],
            twists: Vec::new(),
            worlds,
        };
        let names: Vec<&str> = NAMINGS[build.naming].1.split(',').collect();
        let (hip, upright) = (Vec3::Y * (0.08 + thigh + shin), Quat::IDENTITY);
        person.hips = person.bone(names[0].into(), root, hip + Vec3::Y * 0.05, upright);
        person.chest = (1..=build.spine_bones).fold(person.hips, |below, number| {
            let height = 0.15 + 0.35 * (number - 1) as f32 / build.spine_bones as f32;
            person.bone(names[1].replace('#', &number.to_string()), below, hip + Vec3::Y * height, upright)
        });
        let neck = person.bone(names[2].into(), person.chest, hip + Vec3::Y * 0.55, upright);
        person.head = person.bone(names[3].into(), neck, hip + Vec3::Y * 0.65, upright);
        for (side, (word, sign)) in [("Left", 1.0), ("Right", -1.0)].into_iter().enumerate() {
            let letter = if build.naming == 6 { word[..1].to_lowercase() } else { word[..1].into() };
            let name = |part: usize| names[part].replace('@', word).replace('%', &letter);
            let drop = Quat::from_rotation_z(-sign * build.arm_drop.to_radians());
            let along = |length: f32| hip + Vec3::new(0.17 * sign, 0.5, 0.0) + drop * Vec3::X * sign * length;
            let shoulder = person.bone(name(4), person.chest, hip + Vec3::new(0.04 * sign, 0.5, 0.0), upright);
            let upper = person.bone(name(5), shoulder, along(0.0), drop);
            let lower = person.bone(name(6), upper, along(upper_arm), drop);
            if build.has_twist_bones {
                let twist = person.bone(format!("{} twist", name(6)), lower, along(upper_arm + lower_arm / 2.0), drop);
                person.twists.push(twist);
            }
            person.limbs[side] = [upper, lower, person.bone(name(7), lower, along(upper_arm + lower_arm), drop)];
            let at = |height: f32, ahead: f32| Vec3::new(width * sign, height, ahead);
            let upper = person.bone(name(8), person.hips, at(hip.y, 0.0), upright);
            let lower = person.bone(name(9), upper, at(0.08 + shin, 0.0), upright);
            person.limbs[2 + side] = [upper, lower, person.bone(name(10), lower, at(0.08, 0.0), upright)];
            person.toes[side] = person.bone(name(11), person.limbs[2 + side][2], at(0.01, foot), upright);
        }
        if build.has_mesh {
            person.add_skin();
        }
        person
    }

    /// Each bone gets a small triangle, and one that joins it to its parent's. Its vertices start at three times its id.
    fn add_skin(&mut self) {
        let corners = [Vec3::X, Vec3::Y, Vec3::Z].map(|axis| axis * 0.02);
        let positions =
            self.worlds.iter().flat_map(|world| corners.map(|corner| (world.w_axis.truncate() + corner).into()));
        let parents = self
            .data
            .nodes
            .iter()
            .zip(0..)
            .skip(1)
            .map(|(node, at)| (3 * at, 3 * (node.parent.unwrap().index() as u32).max(1)));
        let mut skin = primitive(
            positions.collect(),
            parents.flat_map(|(own, above)| [own, own + 1, own + 2, own, own + 1, above + 2]).collect(),
        );
        let count = 3 * self.worlds.len();
        add_weights(
            &mut skin,
            0,
            (0..count as u16).map(|vertex| [(vertex / 3).max(1) - 1, 0, 0, 0]).collect(),
            vec![[1.0, 0.0, 0.0, 0.0]; count],
        );
        let (node, mut skin) = (add_mesh_node(&mut self.data, skin), Skin::default());
        skin.joints = (1..self.worlds.len()).map(Id::new).collect();
        skin.inverse_binds =
            Some(Stream::from_floats(self.worlds[1..].iter().map(|world| world.inverse().to_cols_array()).collect()));
        self.data[node].skin = Some(self.data.add(skin));
    }

    pub fn scene(&self) -> Scene {
        self.data.clone().build().unwrap()
    }

    pub fn leg_length(&self) -> f32 {
        self.build.lengths[0] + self.build.lengths[1]
    }

    pub fn facing(&self) -> Quat {
        Quat::from_rotation_y(self.build.facing.to_radians())
    }

    /// The pose at `time` of a walk whose cycle takes a second. A foot is flat until 0.4 of its cycle, and then turns
    /// about its toes until 0.6. The head turns by 30 degrees at a quarter of the cycle, and the hands roll by 60.
    fn walking(&self, rest: &Pose, time: f32) -> Pose {
        let (mut pose, leg, facing) = (rest.clone(), self.leg_length(), self.facing());
        let turn_node = |pose: &mut Pose, node: Id<Node>, turn: Quat| {
            let (own, mut local) = (orientation(pose, node), pose.transform(node));
            local.rotation =
                (Quat::from_array(local.rotation) * own.inverse() * facing * turn * facing.inverse() * own).into();
            pose.set_transform(node, local);
        };
        let (sway, stride, mut hips) = ((TAU * time).sin(), 0.9 * leg, pose.transform(self.hips));
        hips.translation = (Vec3::from(hips.translation)
            + Vec3::new(0.02 * sway, -0.07 * leg, stride * time) / self.build.unit)
            .into();
        pose.set_transform(self.hips, hips);
        turn_node(&mut pose, self.hips, Quat::from_rotation_y(-0.12 * (TAU * time).cos()));
        turn_node(&mut pose, self.chest, Quat::from_rotation_y(0.12 * (TAU * time).cos()));
        turn_node(&mut pose, self.head, Quat::from_rotation_y(30f32.to_radians() * sway));
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let [upper, lower, hand] = self.limbs[side];
            turn_node(&mut pose, upper, Quat::from_rotation_z(sign * self.build.arm_drop.to_radians()));
            turn_node(&mut pose, hand, Quat::from_rotation_x(60f32.to_radians() * sway));
            turn_node(&mut pose, lower, Quat::from_rotation_y(-sign * 0.6));
            turn_node(
                &mut pose,
                upper,
                Quat::from_rotation_x(0.5 * sign * (TAU * time).cos()) * Quat::from_rotation_z(-1.3 * sign),
            );

            let (cycle, joints) = (time + 0.5 * side as f32, self.limbs[2 + side]);
            let (phase, swing) = (cycle.fract(), ((cycle.fract() - 0.6) / 0.4).max(0.0));
            let eased = swing * swing * (3.0 - 2.0 * swing);
            let heel = Quat::from_rotation_x(0.6 * ((phase - 0.4) / 0.2).clamp(0.0, 1.0).powi(2) * (1.0 - eased));
            let [ankle, toes] = [joints[2], self.toes[side]].map(|node| facing.inverse() * point(rest, node));
            let ahead = stride * (cycle.floor() - 0.5 * side as f32 + 0.27 + eased);
            let target = toes + Vec3::new(0.0, 0.12 * leg * (swing * TAU / 2.0).sin(), ahead) + heel * (ankle - toes);
            let mut ik = TwoBoneIk::new(joints, (facing * target).into());
            ik.pole = Some((facing * (target + Vec3::Z * 5.0)).into());
            assert!(pose.reach(&ik) < 1e-3);
            let flat = facing
                * heel
                * facing.inverse()
                * orientation(rest, joints[2])
                * orientation(&pose, joints[2]).inverse();
            turn_node(&mut pose, joints[2], facing.inverse() * flat * facing);
        }
        pose
    }

    /// Adds one cycle of the walk, with 30 frames a second.
    pub fn with_walk(mut self) -> Self {
        let (rest, times) = (Pose::rest(&self.scene()), Vec::from_iter((0..=30).map(|frame| frame as f32 / 30.0)));
        let poses: Vec<Pose> = times.iter().map(|&time| self.walking(&rest, time)).collect();
        let rotations = (1..self.worlds.len()).map(Id::new).map(|node| {
            (
                Target::Rotation(node),
                linear(&times, &Vec::from_iter(poses.iter().map(|pose| pose.transform(node).rotation))),
            )
        });
        let travel = linear(&times, &Vec::from_iter(poses.iter().map(|pose| pose.transform(self.hips).translation)));
        add_clip(&mut self.data, "Walk", rotations.chain([(Target::Translation(self.hips), travel)]));
        self
    }

    /// Makes a frame of the walk the rest pose, as in a file that was saved in mid-motion.
    pub fn saved_while_walking(mut self, time: f32) -> Self {
        let pose = self.walking(&Pose::rest(&self.scene()), time);
        (0..self.worlds.len()).map(Id::<Node>::new).for_each(|node| self.data[node].transform = pose.transform(node));
        self
    }

    /// Changes the keys of one channel of the first clip.
    pub fn change_keys<const N: usize>(&mut self, target: Target, change: impl FnOnce(&mut Vec<[f32; N]>)) {
        let clip = &mut self.data.clips[0];
        let curve = clip.channel(target).unwrap().curve;
        let mut keys = clip.curves[curve].values.floats::<N>().into_owned();
        change(&mut keys);
        clip.curves[curve].values = Stream::from_floats(keys);
    }
}
