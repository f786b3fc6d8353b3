#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    maquette_fuzz::exercise(b"solid", bytes.to_vec());
    // With no name, a binary file is recognised only by a count that fits its length.
    if let Some(count) = bytes.len().checked_sub(84).map(|len| len / 50) {
        let mut binary = bytes[..84 + 50 * count].to_vec();
        binary[80..84].copy_from_slice(&(count as u32).to_le_bytes());
        maquette_fuzz::exercise(b"", binary);
    }
});
