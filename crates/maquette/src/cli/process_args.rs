//! The options of `convert` that change a model.
