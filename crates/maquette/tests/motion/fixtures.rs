//! Small models, and ways to compare numbers.

use maquette::*;

#[track_caller]
pub fn assert_near(found: impl AsRef<[f32]>, expected: impl AsRef<[f32]>, tolerance: f32) {
    let (found, expected) = (found.as_ref(), expected.as_ref());
    let near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near, "found {found:?}, expected {expected:?}");
}

/// The quaternion of a turn about the X (0), Y (1) or Z (2) axis.
pub fn turn(axis: usize, degrees: f32) -> [f32; 4] {
    let (sin, cos) = (degrees.to_radians() / 2.0).sin_cos();
    std::array::from_fn(|lane| if lane == axis { sin } else { f32::from(lane == 3) * cos })
}

pub fn place(pose: &Pose, node: Id<Node>) -> [f32; 3] {
    pose.world(node)[3][..3].try_into().unwrap()
}

pub fn add_node(data: &mut SceneData, name: &str, parent: Option<Id<Node>>, translation: [f32; 3]) -> Id<Node> {
    let mut node = Node::default();
    (node.name, node.parent, node.transform) = (Some(name.into()), parent, Transform::from_translation(translation));
    data.add(node)
}

pub fn curve(interpolation: Interpolation, times: &[f32], values: &[f32]) -> Curve {
    let width = values.len() / times.len() / if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    let format = Format::float(if (3..=4).contains(&width) { width as u8 } else { 1 });
    Curve::new(
        Stream::from_scalars(times.to_vec()),
        Stream::packed(Blob::from_values(values.to_vec()), format),
        interpolation,
    )
}

pub fn linear<const N: usize>(times: &[f32], keys: &[[f32; N]]) -> Curve {
    curve(Interpolation::Linear, times, keys.as_flattened())
}

pub fn add_clip(data: &mut SceneData, name: &str, channels: impl IntoIterator<Item = (Target, Curve)>) -> Id<Clip> {
    let mut clip = Clip::default();
    clip.name = Some(name.into());
    for (target, curve) in channels {
        clip.channels.push(Channel::new(target, clip.curves.len()));
        clip.curves.push(curve);
    }
    data.add(clip)
}

pub fn primitive(positions: Vec<[f32; 3]>, indices: Vec<u32>) -> Primitive {
    let vertices = Vertices::new().with(Attribute::Position, Stream::from_floats(positions));
    Primitive::new(vertices, Some(Stream::from_indices(indices)))
}

/// `side` by `side` squares from (0, 0, 0) to (1, 1, 0), facing +Z, with normals and texture coordinates.
pub fn grid(side: u32) -> Primitive {
    let points: Vec<[f32; 2]> =
        (0..=side).flat_map(|y| (0..=side).map(move |x| [x, y].map(|at| at as f32 / side as f32))).collect();
    let squares = (0..side).flat_map(|y| (0..side).map(move |x| y * (side + 1) + x));
    let indices = squares.flat_map(|a| [a, a + 1, a + side + 2, a, a + side + 2, a + side + 1]).collect();
    let mut grid = primitive(points.iter().map(|&[x, y]| [x, y, 0.0]).collect(), indices);
    grid.vertices.insert(Attribute::Normal, Stream::from_floats(vec![[0.0, 0.0, 1.0]; points.len()]));
    grid.vertices
        .insert(Attribute::TexCoord(0), Stream::from_floats(points.iter().map(|&[x, y]| [x, 1.0 - y]).collect()));
    grid
}

/// From -1 to 1, with eight vertices and no normals.
pub fn cube() -> Primitive {
    let corners = (0..8).map(|bits| [0, 1, 2].map(|axis| if bits >> axis & 1 == 1 { 1.0 } else { -1.0 })).collect();
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    primitive(corners, faces.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect())
}

/// A copy with a vertex for every corner, and no indices.
pub fn unwelded(primitive: &Primitive) -> Primitive {
    let corners = primitive.triangles().into_owned().into_flattened();
    let spread = |(attribute, stream): (&Attribute, &Stream)| {
        let elements: Vec<&[u8]> = stream.elements().collect();
        let bytes: Vec<u8> = corners.iter().flat_map(|&corner| elements[corner as usize]).copied().collect();
        (attribute.clone(), Stream::packed(bytes.into(), stream.format()))
    };
    Primitive::new(primitive.vertices.iter().map(spread).collect(), None)
}

pub fn add_mesh_node(data: &mut SceneData, primitive: Primitive) -> Id<Node> {
    let mut mesh = Mesh::new([primitive]);
    mesh.targets = vec![MorphTarget::default(); mesh.primitives[0].targets.len()];
    let mesh = data.add(mesh);
    data.add(Node::with_mesh(mesh, Transform::IDENTITY))
}

pub fn scene_of(primitive: Primitive) -> Scene {
    let mut data = SceneData::new();
    add_mesh_node(&mut data, primitive);
    data.build().unwrap()
}

pub fn add_weights(primitive: &mut Primitive, set: u8, joints: Vec<[u16; 4]>, weights: Vec<[f32; 4]>) {
    primitive
        .vertices
        .insert(Attribute::Joints(set), Stream::packed(Blob::from_values(joints), Format::new(Component::U16, 4)));
    primitive.vertices.insert(Attribute::Weights(set), Stream::from_floats(weights));
}

pub fn add_skin(data: &mut SceneData, node: Id<Node>, joints: Vec<Id<Node>>, bind_places: &[[f32; 3]]) {
    let inverse = |place: &[f32; 3]| {
        Transform::from_translation(place.map(|at| -at)).to_matrix().as_flattened().try_into().unwrap()
    };
    let mut skin = Skin::default();
    (skin.joints, skin.inverse_binds) =
        (joints, Some(Stream::from_floats::<16>(bind_places.iter().map(inverse).collect())));
    data[node].skin = Some(data.add(skin));
}

/// A square whose lower half follows `hip`, at the origin, and whose top row follows `knee`, half a metre above.
pub struct Leg {
    pub data: SceneData,
    pub hip: Id<Node>,
    pub knee: Id<Node>,
    pub skin: Id<Node>,
}

pub fn leg() -> Leg {
    let mut data = SceneData::new();
    let hip = add_node(&mut data, "hip", None, [0.0; 3]);
    let knee = add_node(&mut data, "knee", Some(hip), [0.0, 0.5, 0.0]);
    let mut square = grid(2);
    add_weights(&mut square, 0, (0..9).map(|vertex| [vertex / 6, 0, 0, 0]).collect(), vec![[1.0, 0.0, 0.0, 0.0]; 9]);
    let skin = add_mesh_node(&mut data, square);
    add_skin(&mut data, skin, vec![hip, knee], &[[0.0; 3], [0.0, 0.5, 0.0]]);
    Leg { data, hip, knee, skin }
}

/// The first copy of `node`'s first primitive.
pub fn posed(pose: &Pose, node: Id<Node>) -> PosedVertices {
    let scene = pose.scene();
    pose.posed_vertices(node, &scene[scene[node].mesh.unwrap()].primitives[0]).next().unwrap()
}

pub fn codes(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| &*finding.code).collect()
}
