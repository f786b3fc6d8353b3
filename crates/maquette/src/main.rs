//! The `maquette` command.

use maquette::RecyclingAllocator;

#[global_allocator]
static ALLOCATOR: RecyclingAllocator = RecyclingAllocator::new();

fn main() -> std::process::ExitCode {
    if let Some((name, value)) = maquette::cli::quiet_driver_variable() {
        // SAFETY: the program has not started any other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    maquette::cli::run(Vec::new(), std::env::args_os().skip(1))
}
