//! `f16` through the `f32` loops and x86's conversion instructions, which the compiler does not
//! find by itself.

use super::loops;
use bytemuck::{cast, cast_slice_mut};
use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};
use twinops_kernels::ops::broadcast::formula::{Formula, Kind};

const LANES: usize = 8;
const BATCH: usize = 256;

/// Whether the processor has the instructions, and the formula is one `f32` step and one rounding.
pub(super) fn serves(formula: Formula) -> bool {
    use Kind::*;
    matches!(formula.kind, Add | Subtract | Multiply | Divide | Equal | NotEqual | Less | LessEqual)
        && is_x86_feature_detected!("f16c")
}

/// As [`loops::apply`], on the bits of `f16`s.
#[target_feature(enable = "f16c")]
pub(super) fn apply(formula: Formula, out: &mut [u8], x: &[u16], y: &[u16]) {
    let widen = |halves: [u16; LANES]| cast(_mm256_cvtph_ps(cast(halves)));
    let narrow =
        |wide: [f32; LANES]| cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(wide)));
    let [mut wide_x, mut wide_y, mut results] = [[0f32; BATCH]; 3];
    let out = out.chunks_mut(if formula.is_predicate() { BATCH } else { 2 * BATCH });
    for ((out, x), y) in out.zip(x.chunks(BATCH)).zip(y.chunks(BATCH)) {
        let len = x.len();
        convert(&mut wide_x[..len], x, widen);
        convert(&mut wide_y[..len], y, widen);
        let (x, y) = (&wide_x[..len], &wide_y[..len]);
        if formula.is_predicate() {
            loops::apply(formula, out, x, y);
        } else {
            loops::apply(formula, cast_slice_mut(&mut results[..len]), x, y);
            convert::<_, u16>(cast_slice_mut(out), &results[..len], narrow);
        }
    }
}

#[inline(always)]
fn convert<S: Copy, T: Copy>(to: &mut [T], from: &[S], lanes: impl Fn([S; LANES]) -> [T; LANES]) {
    let ((to, to_tail), (from, from_tail)) = (to.as_chunks_mut(), from.as_chunks());
    for (to, &from) in to.iter_mut().zip(from) {
        *to = lanes(from);
    }
    for (to, &from) in to_tail.iter_mut().zip(from_tail) {
        *to = lanes([from; LANES])[0];
    }
}
