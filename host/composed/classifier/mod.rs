//! Judging a classifier by its scores: curves and their areas, top-k accuracy and calibration error.

mod accumulator;
mod areas;
mod batch;
mod exact;
mod reliability;
mod top_k;

pub use accumulator::CurveAccumulator;
pub use areas::{Area, Areas, Curve};
pub use exact::{areas, class_areas, curve};
pub use reliability::{ReliabilityAccumulator, ReliabilityBin, ScoreKind};
pub use top_k::TopKAccumulator;
