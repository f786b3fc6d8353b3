//! Reads the `vertex` element of a PLY.

use glam::DVec3;
use maquette_scene::{Blob, Error, codes, parallel};

use super::header::{Element, Encoding, Scalar};
use super::records::{Decoder, Run};
use crate::formats::mesh::text::Fault;
use crate::formats::mesh::vertices::{Color, Srgb, allocate, unit};
use crate::formats::mesh::weld::split;
use crate::limits::Budget;
use crate::source::evict;

/// The value of the spherical harmonic of degree zero, by which a Gaussian splat's `f_dc` is multiplied.
const CONSTANT_HARMONIC: f64 = 0.282_094_791_773_878_14;

/// An attribute that the file lacks is empty.
#[derive(Default)]
pub(super) struct Table {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    pub colors: Vec<Color>,
}

/// The properties of an element that hold a colour, and how their numbers map to sRGB from 0 to 1.
pub(super) struct ColorProperties {
    pub properties: [Option<usize>; 4],
    pub is_splat: bool,
    scale: f64,
    srgb: Srgb,
}

impl ColorProperties {
    pub fn of(element: &Element, encoding: Encoding, runs: &[Run]) -> Result<Option<Self>, Fault> {
        let find = |names: [&str; 4]| element.find(&names, false);
        let properties = [
            find(["red", "r", "diffuse_red", "f_dc_0"]),
            find(["green", "g", "diffuse_green", "f_dc_1"]),
            find(["blue", "b", "diffuse_blue", "f_dc_2"]),
            element.find(&["alpha", "a"], false),
        ];
        let [Some(red), Some(_), Some(_), _] = properties else { return Ok(None) };
        let (red, mut largest) = (&element.properties[red], 0f64);
        let is_splat = red.name == "f_dc_0";
        if let Some(&run) = runs.first().filter(|_| red.scalar.is_float()) {
            // Some programs write floats from 0 to 255.
            Decoder::new(element, encoding, &properties[..3], &[]).for_each(run, |_, record| {
                largest = record.scalars[..3].iter().copied().fold(largest, f64::max);
                Ok(())
            })?;
        }
        let scale = match red.scalar {
            _ if is_splat => CONSTANT_HARMONIC,
            Scalar::F32 | Scalar::F64 if largest < 2.0 => 1.0,
            Scalar::U16 => 1.0 / 65535.0,
            _ => 1.0 / 255.0,
        };
        Ok(Some(Self { properties, is_splat, scale, srgb: Srgb::new() }))
    }

    /// `values` starts with those of the four properties.
    #[inline]
    pub fn color(&self, values: &[f64]) -> Color {
        let channel = |at: usize| (values[at] * self.scale) as f32 + if self.is_splat { 0.5 } else { 0.0 };
        let alpha = if self.properties[3].is_some() && !self.is_splat { channel(3) } else { 1.0 };
        self.srgb.color([channel(0), channel(1), channel(2), alpha])
    }
}

pub(super) struct VertexReader<'a> {
    file: &'a Blob,
    runs: Vec<Run<'a>>,
    decoder: Decoder<'a>,
    pub colors: Option<ColorProperties>,
    has_normals: bool,
    has_uvs: bool,
}

impl<'a> VertexReader<'a> {
    pub fn new(file: &'a Blob, element: &'a Element, encoding: Encoding, runs: Vec<Run<'a>>) -> Result<Self, Fault> {
        let find = |names: &[&str]| element.find(names, false);
        let position = [find(&["x"]), find(&["y"]), find(&["z"])];
        if position[..2].contains(&None) {
            let hint = if find(&["packed_position"]).is_some() { "; save the splats without compression" } else { "" };
            let message = format!("the vertices of this PLY have no x, y and z{hint}");
            return Err(Error::new(message).with_code(codes::NOT_LOADABLE).into());
        }
        let normal = [find(&["nx", "normal_x"]), find(&["ny", "normal_y"]), find(&["nz", "normal_z"])];
        let uv = [find(&["s", "u", "texture_u", "texture_s"]), find(&["t", "v", "texture_v", "texture_t"])];
        let colors = ColorProperties::of(element, encoding, &runs)?;
        let color = colors.as_ref().map_or([None; 4], |colors| colors.properties);
        let decoder = Decoder::new(element, encoding, &[&position[..], &normal, &uv, &color].concat(), &[]);
        let has_normals = !normal.contains(&None) && !colors.as_ref().is_some_and(|colors| colors.is_splat);
        Ok(Self { file, runs, decoder, colors, has_normals, has_uvs: !uv.contains(&None) })
    }

    /// Reads all vertices, with `origin` subtracted from their positions.
    pub fn read(&self, origin: DVec3, budget: &Budget) -> Result<Table, Fault> {
        let lens = || self.runs.iter().map(|run| run.count);
        let count_if = |is_there: bool| if is_there { lens().sum() } else { 0 };
        let mut table = Table {
            positions: allocate(count_if(true), budget)?,
            normals: allocate(count_if(self.has_normals), budget)?,
            uvs: allocate(count_if(self.has_uvs), budget)?,
            colors: allocate(count_if(self.colors.is_some()), budget)?,
        };
        let mut outcomes: Vec<Result<(), Fault>> = lens().map(|_| Ok(())).collect();
        let vectors = split(&mut table.positions, lens()).into_iter().zip(split(&mut table.normals, lens()));
        let others = split(&mut table.uvs, lens()).into_iter().zip(split(&mut table.colors, lens()));
        let tasks = vectors.zip(others).zip(self.runs.iter().zip(&mut outcomes));
        parallel::for_each(tasks, |(((positions, normals), (uvs, colors)), (&run, outcome))| {
            *outcome = self.decoder.for_each(run, |vertex, record| {
                let [x, y, z, nx, ny, nz, u, v, color @ ..] = &record.scalars;
                positions[vertex] = (DVec3::new(*x, *y, *z) - origin).as_vec3().into();
                if let Some(normal) = normals.get_mut(vertex) {
                    *normal = unit([*nx as f32, *ny as f32, *nz as f32]);
                }
                if let Some(uv) = uvs.get_mut(vertex) {
                    *uv = [*u as f32, (1.0 - v) as f32];
                }
                if let Some(properties) = &self.colors {
                    colors[vertex] = properties.color(color);
                }
                Ok(())
            });
            evict(self.file, run.bytes);
        });
        outcomes.into_iter().collect::<Result<(), _>>().map(|()| table)
    }
}
