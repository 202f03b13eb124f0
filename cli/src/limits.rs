//! The sizes of result past which a request is refused at once.

/// Over all the tensors of a file.
pub const MAX_BINS: usize = 1 << 25;
/// A larger value in the data is more likely a mistake or a label to ignore than a class.
pub const MAX_INFERRED_CLASSES: usize = 1 << 12;
pub const MAX_CLASSES: usize = 1 << 15;
/// For each query of `--rescore`: the most that the library's search finds.
pub const MAX_CANDIDATES: usize = 1 << 16;
