#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| maquette_fuzz::exercise(b"ply", bytes.to_vec()));
