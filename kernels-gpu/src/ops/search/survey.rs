//! A first stage for few queries, which would leave most of the card idle in [`select`](super::select).
//! Each block shortlists the nearest of its part of a large sample. The `k`-th of those bounds the
//! search almost as well as the sample's own `k`-th would.

use super::{NO_BOUND, Stage};
use crate::index::Divisor;
use twinops_device::{kernels, reduce, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SurveyArgs {
    pub stage: Stage,
    /// The blocks for each query.
    pub parts: Divisor,
}

/// # Safety
/// The stage must be valid, with room in a shortlist for each part and a code for each part's first
/// thread. The grid must have the parts of each query, and a block have [`reduce::SHARED_BYTES`].
unsafe fn survey(SurveyArgs { stage, parts }: &SurveyArgs) {
    let (query, part) = parts.div_rem(thread::block_idx_x());
    let mut position = u64::from(part * thread::block_dim_x() + thread::thread_idx_x());
    let mut least = u64::MAX;
    // SAFETY: the caller's contract, and each word of the scratch memory has one writer.
    unsafe {
        while position < stage.sample.len {
            least = least.min(stage.measure(query, [stage.sample.row(position)])[0]);
            position += u64::from(parts.get() * thread::block_dim_x());
        }
        let Some(inverted) = reduce::block(!least, u64::max) else { return };
        stage.shortlist(query, part.into(), !inverted);
        if part == 0 {
            stage.bound(query).store(NO_BOUND);
            stage.list_len(query).store(parts.get().into());
        }
    }
}

kernels! {
    SurveyArgs, threads = 256, resident = 3;
    search_survey = survey;
}
