//! Sums of floats that are exact until one final rounding, so that no order of addition shows.
//!
//! A float is an integer times a power of two, so a sum can be a long integer: the words of a
//! [`Scale`]. Threads that share cells add to such words in a [`Ledger`]. A thread with a sum of its
//! own keeps a [`Pair`] of `f64`s, and needs words only for what that cannot hold.

pub mod ledger;
mod pair;
mod scale;

pub use ledger::Ledger;
pub use pair::{Pair, Spill, two_sum};
pub use scale::{Scale, Term};
