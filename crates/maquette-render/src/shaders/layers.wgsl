// The depth layers of see-through surfaces. A texel holds eight 16-bit nearnesses, where zero means none: those of the
// seven nearest layers in order, the low halves first, and then that of the nearest glass.

@group(1) @binding(8) var layer_map: texture_2d<u32>;

struct LayerPlace {
    texel: vec4u,
    nearness: f32,
    // How much nearer a surface must be to count as another layer.
    tolerance: f32,
    // The number of recorded layers that are in front.
    layer: f32,
}

fn layer_place(in: Varyings) -> LayerPlace {
    var out: LayerPlace;
    out.texel = textureLoad(layer_map, min(vec2u(in.clip.xy), textureDimensions(layer_map) - 1u), 0);
    // The fourth root gives near surfaces more of the precision.
    let distance = saturate((view_depth(in.position) - this_pass.layer.z) * this_pass.layer.w);
    out.nearness = 65535.0 - 65534.0 * sqrt(sqrt(distance));
    // With multisampling, a triangle that misses the pixel's centre is evaluated outside itself.
    out.tolerance = 2.0 + 0.5 * min(fwidth(out.nearness), 200.0);
    let bound = vec4f(out.nearness + out.tolerance);
    let in_front = step(bound, vec4f(out.texel & vec4u(0xffffu))) + step(bound, vec4f(vec3f(out.texel.xyz >> vec3u(16u)), 0.0));
    out.layer = dot(in_front, vec4f(1.0));
    return out;
}

// Every fragment falls into exactly one layer, so none is lost or drawn twice, whatever was recorded.
fn is_in_layer(place: LayerPlace) -> bool {
    var is_in = min(place.layer, this_pass.layer.y) == this_pass.layer.x;
#if BEHIND_GLASS
    let glass = f32(place.texel.w >> 16u);
#if TRANSMISSION
    is_in &= glass >= place.nearness + place.tolerance;
#else
    is_in &= glass == 0.0 || glass >= place.nearness + place.tolerance;
#endif
#endif
    return is_in;
}
