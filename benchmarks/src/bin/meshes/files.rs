//! Generates the files: a square of hilly terrain, in rows of triangles, as a scanner might save it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub struct Model {
    pub name: &'static str,
    pub peers: &'static [&'static str],
    /// The number of vertices along each side that makes the file about 200 MB.
    side: u32,
    write: fn(Terrain, &mut dyn Write) -> io::Result<()>,
}

pub const ALL: [Model; 6] = [
    Model { name: "textured.obj", peers: &["tobj"], side: 972, write: textured_obj },
    Model { name: "plain.obj", peers: &["tobj"], side: 1575, write: plain_obj },
    Model { name: "binary.stl", peers: &["stl_io", "trimesh"], side: 1415, write: binary_stl },
    Model { name: "ascii.stl", peers: &["stl_io", "trimesh"], side: 685, write: ascii_stl },
    Model { name: "binary.ply", peers: &["ply-rs-bw", "trimesh"], side: 1945, write: binary_ply },
    Model { name: "ascii.ply", peers: &["ply-rs-bw", "trimesh"], side: 1308, write: ascii_ply },
];

impl Model {
    /// Writes the file into `folder`, unless it is there already.
    pub fn generate(&self, folder: &Path) -> io::Result<PathBuf> {
        let (path, unfinished) = (folder.join(self.name), folder.join("unfinished"));
        if !path.exists() {
            fs::create_dir_all(folder)?;
            let mut file = BufWriter::new(File::create(&unfinished)?);
            (self.write)(Terrain { side: self.side }, &mut file)?;
            file.into_inner()?.sync_all()?;
            fs::rename(unfinished, &path)?;
        }
        Ok(path)
    }
}

#[derive(Clone, Copy)]
struct Terrain {
    side: u32,
}

impl Terrain {
    fn vertices(self) -> std::ops::Range<u32> {
        0..self.side * self.side
    }

    fn triangles(self) -> impl Iterator<Item = [u32; 3]> {
        let side = self.side;
        let cells = (0..side * (side - 1)).filter(move |vertex| vertex % side != side - 1);
        cells.flat_map(move |at| [[at, at + 1, at + side + 1], [at, at + side + 1, at + side]])
    }

    fn uv(self, vertex: u32) -> [f32; 2] {
        [vertex % self.side, vertex / self.side].map(|step| step as f32 / (self.side - 1) as f32)
    }

    fn position(self, vertex: u32) -> [f32; 3] {
        let [x, y] = self.uv(vertex).map(|share| 40.0 * share - 20.0);
        [x, y, x.sin() * y.cos()]
    }

    fn normal(self, vertex: u32) -> [f32; 3] {
        let [x, y, _] = self.position(vertex);
        let normal = [-x.cos() * y.cos(), x.sin() * y.sin(), 1.0];
        normal.map(|value| value / normal[0].hypot(normal[1]).hypot(1.0))
    }

    fn color(self, vertex: u32) -> [u8; 3] {
        self.normal(vertex).map(|value| (127.5 + 127.0 * value) as u8)
    }
}

fn decimals<const N: usize>(values: [f32; N]) -> String {
    values.map(|value| format!("{value:.6}")).join(" ")
}

fn textured_obj(terrain: Terrain, out: &mut dyn Write) -> io::Result<()> {
    terrain.vertices().try_for_each(|vertex| writeln!(out, "v {}", decimals(terrain.position(vertex))))?;
    terrain.vertices().try_for_each(|vertex| writeln!(out, "vt {}", decimals(terrain.uv(vertex))))?;
    terrain.vertices().try_for_each(|vertex| writeln!(out, "vn {}", decimals(terrain.normal(vertex))))?;
    let mut faces = terrain.triangles().map(|triangle| triangle.map(|vertex| vertex + 1));
    faces.try_for_each(|[a, b, c]| writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}"))
}

fn plain_obj(terrain: Terrain, out: &mut dyn Write) -> io::Result<()> {
    terrain.vertices().try_for_each(|vertex| writeln!(out, "v {}", decimals(terrain.position(vertex))))?;
    terrain.triangles().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
}

fn binary_stl(terrain: Terrain, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[b' '; 80])?;
    out.write_all(&(terrain.triangles().count() as u32).to_le_bytes())?;
    for triangle in terrain.triangles() {
        let [a, b, c] = triangle.map(|vertex| terrain.position(vertex));
        let vectors = [terrain.normal(triangle[0]), a, b, c].map(|vector| vector.map(f32::to_le_bytes));
        out.write_all(vectors.as_flattened().as_flattened())?;
        out.write_all(&[0; 2])?;
    }
    Ok(())
}

fn ascii_stl(terrain: Terrain, out: &mut dyn Write) -> io::Result<()> {
    let exponents = |vector: [f32; 3]| vector.map(|value| format!("{value:.6e}")).join(" ");
    writeln!(out, "solid terrain")?;
    for triangle in terrain.triangles() {
        writeln!(out, "facet normal {}\n outer loop", exponents(terrain.normal(triangle[0])))?;
        triangle.iter().try_for_each(|&vertex| writeln!(out, "  vertex {}", exponents(terrain.position(vertex))))?;
        writeln!(out, " endloop\nendfacet")?;
    }
    writeln!(out, "endsolid terrain")
}

fn ply_header(terrain: Terrain, format: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "ply\nformat {format} 1.0\nelement vertex {}", terrain.vertices().len())?;
    ["x", "y", "z", "nx", "ny", "nz"].iter().try_for_each(|name| writeln!(out, "property float {name}"))?;
    ["red", "green", "blue"].iter().try_for_each(|name| writeln!(out, "property uchar {name}"))?;
    writeln!(out, "element face {}\nproperty list uchar int vertex_indices\nend_header", terrain.triangles().count())
}

fn binary_ply(terrain: Terrain, out: &mut dyn Write) -> io::Result<()> {
    ply_header(terrain, "binary_little_endian", out)?;
    for vertex in terrain.vertices() {
        let vectors = [terrain.position(vertex), terrain.normal(vertex)].map(|vector| vector.map(f32::to_le_bytes));
        out.write_all(vectors.as_flattened().as_flattened())?;
        out.write_all(&terrain.color(vertex))?;
    }
    for triangle in terrain.triangles() {
        out.write_all(&[3])?;
        out.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}

fn ascii_ply(terrain: Terrain, out: &mut dyn Write) -> io::Result<()> {
    ply_header(terrain, "ascii", out)?;
    for vertex in terrain.vertices() {
        let ([position, normal], [red, green, blue]) =
            ([terrain.position(vertex), terrain.normal(vertex)].map(decimals), terrain.color(vertex));
        writeln!(out, "{position} {normal} {red} {green} {blue}")?;
    }
    terrain.triangles().try_for_each(|[a, b, c]| writeln!(out, "3 {a} {b} {c}"))
}
