//! `f16` through the `f32` formulas and x86's conversion instructions, which the compiler does not
//! find by itself.

use super::loops;
use crate::DType;
use bytemuck::{cast, cast_slice_mut};
use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};
use std::array::from_fn;
use twinops_kernels::ops::broadcast::formula::{Apply, Cost, Formula, Kind};

const LANES: usize = 8;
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
    let widen = |halves: [u16; LANES]| cast(_mm256_cvtph_ps(cast(halves)));
    let narrow =
        |wide: [f32; LANES]| cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(wide)));
    if formula.cost(DType::F32) == Cost::Cheap && !formula.is_predicate() {
        formula.cheap(InRegisters { out: cast_slice_mut(out), x, y, widen, narrow });
        return;
    }
    let [mut wide_x, mut wide_y, mut results] = [[0f32; BATCH]; 3];
    let out = out.chunks_mut(if formula.is_predicate() { BATCH } else { 2 * BATCH });
    for ((out, x), y) in out.zip(x.chunks(BATCH)).zip(y.chunks(BATCH)) {
        let len = x.len();
        map_lanes(&mut wide_x[..len], [x], |[x]| widen(x));
        map_lanes(&mut wide_y[..len], [y], |[y]| widen(y));
        let (x, y) = (&wide_x[..len], &wide_y[..len]);
        if formula.is_predicate() {
            loops::apply(formula, out, x, y);
        } else {
            loops::apply(formula, cast_slice_mut(&mut results[..len]), x, y);
            map_lanes(cast_slice_mut::<_, u16>(out), [&results[..len]], |[wide]| narrow(wide));
        }
    }
}

/// Cheap arithmetic, which a pass through memory would take twice as long as.
struct InRegisters<'a, Widen, Narrow> {
    out: &'a mut [u16],
    x: &'a [u16],
    y: &'a [u16],
    widen: Widen,
    narrow: Narrow,
}

impl<Widen, Narrow> Apply<f32> for InRegisters<'_, Widen, Narrow>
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
            [x, y],
            #[inline(always)]
            |[x, y]| {
                let (x, y) = (widen(x), widen(y));
                narrow(from_fn(|lane| f(x[lane], y[lane])))
            },
        );
    }

    fn predicate(self, _: impl Fn(f32, f32) -> bool + Copy) {
        unreachable!("predicates go through memory")
    }
}

/// The slices are of one length.
#[inline(always)]
fn map_lanes<S: Copy, T: Copy, const K: usize>(
    to: &mut [T],
    from: [&[S]; K],
    lanes: impl Fn([[S; LANES]; K]) -> [T; LANES],
) {
    let (to, to_tail) = to.as_chunks_mut();
    let from = from.map(|from| from.as_chunks());
    assert!(from.iter().all(|(whole, _)| whole.len() == to.len()));
    for (index, to) in to.iter_mut().enumerate() {
        *to = lanes(from_fn(|k| from[k].0[index]));
    }
    for (index, to) in to_tail.iter_mut().enumerate() {
        *to = lanes(from_fn(|k| [from[k].1[index]; LANES]))[0];
    }
}
