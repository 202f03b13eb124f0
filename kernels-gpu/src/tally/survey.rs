//! The sizes of a tally's weights, which say how few words of a ledger they need.

use crate::keys::Extremes;
use crate::pack::{Pack, VECTOR_BYTES, with_constant_size};
use crate::walk::{Share, Walk};
use twinops_device::{Global, kernels};

pub const UNROLL: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SurveyArgs {
    pub walk: Walk<1>,
    /// The bytes of a weight.
    pub size: u32,
    /// Of the bits of the weights that are not zero, without their signs.
    pub out: Global<Extremes>,
}

/// # Safety
/// The walk must be over floats in 16-byte packs, and [`Extremes::publish`] be callable.
unsafe fn survey(SurveyArgs { walk, size, out }: &SurveyArgs) {
    let (mut below_least, mut greatest) = (u64::MAX, 0);
    // SAFETY: the caller's contract.
    with_constant_size(*size, 8, |size| unsafe {
        let mut note = |bits: u64| {
            let magnitude = bits & u64::MAX >> (65 - 8 * size);
            below_least = below_least.min(magnitude.wrapping_sub(1));
            greatest = greatest.max(magnitude);
        };
        walk.stream_packs::<UNROLL, _>(
            Share::of_grid(),
            |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned),
            |pack| (0..VECTOR_BYTES / size).for_each(|nth| note(pack.element(nth, size))),
        );
        let single = |i| walk.single(i)[0].load_sized(size as u32);
        Share::of_grid().stream::<UNROLL, _>(walk.singles, single, note);
    });
    // SAFETY: the caller's contract.
    unsafe { Extremes::of(below_least.saturating_add(1), greatest).publish(*out) }
}

kernels! {
    SurveyArgs, threads = 256, resident = 4;
    tally_survey = survey;
}
