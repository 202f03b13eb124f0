//! What the Python package and the command need beyond the API. It may change in any release.

pub use crate::checks::Checks;
pub use crate::common::code_table::SparseCounts;
pub use crate::common::totals::State;
pub use crate::composed::histograms::bins_by_rule;
pub use crate::layout::axes::signed_axes;
pub use crate::ops::broadcast::Broadcast;
pub use crate::ops::quantile::{Levels, quantiles_as};
pub use crate::ops::reduce::sum_as;
pub use twinops_runtime::fork::process;
pub use twinops_runtime::{Allocator, Gpu, Mark, is_capturing};

use crate::Device;
use std::sync::Arc;

/// `None` for the CPU.
pub fn gpu(device: &Device) -> Option<&Arc<Gpu>> {
    device.gpu()
}
