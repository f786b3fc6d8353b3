// The fragment shader of the peel pass, which adds the next depth layer to those that are recorded.

struct Peeled {
    @location(0) texel: vec4u,
    @builtin(frag_depth) priority: f32,
}

@fragment
fn fragment(in: Varyings) -> Peeled {
    let place = layer_place(in);
    alpha_test(in, base_color(in).a);
    // A fragment of an earlier layer only carries the record over, and loses the depth test to any new layer.
    if place.layer < this_pass.layer.x {
        return Peeled(place.texel, 0.0);
    }
    let layer = u32(this_pass.layer.x);
    let nearness = u32(place.nearness);
    // WebGL 2 cannot `select` among vectors of integers.
    var texel = place.texel | (vec4u(vec4u(0u, 1u, 2u, 3u) == vec4u(layer & 3u)) * (nearness << (4u * (layer & 4u))));
#if TRANSMISSION
    texel.w |= select(0u, nearness << 16u, texel.w < 0x10000u);
#endif
    return Peeled(texel, place.nearness / 65536.0);
}
