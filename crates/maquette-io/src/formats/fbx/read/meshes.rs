//! Converts meshes, and assigns them to the nodes that instance them.

use maquette_scene::{
    Attribute, Error, Id, Material, Mesh, MorphTarget, Primitive, SceneData, Skin, Stream, Vertices, parallel,
};
use rustc_hash::FxHashMap;

use super::deformers::{self, Binding};
use super::file::{File, extras, name};
use super::geometry::{self, Submesh};
use super::materials::{Materials, normal_map_uv_set};
use super::space::{index, is_from_blender};
use crate::context::Context;

/// A mesh's geometry without materials. In FBX, materials belong to each node that instances the mesh.
pub(super) struct Shape {
    whole: Primitive,
    submeshes: Vec<Submesh>,
    targets: Vec<MorphTarget>,
    binding: Option<Binding>,
}

/// Converts all meshes, indexed by `typed_id`. The entry is `None` if a mesh is empty or no node uses it.
pub(super) fn convert_shapes(file: &File, context: &Context) -> Result<Vec<Option<Shape>>, Error> {
    let convert = |at: usize| {
        let mesh = &file.scene.meshes[at];
        let shown = !mesh.element.instances.is_empty() && !mesh.faces.is_empty() && !mesh.vertices.is_empty();
        let shape = shown.then(|| convert_shape(file, mesh, context)).transpose();
        shape.map_err(|error| error.at(format!("Mesh \"{}\"", mesh_name(mesh).unwrap_or_default())))
    };
    // Collected first, so that the error is always that of the first bad mesh.
    parallel::map(file.scene.meshes.len(), 1, convert).into_iter().collect()
}

fn mesh_name(mesh: &ufbx::Mesh) -> Option<String> {
    name(&mesh.element.name).or_else(|| name(&mesh.element.instances.iter().next()?.element.name))
}

fn convert_shape(file: &File, mesh: &ufbx::Mesh, context: &Context) -> Result<Shape, Error> {
    let refit = file.space.meshes[index(&mesh.element)];
    let positions = mesh.vertices.iter().map(|&point| refit.point(point)).collect();
    let mut points =
        Primitive::new(Vertices::new().with(Attribute::Position, Stream::from_floats::<3>(positions)), None);
    let binding = deformers::bind(file, mesh, &mut points.vertices, context)?;
    let targets;
    (targets, points.targets) = deformers::morph_targets(file, mesh, context)?;
    let has_srgb_colors = is_from_blender(&file.scene);
    let (whole, submeshes) = geometry::build(mesh, &points, normal_map_uv_set(mesh), has_srgb_colors, context)?;
    Ok(Shape { whole, submeshes, targets, binding })
}

/// Assigns each node its mesh and skin. Instances with the same materials share one mesh. Instances with different
/// materials get separate meshes, which share their vertex and index buffers.
pub(super) fn place(file: &File, shapes: &[Option<Shape>], materials: &mut Materials, data: &mut SceneData) {
    let (mut meshes, mut skins) = (FxHashMap::default(), FxHashMap::default());
    for (at, node) in file.space.order.iter().map(|&node| &file.scene.nodes[node]).enumerate() {
        let Some(source) = &node.mesh else { continue };
        let Some(shape) = shapes[index(&source.element)].as_ref().filter(|shape| !shape.submeshes.is_empty()) else {
            continue;
        };
        let in_slot = |submesh: &Submesh| {
            let stated =
                [&node.materials, &source.materials].into_iter().find_map(|list| list.as_ref().get(submesh.slot));
            materials.for_mesh(stated.map(|material| &**material), source, data)
        };
        let used: Vec<Id<Material>> = shape.submeshes.iter().map(in_slot).collect();
        let mesh = *meshes.entry((index(&source.element), used)).or_insert_with_key(|(_, used)| {
            let mesh = shape.to_mesh(source, used, data);
            data.add(mesh)
        });
        data.nodes[at].mesh = Some(mesh);

        if let Some(binding) = &shape.binding {
            let own = binding.joints.contains(&None).then_some(at);
            data.nodes[at].skin = Some(*skins.entry((index(&source.element), own)).or_insert_with(|| {
                let mut skin = Skin::default();
                skin.name = name(&source.skin_deformers[0].element.name);
                skin.joints = binding.joints.iter().map(|joint| joint.unwrap_or(Id::new(at))).collect();
                skin.inverse_binds = Some(binding.inverse_binds.clone());
                data.add(skin)
            }));
        }
    }
}

impl Shape {
    fn to_mesh(&self, source: &ufbx::Mesh, materials: &[Id<Material>], data: &SceneData) -> Mesh {
        let mut whole = self.whole.clone();
        // glTF requires texture coordinates for every texture. Zeros show a single texel, as modelling tools do.
        if source.uv_sets.is_empty() && materials.iter().any(|&id| data[id].textures().len() > 0) {
            whole.vertices.insert(Attribute::TexCoord(0), Stream::from_floats(vec![[0.0; 2]; whole.vertices.len()]));
        }
        let mut mesh = Mesh::new(self.submeshes.iter().zip(materials).map(|(submesh, &material)| {
            let mut primitive = whole.clone();
            primitive.indices = whole.indices.as_ref().and_then(|all| all.slice(submesh.first, submesh.count));
            (primitive.topology, primitive.material) = (submesh.topology, Some(material));
            primitive
        }));
        (mesh.name, mesh.targets, mesh.metadata) = (mesh_name(source), self.targets.clone(), extras(&source.element));
        mesh
    }
}
