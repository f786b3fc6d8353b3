//! Plays and blends clips.

use maquette::{Action, Blend, Event, Id, Mask, Repeat, RootMotion};
use pyo3::prelude::*;

use crate::errors::{id_in, invalid, raise};
use crate::pose::Pose;
use crate::work;

#[pyclass(module = "maquette._native")]
pub struct Mixer {
    mixer: maquette::Mixer,
    pose: maquette::Pose,
}

/// The settings of an action, as the attributes of Python's `Action`.
#[derive(FromPyObject)]
struct Settings {
    weight: f32,
    speed: f32,
    paused: bool,
    in_step: bool,
    layer: u8,
    repeat: String,
    blend: String,
}

impl Settings {
    fn apply(&self, action: &mut Action) -> Result<(), &'static str> {
        action.repeat = match &*self.repeat {
            "loop" => Repeat::Loop,
            "once" => Repeat::Once,
            "ping_pong" => Repeat::PingPong,
            _ => return Err("repeat must be loop, once or ping_pong"),
        };
        action.blend = match &*self.blend {
            "replace" => Blend::Replace,
            "additive" => Blend::Additive,
            "additive_from_rest" => Blend::AdditiveFromRest,
            _ => return Err("blend must be replace, additive or additive_from_rest"),
        };
        (action.weight, action.speed, action.paused) = (self.weight, self.speed, self.paused);
        (action.in_step, action.layer) = (self.in_step, self.layer);
        Ok(())
    }
}

impl Mixer {
    fn action(&self, index: usize) -> PyResult<Id<Action>> {
        let found = self.mixer.actions().nth(index).map(|(id, _)| id);
        found.ok_or_else(|| raise(invalid(format!("the mixer has no action {index}"))))
    }
}

#[pymethods]
impl Mixer {
    /// A mixer that plays its clips on top of a copy of `pose`.
    #[new]
    fn new(py: Python, pose: &Pose) -> PyResult<Self> {
        work::briefly(py, || Ok(Self { mixer: maquette::Mixer::new(pose.0.scene()), pose: pose.0.clone() }))
    }

    /// `mask` has a weight for each of some subtrees. If it has any, the other nodes have none.
    fn add(&mut self, py: Python, clip: usize, mask: Vec<(usize, f32)>) -> PyResult<usize> {
        let scene = self.pose.scene();
        let (clip, mut whole) = (id_in(&scene.clips, "clip", clip)?, None);
        for (node, weight) in mask {
            let node = id_in(&scene.nodes, "node", node)?;
            whole = Some(whole.unwrap_or_else(|| Mask::subtree(scene, node)).with_subtree(node, weight));
        }
        work::briefly(py, || {
            let action = self.mixer.add(clip);
            self.mixer[action].mask = whole;
            Ok(action.index())
        })
    }

    fn configure(&mut self, action: usize, settings: Settings) -> PyResult<()> {
        let action = self.action(action)?;
        settings.apply(&mut self.mixer[action]).map_err(|message| raise(invalid(message)))
    }

    /// The action's time, its phase, its weight with its fade, and whether it is playing and finished.
    fn state(&self, action: usize) -> PyResult<(f32, f32, f32, bool, bool)> {
        let action = &self.mixer[self.action(action)?];
        Ok((action.time(), action.phase(), action.current_weight(), action.is_playing(), action.is_finished()))
    }

    fn command(&mut self, action: usize, command: &str, seconds: f32) -> PyResult<()> {
        let action = self.action(action)?;
        match command {
            "play" => self.mixer.play(action),
            "seek" => self.mixer[action].seek(seconds),
            "fade_in" => self.mixer.fade_in(action, seconds),
            "fade_out" => self.mixer.fade_out(action, seconds),
            "crossfade" => self.mixer.crossfade(action, seconds),
            "crossfade_in_step" => self.mixer.crossfade_in_step(action, seconds),
            _ => return Err(raise(invalid(format!("a mixer cannot {command}")))),
        }
        Ok(())
    }

    fn set_root_motion(&mut self, node: Option<usize>, turn: bool) -> PyResult<()> {
        let node = node.map(|node| id_in(&self.pose.scene().nodes, "node", node)).transpose()?;
        let motion = if turn { RootMotion::TravelAndTurn } else { RootMotion::Travel };
        self.mixer.set_root_motion(node.map_or(RootMotion::Off, motion));
        Ok(())
    }

    fn update(&mut self, py: Python, seconds: f32) -> PyResult<Pose> {
        work::briefly(py, || {
            self.mixer.update(seconds, &mut self.pose);
            Ok(Pose(self.pose.clone()))
        })
    }

    fn root_step(&self) -> ([f32; 3], f32) {
        (self.mixer.root_step().translation, self.mixer.root_step().turn)
    }

    /// Each marker that the last update passed, with its action.
    fn markers(&self) -> Vec<(&str, usize)> {
        let named = |event: &Event| match *event {
            Event::Marker(action, at) => {
                Some((&*self.pose.scene()[self.mixer[action].clip()].markers[at].name, action.index()))
            }
            _ => None,
        };
        self.mixer.events().iter().filter_map(named).collect()
    }

    fn events(&self) -> Vec<(&'static str, usize)> {
        let named = |event: &Event| match event {
            Event::Finished(action) => Some(("finished", action.index())),
            Event::Looped(action, ..) => Some(("looped", action.index())),
            _ => None,
        };
        self.mixer.events().iter().filter_map(named).collect()
    }
}
