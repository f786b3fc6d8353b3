//! A loaded model and its viewer state: playback, camera, selection and node tree.

use std::time::Duration;

use maquette::{
    Bounds, Clip, Error, Figure, Finding, Framing, Id, LightMeter, Node, RenderOptions, Scene, Skeleton, Stage,
    Viewpoint,
};

use super::orbit::Orbit;
use super::player::Player;
use super::selection::{Part, Selection};
use super::tree::Tree;

/// The initial framing samples the clip at several times. Above this vertex count that would cause a noticeable delay,
/// so only the current pose is framed.
const MOST_FOLLOWED_VERTICES: usize = 1_000_000;

/// How a model is first shown.
#[derive(Clone)]
pub struct Opening {
    pub options: RenderOptions,
    /// Whether the rest pose was asked for, so that no clip plays.
    pub is_at_rest: bool,
}

pub struct Model {
    pub stage: Stage,
    pub player: Player,
    /// Whether the clip list still has to scroll to the current clip.
    pub is_clip_unseen: bool,
    pub tree: Tree,
    pub selection: Option<Selection>,
    /// The free camera, which is used unless one of the file's cameras is selected.
    pub orbit: Orbit,
    /// A pending framing request, which is applied once the viewport's aspect ratio is known.
    pub to_frame: Option<Framing>,
    /// The brightness of the lights, until the view has been exposed for them.
    pub to_expose: Option<LightMeter>,
    /// The bounding box of the initial framing. The ground plane is at its bottom.
    pub bounds: Bounds,
    /// The findings of `check`, or `None` until the check has finished.
    pub findings: Option<Vec<Finding>>,
    pub load_time: Duration,
}

impl Model {
    /// Poses the model as the command-line options say. The clip starts playing unless they give a fixed time.
    pub fn new(scene: &Scene, Opening { options, is_at_rest }: &Opening) -> Result<Self, Error> {
        let mut stage = Stage::new(scene, options)?;
        let mut player = Player::new(scene);
        stage.clip = stage.clip.or(scene.default_clip().filter(|_| !is_at_rest));
        player.cut_to(stage.clip);
        options.pose.time.into_iter().for_each(|time| player.seek(time));
        player.is_playing = stage.clip.is_some() && options.pose.time.is_none();
        player.advance(0.0, &mut stage.pose);

        let vertices: usize = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).map(|p| p.vertices.len()).sum();
        let followed = stage.clip.filter(|_| player.is_playing && vertices <= MOST_FOLLOWED_VERTICES);
        let moments =
            |clip: Id<Clip>| (1..=8).map(move |n| scene[clip].start + scene[clip].duration() * n as f32 / 8.0);
        let times: Vec<f32> = followed.into_iter().flat_map(moments).collect();
        let framing = stage.framing(&times);
        let to_expose = (options.exposure.is_none() && options.lights.is_none()).then(|| stage.meter(&times));
        stage.seek(player.time().unwrap_or(0.0));
        let (viewpoint, bounds) = (Stage::viewpoint(options, &framing, stage.origin)?, framing.bounds());
        Ok(Self {
            stage,
            player,
            is_clip_unseen: true,
            tree: Tree::new(scene),
            selection: None,
            orbit: Orbit::of(&viewpoint, options.aspect(), bounds),
            to_frame: options.eye.is_none().then_some(framing),
            to_expose,
            bounds,
            findings: None,
            load_time: Duration::ZERO,
        })
    }

    pub fn scene(&self) -> &Scene {
        self.stage.scene()
    }

    /// Restores the viewer state from an earlier load of the same file. Nodes, clips and other items are matched by
    /// name, because a new export may change their indices.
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
            self.orbit.shift((glam::DVec3::from(old.stage.origin) - glam::DVec3::from(self.stage.origin)).as_vec3());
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

    /// Rebuilds the selection outline and the skeleton overlay. Call it after node visibility changes.
    pub fn follow_visibility(&mut self) -> Result<(), Error> {
        self.stage.skeleton = None;
        let selected = self.selection.take();
        self.select(selected.as_ref().map(|old| old.node), selected.and_then(|old| old.part))
    }

    /// Advances the animation by `seconds`, and updates the skeleton overlay and the selection outline.
    pub fn advance(&mut self, seconds: f32, shows_skeleton: bool) -> Result<(), Error> {
        let Stage { pose, skeleton, .. } = &mut self.stage;
        if self.player.advance(seconds, pose) {
            skeleton.iter_mut().for_each(|skeleton| skeleton.follow(pose));
        }
        let shows_skeleton = shows_skeleton || Skeleton::is_all_of(pose.scene());
        if skeleton.is_some() != shows_skeleton {
            *skeleton = shows_skeleton.then(|| Skeleton::new(pose)).transpose()?;
        }
        self.selection.iter_mut().for_each(|selection| selection.follow(pose));
        Ok(())
    }

    pub fn outlined(&self) -> Option<Figure<'_>> {
        let placed = self.stage.world_from_scene;
        self.selection.as_ref().map(|selection| Figure::new(&selection.silhouette).at(placed))
    }

    pub fn viewpoint(&self) -> Viewpoint {
        self.stage.own_viewpoint().unwrap_or_else(|| self.orbit.viewpoint())
    }

    /// Returns the free camera. If one of the file's cameras is active, switches to the free camera at the same
    /// viewpoint.
    pub fn free_camera(&mut self, aspect: f32) -> &mut Orbit {
        if let Some(viewpoint) = self.stage.own_viewpoint() {
            (self.orbit, self.stage.camera) = (Orbit::of(&viewpoint, aspect, self.bounds), None);
        }
        &mut self.orbit
    }

    /// Frames the selection, or the whole model if no geometry is selected.
    pub fn frame_selection(&mut self) {
        let selected = self.outlined().map(|figure| Framing::of(&[figure])).filter(|all| !all.bounds().is_empty());
        self.to_frame = Some(selected.unwrap_or_else(|| self.stage.framing(&[])));
        self.stage.camera = None;
    }

    /// Applies the pending framing request, if there is one, and keeps the camera's direction.
    pub fn fit(&mut self, aspect: f32) {
        if let Some(framing) = self.to_frame.take().filter(|framing| !framing.bounds().is_empty()) {
            let viewpoint = framing.viewpoint(self.orbit.side().into(), self.orbit.y_fov(), aspect);
            self.orbit = Orbit::of(&viewpoint, aspect, framing.bounds());
            // The framing fills the image to its edges. Zoom out a little, to leave room for orbiting.
            self.orbit.zoom(0.88, glam::Vec2::ZERO);
        }
    }
}

/// Finds the item of `new` that has the name that `id` had in `old`. Prefers the item at the same index.
fn counterpart<T>(id: Id<T>, old: &[T], new: &[T], name: impl Fn(&T) -> Option<&str>) -> Option<Id<T>> {
    let wanted = name(&old[id.index()]);
    let in_place = new.get(id.index()).filter(|item| name(item) == wanted).map(|_| id);
    in_place.or_else(|| new.iter().position(|item| wanted.is_some() && name(item) == wanted).map(Id::new))
}
