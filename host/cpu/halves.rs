//! Converting `f16`s with x86's instructions, which the compiler does not find by itself.

use crate::f16;
use half::slice::HalfFloatSliceExt;
#[cfg(target_arch = "x86_64")]
use {bytemuck::cast, std::arch::x86_64 as arch};

/// The elements that one instruction converts.
#[cfg(target_arch = "x86_64")]
const LANES: usize = 8;

/// Converts a group in registers. `half` makes a call for every few elements.
#[derive(Clone, Copy)]
pub(crate) struct Halves {
    #[cfg(target_arch = "x86_64")]
    has_f16c: bool,
}

/// As [`vectorised`](super::vectorised), for work on `f16`s.
#[inline(always)]
pub(crate) fn with_halves<R>(work: impl FnOnce(Halves) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c") {
        #[target_feature(enable = "avx2,f16c")]
        fn with_f16c<R>(work: impl FnOnce(Halves) -> R) -> R {
            work(Halves { has_f16c: true })
        }
        // SAFETY: the processor has the instructions.
        return unsafe { with_f16c(work) };
    }
    work(Halves::PORTABLE)
}

impl Halves {
    const PORTABLE: Self = Self {
        #[cfg(target_arch = "x86_64")]
        has_f16c: false,
    };

    #[inline(always)]
    pub fn widen<const N: usize>(self, halves: &[f16; N]) -> [f32; N] {
        let mut singles = [0.0; N];
        #[cfg(target_arch = "x86_64")]
        if self.has_f16c && N.is_multiple_of(LANES) {
            let (to, from) = (singles.as_chunks_mut::<LANES>().0, halves.as_chunks::<LANES>().0);
            for i in 0..N / LANES {
                // SAFETY: `with_halves` has found the instruction.
                to[i] = cast(unsafe { arch::_mm256_cvtph_ps(cast(from[i])) });
            }
            return singles;
        }
        halves.convert_to_f32_slice(&mut singles);
        singles
    }

    #[inline(always)]
    pub fn narrow<const N: usize>(self, singles: &[f32; N]) -> [f16; N] {
        let mut halves = [f16::ZERO; N];
        #[cfg(target_arch = "x86_64")]
        if self.has_f16c && N.is_multiple_of(LANES) {
            const NEAREST: i32 = arch::_MM_FROUND_TO_NEAREST_INT;
            let (to, from) = (halves.as_chunks_mut::<LANES>().0, singles.as_chunks::<LANES>().0);
            for i in 0..N / LANES {
                // SAFETY: `with_halves` has found the instruction.
                to[i] = cast(unsafe { arch::_mm256_cvtps_ph::<NEAREST>(cast(from[i])) });
            }
            return halves;
        }
        halves.convert_from_f32_slice(singles);
        halves
    }
}

#[cfg(test)]
mod tests {
    use super::{Halves, f16, with_halves};

    #[test]
    fn every_half_and_every_tie_converts_as_it_does_alone() {
        let halves = Vec::from_iter((0..=u16::MAX).map(f16::from_bits));
        for converter in [with_halves(|converter| converter), Halves::PORTABLE] {
            for group in halves.as_chunks::<16>().0 {
                let singles = converter.widen(group).map(f32::to_bits);
                assert_eq!(singles, group.map(|half| half.to_f32_const().to_bits()));
                for beyond in [0, 0xfff, 0x1000, 0x1001] {
                    let near = singles.map(|bits| f32::from_bits(bits + beyond));
                    let expected = near.map(|single| f16::from_f32_const(single).to_bits());
                    assert_eq!(converter.narrow(&near).map(f16::to_bits), expected);
                }
            }
        }
    }
}
