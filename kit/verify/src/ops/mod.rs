//! twinops' own ops. Each module submits its [`Entries`](crate::registry::Entries).

mod broadcast;
mod common;
mod confusion;
mod confusion_accumulator;
mod elementwise;
mod gather;
mod hamming;
mod histogram;
mod histogram_accumulator;
mod min_max;
mod pack_bits;
mod search;
