// Copies one level of an image, in whatever format, into the path tracer's run of texels.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var texels: texture_storage_2d<r32uint, write>;
// Where its first texel goes, the level, whether it is sRGB, and the width of `texels`.
@group(0) @binding(2) var<uniform> copy: vec4u;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) place: vec3u) {
    let size = textureDimensions(source, copy.y);
    if any(place.xy >= size) { return; }
    let value = textureLoad(source, place.xy, i32(copy.y));
    let address = copy.x + place.y * size.x + place.x;
    let stored = select(value, vec4f(srgb_from_linear(value.rgb), value.a), copy.z != 0u);
    textureStore(texels, vec2u(address & (copy.w - 1u), address >> firstTrailingBit(copy.w)), vec4u(pack4x8unorm(stored)));
}
