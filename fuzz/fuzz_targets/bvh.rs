#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| maquette_fuzz::exercise(b"HIERARCHY\n", bytes.to_vec()));
