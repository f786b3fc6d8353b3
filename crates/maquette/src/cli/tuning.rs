//! Settings that the C library and the drivers take only from the environment that a process starts with.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has these settings"))]

use std::process::Command;

const MARK: &str = "MAQUETTE_TUNED";

/// Adds the settings to `command`, except where the user has their own.
fn tune(command: &mut Command) -> &mut Command {
    let is_unset = |name| std::env::var_os(name).is_none();
    // Decoding and uploading textures touches hundreds of megabytes once. With small pages, the faults take a
    // third of a picture's time, and huge pages avoid them. The thresholds let a frame's buffers be used again, while
    // those of textures go back to the system: each thread would otherwise keep its own.
    if is_unset("GLIBC_TUNABLES") {
        command.env(
            "GLIBC_TUNABLES",
            "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=4194304:glibc.malloc.trim_threshold=16777216",
        );
    }
    // Mesa's layer that sorts adapters by the display prints an error where there is none.
    if is_unset("XDG_RUNTIME_DIR") && is_unset("MESA_VK_DEVICE_SELECT") && is_unset("DRI_PRIME") {
        command.env("NODEVICE_SELECT", "1");
    }
    command.env(MARK, "1")
}

/// Starts this program again in place, with the settings, which takes a millisecond. If that fails it goes on without.
pub fn restart_tuned() {
    #[cfg(target_os = "linux")]
    if std::env::var_os(MARK).is_none()
        && let Ok(program) = std::env::current_exe()
    {
        use std::os::unix::process::CommandExt;
        let _ = tune(Command::new(program).args(std::env::args_os().skip(1))).exec();
    }
}
