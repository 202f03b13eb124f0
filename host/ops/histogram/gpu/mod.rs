//! A histogram as kernel launches. None waits for the host, even when the range is the data's.

mod accumulation;
mod bins;
mod elements;
mod scratch;

pub(super) use accumulation::Accumulation;

use super::{OP, Request, finite, too_many_bins};
use crate::checks::settle_deferred;
use crate::common::fault::checked;
use crate::{Result, Tensor, ViewMut};
use bins::{Target, settle_bins};
use elements::count_elements;
use scratch::Scratch;
use std::sync::Arc;
use twinops_kernels::keys::{Extremes, KeyRange};
use twinops_kernels::ops::histogram::edges::{Range, Settled};
use twinops_runtime::{Gpu, Watch};

/// Fills `counts`, which is contiguous, and `edges`.
pub(super) fn run(
    gpu: &Arc<Gpu>,
    request: &Request<'_>,
    counts: ViewMut<'_>,
    edges: ViewMut<'_>,
) -> Result<()> {
    let Request { x, bins, binning } = *request;
    let scratch = Scratch::new(gpu, x.dtype(), binning.is_none())?;
    let settled = binning.map_or_else(|| Settled::at(scratch.binning()), Settled::given);
    let target = Target::new(settled, &counts, bins);
    let walks = scratch.walks(x);
    scratch.count_patterns(&walks)?;
    let fill = |range| {
        settle_bins(gpu, range, target, &edges)?;
        count_elements(gpu, x.dtype(), &walks, target, &mut || ())?;
        scratch.fold_patterns(target)
    };
    let Some(binning) = binning else {
        let check = || finite(OP, x).otherwise(move |report| too_many_bins(OP, bins, report.notes));
        return checked(gpu, check, |&Watch { alarm, .. }| {
            scratch.find_range(&walks, KeyRange::ALL)?;
            let (extremes, out) = (scratch.extremes(), scratch.binning());
            fill(Range::OfData { bins, dtype: x.dtype(), extremes, alarm, out })
        });
    };
    Ok(fill(Range::Given(binning))?)
}

/// Of a tensor that is not empty. Waits for the device.
pub(super) fn extremes(gpu: &Arc<Gpu>, x: &Tensor, among: KeyRange) -> Result<Extremes> {
    gpu.check_not_capturing("reading the extremes of the data")?;
    let scratch = Scratch::new(gpu, x.dtype(), true)?;
    let walks = scratch.walks(x);
    scratch.count_patterns(&walks)?;
    scratch.find_range(&walks, among)?;
    settle_deferred()?;
    // SAFETY: the extremes are in the scratch memory, which was zeroed.
    Ok(unsafe { gpu.read(scratch.extremes()) }?)
}
