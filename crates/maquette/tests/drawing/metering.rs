//! Lights in physical units, and a model that spins under its lights.

use crate::commands::*;
use crate::fixtures::*;

/// A grey cube with one light 5 m in front of its centre.
fn lit_by(kind: LightKind, intensity: f32) -> SceneData {
    let mut data = SceneData::new();
    put(&mut data, cube(), matte([0.5, 0.5, 0.5, 1.0]), Transform::IDENTITY);
    let mut lamp = Node::default();
    (lamp.light, lamp.transform) = (Some(data.add(Light::new(kind, intensity))), at([0.0, 0.0, 5.0], 1.0));
    data.add(lamp);
    data
}

const FRONT: &str = "render cube.glb --size 32x32 --eye=0,0,8 --target=0,0,0 --json";

#[test]
fn lights_that_would_burn_the_picture_out_are_metered_unless_an_exposure_is_given() {
    for (kind, intensity) in [(LightKind::Point, 54_351.0), (LightKind::Directional, 683.0)] {
        let folder = folder_with(&lit_by(kind, intensity).build().unwrap());
        let draw = |options: &str| {
            let output = run(folder.path(), format!("{FRONT} -o out.png {options}").trim(), 0);
            (frames(&folder.path().join("out.png"))[0][16 * 32 + 16][0], json(&output.stdout)["metered"].take())
        };
        let (grey, metered) = draw("");
        assert!((140..220).contains(&grey), "{grey}");
        assert_eq!(draw(&format!("--exposure {} --lights {}", metered["exposure"], metered["lights"])).0, grey);
        assert!(matches!(draw("--exposure 1"), (250.., serde_json::Value::Null)));
        assert_eq!(draw("--lights off --environment none").0, 0);
        assert!((140..220).contains(&draw("--environment none").0));
    }
}

#[test]
fn the_renderer_meters_only_what_needs_it() {
    on_each_backend(|renderer| {
        let mut grey = |lux, exposure| {
            let mut view = plain();
            (view.tone_map, view.exposure) = (ToneMap::Neutral, exposure);
            light(&draw(renderer, &lit_by(LightKind::Directional, lux).build().unwrap(), &view), 0.0, 0.0)[0]
        };
        // The curve takes 0.04 from these middle tones.
        let found = [grey(1.0, 1.0), grey(683.0, 1.0), grey(683.0, 1.0 / 683.0)].map(|grey| grey + 0.04);
        assert!(found.iter().zip([0.159, 0.5, 0.159]).all(|(a, b)| (a - b).abs() < 0.01), "{found:?}");
    });
}

#[test]
fn a_movie_has_one_exposure_so_a_light_that_fades_in_still_does() {
    let (mut data, mut clip) = (lit_by(LightKind::Directional, 100.0), Clip::default());
    let [times, lux] = [[0.0, 1.0], [100.0, 1000.0]].map(|keys| Stream::from_scalars(keys.into()));
    clip.curves.push(Curve::new(times, lux, Interpolation::Linear));
    clip.channels.push(Channel::new(Target::Light(Id::new(0), LightProperty::Intensity), 0));
    data.add(clip);
    let folder = folder_with(&data.build().unwrap());
    run(folder.path(), &format!("{FRONT} --clip 0 --frames 3 -o out.apng --environment none --tonemap none"), 0);
    let greys: Vec<_> = frames(&folder.path().join("out.apng")).iter().map(|frame| light_of(frame[528][0])).collect();
    assert!(greys.iter().zip([100.0, 400.0, 700.0]).all(|(grey, lux)| (grey - lux / 1400.0).abs() < 0.01), "{greys:?}");
}

#[test]
fn a_spinning_model_turns_under_lights_that_stay() {
    let mut data = lit_by(LightKind::Directional, 1.0);
    put(&mut data, square(), unlit(RED), at([0.5, 0.5, 1.01], 0.25));
    let folder = folder_with(&data.build().unwrap());
    let sides = |options: &str| {
        run(folder.path(), &format!("render cube.glb --size 32x32 --frames 4 -o out.apng {options}"), 0);
        let is_marked = |frame: &[[u8; 3]]| frame.iter().any(|&[red, green, _]| red > 180 && green < 90);
        frames(&folder.path().join("out.apng"))
            .iter()
            .map(|frame| (frame[528][1], is_marked(frame)))
            .collect::<Vec<_>>()
    };
    for light in ["--environment none", "--environment none --lights off --sun=0,0,-1", "--lights off"] {
        let spun = sides(&format!("--spin --eye=0,0,8 --target=0,0,0 --shadows off {light}"));
        assert!(spun.iter().all(|(grey, _)| *grey > 60 && grey.abs_diff(spun[0].0) <= 1), "{light}: {spun:?}");
        assert_eq!(spun.iter().map(|(_, is_marked)| *is_marked).collect::<Vec<_>>(), [true, false, false, false]);
    }
    assert_eq!(sides("--turntable --from=0,0,1 --environment none")[2].0, 0);
}
