//! Recovery from a lost device, which a faulty Vulkan library brings about.

use std::process::Command;

use super::*;

/// Compiles `faulty_vulkan.c` into `folder`.
fn build_faulty_vulkan(folder: &Path) {
    let real = Command::new("cc").arg("-print-file-name=libvulkan.so.1").output().unwrap().stdout;
    let real = format!("-DREAL_LOADER=\"{}\"", String::from_utf8(real).unwrap().trim());
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/drawing/window/faulty_vulkan.c");
    let mut compiler = Command::new("cc");
    // If it were unloaded with the first device, the real library would answer to its name from then on.
    compiler
        .args(["-shared", "-fPIC", "-Wl,-z,nodelete", &real, source, "-ldl", "-o", "libvulkan.so.1"])
        .current_dir(folder);
    assert!(compiler.status().unwrap().success());
}

#[test]
fn a_lost_device_is_opened_again_with_all_state_kept_but_not_over_and_over() {
    let folder = TempDir::new().unwrap();
    let (trigger, log) = (folder.path().join("lose"), folder.path().join("log"));
    save(&sliding_cube(), &folder.path().join("cube.glb"));
    build_faulty_vulkan(folder.path());
    let viewer = || {
        let mut viewer = command(folder.path(), &format!("view cube.glb {OPTIONS} --rest --backend vulkan"));
        viewer.env("LD_LIBRARY_PATH", folder.path()).stderr(std::fs::File::create(&log).unwrap());
        viewer
    };

    // The first loses the device while the model is drawn, and the second while only the window's own picture is.
    for draws_model in [true, false] {
        let mut desktop = Desktop::run(viewer());
        let square = settles(&mut desktop, "the cube", PURE_RED, |_| true);
        desktop.click(middle(square));
        drag(&desktop, 3, middle(square), [0, 20]);
        let moved = settles(&mut desktop, "a pan", PURE_RED, |found| found[1].abs_diff(square[1] + 20) <= 2);
        std::fs::write(&trigger, "").unwrap();
        desktop.act_at_once(if draws_model { "key g" } else { "key x" });
        desktop.expect("a guide, on a new device", |shot| shot.count(X_AXIS) > 50);
        let after = desktop.expect_idle();
        assert!(!trigger.exists() && after.extent(PURE_RED) == Some(moved), "the camera is where it was");
        assert!(after.count(OUTLINE) > 500 && after.count(ERROR) == 0);
        assert_eq!(desktop.close(), Some(0));
        let said = std::fs::read_to_string(&log).unwrap();
        assert!(said.starts_with("warning: the device was lost, and is opened") && said.lines().count() == 1, "{said}");
    }

    // A driver that fails from the first frame of every device.
    std::fs::write(&trigger, "").unwrap();
    let code = Desktop::start(viewer()).exit_code_while(|| std::fs::write(&trigger, "").unwrap());
    let said = std::fs::read_to_string(&log).unwrap();
    assert!(
        code == Some(1) && said.contains("the device was lost twice") && !said.contains("panicked"),
        "{code:?} {said}"
    );
}
