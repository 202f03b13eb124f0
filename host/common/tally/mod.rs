//! Adding samples up in the cells of a table.

pub mod cpu;
pub mod gpu;
pub mod located;
