// How strong the ground's shadow is, for the rasteriser and the path tracer alike.

// Never quite black, as light would bounce in from the ground around.
const GROUND_SHADOW = 0.85;
// How far the ground reaches beyond the environment's shadow, for the long shadows of low lights.
const REACH = 3.0;

// The shadow ends inside the picture, so that the picture's edge does not show on a page. `away` is one where the
// environment's shadow ends.
fn shadow_fade(pixel: vec2f, away: f32) -> f32 {
    let inside = 1.0 - smoothstep(vec2f(0.6), vec2f(0.99), abs(pixel * this_pass.pixel - 1.0));
    return mix(1.0, inside.x * inside.y, this_pass.background.a) * (1.0 - smoothstep(0.7 * REACH, REACH, away));
}
