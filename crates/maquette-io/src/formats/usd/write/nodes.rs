//! Writes nodes as `Xform` prims, with their animation, instances and cameras.

use maquette_scene::{Camera, Error, Id, Node, Projection, Transform, codes};

use super::author::{Prim, Properties, floats, matrices, token, tokens, vector};
use super::exporter::Exporter;
use super::motion::{Aspect, Sample, codes as time_codes};
use super::skeleton::{is_skinned, local_matrix};
use crate::formats::usd::layer::{Numbers, Scalar, Shape, Value};
use crate::formats::usd::stage::DEEPEST_PRIM;

/// The prims that lie above the nodes, and those that can lie below one: an instance, a mesh and a blend shape.
const OTHER_LEVELS: usize = 4;

/// The declaration of each transform operation, and its value in a transform.
type Op = (&'static str, fn(&Transform) -> Value);
const OPS: [Op; 3] = [
    ("double3 xformOp:translate", |transform| vector(Scalar::F64, &transform.translation)),
    ("quatf xformOp:orient", |transform| {
        Value::Numbers(Numbers::new(Scalar::F32, Shape::Quaternion, false, transform.rotation.map(f64::from)))
    }),
    ("float3 xformOp:scale", |transform| floats(&transform.scale)),
];

/// Writes the operations that are not the identity at all times.
fn set_transform(properties: &mut Properties, rest: &Transform, codes: &[f64], samples: &[Sample]) {
    let parts = |transform: &Transform| {
        let Transform { translation: [x, y, z], rotation, scale: [u, v, w] } = *transform;
        [[x, y, z, 0.0], rotation, [u, v, w, 0.0]]
    };
    let mut order = Vec::new();
    for (op, (declaration, value)) in OPS.into_iter().enumerate() {
        let moves = samples.iter().any(|sample| parts(&sample.transform)[op] != parts(rest)[op]);
        if moves || parts(rest)[op] != parts(&Transform::IDENTITY)[op] {
            properties.set(declaration, value(rest));
            order.extend(declaration.rsplit(' ').next());
        }
        if moves {
            properties.animate(declaration, codes, |key| value(&samples[key].transform));
        }
    }
    if !order.is_empty() {
        properties.set("uniform token[] xformOpOrder", tokens(order));
    }
}

fn set_visibility(properties: &mut Properties, at_rest: bool, codes: &[f64], is_visible: impl Fn(usize) -> bool) {
    let value = |is_visible| token(if is_visible { "inherited" } else { "invisible" });
    let changes = (0..codes.len()).any(|key| is_visible(key) != at_rest);
    if changes || !at_rest {
        properties.set("token visibility", value(at_rest));
    }
    if changes {
        properties.animate("token visibility", codes, |key| value(is_visible(key)));
    }
}

impl Exporter<'_> {
    pub fn add_nodes(&mut self) -> Result<(), Error> {
        let (scene, motion) = (self.scene, self.motion);
        if scene.origin != [0.0; 3] {
            let (mut properties, origin) =
                (self.author.properties(&self.root), Numbers::new(Scalar::F64, Shape::Vector(3), false, scene.origin));
            properties.set("double3 xformOp:translate", Value::Numbers(origin));
            properties.set("uniform token[] xformOpOrder", tokens(["xformOp:translate"]));
        }
        let written = self.nodes_with_xforms();
        let times = written.iter().map(|&id| motion.times([(id, Aspect::Transform), (id, Aspect::Visibility)]));
        let times = times.collect::<Result<Vec<_>, _>>()?;
        let tracks = motion.sample(&Vec::from_iter(written.iter().zip(&times).map(|(&id, times)| (id, &times[..]))))?;
        let mut prims: Vec<Option<(Prim, usize)>> = vec![None; scene.nodes.len()];
        for ((&id, times), samples) in written.iter().zip(&times).zip(tracks) {
            let (node, codes) = (&scene[id], time_codes(times));
            let (parent, depth) =
                node.parent.and_then(|parent| prims[parent.index()].clone()).unwrap_or((self.root.clone(), 0));
            if depth + OTHER_LEVELS >= DEEPEST_PRIM {
                let message = format!("lies below {depth} other nodes, which is too deep for a USDZ");
                return Err(Error::new(message).at(format!("nodes[{}]", id.index())).with_code(codes::LIMIT_EXCEEDED));
            }
            let prim = self.author.define(&parent, "Xform", node.name.as_deref(), "Node")?;
            let mut properties = self.author.properties(&prim);
            if node.matrix.is_some() {
                properties.set("matrix4d xformOp:transform", matrices(false, [local_matrix(node)]));
                properties.set("uniform token[] xformOpOrder", tokens(["xformOp:transform"]));
            } else {
                set_transform(&mut properties, &node.transform, &codes, &samples);
            }
            set_visibility(&mut properties, !node.hidden, &codes, |key| !samples[key].is_hidden);
            self.add_contents(id, &prim)?;
            prims[id.index()] = Some((prim, depth + 1));
        }
        self.add_skinned_meshes()
    }

    /// The nodes of the default scene, but for those that the skeleton and the skinned meshes stand for.
    fn nodes_with_xforms(&self) -> Vec<Id<Node>> {
        let mut is_needed = vec![false; self.scene.nodes.len()];
        for (index, node) in self.scene.nodes.iter().enumerate().rev() {
            let id = Id::new(index);
            let is_replaced = is_skinned(self.scene, node) || (node.mesh.is_none() && self.skeleton.has_joint_for(id));
            is_needed[index] |= self.rest.is_in_root_set(id) && (!is_replaced || node.camera.is_some());
            node.parent.into_iter().for_each(|parent| is_needed[parent.index()] |= is_needed[index]);
        }
        (0..is_needed.len()).filter(|&index| is_needed[index]).map(Id::new).collect()
    }

    fn add_contents(&mut self, id: Id<Node>, prim: &Prim) -> Result<(), Error> {
        let node = &self.scene[id];
        if let Some(camera) = node.camera {
            self.add_camera(&self.scene[camera], prim)?;
        }
        match &node.instances {
            _ if is_skinned(self.scene, node) => Ok(()),
            None => self.add_mesh(id, prim),
            // AR Quick Look does not draw point instancers on every device. The arrays are still stored only once.
            Some(instances) => (0..instances.len()).try_for_each(|instance| {
                let copy = self.author.define(prim, "Xform", None, "Instance")?;
                set_transform(&mut self.author.properties(&copy), &instances.transform(instance), &[], &[]);
                self.add_mesh(id, &copy)
            }),
        }
    }

    /// A skinned mesh ignores its node's transform, so it goes directly below the root.
    fn add_skinned_meshes(&mut self) -> Result<(), Error> {
        let (scene, rest) = (self.scene, self.rest);
        let times = self.motion.times(scene.all::<Node>().map(|(id, _)| (id, Aspect::Visibility)))?;
        let skinned = scene.all::<Node>().filter(|(id, node)| is_skinned(scene, node) && rest.is_in_root_set(*id));
        let (wanted, codes) = (Vec::from_iter(skinned.map(|(id, _)| (id, &times[..]))), time_codes(&times));
        for (&(id, _), samples) in wanted.iter().zip(self.motion.sample(&wanted)?) {
            let prim = self.author.define(&self.root, "Xform", scene[id].name.as_deref(), "Node")?;
            set_visibility(&mut self.author.properties(&prim), rest.is_shown(id), &codes, |key| samples[key].is_shown);
            self.add_mesh(id, &prim)?;
        }
        Ok(())
    }

    fn add_camera(&mut self, camera: &Camera, parent: &Prim) -> Result<(), Error> {
        // Lengths on a camera are in tenths of the stage's unit. This is the 24 mm of a full-frame sensor.
        const SENSOR_HEIGHT: f32 = 0.24;
        let (projection, [width, height], focal_length) = match camera.projection {
            Projection::Orthographic { x_mag, y_mag } => {
                ("orthographic", [20.0 * x_mag.abs(), 20.0 * y_mag.abs()], 0.5)
            }
            Projection::Perspective { y_fov, aspect } => {
                let sensor = [SENSOR_HEIGHT * aspect.unwrap_or(1.5), SENSOR_HEIGHT];
                ("perspective", sensor, 0.5 * SENSOR_HEIGHT / (0.5 * y_fov).tan())
            }
            _ => return Ok(()),
        };
        let prim = self.author.define(parent, "Camera", camera.name.as_deref(), "Camera")?;
        let mut properties = self.author.properties(&prim);
        properties.set("token projection", token(projection));
        properties.set("float horizontalAperture", floats(&[width]));
        properties.set("float verticalAperture", floats(&[height]));
        properties.set("float focalLength", floats(&[focal_length]));
        properties
            .set("float2 clippingRange", floats(&[camera.near, camera.far.unwrap_or(1e6f32.max(2.0 * camera.near))]));
        Ok(())
    }
}
