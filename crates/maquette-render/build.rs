//! Does two things at build time, so that they cost nothing at start-up: it strips the shaders of their comments and
//! indentation, and it integrates the directional albedo table.
//!
//! In that table a row is a roughness, and a column the square root of the cosine between normal and view, both from
//! 0 to 1. A texel is GGX's albedo as a scale of F0 and a scale of F90 (Karis 2013), then the albedo of sheen.
//!
//! The file holds the three channels one after another. Each number is the top 19 bits of a float, which is all that a
//! 16-bit float keeps, stored as an `i16` difference from the number before it, because that compresses well.

use std::f64::consts::{PI, TAU};
use std::path::{Path, PathBuf};
use std::{fs, io};

const SIDE: usize = 33;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    strip_shaders(&out)?;
    write_albedo_table(&out)
}

fn strip_shaders(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/shaders");
    for entry in fs::read_dir("src/shaders")? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "wgsl") {
            let text = fs::read_to_string(entry.path())?;
            let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim());
            fs::write(
                out.join(entry.file_name()),
                code.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"),
            )?;
        }
    }
    Ok(())
}

fn write_albedo_table(out: &Path) -> io::Result<()> {
    let texel = |at: usize| {
        let roughness = (at / SIDE) as f64 / (SIDE - 1) as f64;
        let n_dot_v = ((at % SIDE) as f64 / (SIDE - 1) as f64).powi(2).max(1e-3);
        let [of_f0, of_f90] = ggx_albedo(n_dot_v, roughness * roughness);
        [of_f0, of_f90, sheen_albedo(n_dot_v, roughness.max(0.07).powi(2))]
    };
    let texels: Vec<[f64; 3]> = (0..SIDE * SIDE).map(texel).collect();
    let (mut bytes, mut last) = (Vec::new(), 1f32.to_bits() as i32 >> 13);
    for value in (0..3).flat_map(|channel| texels.iter().map(move |texel| texel[channel])) {
        // Anything smaller is zero as a 16-bit float.
        let top_bits = ((value.max(1e-8) as f32).to_bits() as i32 + (1 << 12)) >> 13;
        bytes.extend(i16::try_from(top_bits - last).map_err(io::Error::other)?.to_le_bytes());
        last = top_bits;
    }
    fs::write(out.join("albedo.steps"), bytes)
}

/// Samples visible normals from a spherical cap (Dupuy and Benyoub 2023), which leaves G2 / G1 as the weight.
fn ggx_albedo(n_dot_v: f64, alpha: f64) -> [f64; 2] {
    const SAMPLES: u32 = 1024;
    let view_x = (1.0 - n_dot_v * n_dot_v).sqrt();
    let stretched_length = (alpha * view_x).hypot(n_dot_v);
    let (stretched_x, stretched_z) = (alpha * view_x / stretched_length, n_dot_v / stretched_length);
    let lambda = |cosine: f64| ((1.0 + alpha * alpha * (1.0 / (cosine * cosine) - 1.0)).sqrt() - 1.0) / 2.0;
    let (mut of_f0, mut of_f90) = (0.0, 0.0);
    for sample in 0..SAMPLES {
        let turn = TAU * f64::from(sample.reverse_bits()) / 2f64.powi(32);
        let z = (f64::from(sample) + 0.5) / f64::from(SAMPLES) * (1.0 + stretched_z) - stretched_z;
        let radius = (1.0 - z * z).sqrt();
        let (x, y, z) = (alpha * (radius * turn.cos() + stretched_x), alpha * radius * turn.sin(), z + stretched_z);
        let length = (x * x + y * y + z * z).sqrt();
        let v_dot_h = (x * view_x + z * n_dot_v) / length;
        let n_dot_l = 2.0 * v_dot_h * z / length - n_dot_v;
        if n_dot_l > 0.0 {
            let weight = (1.0 + lambda(n_dot_v)) / (1.0 + lambda(n_dot_v) + lambda(n_dot_l));
            let grazing = (1.0 - v_dot_h).powi(5);
            of_f0 += weight * (1.0 - grazing);
            of_f90 += weight * grazing;
        }
    }
    [of_f0 / f64::from(SAMPLES), of_f90 / f64::from(SAMPLES)]
}

/// The "Charlie" distribution with its fitted shadowing (Estevez and Kulla 2017), as `KHR_materials_sheen` gives it.
fn sheen_albedo(n_dot_v: f64, alpha: f64) -> f64 {
    const STEPS: u32 = 32;
    let smooth = (1.0 - alpha).powi(2);
    let blend = |rough: f64, sharp: f64| rough + (sharp - rough) * smooth;
    let fit = |x: f64| {
        blend(21.5473, 25.3245) / (1.0 + blend(3.82987, 3.32435) * x.powf(blend(0.19823, 0.16801)))
            + blend(-1.9776, -1.27393) * x
            + blend(-4.32054, -4.85967)
    };
    let lambda =
        |cosine: f64| if cosine < 0.5 { fit(cosine).exp() } else { (2.0 * fit(0.5) - fit(1.0 - cosine)).exp() };
    let view_x = (1.0 - n_dot_v * n_dot_v).sqrt();
    let mut sum = 0.0;
    for ring in 0..STEPS {
        // Rings crowd toward the horizon, where the lobe is.
        let root = (f64::from(ring) + 0.5) / f64::from(STEPS);
        let n_dot_l = root * root;
        let shadowing = 1.0 / ((1.0 + lambda(n_dot_v) + lambda(n_dot_l)) * 4.0 * n_dot_v);
        for spoke in 0..STEPS {
            let light_x = (1.0 - n_dot_l * n_dot_l).sqrt() * (PI * (f64::from(spoke) + 0.5) / f64::from(STEPS)).cos();
            let cos2 = (n_dot_v + n_dot_l).powi(2) / (2.0 + 2.0 * (view_x * light_x + n_dot_v * n_dot_l));
            let distribution = (2.0 + 1.0 / alpha) * (1.0 - cos2).max(0.0).powf(0.5 / alpha) / TAU;
            sum += distribution * shadowing * 2.0 * root;
        }
    }
    (sum * TAU / f64::from(STEPS * STEPS)).min(1.0)
}
