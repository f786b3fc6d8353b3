//! `maquette pick`.

use std::path::PathBuf;
use std::process::ExitCode;

use glam::{Mat3, Vec3};
use maquette::{Error, Pick};
use serde_json::{Value, json};

use crate::stage::{Stage, StageArgs};
use crate::{startup, terminal};

/// Say what a pixel of the picture shows
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette pick robot.glb 400 300 --clip Wave --time 0.5")]
pub struct Args {
    /// The model
    file: PathBuf,
    /// Pixels from the left
    x: u32,
    /// Pixels from the top
    y: u32,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    stage: StageArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let [width, height] = args.stage.view.size;
    if args.x >= width || args.y >= height {
        return Ok(terminal::wrong_usage(format_args!(
            "pixel {}, {} is outside a picture of {width}x{height}",
            args.x, args.y
        )));
    }
    let mut ready = startup::start(&args.file, &args.stage, true, |stage| stage.viewpoint(&args.stage.view, []))?;
    ready.view.viewpoint = Some(ready.plan);
    let picking = ready.renderer.pick(&[ready.stage.figure()], &ready.view, [args.x, args.y]);
    let pick = picking.and_then(|picking| picking.wait()).map_err(|error| error.in_file(args.file.display()))?;
    let hit = pick.map_or(Value::Null, |pick| describe(&ready.stage, &pick));
    ready.finish(&args.file);
    if args.json { terminal::print_json(json!({ "ok": true, "hit": hit })) } else { terminal::print(&as_text(&hit)) }?;
    Ok(ExitCode::SUCCESS)
}

fn describe(stage: &Stage, pick: &Pick) -> Value {
    let (scene, hit) = (stage.scene(), pick.hit(&[stage.figure()]));
    let node = &scene[pick.object.node];
    let material = node.mesh.and_then(|mesh| scene[mesh].primitives[pick.object.primitive].material_for(stage.variant));
    let position = hit.map_or(pick.position.into(), |hit| stage.world_from_scene.transform_point3(hit.position.into()));
    let turned = |normal: [f32; 3]| (Mat3::from_mat4(stage.world_from_scene) * Vec3::from(normal)).normalize_or_zero();
    json!({
        "node": node.file_index.map_or(pick.object.node.index(), |index| index as usize),
        "node_name": node.name,
        "mesh": node.mesh.map(|mesh| mesh.index()),
        "mesh_name": node.mesh.and_then(|mesh| scene[mesh].name.as_ref()),
        "primitive": pick.object.primitive,
        "material": material.map(|material| material.index()),
        "material_name": material.and_then(|material| scene[material].name.as_ref()),
        "instance": pick.object.instance,
        "triangle": hit.map(|hit| hit.triangle),
        "position": (position.as_dvec3() + stage.origin).to_array(),
        "normal": hit.map_or(pick.normal, |hit| turned(hit.normal).into()),
    })
}

fn as_text(hit: &Value) -> String {
    let line = |key: &str| {
        let value = match &hit[key] {
            Value::Array(numbers) => {
                numbers.iter().filter_map(Value::as_f64).map(|n| format!("{n:.6}")).collect::<Vec<_>>().join(", ")
            }
            Value::Null => "none".to_owned(),
            other => other.to_string(),
        };
        let name = hit[format!("{key}_name")]
            .as_str()
            .map_or(String::new(), |name| format!(" \"{}\"", terminal::printable(name)));
        format!("{key:<10} {value}{name}\n")
    };
    let keys = ["node", "mesh", "primitive", "material", "instance", "triangle", "position", "normal"];
    if hit.is_null() { "nothing\n".to_owned() } else { keys.map(line).concat() }
}
