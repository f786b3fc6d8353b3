//! Corrects the bindings of programs on OpenGL 3.3, which is what NVIDIA's driver gives wgpu.
//!
//! That driver lists `GL_ARB_compute_shader`, from which wgpu 30 concludes that shaders state their own bindings. In
//! GLSL 3.30 they cannot, so every texture and uniform block is left at slot 0, and pictures come out black. Here each
//! new program is given the slots that wgpu will bind to.

use std::sync::{Mutex, PoisonError};

use glow::HasContext;
use wgpu::BindingType;

use crate::device::bind_layout::BindLayout;

/// Runs `create`, which makes one pipeline with the layouts `groups`, and corrects the slots of its program.
pub(crate) fn with_correct_slots<T>(
    device: &wgpu::Device,
    groups: &[Option<&BindLayout>],
    create: impl FnOnce() -> T,
) -> T {
    /// The highest name that a program may have. The lock keeps two threads from taking each other's programs.
    static HIGHEST_NAME: Mutex<u32> = Mutex::new(0);

    // SAFETY: the device is not destroyed, and the only state that is changed is what wgpu meant to set itself.
    let Some(hal) = (unsafe { device.as_hal::<wgpu::hal::api::Gles>() }) else { return create() };
    let mut highest_name = HIGHEST_NAME.lock().unwrap_or_else(PoisonError::into_inner);
    let version = hal.context().lock().version().clone();
    if version.is_embedded || (version.major, version.minor) >= (4, 2) {
        return create();
    }
    // wgpu does not expose a pipeline's program, so the programs are listed before and after it is created.
    let before = programs(&hal.context().lock(), &mut highest_name);
    let pipeline = create();
    let gl = hal.context().lock();
    for program in programs(&gl, &mut highest_name).into_iter().filter(|program| !before.contains(program)) {
        assign_slots(&gl, program, groups);
    }
    pipeline
}

/// Lists all programs. A driver hands out either the lowest free name or the next unused one, so no name in use lies
/// far above both of those.
fn programs(gl: &glow::Context, highest_name: &mut u32) -> Vec<glow::Program> {
    // SAFETY: the context is current, and these calls accept any name.
    unsafe {
        let probe = gl.create_program().inspect(|&probe| gl.delete_program(probe)).map_or(0, |probe| probe.0.get());
        let names = (1..=probe.max(*highest_name) + 16).filter_map(std::num::NonZeroU32::new).map(glow::NativeProgram);
        let programs: Vec<_> = names.filter(|&name| gl.is_program(name)).collect();
        *highest_name = programs.last().map_or(0, |last| last.0.get());
        programs
    }
}

fn assign_slots(gl: &glow::Context, program: glow::Program, groups: &[Option<&BindLayout>]) {
    // SAFETY: the context is current, `program` is one of its own, and the indices are that program's.
    unsafe {
        gl.use_program(Some(program));
        for index in 0..gl.get_active_uniforms(program) {
            let Some(uniform) = gl.get_active_uniform(program, index) else { continue };
            let Some(slot) = slot_of(&uniform.name, groups) else { continue };
            match u32::try_from(gl.get_active_uniforms_parameter(program, &[index], glow::UNIFORM_BLOCK_INDEX)[0]) {
                Ok(block) => gl.uniform_block_binding(program, block, slot),
                Err(_) => gl.uniform_1_i32(gl.get_uniform_location(program, &uniform.name).as_ref(), slot as i32),
            }
        }
        gl.use_program(None);
    }
}

/// naga names a uniform `_group_2_binding_1_fs`. wgpu numbers the bindings of each kind in order, through all groups.
fn slot_of(name: &str, groups: &[Option<&BindLayout>]) -> Option<u32> {
    let (group, rest) = name.strip_prefix("_group_")?.split_once("_binding_")?;
    let (group, binding): (usize, usize) = (group.parse().ok()?, rest.split('_').next()?.parse().ok()?);
    let (before, own) = (*groups.get(group)?)?.types.split_at_checked(binding)?;
    let kind = std::mem::discriminant::<BindingType>(own.first()?);
    let earlier = groups[..group].iter().flatten().flat_map(|layout| &layout.types).chain(before);
    Some(earlier.filter(|other| std::mem::discriminant(*other) == kind).count() as u32)
}
