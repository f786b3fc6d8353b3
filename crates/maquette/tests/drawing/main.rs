//! What is drawn, on every back end that the system has to have. No test is skipped for want of an adapter.

mod alpha;
mod cameras;
mod changes;
mod collections;
mod commands;
mod counts;
mod dataset_layers;
mod datasets;
mod deformation;
mod extensions;
mod fixtures;
mod framing;
mod geometry;
mod glossiness;
mod ground;
mod large_images;
mod layers;
mod lights;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod memory;
mod metering;
mod occlusion;
mod outputs;
mod own_device;
mod picking;
mod shadows;
mod shipping;
mod sprites;
mod textures;
#[cfg(feature = "trace")]
mod tracing;
#[cfg(all(target_os = "linux", feature = "view"))]
mod window;
