//! How near two codes are, as a whole number that is less for nearer ones.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Measure {
    Hamming,
    /// One less the similarity, in units of `1 / FARTHEST` and rounded down. Two fractions of up to
    /// [`MOST_TANIMOTO_BITS`] differ by a unit or more, so their order and their ties are kept.
    Tanimoto,
}

pub const MOST_TANIMOTO_BITS: usize = 1 << 15;
pub const FARTHEST: i32 = 1 << 30;
const SLOPE_BITS: u32 = 15;

/// What is counted of two codes.
#[derive(Clone, Copy)]
pub struct Bits {
    pub differing: u32,
    /// In both together. Only Tanimoto needs it.
    pub set: u32,
}

impl Bits {
    #[inline]
    pub fn similarity(self) -> f64 {
        f64::from(self.set - self.differing) / f64::from((self.set + self.differing).max(1))
    }
}

impl Measure {
    #[inline]
    pub fn distance(self, Bits { differing, set }: Bits) -> u32 {
        match self {
            Self::Hamming => differing,
            Self::Tanimoto if set == 0 => FARTHEST as u32,
            // The quotient is too far from the next whole number to be rounded up to it.
            Self::Tanimoto => {
                (f64::from(differing) * f64::from(FARTHEST) / f64::from((set + differing) / 2))
                    as u32
            }
        }
    }
}

/// For a quick test of Tanimoto distances, which passes all up to a reach and a few more.
#[derive(Clone, Copy)]
pub struct Slope(u32);

impl Slope {
    #[inline]
    pub fn within(reach: i32) -> Self {
        let beyond = f64::from(reach.min(FARTHEST - 1) + 1);
        Self(
            (beyond / (2.0 * f64::from(FARTHEST) - beyond) * f64::from(1 << SLOPE_BITS)) as u32 + 1,
        )
    }

    /// The most bits that may differ if that many are set.
    #[inline(always)]
    pub fn most_differing(self, set: u32) -> u32 {
        (set * self.0) >> SLOPE_BITS
    }
}
