//! Finding clips and channels.

use crate::{Channel, Clip, Curve, Error, Id, Interpolation, Node, SceneData, Target};

/// The maximum number of clips that an error message lists.
const MOST_LISTED: usize = 100;

impl SceneData {
    /// Finds the first clip called `name`. If there is none, finds the clip whose name ends in `|` followed by `name`,
    /// such as Blender's `Armature|Run`, provided that only one does. The error lists the available clips.
    pub fn find_clip(&self, name: &str) -> Result<Id<Clip>, Error> {
        let found = self.clips.iter().position(|clip| clip.name.as_deref() == Some(name));
        let found = found.or_else(|| {
            let ends_so = |clip: &Clip| Some(clip.name.as_ref()?.strip_suffix(name)?.ends_with('|'));
            let mut alike = (0..self.clips.len()).filter(|&index| ends_so(&self.clips[index]) == Some(true));
            alike.next().filter(|_| alike.next().is_none())
        });
        found.map(Id::new).ok_or_else(|| self.no_such_clip(format!("there is no clip called {name:?}")))
    }

    /// The clip at `index`. The error lists the available clips.
    pub fn clip_at(&self, index: usize) -> Result<Id<Clip>, Error> {
        let found = (index < self.clips.len()).then(|| Id::new(index));
        found.ok_or_else(|| self.no_such_clip(format!("there is no clip {index}")))
    }

    /// The first clip with a channel whose value changes, or else the first clip that has any channel. Exporters often
    /// put an empty take first.
    pub fn default_clip(&self) -> Option<Id<Clip>> {
        let mut filled = self.all::<Clip>().filter(|(_, clip)| !clip.channels.is_empty());
        filled
            .clone()
            .find(|(_, clip)| {
                clip.channels.iter().any(|channel| clip.curves.get(channel.curve).is_some_and(Curve::varies))
            })
            .or_else(|| filled.next())
            .map(|(id, _)| id)
    }

    fn no_such_clip(&self, missing: String) -> Error {
        let describe = |(index, clip): (usize, &Clip)| match &clip.name {
            Some(name) => format!("{index} {name:?}"),
            None => format!("{index} (no name)"),
        };
        let listed = self.clips.iter().enumerate().take(MOST_LISTED).map(describe).collect::<Vec<_>>().join(", ");
        Error::new(match self.clips.len() {
            0 => format!("{missing}; the model has no clips"),
            1..=MOST_LISTED => format!("{missing}; the clips are {listed}"),
            count => format!("{missing}; the clips are {listed} and {} more", count - MOST_LISTED),
        })
    }
}

impl Clip {
    /// The clip's length in seconds.
    pub fn duration(&self) -> f32 {
        self.end - self.start
    }

    /// The channel that drives `target`, if there is one.
    pub fn channel(&self, target: Target) -> Option<&Channel> {
        self.channels.iter().find(|channel| channel.target == target)
    }

    /// The target of each of the clip's channels.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Target> + Clone {
        self.channels.iter().map(|channel| channel.target)
    }
}

impl Curve {
    /// Whether the curve's value changes over time, because its keyframes differ or a spline tangent is not zero.
    pub(crate) fn varies(&self) -> bool {
        let (numbers, spline) = (self.values.flat_floats(), self.interpolation == Interpolation::CubicSpline);
        let width = numbers.len() / (self.times.len() * if spline { 3 } else { 1 }).max(1);
        if width == 0 || self.times.len() < 2 {
            return false;
        }
        let first = &numbers[if spline { width } else { 0 }..][..width];
        let differs = |(row, key): (usize, &[f32])| match spline && row % 3 != 1 {
            true => key.iter().any(|tangent| tangent.abs() > 1e-6),
            false => key.iter().zip(first).any(|(a, b)| (a - b).abs() > 1e-6 * b.abs().max(1.0)),
        };
        numbers.chunks_exact(width).enumerate().any(differs)
    }
}

impl Target {
    /// The node that this property belongs to, or `None` for a property of a material, light or camera.
    pub fn node(mut self) -> Option<Id<Node>> {
        self.node_mut().copied()
    }

    pub(crate) fn node_mut(&mut self) -> Option<&mut Id<Node>> {
        match self {
            Self::Translation(node)
            | Self::Rotation(node)
            | Self::Scale(node)
            | Self::Weights(node)
            | Self::Weight(node, _)
            | Self::Visible(node) => Some(node),
            _ => None,
        }
    }

    /// Whether this is one of core glTF's four target paths: translation, rotation, scale or morph weights.
    pub(crate) fn moves_geometry(self) -> bool {
        matches!(self, Self::Translation(_) | Self::Rotation(_) | Self::Scale(_) | Self::Weights(_))
    }
}
