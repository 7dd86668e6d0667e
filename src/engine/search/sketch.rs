//! A small sample of a text's runs of three words, by which near-duplicates are found (MinHash).

const BINS: usize = 64;
/// So many bins make one band, which is stored as one number.
const BAND: usize = 4;
const EMPTY: u16 = u16::MAX;
/// Two texts that share this much of their runs are near-duplicates.
pub const DUPLICATE: f32 = 0.7;

#[derive(Clone, Copy)]
pub struct Sketch([u16; BINS]);

/// FNV-1a. The index keeps these hashes, so they must be the same in every build.
fn hash(word: &str) -> u64 {
    word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

impl Sketch {
    pub fn of(stems: &str) -> Self {
        let mut least = [u64::MAX; BINS];
        let words: Vec<u64> = stems.split_ascii_whitespace().map(hash).collect();
        for [first, second, third] in words.array_windows() {
            let run = first ^ second.rotate_left(21) ^ third.rotate_left(42);
            let mixed = (run ^ run >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let bin = &mut least[(mixed >> 58) as usize];
            *bin = mixed.min(*bin);
        }
        Self(least.map(|it| if it == u64::MAX { EMPTY } else { (it >> 16) as u16 }))
    }

    pub fn bands(&self) -> [u64; BINS / BAND] {
        let band = |bins: &[u16]| bins.iter().fold(0, |band, bin| band << 16 | u64::from(*bin));
        std::array::from_fn(|at| band(&self.0[at * BAND..][..BAND]))
    }

    pub fn from_bands(bands: impl Iterator<Item = u64>) -> Self {
        let mut bins = [EMPTY; BINS];
        for (bins, band) in bins.as_chunks_mut::<BAND>().0.iter_mut().zip(bands) {
            *bins = [48, 32, 16, 0].map(|shift| (band >> shift) as u16);
        }
        Self(bins)
    }

    /// About how much of all their runs both have.
    pub fn shared_with(&self, other: &Self) -> f32 {
        let (mut used, mut same) = (0u8, 0u8);
        for (own, others) in self.0.iter().zip(&other.0) {
            used += u8::from(*own != EMPTY || *others != EMPTY);
            same += u8::from(*own != EMPTY && own == others);
        }
        f32::from(same) / f32::from(used.max(1))
    }
}

/// Whether each has a near-duplicate among the others. Only those with a band in common are compared.
pub fn duplicated(sketches: &[Sketch]) -> Vec<bool> {
    // A band from a template that thousands share must not make this quadratic.
    const MOST_COMPARED: usize = 16;
    let mut found = vec![false; sketches.len()];
    let bands: Vec<_> = sketches.iter().map(Sketch::bands).collect();
    for number in 0..BINS / BAND {
        let mut sorted: Vec<(u64, usize)> = bands.iter().map(|it| it[number]).zip(0..).collect();
        sorted.retain(|(band, _)| *band != u64::MAX);
        sorted.sort_unstable();
        for (place, (band, own)) in sorted.iter().enumerate() {
            let later = sorted[place + 1..].iter().take(MOST_COMPARED);
            for (_, other) in later.take_while(|it| it.0 == *band) {
                if !(found[*own] && found[*other])
                    && sketches[*own].shared_with(&sketches[*other]) >= DUPLICATE
                {
                    (found[*own], found[*other]) = (true, true);
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(words: std::ops::Range<u32>) -> Sketch {
        Sketch::of(&words.map(|it| format!("w{it} ")).collect::<String>())
    }

    #[test]
    fn it_estimates_what_two_texts_share() {
        for (other, exact) in [(0..600, 1.0), (60..660, 0.82), (200..800, 0.5), (600..900, 0.0)] {
            let stored = Sketch::from_bands(text(other).bands().into_iter());
            let estimate = text(0..600).shared_with(&stored);
            assert!((estimate - exact).abs() < 0.12, "{estimate} is far from {exact}");
        }
        let all = [0..600, 400..1000, 30..630, 2000..2005, 2000..2005, 0..0, 0..0].map(text);
        assert_eq!(duplicated(&all), [true, false, true, true, true, false, false]);
    }
}
