//! `f16` through the `f32` formulas and x86's conversion instructions, which the compiler does not
//! find by itself.

use super::loops;
use crate::DType;
use bytemuck::{cast, cast_slice_mut};
use std::arch::x86_64::{
    _MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph, _mm512_cvtph_ps, _mm512_cvtps_ph,
    _mm512_loadu_ps, _mm512_storeu_ps,
};
use twinops_kernels::ops::broadcast::formula::{Apply, Cost, Formula, Kind};

const BATCH: usize = 256;

/// Whether the processor has the instructions, and the formula is one `f32` step and one rounding.
pub(super) fn serves(formula: Formula) -> bool {
    use Kind::*;
    let is_cheap_step =
        matches!(formula.kind, Add | Subtract | Multiply | Divide | Minimum | Maximum);
    let is_predicate = matches!(formula.kind, Equal | NotEqual | Less | LessEqual);
    let is_costly_step =
        matches!(formula.kind, Remainder | FloorDivide | FloorRemainder | Power | Atan2);
    (is_cheap_step || is_predicate || is_costly_step)
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("avx2")
}

/// As [`loops::apply`], on the bits of `f16`s.
#[target_feature(enable = "avx2,f16c")]
pub(super) fn apply(formula: Formula, out: &mut [u8], x: &[u16], y: &[u16]) {
    if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl") {
        // SAFETY: the processor has the instructions.
        return unsafe { apply_with_avx512(formula, out, x, y) };
    }
    apply_with_avx2(formula, out, x, y)
}

#[target_feature(enable = "avx2,f16c")]
fn apply_with_avx2(formula: Formula, out: &mut [u8], x: &[u16], y: &[u16]) {
    let widen = |halves| cast(_mm256_cvtph_ps(cast(halves)));
    let narrow = |wide| cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(wide)));
    apply_in_lanes::<8>(formula, out, [x, y], widen, narrow);
}

#[target_feature(enable = "avx512bw,avx512vl")]
fn apply_with_avx512(formula: Formula, out: &mut [u8], x: &[u16], y: &[u16]) {
    let widen = |halves| {
        let mut wide = [0.0; 16];
        // SAFETY: the array has the size of the vector.
        unsafe { _mm512_storeu_ps(wide.as_mut_ptr(), _mm512_cvtph_ps(cast(halves))) };
        wide
    };
    let narrow = |wide: [f32; 16]| {
        // SAFETY: as above.
        cast(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(unsafe {
            _mm512_loadu_ps(wide.as_ptr())
        }))
    };
    apply_in_lanes::<16>(formula, out, [x, y], widen, narrow);
}

#[inline(always)]
fn apply_in_lanes<const LANES: usize>(
    formula: Formula,
    out: &mut [u8],
    [x, y]: [&[u16]; 2],
    widen: impl Fn([u16; LANES]) -> [f32; LANES],
    narrow: impl Fn([f32; LANES]) -> [u16; LANES],
) {
    if formula.cost(DType::F32) == Cost::Cheap && !formula.is_predicate() {
        formula.cheap(InRegisters::<_, _, LANES> { out: cast_slice_mut(out), x, y, widen, narrow });
        return;
    }
    let [mut wide_x, mut wide_y, mut results] = [[0f32; BATCH]; 3];
    let out = out.chunks_mut(if formula.is_predicate() { BATCH } else { 2 * BATCH });
    for ((out, x), y) in out.zip(x.chunks(BATCH)).zip(y.chunks(BATCH)) {
        let len = x.len();
        map_lanes(
            &mut wide_x[..len],
            x,
            x,
            #[inline(always)]
            |x, _| widen(x),
        );
        map_lanes(
            &mut wide_y[..len],
            y,
            y,
            #[inline(always)]
            |y, _| widen(y),
        );
        let (x, y) = (&wide_x[..len], &wide_y[..len]);
        if formula.is_predicate() {
            loops::apply(formula, out, x, y);
        } else {
            loops::apply(formula, cast_slice_mut(&mut results[..len]), x, y);
            let wide = &results[..len];
            map_lanes(
                cast_slice_mut::<_, u16>(out),
                wide,
                wide,
                #[inline(always)]
                |wide, _| narrow(wide),
            );
        }
    }
}

/// Cheap arithmetic, which a pass through memory would take twice as long as.
struct InRegisters<'a, Widen, Narrow, const LANES: usize> {
    out: &'a mut [u16],
    x: &'a [u16],
    y: &'a [u16],
    widen: Widen,
    narrow: Narrow,
}

impl<Widen, Narrow, const LANES: usize> Apply<f32> for InRegisters<'_, Widen, Narrow, LANES>
where
    Widen: Fn([u16; LANES]) -> [f32; LANES],
    Narrow: Fn([f32; LANES]) -> [u16; LANES],
{
    type Output = ();

    #[inline(always)]
    fn arithmetic(self, f: impl Fn(f32, f32) -> f32 + Copy) {
        let Self { out, x, y, widen, narrow } = self;
        map_lanes(
            out,
            x,
            y,
            #[inline(always)]
            |x, y| {
                let (mut x, y) = (widen(x), widen(y));
                for lane in 0..LANES {
                    x[lane] = f(x[lane], y[lane]);
                }
                narrow(x)
            },
        );
    }

    fn predicate(self, _: impl Fn(f32, f32) -> bool + Copy) {
        unreachable!("predicates go through memory")
    }
}

/// The slices are of one length.
#[inline(always)]
fn map_lanes<S: Copy, T: Copy, const LANES: usize>(
    to: &mut [T],
    x: &[S],
    y: &[S],
    lanes: impl Fn([S; LANES], [S; LANES]) -> [T; LANES],
) {
    let ((to, to_tail), (x, x_tail), (y, y_tail)) =
        (to.as_chunks_mut(), x.as_chunks(), y.as_chunks());
    for ((to, &x), &y) in to.iter_mut().zip(x).zip(y) {
        *to = lanes(x, y);
    }
    for ((to, &x), &y) in to_tail.iter_mut().zip(x_tail).zip(y_tail) {
        *to = lanes([x; LANES], [y; LANES])[0];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::f16;

    #[test]
    fn both_widths_agree_with_the_formulas() {
        let mut random = fastrand::Rng::with_seed(1);
        // The last few fill no vector.
        let x = Vec::from_iter((0..=u16::MAX).chain(0x3c00..0x3c0b));
        let y =
            Vec::from_iter(x.iter().map(|&x| [x, x ^ 0x8000, random.u16(..)][random.usize(..3)]));
        use Kind::*;
        let kinds =
            [Add, Subtract, Multiply, Divide, Minimum, Maximum, Equal, Less, Remainder, Power];
        for formula in kinds.map(Formula::new).into_iter().filter(|&formula| serves(formula)) {
            let bits = |apply: unsafe fn(Formula, &mut [u8], &[u16], &[u16])| {
                let mut out = vec![0u16; x.len()];
                let bytes = x.len() * if formula.is_predicate() { 1 } else { 2 };
                // SAFETY: `serves` has found the instructions.
                unsafe { apply(formula, &mut cast_slice_mut(&mut out)[..bytes], &x, &y) };
                Vec::from_iter(
                    out.into_iter().map(|bits| (!f16::from_bits(bits).is_nan()).then_some(bits)),
                )
            };
            let expected = bits(|formula, out, x, y| {
                loops::apply::<f16>(formula, out, bytemuck::cast_slice(x), bytemuck::cast_slice(y))
            });
            assert!(bits(apply) == expected && bits(apply_with_avx2) == expected, "{formula:?}");
        }
    }
}
