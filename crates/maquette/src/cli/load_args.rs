//! The options that every command has for reading a model.
