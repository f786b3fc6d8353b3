use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use maquette::*;

use crate::fixtures::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static LARGEST: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it hands every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LARGEST.set(LARGEST.get().max(layout.size()));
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

/// The size of the largest allocation that `work` makes on this thread.
fn largest_allocation_in(work: impl FnOnce()) -> usize {
    LARGEST.set(0);
    work();
    LARGEST.get()
}

#[test]
fn a_table_past_a_limit_is_refused_before_its_memory_is_taken() {
    let mut one_gigabyte = Limits::default();
    one_gigabyte.decoded_bytes = 1 << 30;
    let cases = [
        ("nodes", 17_000_000, Limits::default(), "`items`"),
        ("nodes", 16_000_000, one_gigabyte, "`decoded-bytes`"),
        ("images", 16_000_000, one_gigabyte, "`decoded-bytes`"),
    ];
    for (table, count, limits, name) in cases {
        let file = Blob::from(
            format!(r#"{{"asset":{{"version":"2.0"}},"{table}":[{}{{}}]}}"#, "{},".repeat(count)).into_bytes(),
        );
        let largest = largest_allocation_in(|| {
            let message = Loader::new().limits(limits).load_bytes(file.clone()).unwrap_err().to_string();
            assert!(message.contains(name), "{message}");
            if name == "`items`" {
                assert_eq!(
                    Loader::new().limits(limits).check_from(file.clone(), &MemorySource::new())[0].code,
                    "LIMIT_EXCEEDED"
                );
            }
        });
        assert!(largest < file.len(), "{table}: {largest} bytes");
    }
}

#[test]
fn sparse_morph_targets_stay_sparse() {
    const VERTICES: u32 = 100_000;
    let positions = Stream::from_floats((0..VERTICES).map(|at| [at as f32, 0.0, 0.0]).collect());
    let deltas =
        Stream::from_sparse(VERTICES, vec![3, 70_000], &Stream::from_floats(vec![[0.0, 2.0, 0.0], [0.0, 0.0, -1.0]]));
    let mut primitive = Primitive::new(Vertices::new().with(Attribute::Position, positions), None);
    (primitive.topology, primitive.targets) =
        (Topology::Points, vec![Vertices::new().with(Attribute::Position, deltas.unwrap())]);
    let mut data = SceneData::new();
    let mesh = data.add(Mesh::new([primitive]));
    let node = data.add(Node::with_mesh(mesh, Transform::IDENTITY));
    let file = Blob::from(Writer::new().to_glb(&data.build().unwrap()).unwrap().0);

    let mut pose = None;
    let largest = largest_allocation_in(|| {
        let pose = pose.insert(Pose::rest(&Loader::new().load_bytes(file.clone()).unwrap()));
        pose.set_morph_weight(node, 0, 0.5);
        let bounds = pose.node_bounds(node);
        assert_eq!((bounds.max[1], bounds.min[2]), (1.0, -0.5));
    });
    assert!(largest < 12 * VERTICES as usize, "{largest} bytes");
    let (pose, mut moved) = (pose.unwrap(), Vec::new());
    for posed in pose.posed_vertices(node, &pose.scene().meshes[0].primitives[0]) {
        moved.extend(posed.positions.iter().copied().filter(|position| position[1..] != [0.0; 2]));
    }
    assert_eq!(moved, [[3.0, 1.0, 0.0], [70_000.0, 0.0, -0.5]]);
    assert!(Writer::new().to_glb(pose.scene()).unwrap().0 == *file);
    let deltas = pose.scene().meshes[0].primitives[0].targets[0].get(&Attribute::Position).unwrap();
    assert_eq!((deltas.get(70_000), &deltas.bytes()[40..44]), ([0.0, 0.0, -1.0], &2f32.to_le_bytes()[..]));
}
