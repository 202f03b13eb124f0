//! What several ops' cases have in common.

pub(super) mod batches;
pub(super) mod binning;
pub(super) mod codes;
pub(super) mod labels;
pub(super) mod shapes;
