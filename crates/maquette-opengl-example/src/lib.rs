//! Draws a model with raw OpenGL 4.3, as a custom engine would, without maquette's renderer.
//!
//! Vertex and index buffers are uploaded directly from the file's bytes. There is one vertex array object for each
//! distinct vertex layout, so meshes that share a layout only rebind their buffers. To stay short, the example draws
//! only base colours, and skins with the first four weights. It omits textures, morph targets and instancing.

pub mod headless;

use std::collections::HashMap;
use std::error::Error;
use std::ops::Range;

use glow::HasContext;
use maquette::{Attribute, Blob, Factor, GraphicsApi, Matrix, Node, Pose, Primitive, Scene, VertexLayout};

const VERTEX_SHADER: &str = "#version 430
layout(location = 0) in vec3 position;
layout(location = 5) in uvec4 joints;
layout(location = 6) in vec4 weights;
layout(location = 0) uniform mat4 clip_from_world;
layout(location = 1) uniform bool skinned;
// The joint matrices, followed by the node's own world matrix.
layout(std430, binding = 0) readonly buffer Palette { mat4 palette[]; };
out vec3 world;
void main() {
    mat4 world_from_mesh = palette[palette.length() - 1];
    float total = dot(weights, vec4(1));
    if (skinned && total > 0) {
        world_from_mesh = mat4(0);
        for (int i = 0; i < 4; i++) world_from_mesh += palette[joints[i]] * (weights[i] / total);
    }
    world = (world_from_mesh * vec4(position, 1)).xyz;
    gl_Position = clip_from_world * vec4(world, 1);
}";

const FRAGMENT_SHADER: &str = "#version 430
layout(location = 2) uniform vec3 base_color;
in vec3 world;
out vec4 color;
void main() {
    vec3 normal = normalize(cross(dFdx(world), dFdy(world)));
    float light = 0.3 + 0.7 * max(dot(normal, normalize(vec3(1, 2, 3))), 0);
    color = vec4(pow(base_color * light, vec3(1 / 2.2)), 1);
}";

/// Assigns locations only to the attributes that the shader reads: position, joints and weights.
fn location(attribute: &Attribute) -> Option<u32> {
    attribute.usual_location().filter(|location| matches!(location, 0 | 5 | 6))
}

/// One primitive on the GPU.
struct Part {
    vertex_array: glow::VertexArray,
    /// For each binding, its buffer and its stride.
    buffers: Vec<(glow::Buffer, i32)>,
    /// The index buffer and its OpenGL index type.
    indices: Option<(glow::Buffer, u32)>,
}

/// A scene on the GPU. Its objects live as long as the context does.
pub struct Model {
    /// For each mesh, its primitives.
    parts: Vec<Vec<Part>>,
    vertex_arrays: HashMap<VertexLayout, glow::VertexArray>,
    /// The uploaded buffers, by allocation and byte range. Each blob is kept alive so that its address is not reused.
    buffers: HashMap<(usize, Range<usize>), (glow::Buffer, Blob)>,
    program: glow::Program,
    palette: glow::Buffer,
}

impl Model {
    /// Uploads `scene`.
    ///
    /// # Safety
    /// `gl` must be current on this thread.
    pub unsafe fn new(gl: &glow::Context, scene: &Scene) -> Result<Self, Box<dyn Error>> {
        // SAFETY: the context is current.
        unsafe {
            let program = gl.create_program()?;
            for (stage, source) in [(glow::VERTEX_SHADER, VERTEX_SHADER), (glow::FRAGMENT_SHADER, FRAGMENT_SHADER)] {
                let shader = gl.create_shader(stage)?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            if !gl.get_program_link_status(program) {
                return Err(gl.get_program_info_log(program).into());
            }
            let palette = gl.create_buffer()?;
            let mut model =
                Self { parts: Vec::new(), vertex_arrays: HashMap::new(), buffers: HashMap::new(), program, palette };
            for mesh in &scene.meshes {
                let parts =
                    mesh.primitives.iter().map(|primitive| model.upload(gl, primitive)).collect::<Result<_, _>>()?;
                model.parts.push(parts);
            }
            Ok(model)
        }
    }

    /// The numbers of vertex array objects and of buffers that were created for the scene.
    pub fn object_counts(&self) -> (usize, usize) {
        (self.vertex_arrays.len(), self.buffers.len())
    }

    unsafe fn upload(&mut self, gl: &glow::Context, primitive: &Primitive) -> Result<Part, Box<dyn Error>> {
        let (layout, bytes) = primitive.vertices.fetchable_by(GraphicsApi::OpenGl)?.layout_and_buffers();
        // SAFETY: the context is current.
        unsafe {
            if !self.vertex_arrays.contains_key(&layout) {
                let vertex_array = gl.create_vertex_array()?;
                gl.bind_vertex_array(Some(vertex_array));
                for a in layout.to_opengl(location)? {
                    gl.enable_vertex_attrib_array(a.index);
                    if a.integer {
                        gl.vertex_attrib_format_i32(a.index, a.size, a.data_type, a.relative_offset);
                    } else {
                        gl.vertex_attrib_format_f32(a.index, a.size, a.data_type, a.normalized, a.relative_offset);
                    }
                    gl.vertex_attrib_binding(a.index, a.binding);
                }
                self.vertex_arrays.insert(layout.clone(), vertex_array);
            }
            let mut part = Part { vertex_array: self.vertex_arrays[&layout], buffers: Vec::new(), indices: None };
            for (bytes, &stride) in bytes.iter().zip(&layout.strides) {
                part.buffers.push((self.buffer(gl, bytes)?, stride as i32));
            }
            if let Some(indices) = &primitive.indices {
                part.indices = Some((self.buffer(gl, indices.bytes())?, indices.format().component.opengl_type()));
            }
            Ok(part)
        }
    }

    /// Bytes that several primitives share are uploaded once.
    unsafe fn buffer(&mut self, gl: &glow::Context, bytes: &Blob) -> Result<glow::Buffer, String> {
        let key = (bytes.allocation_id(), bytes.range_in_whole());
        if !self.buffers.contains_key(&key) {
            // SAFETY: the context is current.
            unsafe {
                let buffer = gl.create_buffer()?;
                gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer));
                gl.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, bytes, glow::STATIC_DRAW);
                self.buffers.insert(key.clone(), (buffer, bytes.clone()));
            }
        }
        Ok(self.buffers[&key].0)
    }

    /// Draws `pose` into the bound framebuffer.
    ///
    /// # Safety
    /// `gl` must be current on this thread, and `pose` must be of the scene that was uploaded.
    pub unsafe fn draw(&self, gl: &glow::Context, pose: &Pose, clip_from_world: &Matrix) {
        let (scene, mut matrices) = (pose.scene(), Vec::new());
        let uniform = glow::NativeUniformLocation;
        // SAFETY: the context is current, and every index of a scene is within the bounds of its vertex buffers.
        unsafe {
            gl.enable(glow::DEPTH_TEST);
            gl.use_program(Some(self.program));
            gl.uniform_matrix_4_f32_slice(Some(&uniform(0)), false, clip_from_world.as_flattened());
            gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 0, Some(self.palette));
            for (id, node) in scene.all::<Node>().filter(|&(id, _)| pose.is_shown(id)) {
                let Some(mesh) = node.mesh else { continue };
                matrices.clear();
                pose.joint_matrices(id, &mut matrices);
                gl.buffer_data_u8_slice(
                    glow::SHADER_STORAGE_BUFFER,
                    bytemuck::cast_slice(&matrices),
                    glow::STREAM_DRAW,
                );
                gl.front_face(if pose.is_mirrored(id) { glow::CW } else { glow::CCW });

                for (primitive, part) in scene[mesh].primitives.iter().zip(&self.parts[mesh.index()]) {
                    let material = primitive.material.map(|id| pose.material(id));
                    let color = material.map_or(&[1.0; 3][..], |material| &material.factor(Factor::BaseColor)[..3]);
                    let skinned = node.skin.is_some() && primitive.vertices.get(&Attribute::Joints(0)).is_some();
                    gl.uniform_1_i32(Some(&uniform(1)), skinned.into());
                    gl.uniform_3_f32_slice(Some(&uniform(2)), color);
                    match material.is_some_and(|material| material.double_sided) {
                        true => gl.disable(glow::CULL_FACE),
                        false => gl.enable(glow::CULL_FACE),
                    }

                    gl.bind_vertex_array(Some(part.vertex_array));
                    for (binding, &(buffer, stride)) in (0..).zip(&part.buffers) {
                        gl.bind_vertex_buffer(binding, Some(buffer), 0, stride);
                    }
                    // glTF's seven primitive modes have the same numeric values as OpenGL's.
                    let (mode, count) = (primitive.topology as u32, primitive.element_count() as i32);
                    if let Some((buffer, index_type)) = part.indices {
                        gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(buffer));
                        gl.draw_elements(mode, count, index_type, 0);
                    } else {
                        gl.draw_arrays(mode, 0, count);
                    }
                }
            }
        }
    }
}
