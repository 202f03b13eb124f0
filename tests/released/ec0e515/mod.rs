//! Every public item of the `twinops` crate. Most of the checks are the compiler's.

mod enums;
mod fields;
mod generic_signatures;
mod program;
mod signatures;
mod traits;
