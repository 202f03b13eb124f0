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
mod judged;
mod matrix_text;
mod neighbors;
mod per_file;
mod thresholds;

pub use bars::Bars;
pub use bincount::Bincount;
pub use confusion::{Confusion, FOREGROUND_ADVICE};
pub use distance::Distance;
pub use duplicates::{Groups, Pairs, RowNames};
pub use elements::Elements;
pub use histogram::Binned;
pub use histograms::Histograms;
pub use joint::Joint;
pub use judged::Judged;
pub use matrix_text::{amount, share};
pub use neighbors::{Found, Kind};
pub use per_file::PerFile;
pub use thresholds::{METHODS, Thresholds};
