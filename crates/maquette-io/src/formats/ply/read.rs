//! Turns the elements of a PLY into one mesh.

use glam::{DVec3, Vec3};
use maquette_scene::{
    Attribute, Blob, Error, Finding, Id, Material, Primitive, SceneData, Severity, Slot, Stream, TextureRef, Topology,
    Vertices, codes,
};

use super::body::Body;
use super::faces::{FaceReader, Faces, INDICES};
use super::header::{self, Element, Encoding, Header};
use super::records::Run;
use super::vertices::{Table, VertexReader};
use crate::context::Context;
use crate::formats::mesh::maps::Maps;
use crate::formats::mesh::text::Fault;
use crate::formats::mesh::vertices::{
    allocate, color_stream, far_centre, gather, index_stream, node_with, normal_stream, plain_material, set_origin,
};
use crate::formats::mesh::weld::{self, Key, Piece, allow_count};
use crate::limits::Budget;

pub(super) fn read(file: &Blob, context: &Context) -> Result<SceneData, Error> {
    let header = header::parse(file, context.budget).map_err(|fault| fault.in_text(file))?;
    let is_text = header.encoding == Encoding::Ascii;
    let mut data = SceneData::new();
    data.asset.format = Some(if is_text { "PLY (ASCII)" } else { "PLY" }.into());
    let geometry = read_elements(file, &header, context.budget, &mut data);
    let geometry = geometry.map_err(|fault| if is_text { fault.in_text(file) } else { fault.in_binary(file) })?;
    let mut builder = Builder { header: &header, maps: Maps::new(context), budget: context.budget, data: &mut data };
    let primitives = builder.primitives(geometry)?;
    let node = node_with(&mut data, None, primitives);
    data.add(node);
    Ok(data)
}

struct Geometry {
    table: Table,
    faces: Faces,
    edges: Vec<u32>,
}

fn read_elements(file: &Blob, header: &Header, budget: &Budget, data: &mut SceneData) -> Result<Geometry, Fault> {
    let no_vertices = || Error::new("this PLY file has no vertices").with_code(codes::UNREADABLE);
    let is_vertices = |element: &&Element| element.name == "vertex" && element.count > 0;
    let vertex_count = header.elements.iter().find(is_vertices).ok_or_else(no_vertices)?.count;
    let (mut body, mut faces) = (Body::new(file, header.body, header.encoding), Faces::Plain(Vec::new()));
    let mut found: Vec<(&Element, Vec<Run>)> = Vec::new();
    // Elements after the last that is read need not be whole.
    let is_read = |element: &Element| ["vertex", "face", "tristrips", "edge"].contains(&&*element.name);
    let end = header.elements.iter().rposition(is_read).map_or(0, |last| last + 1);
    for element in header.elements[..end].iter().filter(|element| element.count > 0) {
        let is_faces = element.name == "face" && element.find(INDICES, true).is_some();
        let limit = u32::try_from(vertex_count).unwrap_or(u32::MAX);
        match if is_faces { body.take_plain_triangles(element, limit, budget)? } else { None } {
            Some(indices) => faces = Faces::Plain(indices),
            None => found.push((element, body.take(element)?)),
        }
    }
    allow_count("vertices", vertex_count)?;
    let find = |name: &str| found.iter().find(|(element, _)| element.name == name);

    let (element, runs) = find("vertex").ok_or_else(no_vertices)?;
    let vertices = VertexReader::new(file, element, header.encoding, runs.clone())?;
    let mut table = vertices.read(DVec3::ZERO, budget)?;
    if let Some(origin) = far_centre(&table.positions) {
        drop(table);
        table = vertices.read(origin, budget)?;
        set_origin(data, origin);
    }
    if vertices.colors.as_ref().is_some_and(|colors| colors.is_splat) {
        let message = "this file holds Gaussian splats, which are shown as coloured points";
        data.findings.push(Finding::new(Severity::Warning, codes::SPLATS_AS_POINTS, "", message));
    }

    let reader = FaceReader { file, encoding: header.encoding, positions: &table.positions, budget };
    if let Some((element, runs)) = find("face") {
        faces = reader.faces(element, runs, table.colors.is_empty(), !header.texture_files.is_empty())?;
    } else if let Some((element, runs)) = find("tristrips") {
        faces = Faces::Plain(reader.strips(element, runs)?);
    }
    let edges = find("edge").map_or(Ok(Vec::new()), |(element, runs)| reader.edges(element, runs))?;
    Ok(Geometry { table, faces, edges })
}

fn uv_of(key: &Key) -> [f32; 2] {
    [key[1], key[2]].map(f32::from_bits)
}

struct Builder<'a> {
    header: &'a Header<'a>,
    maps: Maps<'a>,
    budget: &'a Budget,
    data: &'a mut SceneData,
}

impl Builder<'_> {
    fn primitives(&mut self, Geometry { table, faces, edges }: Geometry) -> Result<Vec<Primitive>, Error> {
        let mut primitives = Vec::new();
        if !edges.is_empty() {
            let keys: Vec<Key> = edges.iter().map(|&vertex| [vertex, 0, 0]).collect();
            primitives.push(self.primitive(self.select(&table, &keys)?, Topology::Lines, Vec::new(), 0)?);
        }
        match faces {
            Faces::Plain(indices) if indices.is_empty() => {}
            Faces::Plain(indices) => {
                primitives.insert(0, self.primitive(table, Topology::Triangles, indices, 0)?);
                return Ok(primitives);
            }
            Faces::Textured(parts) => {
                for (number, pieces) in parts.into_iter().filter(|(_, pieces)| !pieces.is_empty()) {
                    let (keys, indices) = weld::merge(pieces)?;
                    let uvs = gather(&keys, self.budget, uv_of)?;
                    let part = Table { uvs, ..self.select(&table, &keys)? };
                    primitives.push(self.primitive(part, Topology::Triangles, indices, number)?);
                }
            }
            Faces::Colored { colors, .. } if colors.is_empty() => {}
            Faces::Colored { colors, uvs } => {
                let (part, indices) = self.colored(&table, colors, uvs)?;
                primitives.push(self.primitive(part, Topology::Triangles, indices, 0)?);
            }
        }
        if primitives.is_empty() {
            primitives.push(self.primitive(self.without_gaps(table)?, Topology::Points, Vec::new(), 0)?);
        }
        Ok(primitives)
    }

    /// The vertices and indices of faces that have colours, and perhaps texture coordinates, of their own.
    fn colored(&self, table: &Table, colors: Vec<Piece>, uvs: Vec<Piece>) -> Result<(Table, Vec<u32>), Error> {
        let ((mut keys, mut indices), mut own_uvs) = (weld::merge(colors)?, None);
        if !uvs.is_empty() {
            let (uv_keys, uv_indices) = weld::merge(uvs)?;
            let mut pairs: Vec<Key> = allocate(indices.len(), self.budget)?;
            pairs
                .iter_mut()
                .zip(indices.iter().zip(uv_indices))
                .for_each(|(pair, (&color, uv))| *pair = [color, uv, 0]);
            indices = weld::deduplicate(&mut pairs)?;
            keys = gather(&pairs, self.budget, |pair| keys[pair[0] as usize])?;
            own_uvs = Some(gather(&pairs, self.budget, |pair| uv_of(&uv_keys[pair[1] as usize]))?);
        }
        let (colors, part) =
            (gather(&keys, self.budget, |key| bytemuck::cast([key[1], key[2]]))?, self.select(table, &keys)?);
        Ok((Table { colors, uvs: own_uvs.unwrap_or(part.uvs), ..part }, indices))
    }

    /// The vertices that the first numbers of `keys` name.
    fn select(&self, table: &Table, keys: &[Key]) -> Result<Table, Error> {
        fn pick<T: bytemuck::Pod + Send + Sync>(values: &[T], keys: &[Key], budget: &Budget) -> Result<Vec<T>, Error> {
            gather(if values.is_empty() { &[] } else { keys }, budget, |key| values[key[0] as usize])
        }
        Ok(Table {
            positions: pick(&table.positions, keys, self.budget)?,
            normals: pick(&table.normals, keys, self.budget)?,
            uvs: pick(&table.uvs, keys, self.budget)?,
            colors: pick(&table.colors, keys, self.budget)?,
        })
    }

    /// A depth camera writes NaN for each pixel at which it saw nothing.
    fn without_gaps(&self, table: Table) -> Result<Table, Error> {
        let is_seen = |position: &[f32; 3]| Vec3::from(*position).is_finite();
        if table.positions.iter().all(is_seen) {
            return Ok(table);
        }
        let seen = (0..).zip(&table.positions).filter(|(_, position)| is_seen(position));
        let keys: Vec<Key> = seen.map(|(vertex, _)| [vertex, 0, 0]).collect();
        if keys.is_empty() {
            return Err(Error::new("no vertex of this PLY has a finite position").with_code(codes::UNREADABLE));
        }
        self.select(&table, &keys)
    }

    fn primitive(
        &mut self,
        table: Table,
        topology: Topology,
        indices: Vec<u32>,
        texture: usize,
    ) -> Result<Primitive, Error> {
        let (Table { positions, normals, uvs, colors }, mut vertices) = (table, Vertices::new());
        let material = self.material(Some(texture).filter(|_| !uvs.is_empty()), !colors.is_empty())?;
        // A scan that has both holds the same colours twice, and their product would be too dark.
        if !colors.is_empty() && self.data[material].texture(Slot::BaseColor).is_none() {
            vertices.insert(Attribute::Color(0), color_stream(colors));
        }
        if !uvs.is_empty() {
            vertices.insert(Attribute::TexCoord(0), Stream::from_floats(uvs));
        }
        if let Some(normals) = normal_stream(normals, &positions, &indices) {
            vertices.insert(Attribute::Normal, normals);
        }
        let indices = (!indices.is_empty()).then(|| index_stream(indices, positions.len()));
        let mut primitive = Primitive::new(vertices.with(Attribute::Position, Stream::from_floats(positions)), indices);
        (primitive.topology, primitive.material) = (topology, Some(material));
        Ok(primitive)
    }

    fn material(&mut self, texture: Option<usize>, has_colors: bool) -> Result<Id<Material>, Error> {
        let mut material = plain_material(has_colors);
        if let Some(path) = texture.and_then(|number| self.header.texture_files.get(number))
            && let Some(image) = self.maps.fetch(&[path], "TextureFile", self.data)?
        {
            material = plain_material(true).with_texture(Slot::BaseColor, TextureRef::new(image));
        }
        Ok(self.data.add(material))
    }
}
