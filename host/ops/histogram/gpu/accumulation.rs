//! An accumulator's side of the GPU.

use super::bins::{Target, settle_bins};
use super::elements::count_elements;
use super::scratch::Scratch;
use crate::common::feed::feed;
use crate::layout::Shape;
use crate::{Result, Tensor, ViewMut};
use std::cmp::Reverse;
use std::sync::Arc;
use twinops_kernels::ops::histogram::binning::Binning;
use twinops_kernels::ops::histogram::edges::{Range, Settled};
use twinops_runtime::Gpu;

/// It counts into cells of `i64`: one for each bin, then one for each kind of outlier.
pub struct Accumulation {
    gpu: Arc<Gpu>,
    binning: Binning,
}

impl Accumulation {
    /// Fills `edges`. The binning's must increase.
    pub fn new(
        gpu: &Arc<Gpu>,
        binning: Binning,
        cells: &Tensor,
        edges: ViewMut<'_>,
    ) -> Result<Self> {
        let new = Self { gpu: gpu.clone(), binning };
        settle_bins(gpu, Range::Given(binning), new.target(cells), &edges)?;
        Ok(new)
    }

    fn target(&self, cells: &Tensor) -> Target {
        Target::new(Settled::given(self.binning), cells, self.binning.bins)
    }

    /// Counts `x`, which is on this device or the CPU. Calls `begun` once `cells` has changed.
    pub fn add(&self, x: &Tensor, cells: ViewMut<'_>, begun: &mut dyn FnMut()) -> Result<()> {
        let scratch = Scratch::new(&self.gpu, x.dtype(), false)?;
        let target = self.target(&cells);
        // Order does not matter, so let each chunk be one stretch of the host's memory.
        let mut axes: Shape = (0..x.shape().len()).collect();
        axes.sort_by_key(|&axis| Reverse(x.strides()[axis].unsigned_abs()));
        feed(cells.device(), [&*x.permute(&axes)?], [None], |[chunk]| {
            let walks = scratch.walks(chunk);
            scratch.count_patterns(&walks)?;
            Ok(count_elements(&self.gpu, x.dtype(), &walks, target, begun)?)
        })?;
        Ok(scratch.fold_patterns(target)?)
    }
}
