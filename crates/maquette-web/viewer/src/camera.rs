//! The page's calls to the library's [`Orbit`], in its units, and picking through the camera.

use host::json;
use maquette::{Bounds, Figure, Framing, Orbit, Pose};

use crate::stage::{Stage, cameras, figures, name};

fn vector(values: [f32; 3]) -> String {
    json::list(values.map(json::Number))
}

/// The free camera, or one that sees what the file's camera does.
fn orbit_of(stage: &Stage) -> Orbit {
    let subject = || stage.framing.as_ref().map_or(Bounds::EMPTY, |(framing, _)| framing.bounds());
    stage.camera.map_or(stage.orbit, |_| Orbit::of(&stage.viewpoint(), stage.view.aspect(), subject()))
}

/// Switches to the free camera, at the same viewpoint.
fn free(stage: &mut Stage) -> &mut Orbit {
    (stage.orbit, stage.camera) = (orbit_of(stage), None);
    &mut stage.orbit
}

/// What the model reaches through all of its clip. The lights are metered on the way.
fn measure(stage: &mut Stage, has_ground: bool) -> Framing {
    let (mut framing, mut pose) = (Framing::default(), Pose::rest(stage.pose.scene()));
    pose.set_root_set(stage.pose.root_set());
    stage.player.sweep(pose, &mut |pose| {
        figures(Figure::new(pose), &mut stage.skeleton).iter().for_each(|figure| framing.include(figure));
        stage.meter.measure(&[Figure::new(pose)]);
    });
    // The ground stays where it is while the model jumps, and when the clip changes.
    let bounds = framing.bounds();
    stage.view.ground_level = stage.view.ground_level.or((!bounds.is_empty()).then_some(bounds.min[1]));
    if has_ground {
        framing.include_ground();
    }
    framing
}

/// Fits the model in view if the user has not moved the camera. With `resets`, it always does, and from the best side.
///
/// `covered` is the share of the picture's height that is hidden at its bottom.
#[unsafe(no_mangle)]
extern "C" fn frame(stage: &mut Stage, resets: bool, aspect: f32, covered: f32, has_ground: bool, spins: bool) {
    if !resets && !stage.orbit.is_framed {
        return;
    }
    let kept = stage.framing.take().filter(|(_, had_ground)| *had_ground == has_ground);
    let measured = kept.unwrap_or_else(|| (measure(stage, has_ground), has_ground));
    let ((framing, _), orbit) = (stage.framing.insert(measured), &mut stage.orbit);
    if resets {
        *orbit = Orbit::looking_at(framing.best_side(), [0.0; 3]);
    }
    let fit = if spins { Orbit::fit_all_around } else { Orbit::fit };
    fit(orbit, framing, aspect / (1.0 - covered));
    orbit.magnify(1.0 - covered, [0.0, 1.0]);
}

/// Looks through the file's camera at `index`, or through the free one if there is none of that index.
#[unsafe(no_mangle)]
extern "C" fn set_camera(stage: &mut Stage, index: usize) {
    stage.camera = cameras(stage.pose.scene()).nth(index).map(|(node, _)| node);
}

/// Answers with the eye and the target.
#[unsafe(no_mangle)]
extern "C" fn camera(stage: &Stage) {
    let orbit = orbit_of(stage);
    host::reply(json::object(&[("eye", &vector(orbit.eye())), ("target", &vector(orbit.pivot()))]));
}

#[unsafe(no_mangle)]
extern "C" fn look(stage: &mut Stage, x: f32, y: f32, z: f32, at_x: f32, at_y: f32, at_z: f32) {
    stage.orbit = Orbit::looking_at([x, y, z], [at_x, at_y, at_z]);
}

#[unsafe(no_mangle)]
extern "C" fn spin(stage: &mut Stage, radians: f32) {
    stage.orbit.spin(radians);
}

#[unsafe(no_mangle)]
extern "C" fn turn(stage: &mut Stage, right: f32, up: f32) {
    free(stage).turn([right, up]);
}

#[unsafe(no_mangle)]
extern "C" fn pan(stage: &mut Stage, right: f32, up: f32) {
    free(stage).pan([right, up]);
}

#[unsafe(no_mangle)]
extern "C" fn zoom(stage: &mut Stage, right: f32, up: f32, factor: f32) {
    free(stage);
    stage.orbit.zoom(factor, [right, up], &figures(Figure::new(&stage.pose), &mut stage.skeleton));
}

/// Answers with what is seen at a point of a picture of this size, or with `null`. With `highlights`, that part glows
/// in place of any other.
#[unsafe(no_mangle)]
extern "C" fn pick(stage: &mut Stage, x: f32, y: f32, width: u32, height: u32, highlights: bool) {
    let (origin, direction) = stage.viewpoint().ray([width, height], [x, y]);
    let (scene, hit) = (stage.pose.scene(), stage.pose.pick(origin, direction));
    if highlights {
        stage.highlighted = hit;
    }
    host::reply(json::optional(hit.map(|hit| {
        let (node, mesh) = (&scene[hit.node], &scene[hit.mesh]);
        let material = mesh.primitives[hit.primitive].material;
        json::object(&[
            ("node", &node.file_index.unwrap_or(hit.node.index() as u32)),
            ("nodeName", &name(&node.name)),
            ("meshName", &name(&mesh.name)),
            ("materialName", &material.map_or_else(|| name(&None), |material| name(&scene[material].name))),
            ("position", &vector(hit.position)),
            ("normal", &vector(hit.normal)),
        ])
    })));
}

#[unsafe(no_mangle)]
extern "C" fn clear_highlight(stage: &mut Stage) {
    stage.highlighted = None;
}
