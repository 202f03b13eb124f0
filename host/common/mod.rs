//! What the ops share. Nothing here names one.

pub mod code_table;
pub mod codes;
pub mod counts;
pub mod exact;
pub mod fault;
pub mod feed;
pub mod fold;
pub mod indices;
pub mod panics;
pub mod sort;
pub mod tally;
pub mod totals;
