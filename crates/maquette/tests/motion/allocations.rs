use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use maquette::*;

use crate::fixtures::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it hands every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_in(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[test]
fn a_frame_allocates_nothing() {
    let Leg { mut data, hip, knee, skin } = leg();
    let paint = data.add(Material::default());
    let clips = [30.0, 60.0, 90.0].map(|degrees| {
        let channels = [
            (Target::Rotation(knee), linear(&[0.0, 0.1, 0.3], &[0.0, degrees, 0.0].map(|degrees| turn(0, degrees)))),
            (Target::Translation(hip), linear(&[0.0, 0.3], &[[0.0; 3], [degrees; 3]])),
            (Target::Factor(paint, Factor::Roughness), linear(&[0.0, 0.3], &[[0.0], [1.0]])),
        ];
        add_clip(&mut data, "clip", channels)
    });
    let scene = data.build().unwrap();
    let (mut mixer, mut pose, mut palette) = (Mixer::new(&scene), Pose::rest(&scene), Vec::new());
    let [walk, run, nod] = clips.map(|clip| mixer.add(clip));
    mixer[nod].blend = Blend::Additive;
    mixer.set_root_motion(RootMotion::TravelAndTurn(hip));
    mixer.play(walk);
    let mut frame = |mixer: &mut Mixer, pose: &mut Pose| {
        mixer.update(1.0 / 60.0, pose);
        pose.set_transform(knee, Transform::IDENTITY);
        palette.clear();
        pose.joint_matrices(skin, &mut palette);
        assert!(!pose.node_bounds(skin).is_empty());
    };
    assert!(
        allocations_in(|| frame(&mut mixer, &mut pose)) > 0,
        "the first frame sets memory aside, so the counter works"
    );
    let playing = allocations_in(|| {
        mixer.crossfade_in_step(run, 0.5);
        mixer.fade_in(nod, 0.2);
        (0..100).for_each(|_| frame(&mut mixer, &mut pose));
    });
    pose.sample(clips[0], 0.0);
    let sampling = allocations_in(|| (0..100).for_each(|frame| pose.sample(clips[0], frame as f32 * 0.37 % 0.3)));
    assert_eq!((playing, sampling), (0, 0));
}
