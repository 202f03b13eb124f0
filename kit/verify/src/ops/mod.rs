//! twinops' own ops. Each module submits its [`Entries`](crate::registry::Entries).

mod astype;
mod bincount;
mod broadcast;
mod classifier;
mod common;
mod confusion;
mod confusion_accumulator;
mod elementwise;
mod gather;
mod hamming;
mod histogram;
mod histogram_accumulator;
mod histogram_with;
mod histogramdd;
mod min_max;
mod pack_bits;
mod quantile;
mod quantile_accumulator;
mod reduce;
mod rescore;
mod scatter;
mod search;
mod take;
