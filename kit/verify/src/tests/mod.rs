//! The runner, on twinops' own ops.

mod drawing;
mod lines;
mod shrinking;
