// Ambient occlusion: the share of the environment's light that reaches each pixel.
//
// A ray toward each source is marched through the picture's depth for a short way, which finds creases. From there on
// the source's shadow map decides, which also knows what the camera does not see.

fn direction_of(bits: u32) -> vec3f {
    let flat = vec2f(vec2u(bits, bits >> 8u) & vec2u(255u)) / 127.0 - 1.0;
    let z = 1.0 - abs(flat.x) - abs(flat.y);
    return renormalize(vec3f(flat + select(vec2f(-1.0), vec2f(1.0), flat < vec2f(0.0)) * saturate(-z), z));
}

// Clip-space X and Y, then depth, for a place in the occlusion map.
fn in_view(at: vec2f, depth: f32) -> vec4f {
    return vec4f((at / lighting.occlusion.zw - 0.5) * vec2f(2.0, -2.0) * clip_w(depth), depth, 1.0);
}

fn packed_texel(depth_bits: u32, occlusion: Occlusion) -> vec2u {
    let bytes = vec4u(saturate(occlusion.hidden) * 255.0 + 0.5);
    let first = (depth_bits & 0xffffff00u) | u32(saturate(occlusion.bounce) * 255.0 + 0.5);
    return vec2u(first, bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u));
}

#if DENOISE
// The surfaces, whose normals the noisy map does not hold.
@group(1) @binding(8) var occluders: texture_2d<u32>;

// Averages a 4x4 block, which holds each ray once, but only where it lies in the plane of this pixel.
@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec2u {
    let own = textureLoad(occluders, vec2u(at.xy), 0).xy;
    let depth = depth_in(own);
    let pixel = this_pass.pixel_in_world * clip_w(depth) / lighting.occlusion.x;
    let plane = vec4f(direction_of(own.y >> 16u) / pixel, 0.0) * this_pass.world_from_view;
    let middle = in_view(at.xy, depth);
    var sum: Occlusion;
    var total = 0.0;
    for (var tap = 0u; tap < 16u; tap++) {
        let place = clamp(at.xy + vec2f(f32(tap & 3u), f32(tap >> 2u)) - 1.0, vec2f(0.5), lighting.occlusion.zw - 0.5);
        let texel = textureLoad(occlusion_map, vec2u(place), 0).xy;
        let weight = saturate(2.0 - abs(dot(plane.xyz, (in_view(place, depth_in(texel)) - middle).xyz)));
        sum = plus_texel(sum, texel, weight);
        total += weight;
    }
    return packed_texel(own.x, mean_of(sum, max(total, 1e-6)));
}
#else
// Whether the point `distance` along a ray lies inside something, which is taken to be about that thick.
fn is_inside(start: vec3f, ray: vec3f, distance: f32) -> bool {
    let point = start + ray * distance;
    let at = (point.xy / max(clip_w(point.z), 1e-30) * vec2f(0.5, -0.5) + 0.5) * lighting.occlusion.zw;
    let inside = clamp(at, vec2f(0.0), lighting.occlusion.zw - 0.5);
    let behind = point.z - bitcast<f32>(textureLoad(occlusion_map, vec2u(inside), 0).x);
    return behind > 0.0 && behind < 1.6 * distance && all(at == inside);
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec2u {
    let own = textureLoad(occlusion_map, vec2u(at.xy), 0).xy;
    let depth = bitcast<f32>(own.x);
    let normal = direction_of(own.y);
    let face = direction_of(own.y >> 16u);
    let pixel = this_pass.pixel_in_world * clip_w(depth) / lighting.occlusion.x;
    // Lifted by a pixel, a ray is clear of the steps in which the depth buffer holds its own surface.
    let start = (this_pass.world_from_view * in_view(at.xy, depth)).xyz + face * pixel;
    let start_in_view = vec3f((this_pass.clip_from_world * vec4f(start, 1.0)).xy, view_depth(start));
    let mirror = reflect(safe_normalize(start * this_pass.eye.w - this_pass.eye.xyz), normal);
    var jitter = first_jitter(vec2u(at.xy));
    var reach = min(pixel * max(lighting.occlusion.z, lighting.occlusion.w), 2.0 / lighting.sky[0].w);
#if SKY
    reach *= 0.04;
    // The maps of what is near the camera give way gradually to those of the whole scene.
    let is_near = length(start - lighting.sky[1].xyz) * lighting.sky[1].w < 0.55 + 0.2 * jitter.along;
    let area = select(lighting.sky[0], lighting.sky[1], is_near);
    let first_row = select(0.0, 3.0, is_near);
    let clear_of_map = start + face * (lighting.sky_tile.z / area.w);
#else
    reach *= 0.25;
#endif
    var arriving = vec4f(1e-9, 1e-9, 1e-9, 1e-20);
    var hidden = vec4f(0.0);
    var bounce = 0.0;
    var on_both_sides = 1e-9;
    for (var index = 0u; index < SOURCES; index++) {
        let source = lighting.sources[index];
        let ray = source_ray(source, jitter);
        // A ray that runs into its own triangle counts for nothing, so a convex shape is not occluded at all.
        let above = saturate(min(dot(face, ray), dot(face, source.toward)) * 8.0 - 0.2);
        let toward_mirror = saturate(dot(ray, mirror) * 0.5 + 0.5);
        let squared = toward_mirror * toward_mirror;
        let lobe = squared * squared * squared * squared;
        let weight = vec4f(source.power * saturate(dot(normal, ray)), source.power.g * lobe * lobe * lobe * lobe) * above;

        // A narrow source's map is right from the start. A wide one's is blurred by where its rays have got to.
        let stretch = reach * min(3.0 * source.spread, 1.0);
        let ray_in_view = vec3f((this_pass.clip_from_world * vec4f(ray, 0.0)).xy, dot(this_pass.depth_plane.xyz, ray));
        let steps = (vec3f(0.0, 1.0, 2.0) + jitter.along) / 3.0;
        let distances = steps * steps * stretch + pixel;
        let is_hit = is_inside(start_in_view, ray_in_view, distances.x) | is_inside(start_in_view, ray_in_view, distances.y)
            | is_inside(start_in_view, ray_in_view, distances.z);
        var open = vec3f(f32(!is_hit));
#if SKY
        let end = clear_of_map + ray * (1.5 * stretch * jitter.along);
        open *= sky_visibility(source, sky_uv(index, source, area, first_row, end), end);
#endif
        arriving += weight;
        hidden += weight * (1.0 - open.rgbg);
        bounce += source.bounce * saturate(dot(normal, ray)) * above * (1.0 - max_component(open));
        on_both_sides += source.power.g * abs(dot(normal, source.toward));
        jitter = next_jitter(jitter);
    }
    return packed_texel(own.x, Occlusion(hidden / arriving, bounce / on_both_sides));
}
#endif
