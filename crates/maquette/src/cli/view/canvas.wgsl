// Copies the rendered model into the window, and outlines the selection's silhouette. Both textures are sRGB.

// Whether the shader must encode to sRGB, because the surface format does not.
override ENCODES: bool;

@group(0) @binding(0) var layer: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

fn texel(uv: vec2f, offset: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(layer));
    return textureLoad(layer, vec2i(clamp(uv * size + offset, vec2f(0.0), size - 1.0)), 0);
}

fn stored(light: vec3f) -> vec3f {
    let code = select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light <= vec3f(0.0031308));
    return select(light, code, ENCODES);
}

@fragment
fn picture(in: Corner) -> @location(0) vec4f {
    return vec4f(stored(texel(in.uv, vec2f(0.0)).rgb), 1.0);
}

@fragment
fn outline(in: Corner) -> @location(0) vec4f {
    let reach = max(2.0, round(f32(textureDimensions(layer).y) / 400.0));
    let x = vec2f(reach, 0.0);
    let d = vec2f(reach, -reach) * 0.7;
    let around = texel(in.uv, x) + texel(in.uv, -x) + texel(in.uv, x.yx) + texel(in.uv, -x.yx)
        + texel(in.uv, d) + texel(in.uv, -d) + texel(in.uv, d.xx) + texel(in.uv, d.yy);
    let alpha = min(around.a * 0.7, 1.0) * (1.0 - texel(in.uv, vec2f(0.0)).a);
    return vec4f(stored(vec3f(1.0, 0.25, 0.0)) * alpha, alpha);
}
