//! The points and faces of meshes, curves and point clouds, checked against each other.

use std::borrow::Cow;
use std::ops::Range;

use maquette_scene::{Error, Topology, codes};

use super::primvars::{Corner, Counts, Primvar};
use super::reader::Reader;
use crate::formats::mesh::vertices::{allocate, gather};
use crate::formats::mesh::weld::allow_count;
use crate::formats::usd::stage::Prim;
use crate::limits::Budget;

/// A face is a polygon, a curve or a whole point cloud. Every corner names a point that is there.
pub(super) struct Geometry<'s> {
    pub topology: Topology,
    /// In metres.
    pub points: Vec<[f32; 3]>,
    /// The point of each corner, face after face.
    pub corners: Cow<'s, [u32]>,
    /// The first corner of each face, followed by the number of corners.
    pub starts: Vec<u32>,
    pub normals: Option<Primvar<'s>>,
    pub is_left_handed: bool,
    /// Whether it is a subdivision surface, whose faces are shaded smoothly if it has no normals.
    pub is_smooth: bool,
    /// Whether each curve ends where it starts.
    pub is_closed: bool,
}

fn unreadable(message: String) -> Error {
    Error::new(message).with_code(codes::UNREADABLE)
}

impl<'s> Geometry<'s> {
    pub fn new(topology: Topology, points: Vec<[f32; 3]>, corners: Cow<'s, [u32]>, starts: Vec<u32>) -> Self {
        Self {
            topology,
            points,
            corners,
            starts,
            normals: None,
            is_left_handed: false,
            is_smooth: false,
            is_closed: false,
        }
    }

    /// `None` if the prim has no points or no faces.
    pub fn of(prim: Prim<'s>, reader: &Reader) -> Result<Option<Self>, Error> {
        let (budget, space) = (reader.context.budget, reader.space);
        let points = prim.attribute("points").and_then(|points| points.numbers(prim.rest()));
        let Some(points) = points.filter(|points| points.len() > 0) else { return Ok(None) };
        if points.width() != 3 {
            return Err(unreadable(format!("its points have {} numbers each; expected 3", points.width())));
        }
        let count = allow_count("points", points.len())? as u32;
        let points = gather(points.floats().as_chunks().0, budget, |&point| space.point(point))?;
        let in_order = || budget.spend(4 * u64::from(count)).map(|_| Cow::from_iter(0..count));
        let mut geometry = match prim.type_name() {
            "Points" => Self::new(Topology::Points, points, in_order()?, vec![0, count]),
            "BasisCurves" => {
                let Some(starts) = starts(prim, "curveVertexCounts", ("points", points.len()), budget)? else {
                    return Ok(None);
                };
                prim.not_carried("curves became thin lines through their control points");
                let is_closed = prim.text("wrap") == Some("periodic");
                return Ok(Some(Self { is_closed, ..Self::new(Topology::Lines, points, in_order()?, starts) }));
            }
            _ => {
                let Some(corners) = prim.numbers("faceVertexIndices") else { return Ok(None) };
                budget.spend(4 * (allow_count("corners", corners.len() * corners.width())? as u64))?;
                let corners = corners.indices();
                if let Some(at) = corners.iter().position(|&point| point >= count) {
                    let point = corners[at] as i32;
                    return Err(unreadable(format!(
                        "faceVertexIndices[{at}] is {point}, but there are {count} points"
                    )));
                }
                let Some(starts) = starts(prim, "faceVertexCounts", ("indices", corners.len()), budget)? else {
                    return Ok(None);
                };
                let is_left_handed = prim.text("orientation") == Some("leftHanded");
                let is_smooth = !matches!(prim.text("subdivisionScheme"), Some("none" | "bilinear"));
                Self { is_left_handed, is_smooth, ..Self::new(Topology::Triangles, points, corners, starts) }
            }
        };
        let name = if prim.attribute("primvars:normals").is_some() { "primvars:normals" } else { "normals" };
        geometry.normals = Primvar::read(prim, name, 3, geometry.counts(), budget)?;
        if geometry.is_smooth && geometry.normals.is_none() {
            reader
                .findings
                .not_shown(prim.path(), "a subdivision surface is shown as its control mesh, shaded smoothly");
        }
        Ok(Some(geometry))
    }

    pub fn face_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn counts(&self) -> Counts {
        Counts { faces: self.face_count(), points: self.points.len(), corners: self.corners.len() }
    }

    pub fn corners_of(&self, face: u32) -> Range<u32> {
        self.starts[face as usize]..self.starts[face as usize + 1]
    }

    #[inline]
    pub fn corner(&self, face: u32, corner: u32) -> Corner {
        Corner { face, point: self.corners[corner as usize], corner }
    }

    /// Gives each point the mean normal of the faces around it, weighted by their areas.
    pub fn smooth(&mut self, budget: &Budget) -> Result<(), Error> {
        let mut sums: Vec<[f32; 3]> = allocate(self.points.len(), budget)?;
        let side = if self.is_left_handed { -1.0 } else { 1.0 };
        for pair in self.starts.windows(2) {
            let face = &self.corners[pair[0] as usize..pair[1] as usize];
            let point = |corner: usize| glam::Vec3A::from(self.points[face[corner] as usize]);
            let blades = (2..face.len()).map(|corner| (point(corner - 1) - point(0)).cross(point(corner) - point(0)));
            let normal = blades.sum::<glam::Vec3A>() * side;
            face.iter().for_each(|&at| sums[at as usize] = (normal + glam::Vec3A::from(sums[at as usize])).into());
        }
        self.normals = Some(Primvar::for_points(sums));
        Ok(())
    }
}

/// The running total of the counts in the attribute `name`, which must come to the number of `what`.
fn starts(prim: Prim, name: &str, (what, total): (&str, usize), budget: &Budget) -> Result<Option<Vec<u32>>, Error> {
    let Some(counts) = prim.numbers(name).filter(|counts| counts.len() > 0) else { return Ok(None) };
    let (mut starts, mut sum) = (allocate::<u32>(counts.len() * counts.width() + 1, budget)?, 0u64);
    for (face, &count) in counts.indices().iter().enumerate() {
        if count > i32::MAX as u32 {
            return Err(unreadable(format!("{name}[{face}] is negative")));
        }
        sum += u64::from(count);
        starts[face + 1] = sum as u32;
    }
    if sum != total as u64 {
        return Err(unreadable(format!("{name} adds up to {sum}, but there are {total} {what}")));
    }
    Ok(Some(starts))
}
