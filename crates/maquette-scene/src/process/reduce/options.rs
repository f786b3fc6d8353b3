//! What a reduction is to do.

/// A length that an error may reach.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// In metres.
    Metres(f32),
    /// As a share of the diagonal of the model's bounding box.
    Share(f32),
}

impl Tolerance {
    pub(super) fn metres(self, size: f32) -> f32 {
        match self {
            Self::Metres(metres) => metres,
            Self::Share(share) => share * size,
        }
    }

    /// Its number, in its own unit.
    pub fn amount(self) -> f32 {
        self.metres(1.0)
    }
}

/// What [`Scene::reduce`](crate::Scene::reduce) does. The steps run in the order of the fields, and by default none does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reduction {
    /// Drops the texture coordinates, tangents, normals, colours and joints that change nothing in the picture.
    pub drop_unused_attributes: bool,
    /// Drops normals that are those of their triangles, which glTF then implies.
    pub drop_flat_normals: bool,
    /// Removes the triangles whose loss moves the surface, its shading and its textures by less than this.
    pub simplify: Option<Tolerance>,
    /// Removes more triangles, the least visible first, until the default scene draws at most this many.
    pub max_triangles: Option<u64>,
    /// How much simplifying cares for normals, colours, textures and deformation, beside the shape. The default is 1.
    pub attribute_weight: f32,
    /// Draws the copies of a mesh that never move apart as GPU instances.
    pub instance: bool,
    /// Joins the meshes that never move apart into one primitive for each material, and removes the nodes that this
    /// leaves empty. Animated nodes, joints, and nodes with extras are kept.
    pub join: bool,
    /// Makes instancing and joining keep every node that has a name.
    pub keep_names: bool,
    /// Rounds positions, by at most this, to a grid that compresses well.
    pub position_error: Option<Tolerance>,
    /// Rounds texture coordinates to this many binary places.
    pub uv_bits: Option<u32>,
    /// Drops and rounds keys, as long as no vertex strays further than this in any clip.
    pub clip_error: Option<Tolerance>,
    /// Lets `clip_error` store rotations in 16 bits, rounded as meshopt's filter does.
    pub short_rotations: bool,
}

impl Default for Reduction {
    fn default() -> Self {
        Self {
            drop_unused_attributes: false,
            drop_flat_normals: false,
            simplify: None,
            max_triangles: None,
            attribute_weight: 1.0,
            instance: false,
            join: false,
            keep_names: false,
            position_error: None,
            uv_bits: None,
            clip_error: None,
            short_rotations: false,
        }
    }
}
