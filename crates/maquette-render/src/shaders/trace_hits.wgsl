// Gives the material code what the rasteriser's vertex shader and samplers would: varyings, and filtered maps.

// The texels of all images, one after another, as RGBA bytes.
@group(2) @binding(2) var texels: texture_storage_2d<r32uint, read>;

// The flags of a material.
const IS_UNLIT = 1u;
const IS_GLOSSY = 2u;
const IS_MASKED = 4u;
const IS_BLENDED = 8u;
const HAS_VOLUME = 16u;
// Smooth glass with no volume, which does not turn the light that passes it.
const IS_PANE = 32u;

// The material of the last hit.
var<private> material: Material;

struct Varyings {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
    color: vec4f,
    // Up to four sets of texture coordinates.
    uvs: vec4f,
    more_uvs: vec4f,
    // The triangle's normal on its front, whose length is twice its area.
    across: vec3f,
    to_eye: vec3f,
    // How far from the triangle a ray must start, for rounding not to put it behind.
    clearance: f32,
    // The way to where the surface would be if it curved as its normals say (Hanika 2021).
    bulge: vec3f,
    // The material's address in the frame table.
    material: u32,
    flags: u32,
    // The probability, for each unit of area, with which a light sample lands here.
    emitter_density: f32,
}

// `weights` are those of the second and third corner.
fn varyings_at(triangle: u32, instance: u32, weights: vec2f) -> Varyings {
    let shares = vec3f(1.0 - weights.x - weights.y, weights);
    let first = shape_words(triangle);
    let second = shape_words(triangle + 1u);
    let third = shape_words(triangle + 2u);
    let vertices = vec3u(first.w & ADDRESS, second.w, third.w);
    var corners = mat3x3f(bitcast<vec3f>(first.xyz), bitcast<vec3f>(second.xyz), bitcast<vec3f>(third.xyz));
    let head = shape_words(vertices.x);
    var normals = mat3x3f(bitcast<vec3f>(head.xyz), bitcast<vec3f>(shape_words(vertices.y).xyz), bitcast<vec3f>(shape_words(vertices.z).xyz));
    let uvs = mat3x4f(bitcast<vec4f>(shape_words(vertices.x + 1u)), bitcast<vec4f>(shape_words(vertices.y + 1u)), bitcast<vec4f>(shape_words(vertices.z + 1u)));
    let a = shape_words(vertices.x + 2u);
    let b = shape_words(vertices.y + 2u);
    let c = shape_words(vertices.z + 2u);
    var in: Varyings;
    in.uvs = uvs * shares;
#if MORE_UVS
    in.more_uvs = mat3x4f(bitcast<vec4f>(shape_words(vertices.x + 3u)), bitcast<vec4f>(shape_words(vertices.y + 3u)), bitcast<vec4f>(shape_words(vertices.z + 3u))) * shares;
#endif
    in.tangent = mat3x4f(four_shorts(a.xy), four_shorts(b.xy), four_shorts(c.xy)) * shares * (2.0 / 65534.0) - 1.0;
    in.color = mat3x4f(four_shorts(a.zw), four_shorts(b.zw), four_shorts(c.zw)) * shares / 65534.0;
    if abs(in.tangent.w) < 0.01 {
        // A mesh without tangents takes them from the first set of texture coordinates.
        let to_second = (uvs[1] - uvs[0]).xy;
        let to_third = (uvs[2] - uvs[0]).xy;
        let orientation = select(1.0, -1.0, to_second.x * to_third.y < to_second.y * to_third.x);
        let along_u = (corners[1] - corners[0]) * to_third.y - (corners[2] - corners[0]) * to_second.y;
        in.tangent = vec4f(safe_normalize(along_u + (corners[1] - corners[0]) * 1e-12), -1.0) * orientation;
    }
    var side = 1.0;
    var extent = magnitude(corners);
#if MEDIA
    let swollen = safe_normalize(cross(corners[1] - corners[0], corners[2] - corners[0])) * swelling(first.w, corners);
    corners += mat3x3f(swollen, swollen, swollen);
#endif
#if INSTANCES
    let world_from_shape = shape_transform(instance + 3u);
    let linear = transpose(mat3x3f(world_from_shape[0].xyz, world_from_shape[1].xyz, world_from_shape[2].xyz));
    let shift = vec3f(world_from_shape[0].w, world_from_shape[1].w, world_from_shape[2].w);
    let cofactors = mat3x3f(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    side = select(1.0, -1.0, dot(linear[0], cofactors[0]) < 0.0);
    corners = mat3x3f(linear * corners[0] + shift, linear * corners[1] + shift, linear * corners[2] + shift);
    normals = mat3x3f(safe_normalize(cofactors * normals[0]), safe_normalize(cofactors * normals[1]), safe_normalize(cofactors * normals[2])) * side;
    in.tangent = vec4f(safe_normalize(linear * in.tangent.xyz), in.tangent.w * side);
    extent = extent * max_component(abs(linear[0]) + abs(linear[1]) + abs(linear[2])) + max_component(abs(shift));
#endif
    in.position = corners[0] + (corners[1] - corners[0]) * weights.x + (corners[2] - corners[0]) * weights.y;
    in.normal = normals * shares;
    in.across = cross(corners[1] - corners[0], corners[2] - corners[0]) * side;
    in.clearance = 1.5e-6 * extent;
    let below = vec3f(dot(corners[0] - in.position, normals[0]), dot(corners[1] - in.position, normals[1]), dot(corners[2] - in.position, normals[2]));
    in.bulge = normals * (max(below, vec3f(0.0)) * shares);
    in.material = head.w * MATERIAL_TEXELS;
    let header = frame_integers(in.material);
    in.flags = header.x;
    in.emitter_density = bitcast<f32>(header.y);
    material = material_at(in.material);
    return in;
}

fn four_shorts(words: vec2u) -> vec4f {
    return vec4f(vec4i((words.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu)));
}

// `image` is its first texel, its width, its height, and how it is sampled.
fn image_texel(image: vec4u, x: f32, y: f32, is_srgb: bool) -> vec4f {
    let address = image.x + bitcast<u32>(i32(y) * i32(image.y) + i32(x));
    let word = textureLoad(texels, vec2u(address % TEXELS_WIDTH, address / TEXELS_WIDTH)).x;
    let value = vec4f(vec4i(bytes_of(word))) / 255.0;
    if !is_srgb { return value; }
    // A fit of the sRGB curve, within 0.04 of a code.
    let code = value.rgb;
    let curve = ((((0.072631 * code - 0.27307) * code + 0.63898) * code + 0.529028) * code + 0.031464) * code + 0.000967;
    return vec4f(select(curve, code / 12.92, code <= vec3f(0.04045)), value.a);
}

// Reads the map whose record is at `address`: two rows of its transform, and its image. With no image it gives `absent`.
fn sample_map(address: u32, in: Varyings, is_srgb: bool, absent: vec4f) -> vec4f {
    let image = frame_integers(address + 2u);
    if image.y == 0u { return absent; }
    var uvs = in.uvs;
#if MORE_UVS
    uvs = select(uvs, in.more_uvs, (image.w & 2u) != 0u);
#endif
    let stored = vec3f(select(uvs.xy, uvs.zw, (image.w & 1u) != 0u), 1.0);
    let uv = vec2f(dot(frame_floats(address).xyz, stored), dot(frame_floats(address + 1u).xyz, stored));
    let clamps = (vec2u(image.w) & vec2u(4u, 8u)) != vec2u(0u);
    let mirrors = (vec2u(image.w) & vec2u(16u, 32u)) != vec2u(0u);
    let wrapped = select(select(fract(uv), 1.0 - abs(fract(uv * 0.5) * 2.0 - 1.0), mirrors), saturate(uv), clamps);
    let size = vec2f(vec2i(image.yz));
    let at = wrapped * size - 0.5;
    let corner = floor(at);
    let part = select(at - corner, step(vec2f(0.5), at - corner), (image.w & 64u) != 0u);
    let repeats = !(clamps | mirrors);
    let low = select(max(corner, vec2f(0.0)), size - 1.0, repeats & (corner < vec2f(0.0)));
    let high = select(min(corner + 1.0, size - 1.0), vec2f(0.0), repeats & (corner + 1.0 >= size));
    let top = mix(image_texel(image, low.x, low.y, is_srgb), image_texel(image, high.x, low.y, is_srgb), part.x);
    let bottom = mix(image_texel(image, low.x, high.y, is_srgb), image_texel(image, high.x, high.y, is_srgb), part.x);
    return mix(top, bottom, part.y);
}

// The share of the surface that is there, for its alpha.
fn presence(in: Varyings, alpha: f32) -> f32 {
    let masked = select(1.0, step(material.alpha_cutoff, alpha), (in.flags & IS_MASKED) != 0u);
    return select(masked, saturate(alpha), (in.flags & IS_BLENDED) != 0u);
}
