#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    // An attacker would make the length and the checksum fit, so the fuzzer gets past them too.
    if let Some(end) = bytes.get(24..32).and_then(<[u8]>::first_chunk).map(|end| u64::from_le_bytes(*end))
        && let Some(sum) = bytes.get(48..end as usize).map(crc32fast::hash)
    {
        let len = bytes.len() as u64;
        bytes[16..24].copy_from_slice(&len.to_le_bytes());
        bytes[32..36].copy_from_slice(&sum.to_le_bytes());
    }
    maquette_fuzz::exercise(b"\x89MAQ", bytes);
});
