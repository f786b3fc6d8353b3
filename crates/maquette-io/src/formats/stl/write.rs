//! Writes a pose as a binary STL, with +Z up.

use std::io::{self, Write};

use glam::{DVec3, Vec3};
use maquette_scene::{Error, Pose, codes};

use super::binary::RECORD;
use crate::Writer;
use crate::formats::format::{Contents, Subject};
use crate::formats::mesh::posed::{exported_primitives, pose_of};
use crate::formats::report::Report;
use crate::output::companions::Companions;

pub(super) fn encode<'a>(
    subject: Subject<'a>,
    _: &Writer,
    _: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let (pose, mut count) = (pose_of(subject), 0u64);
    for (node, primitive) in exported_primitives(&pose) {
        count += primitive.triangle_count() as u64 * pose.instance_count(node) as u64;
        if !primitive.topology.has_triangles() {
            report.warn(codes::NOT_TRIANGLES, "", "points and lines are left out of an STL");
        }
    }
    let count = u32::try_from(count).ok().filter(|&count| count > 0).ok_or_else(|| {
        Error::new(format!("the model has {count} triangles, and an STL holds from 1 to {}", u32::MAX))
    })?;
    Ok(Contents::Streamed(Box::new(move |out, report| write(out, &pose, count, report))))
}

fn write(out: &mut dyn Write, pose: &Pose, count: u32, report: &mut Report) -> io::Result<()> {
    let (mut pending, origin) =
        (format!("{:80}", "Written by maquette").into_bytes(), DVec3::from(pose.scene().origin));
    pending.extend(count.to_le_bytes());
    for (node, primitive) in exported_primitives(pose) {
        let triangles = primitive.triangles();
        for posed in pose.posed_vertices(node, primitive) {
            let mut is_finite = true;
            let mut in_file = |vertex: u32| {
                let point = (Vec3::from(posed.positions[vertex as usize]).as_dvec3() + origin).as_vec3();
                is_finite &= point.is_finite();
                if point.is_finite() { Vec3::new(point.x, 0.0 - point.z, point.y) } else { Vec3::ZERO }
            };
            for &[a, b, c] in triangles.iter() {
                let [a, b, c] = if posed.mirrored { [a, c, b] } else { [a, b, c] }.map(&mut in_file);
                let vectors = [(b - a).cross(c - a).normalize_or_zero(), a, b, c];
                pending.extend(vectors.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes).chain([0; 2]));
                if pending.len() >= 4096 * RECORD {
                    out.write_all(&pending)?;
                    pending.clear();
                }
            }
            if !is_finite {
                report.warn(codes::ACCESSOR_INVALID_FLOAT, "", "positions that are not finite were written as 0");
            }
        }
    }
    out.write_all(&pending)
}
