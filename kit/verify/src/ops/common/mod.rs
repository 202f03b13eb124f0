//! What several ops' cases have in common.

pub(super) mod axes;
pub(super) mod batches;
pub(super) mod binning;
pub(super) mod codes;
pub(super) mod indices;
pub(super) mod labels;
pub(super) mod renaming;
pub(super) mod shapes;
pub(super) mod terms;
