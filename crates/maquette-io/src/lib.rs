//! The readers and writers of maquette.
