//! Element types: the Rust type of each, how they promote, and conversions between them.

pub mod cast;
mod element;
pub mod promotion;

pub use element::Element;
