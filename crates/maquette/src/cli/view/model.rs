//! A loaded model and its viewer state: playback, camera, selection, visibility and node tree.

use std::time::Duration;

use glam::DVec3;
use maquette::{
    Bounds, Clip, Error, Figure, Finding, Framing, Id, LightMeter, Node, Orbit, Property, RenderOptions, RootSet,
    Scene, Show, Skeleton, Stage, Viewpoint,
};

use super::camera::{FreeCamera, Side};
use super::joint_weights::{JointWeights, is_joint};
use super::playback::Playback;
use super::selection::{Part, Selection};
use super::stand_in::StandIn;
use super::tree::Tree;
use super::visibility::Visibility;

/// How a model is first shown.
#[derive(Clone)]
pub struct Opening {
    pub options: RenderOptions,
    /// Whether the rest pose was asked for, so that no clip plays.
    pub is_at_rest: bool,
}

/// What the free camera was last told to frame.
#[derive(Clone, Copy, PartialEq)]
enum Framed {
    Part,
    Pose,
    Motion { clip: Id<Clip>, is_in_place: bool },
}

pub struct Model {
    pub stage: Stage,
    pub playback: Playback,
    pub tree: Tree,
    pub selection: Option<Selection>,
    pub visibility: Visibility,
    /// It is drawn in place of the model while skin weights are shown and a joint is selected.
    pub joint_weights: Option<JointWeights>,
    /// It is used unless one of the file's cameras is selected.
    pub camera: FreeCamera,
    framed: Framed,
    /// The brightness of the lights, until the view has been exposed for them.
    pub to_expose: Option<LightMeter>,
    /// The bounding box of the initial framing. The ground plane is at its bottom.
    pub bounds: Bounds,
    /// The findings of `check`, or `None` until the check has finished.
    pub findings: Option<Vec<Finding>>,
    pub load_time: Duration,
    /// A number that no other load has.
    pub serial: u64,
}

impl Model {
    /// Poses the model as the command-line options say. The clip starts playing unless they give a fixed time.
    pub fn new(scene: &Scene, Opening { options, is_at_rest }: &Opening) -> Result<Self, Error> {
        let mut stage = Stage::new(scene, options)?;
        let mut playback = Playback::new(scene);
        stage.clip = stage.clip.or(scene.default_clip().filter(|_| !is_at_rest));
        playback.cut_to(stage.clip, options.pose.time, options.pose.time.is_none());
        playback.advance(0.0, &mut stage.pose);
        stage.seek(playback.player.time().unwrap_or(0.0));

        let framed = motion_of(&playback).filter(|_| playback.player.is_playing()).unwrap_or(Framed::Pose);
        let (mut framing, mut meter) = (stage.framing(&[]), stage.meter(&[]));
        if framed != Framed::Pose {
            sweep(&mut stage, &playback, &mut |figures| {
                figures.iter().for_each(|figure| framing.include(figure));
                meter.measure(&figures[..1]);
            });
        }
        let (viewpoint, bounds) = (Stage::viewpoint(options, &framing, stage.origin)?, framing.bounds());
        let mut camera = FreeCamera::new(Orbit::of(&viewpoint, options.aspect(), bounds));
        if options.eye.is_none() {
            camera.frame(framing);
        }
        let mut model = Self {
            serial: stage.pose.revision(),
            stage,
            playback,
            tree: Tree::new(scene),
            selection: None,
            visibility: Visibility::default(),
            joint_weights: None,
            camera,
            framed,
            to_expose: (options.exposure.is_none() && options.lights.is_none()).then_some(meter),
            bounds,
            findings: None,
            load_time: Duration::ZERO,
        };
        model.follow_visibility().map(|()| model)
    }

    pub fn scene(&self) -> &Scene {
        self.stage.scene()
    }

    /// Restores the viewer state from an earlier load of the same file. Nodes, clips and other items are matched by
    /// name, because a new export may change their indices.
    pub fn take_over(&mut self, old: Self) -> Result<(), Error> {
        let (was, is, played) = (old.scene().clone(), self.scene().clone(), &old.playback.player);
        let node = |id| counterpart(id, &was.nodes, &is.nodes, |node| node.name.as_deref());
        let clip = played.clip().and_then(|id| counterpart(id, &was.clips, &is.clips, |clip| clip.name.as_deref()));
        self.playback.take_settings(&old.playback);
        if clip.is_some() || (played.clip().is_none() && !was.clips.is_empty()) {
            self.playback.cut_to(clip, played.time(), played.is_playing());
        }
        let root_set = counterpart(old.stage.pose.root_set(), &was.root_sets, &is.root_sets, |set| set.name.as_deref());
        root_set.into_iter().for_each(|root_set| self.stage.pose.set_root_set(root_set));
        self.stage.variant =
            old.stage.variant.and_then(|id| counterpart(id, &was.variants, &is.variants, |one| Some(&one.name)));
        self.stage.camera = old.stage.camera.and_then(node).filter(|&node| is[node].camera.is_some());
        if !old.bounds.is_empty() {
            (self.camera, self.framed) = (old.camera, old.framed);
            self.camera.orbit.shift((DVec3::from(old.stage.origin) - DVec3::from(self.stage.origin)).as_vec3().into());
            // What the camera was fitted to is somewhere else now.
            self.camera.orbit.is_framed &= old.stage.origin == self.stage.origin;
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

    pub fn set_hidden(&mut self, node: Id<Node>, is_hidden: bool) -> Result<(), Error> {
        self.visibility.set_hidden(&mut self.stage.pose, node, is_hidden);
        self.follow_visibility()
    }

    /// Shows only `node` and its descendants, or with `None` the whole model again, and frames what is shown.
    pub fn isolate(&mut self, node: Option<Id<Node>>) -> Result<(), Error> {
        self.visibility.isolated = node.map(|node| Selection::new(&self.stage.pose, node, None)).transpose()?;
        self.frame_all();
        self.follow_visibility()
    }

    pub fn show_all(&mut self) -> Result<(), Error> {
        let was_isolated = self.visibility.isolated.is_some();
        self.visibility.show_all(&mut self.stage.pose);
        if was_isolated { self.isolate(None) } else { self.follow_visibility() }
    }

    pub fn set_root_set(&mut self, root_set: Id<RootSet>) -> Result<(), Error> {
        self.stage.pose.set_root_set(root_set);
        (self.selection, self.bounds) = (None, self.stage.framing(&[]).bounds());
        self.isolate(None)
    }

    /// Rebuilds all that depends on which nodes are shown.
    fn follow_visibility(&mut self) -> Result<(), Error> {
        let Stage { pose, skeleton, .. } = &mut self.stage;
        *skeleton = skeleton.take().map(|_| Skeleton::new(pose)).transpose()?;
        self.visibility.update(pose, skeleton.as_ref())?;
        self.joint_weights = None;
        let selected = self.selection.take();
        self.select(selected.as_ref().map(|old| old.node), selected.and_then(|old| old.part))
    }

    /// Advances the animation by `seconds`, and updates all that follows the pose or depends on what is `shown`.
    pub fn advance(&mut self, seconds: f32, shown: Option<Property>) -> Result<(), Error> {
        let Stage { pose, skeleton, .. } = &mut self.stage;
        if self.playback.advance(seconds, pose) {
            skeleton.iter_mut().for_each(|skeleton| skeleton.follow(pose));
        }
        let shows_skeleton = shown == Some(Property::Skeleton) || Skeleton::is_all_of(pose.scene());
        if skeleton.is_some() != shows_skeleton {
            *skeleton = shows_skeleton.then(|| Skeleton::new(pose)).transpose()?;
            self.visibility.update(pose, skeleton.as_ref())?;
        }
        let selected = self.selection.as_ref().filter(|_| shown == Some(Property::Surface(Show::Weights)));
        let joint = selected.map(|selection| selection.node).filter(|&node| is_joint(pose.scene(), node));
        if joint != self.joint_weights.as_ref().map(|weights| weights.joint) {
            self.joint_weights = joint.map(|joint| JointWeights::new(pose, joint)).transpose()?;
        }
        let silhouettes =
            self.selection.iter_mut().chain(&mut self.visibility.isolated).map(|part| &mut part.silhouette);
        silhouettes
            .chain(self.joint_weights.as_mut().map(|weights| &mut weights.painted))
            .for_each(|copy| copy.follow(pose));
        self.follow_clip();
        Ok(())
    }

    /// Frames the motion of a new clip, unless the user has moved the camera or framed a part.
    fn follow_clip(&mut self) {
        let wanted = motion_of(&self.playback).unwrap_or(Framed::Pose);
        let waits = match wanted {
            // A pose that was framed while paused stays framed until the clip plays.
            Framed::Motion { .. } => self.framed == Framed::Pose && !self.playback.player.is_playing(),
            // The rest pose is framed once the crossfade has reached it.
            _ => self.playback.player.is_moving(),
        };
        if self.camera.orbit.is_framed && self.framed != Framed::Part && self.framed != wanted && !waits {
            self.frame_model(wanted);
        }
    }

    /// The model as a figure to pick.
    pub fn figure(&self) -> Figure<'_> {
        self.playback.place(self.stage.figure()).with_changes(&self.visibility.changes)
    }

    fn figure_of<'a>(&self, stand_in: &'a StandIn) -> Figure<'a> {
        Figure::new(&stand_in.pose).at(self.figure().transform)
    }

    /// All that the picture shows.
    pub fn figures(&self) -> Vec<Figure<'_>> {
        let painted = |weights| self.figure_of(weights).with_changes(&self.visibility.changes);
        let model = self.joint_weights.as_ref().map_or_else(|| self.figure(), |weights| painted(&weights.painted));
        [model].into_iter().chain(self.stage.skeleton.as_ref().map(|skeleton| skeleton.figures(model)[1])).collect()
    }

    /// The selection's geometry, if it has any.
    pub fn outlined(&self) -> Option<Figure<'_>> {
        self.silhouette(self.selection.as_ref())
    }

    fn silhouette<'a>(&self, part: Option<&'a Selection>) -> Option<Figure<'a>> {
        part.filter(|part| !part.silhouette.is_empty()).map(|part| self.figure_of(&part.silhouette))
    }

    /// The geometry that is shown, for measuring and zooming. Unlike [`Model::figures`], it needs no changes applied.
    pub fn geometry(&self) -> Vec<Figure<'_>> {
        self.silhouette(self.visibility.isolated.as_ref()).map_or_else(|| self.figures(), |isolated| vec![isolated])
    }

    pub fn viewpoint(&self) -> Viewpoint {
        self.stage.own_viewpoint().unwrap_or_else(|| self.camera.orbit.viewpoint())
    }

    /// Returns the free camera. If one of the file's cameras is active, switches to the free camera at the same
    /// viewpoint.
    pub fn free_camera(&mut self, aspect: f32) -> &mut Orbit {
        if let Some(viewpoint) = self.stage.own_viewpoint() {
            (self.camera.orbit, self.stage.camera) = (Orbit::of(&viewpoint, aspect, self.bounds), None);
        }
        &mut self.camera.orbit
    }

    pub fn look_from(&mut self, side: Side, is_opposite: bool) {
        self.stage.camera = None;
        self.camera.look_from(side, if self.scene().faces_minus_z() { -1.0 } else { 1.0 }, is_opposite);
    }

    /// Frames the selection, or all that is shown if no geometry is selected.
    pub fn frame_selection(&mut self) {
        match self.outlined().map(|figure| Framing::of(&[figure])) {
            Some(part) => self.frame_part(part),
            None => self.frame_all(),
        }
    }

    fn frame_all(&mut self) {
        self.stage.camera = None;
        match self.silhouette(self.visibility.isolated.as_ref()).map(|figure| Framing::of(&[figure])) {
            Some(part) => self.frame_part(part),
            None => self.frame_model(
                motion_of(&self.playback).filter(|_| self.playback.player.is_playing()).unwrap_or(Framed::Pose),
            ),
        }
    }

    fn frame_part(&mut self, part: Framing) {
        (self.framed, self.stage.camera) = (Framed::Part, None);
        self.camera.frame(part);
    }

    fn frame_model(&mut self, framed: Framed) {
        let mut framing = Framing::default();
        let mut include = |figures: &[Figure]| figures.iter().for_each(|figure| framing.include(figure));
        match framed {
            Framed::Motion { .. } => sweep(&mut self.stage, &self.playback, &mut include),
            _ => include(&self.figures()),
        }
        self.framed = framed;
        self.camera.frame(framing);
    }
}

fn motion_of(playback: &Playback) -> Option<Framed> {
    playback.player.clip().map(|clip| Framed::Motion { clip, is_in_place: playback.is_in_place() })
}

/// Calls `visit` with the model and its skeleton at moments all through the current clip.
fn sweep(stage: &mut Stage, playback: &Playback, visit: &mut dyn FnMut(&[Figure])) {
    let (placed, variant) = (stage.world_from_scene, stage.variant);
    playback.player.sweep(stage.pose.clone(), &mut |pose| {
        let model = playback.place(Figure::new(pose).at(placed).with_variant(variant));
        let Some(skeleton) = &mut stage.skeleton else { return visit(&[model]) };
        skeleton.follow(pose);
        visit(&skeleton.figures(model));
    });
    stage.skeleton.iter_mut().for_each(|skeleton| skeleton.follow(&stage.pose));
}

/// Finds the item of `new` that has the name that `id` had in `old`. Prefers the item at the same index.
fn counterpart<T>(id: Id<T>, old: &[T], new: &[T], name: impl Fn(&T) -> Option<&str>) -> Option<Id<T>> {
    let wanted = name(&old[id.index()]);
    let in_place = new.get(id.index()).filter(|item| name(item) == wanted).map(|_| id);
    in_place.or_else(|| new.iter().position(|item| wanted.is_some() && name(item) == wanted).map(Id::new))
}
