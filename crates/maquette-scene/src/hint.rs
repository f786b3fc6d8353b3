//! Hints to the compiler.

/// Runs `work`, which few models need, as a function of its own that is kept apart from the common code.
///
/// The browser viewer downloads such functions only for a model that reaches one, and then starts its load again. Once
/// the model is shown, that is too late. So use this in animating or drawing only for what the viewer never does, or for
/// what it foresees while loading: animation pointers, and what its `draws_rare_things` lists.
#[cold]
#[inline(never)]
pub fn cold_path<T>(work: impl FnOnce() -> T) -> T {
    work()
}
