#![no_main]

// What follows the first zero byte is the material library, `a.mtl`.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut parts, mut source) = (bytes.splitn(2, |&byte| byte == 0), maquette::MemorySource::new());
    let model = [b"mtllib a.mtl\n", parts.next().unwrap_or_default()].concat();
    source.insert("a.mtl", parts.next().unwrap_or_default().to_vec());
    maquette_fuzz::exercise_with(model, &source);
});
