#![no_main]

// The input is a text layer, a binary layer or a package. It is also the layer `a.usd`, so that it can refer to one.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if [&b"#usda"[..], b"PXR-USDC", b"PK\x03\x04"].iter().any(|magic| bytes.starts_with(magic)) {
        let mut source = maquette::MemorySource::new();
        source.insert("a.usd", bytes.to_vec());
        maquette_fuzz::exercise_with(bytes.to_vec(), &source);
    }
});
