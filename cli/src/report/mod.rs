//! Each op's result, as text, as JSON and in files.

mod bars;
mod bincount;
mod confusion;
mod distance;
mod duplicates;
mod elements;
mod histogram;
mod histograms;
mod joint;
mod matrix_text;
mod neighbors;

pub use bars::Bars;
pub use bincount::Bincount;
pub use confusion::{Confusion, FOREGROUND_ADVICE};
pub use distance::Distance;
pub use duplicates::{Groups, Pairs, RowNames};
pub use elements::Elements;
pub use histogram::Binned;
pub use histograms::Histograms;
pub use joint::Joint;
pub use matrix_text::{amount, share};
pub use neighbors::{Found, Kind};
