//! The options of `convert` that make a model smaller at a loss.

use maquette::{Amount, Preset, ShrinkOptions, TextureFormat, Tolerance};

use super::value::{named, parsed};

#[derive(clap::Args, Clone)]
#[command(
    next_help_heading = "Shrinking, at a loss (an ERROR is millimetres, as in 0.5mm, or a share of the model, as in 0.05%)"
)]
#[group(skip)]
pub struct ShrinkArgs {
    /// A set of the options below for one destination; an option that you give takes its place
    #[arg(long, value_parser = named::<Preset>())]
    preset: Option<Preset>,
    /// Find the best-looking GLB that fits, by drawing candidates, as in 5M
    #[arg(long, value_name = "BYTES", value_parser = parsed::<Amount>)]
    max_bytes: Option<Amount>,
    /// Find the best-looking result that draws at most this many triangles
    #[arg(long, value_name = "N", value_parser = parsed::<Amount>)]
    max_triangles: Option<Amount>,
    /// Remove the nodes or meshes with this name, in which * and ? are wildcards; may be repeated
    #[arg(long, value_name = "PATTERN")]
    drop_node: Vec<String>,
    /// Remove all but the nodes or meshes with this name; may be repeated
    #[arg(long, value_name = "PATTERN")]
    keep_node: Vec<String>,
    /// Remove the triangles that change the surface by less than this
    #[arg(long, value_name = "ERROR", value_parser = parsed::<Tolerance>)]
    simplify: Option<Tolerance>,
    /// Keep at most this share of the triangles, as in 0.1
    #[arg(long, value_name = "SHARE")]
    simplify_ratio: Option<f32>,
    /// Add this many levels of detail, each with half the triangles of the one before (MSFT_lod)
    #[arg(long, value_name = "N")]
    lods: Option<u32>,
    /// Write those levels as OUT.lod1.glb and so on
    #[arg(long, requires = "lods")]
    lod_files: bool,
    /// Join the meshes that never move apart, and remove the nodes that this leaves empty
    #[arg(long)]
    join: bool,
    /// Draw the copies of a mesh as GPU instances (EXT_mesh_gpu_instancing)
    #[arg(long)]
    instance: bool,
    /// Keep every node that has a name when joining and instancing; animated nodes always stay
    #[arg(long)]
    keep_names: bool,
    /// Drop the vertex attributes that no material or skin reads
    #[arg(long)]
    drop_unused_attributes: bool,
    /// Round positions by up to this
    #[arg(long, value_name = "ERROR", value_parser = parsed::<Tolerance>)]
    position_error: Option<Tolerance>,
    /// With --meshopt or --draco, keep this many bits of normals, and use meshopt's filters
    #[arg(long, value_name = "4..16")]
    normal_bits: Option<u32>,
    /// Round texture coordinates to this many binary places
    #[arg(long, value_name = "4..20")]
    uv_bits: Option<u32>,
    /// Compress the triangles with Draco (KHR_draco_mesh_compression)
    #[arg(long)]
    draco: bool,
    /// Drop and round keys, as long as no vertex strays further than this
    #[arg(long, value_name = "ERROR", value_parser = parsed::<Tolerance>)]
    clip_error: Option<Tolerance>,
    /// Leave defaults, the names of accessors and images, and needless digits out of the JSON
    #[arg(long)]
    compact: bool,
    /// Encode the textures in this format; ktx2 is uastc for normal maps and packed data, and etc1s for the rest
    #[arg(long, value_name = "FORMAT", value_parser = named::<TextureFormat>())]
    texture_format: Option<TextureFormat>,
    /// The quality of that format [default: 75]
    #[arg(long, value_name = "1..100")]
    texture_quality: Option<u32>,
    /// Halve each texture while it is finer than shows when the model is this many pixels across
    #[arg(long, value_name = "PIXELS")]
    screen_size: Option<u32>,
    /// Replace each texture that has one colour by a factor
    #[arg(long)]
    fold_textures: bool,
}

impl ShrinkArgs {
    pub fn options(&self) -> ShrinkOptions {
        let (mut options, args) = (ShrinkOptions::default(), self.clone());
        (options.preset, options.max_bytes, options.max_triangles) = (args.preset, args.max_bytes, args.max_triangles);
        (options.drop_nodes, options.keep_nodes) = (args.drop_node, args.keep_node);
        (options.simplify, options.simplify_ratio) = (args.simplify, args.simplify_ratio);
        (options.lods, options.lod_files) = (args.lods.unwrap_or(0), args.lod_files);
        (options.join, options.instance, options.keep_names) = (args.join, args.instance, args.keep_names);
        (options.drop_unused_attributes, options.position_error) = (args.drop_unused_attributes, args.position_error);
        (options.normal_bits, options.uv_bits, options.draco) = (args.normal_bits, args.uv_bits, args.draco);
        (options.clip_error, options.compact, options.fold_textures) =
            (args.clip_error, args.compact, args.fold_textures);
        (options.texture_format, options.texture_quality) = (args.texture_format, args.texture_quality);
        options.screen_size = args.screen_size;
        options
    }
}
