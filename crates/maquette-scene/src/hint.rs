//! Hints to the compiler.

/// Runs `work`, which few models need, as a function of its own that is kept apart from the common code.
///
/// The browser viewer downloads such functions only for a model that reaches one, and then starts its load again. So
/// use this only in loading and preparing a model, and never where animating or drawing one can succeed.
#[cold]
#[inline(never)]
pub fn cold_path<T>(work: impl FnOnce() -> T) -> T {
    work()
}
