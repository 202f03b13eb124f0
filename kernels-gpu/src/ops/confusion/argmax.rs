//! NumPy's argmax: the first NaN or else the first maximum, with -0 equal to +0.

/// The rule of [`Ranking`](crate::ranking::Ranking) by float comparisons, which take a GPU four instructions for a score. Scores come
/// from the last class to the first, so that the test for NaN need not wait for the score before.
#[derive(Clone, Copy)]
pub struct Leader {
    pub score: f32,
    pub class: u32,
}

impl Leader {
    /// Gives way to any score.
    pub const NONE: Self = Self { score: f32::NEG_INFINITY, class: 0 };

    #[inline]
    pub fn meet_earlier(&mut self, score: f32, class: u32) {
        let leads = (score >= self.score) | score.is_nan();
        self.score = if leads { score } else { self.score };
        self.class = if leads { class } else { self.class };
    }
}
