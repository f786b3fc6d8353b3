// The environment as the background.

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let aside = (at.xy * this_pass.pixel - 1.0) * vec2f(1.0, -1.0) * this_pass.eye.w;
    let radiance = environment_radiance((this_pass.world_from_view * vec4f(aside, 1.0, 0.0)).xyz, 0.0);
    return encode_output(tone_map(min(radiance * this_pass.exposure, vec3f(6e4))), 1.0);
}
