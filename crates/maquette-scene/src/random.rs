//! Random numbers that are the same on every machine and in every release, since users repeat datasets by their seeds.

/// The SplitMix64 generator of Steele, Lea and Flood.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// A sequence that depends on `seed` and on each of `labels`, and on nothing else.
    pub fn new(seed: u64, labels: &[&str]) -> Self {
        let mut random = Self(seed);
        // No UTF-8 text has the byte 255, so it parts the labels.
        for byte in labels.iter().flat_map(|label| label.bytes().chain([u8::MAX])) {
            random.0 = random.bits() ^ u64::from(byte);
        }
        random
    }

    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from 0 to below 1.
    pub fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_splitmix64_and_every_label_changes_it() {
        let mut plain = Random::new(1_234_567, &[]);
        assert_eq!([plain.bits(), plain.bits()], [6_457_827_717_110_365_317, 3_203_168_211_198_807_973]);
        let first = |labels: &[&str]| Random::new(0, labels).bits();
        assert_ne!(first(&["ab", "c"]), first(&["a", "bc"]));
    }
}
