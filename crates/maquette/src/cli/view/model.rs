//! A loaded model, and all that the user has chosen of it.

use std::time::Duration;

use maquette::{Bounds, Clip, Error, Figure, Finding, Framing, Id, Node, Scene, Viewpoint};

use super::orbit::Orbit;
use super::player::Player;
use super::selection::{Part, Selection};
use super::tree::Tree;
use crate::skeleton::Skeleton;
use crate::stage::{Stage, StageArgs, y_fov};

/// Posing a model of more vertices than this at several moments, only to frame it, would be felt.
const MOST_FOLLOWED_VERTICES: usize = 1_000_000;

pub struct Model {
    pub stage: Stage,
    pub player: Player,
    /// Whether the list of clips is yet to scroll to the one that plays.
    pub is_clip_unseen: bool,
    pub tree: Tree,
    pub selection: Option<Selection>,
    /// Is looked through unless one of the file's cameras is.
    pub orbit: Orbit,
    /// What to frame once the picture's shape is known.
    pub to_frame: Option<Framing>,
    /// The box that it was first framed in, whose bottom is the ground.
    pub bounds: Bounds,
    /// Those of `check`, once it is done.
    pub findings: Option<Vec<Finding>>,
    pub load_time: Duration,
}

impl Model {
    /// As the options pose it. Unless they fix the moment, its clip plays.
    pub fn new(scene: &Scene, args: &StageArgs) -> Result<Self, Error> {
        let mut stage = Stage::new(scene, args)?;
        let mut player = Player::new(scene);
        stage.clip = stage.clip.or(scene.default_clip().filter(|_| !args.pose.rest));
        player.cut_to(stage.clip);
        args.pose.time().into_iter().for_each(|time| player.seek(time));
        player.is_playing = stage.clip.is_some() && args.pose.time().is_none();
        player.advance(0.0, &mut stage.pose);

        let vertices: usize = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).map(|p| p.vertices.len()).sum();
        let followed = stage.clip.filter(|_| player.is_playing && vertices <= MOST_FOLLOWED_VERTICES);
        let moments =
            |clip: Id<Clip>| (1..=8).map(move |n| scene[clip].start + scene[clip].duration() * n as f32 / 8.0);
        let framing = stage.framing(followed.into_iter().flat_map(moments));
        stage.seek(player.time().unwrap_or(0.0));
        let (view, bounds) = (&args.view, framing.bounds());
        let viewpoint = match view.eye {
            Some(_) => stage.viewpoint(view, [])?,
            None => framing.viewpoint(view.from.unwrap_or_else(|| framing.best_side()), y_fov(view), view.aspect()),
        };
        Ok(Self {
            stage,
            player,
            is_clip_unseen: true,
            tree: Tree::new(scene),
            selection: None,
            orbit: Orbit::of(&viewpoint, view.aspect(), bounds),
            to_frame: view.eye.is_none().then_some(framing),
            bounds,
            findings: None,
            load_time: Duration::ZERO,
        })
    }

    pub fn scene(&self) -> &Scene {
        self.stage.scene()
    }

    /// Carries on from an earlier load of the same file. An export may renumber things, so they go by their names.
    pub fn take_over(&mut self, old: Self) -> Result<(), Error> {
        let (was, is) = (old.scene().clone(), self.scene().clone());
        let node = |id| counterpart(id, &was.nodes, &is.nodes, |node| node.name.as_deref());
        let clip = old.player.clip().and_then(|id| counterpart(id, &was.clips, &is.clips, |clip| clip.name.as_deref()));
        if clip.is_some() || (old.player.clip().is_none() && !was.clips.is_empty()) {
            self.player.cut_to(clip);
            self.player.seek(old.player.time().unwrap_or(0.0));
            self.player.is_playing = old.player.is_playing;
        }
        (self.player.speed, self.player.loops) = (old.player.speed, old.player.loops);
        self.player.fade_seconds = old.player.fade_seconds;
        let root_set = counterpart(old.stage.pose.root_set(), &was.root_sets, &is.root_sets, |set| set.name.as_deref());
        root_set.into_iter().for_each(|root_set| self.stage.pose.set_root_set(root_set));
        self.stage.variant =
            old.stage.variant.and_then(|id| counterpart(id, &was.variants, &is.variants, |one| Some(&one.name)));
        self.stage.camera = old.stage.camera.and_then(node).filter(|&node| is[node].camera.is_some());
        if !old.bounds.is_empty() {
            (self.orbit, self.to_frame) = (old.orbit, old.to_frame);
            self.orbit.shift((old.stage.origin - self.stage.origin).as_vec3());
        }
        self.tree.filter = old.tree.filter;
        self.tree.list(&is);
        let selected = old.selection.and_then(|selection| node(selection.node));
        selected.into_iter().for_each(|node| self.tree.reveal(&is, node));
        self.select(selected, None)
    }

    pub fn select(&mut self, node: Option<Id<Node>>, part: Option<Part>) -> Result<(), Error> {
        self.selection = node.map(|node| Selection::new(&self.stage.pose, node, part)).transpose()?;
        Ok(())
    }

    /// Makes the outline and the skeleton anew, as is needed once other nodes are shown.
    pub fn follow_visibility(&mut self) -> Result<(), Error> {
        self.stage.skeleton = None;
        let selected = self.selection.take();
        self.select(selected.as_ref().map(|old| old.node), selected.and_then(|old| old.part))
    }

    /// Lets `seconds` pass.
    pub fn advance(&mut self, seconds: f32, shows_skeleton: bool) -> Result<(), Error> {
        let Stage { pose, skeleton, .. } = &mut self.stage;
        if self.player.advance(seconds, pose) {
            skeleton.iter_mut().for_each(|skeleton| skeleton.follow(pose));
        }
        if skeleton.is_some() != shows_skeleton {
            *skeleton = shows_skeleton.then(|| Skeleton::new(pose)).transpose()?;
        }
        self.selection.iter_mut().for_each(|selection| selection.follow(pose));
        Ok(())
    }

    pub fn outlined(&self) -> Option<Figure<'_>> {
        let placed = self.stage.world_from_scene.to_cols_array_2d();
        self.selection.as_ref().map(|selection| Figure::new(&selection.silhouette).at(placed))
    }

    pub fn viewpoint(&self) -> Viewpoint {
        self.stage.own_viewpoint().unwrap_or_else(|| self.orbit.viewpoint())
    }

    /// The camera to move. It leaves the file's camera, from where that is.
    pub fn free_camera(&mut self, aspect: f32) -> &mut Orbit {
        if let Some(viewpoint) = self.stage.own_viewpoint() {
            (self.orbit, self.stage.camera) = (Orbit::of(&viewpoint, aspect, self.bounds), None);
        }
        &mut self.orbit
    }

    /// Frames the selection, or everything if that has no geometry.
    pub fn frame_selection(&mut self) {
        let selected = self.outlined().map(|figure| Framing::of(&[figure])).filter(|all| !all.bounds().is_empty());
        self.to_frame = Some(selected.unwrap_or_else(|| self.stage.framing([])));
        self.stage.camera = None;
    }

    /// Does the framing that is due, from the side that the camera is on.
    pub fn fit(&mut self, aspect: f32) {
        if let Some(framing) = self.to_frame.take().filter(|framing| !framing.bounds().is_empty()) {
            let viewpoint = framing.viewpoint(self.orbit.side().into(), self.orbit.y_fov(), aspect);
            self.orbit = Orbit::of(&viewpoint, aspect, framing.bounds());
            // A picture may be filled to its edges. A window needs room to turn the model in.
            self.orbit.zoom(0.88, glam::Vec2::ZERO);
        }
    }
}

/// The item of `new` with the name that `id` had in `old`: the one at the same index if that will do.
fn counterpart<T>(id: Id<T>, old: &[T], new: &[T], name: impl Fn(&T) -> Option<&str>) -> Option<Id<T>> {
    let wanted = name(&old[id.index()]);
    let in_place = new.get(id.index()).filter(|item| name(item) == wanted).map(|_| id);
    in_place.or_else(|| new.iter().position(|item| wanted.is_some() && name(item) == wanted).map(Id::new))
}
