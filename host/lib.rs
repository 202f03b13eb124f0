//! Tensor ops as GPU kernels written in Rust, each with a CPU twin that gives the same answer.
//!
//! An op runs on the [`Device`] that holds its inputs. It takes any strided [`View`], and most have an
//! `_into` form that writes into an output of yours.
//!
//! | Op | Functions |
//! |---|---|
//! | Histogram | [`histogram`], [`histogram_with`], [`histogram2d`], [`histogramdd`], [`bincount`]; over many batches [`HistogramAccumulator`] |
//! | Reductions | [`sum`], [`min`], [`max`], [`argmin`], [`argmax`], [`min_max`], [`quantile`] |
//! | Confusion matrix | [`confusion_matrix`]; over many batches [`ConfusionAccumulator`]; [`Metrics`] |
//! | Classifiers | [`areas`], [`class_areas`], [`curve`]; over many batches [`CurveAccumulator`], [`TopKAccumulator`], [`ReliabilityAccumulator`] |
//! | Calibration | [`QuantileAccumulator`], with a [`Clipping`] |
//! | Gather | [`gather_nd`], [`take`], [`take_along_axis`] |
//! | Scatter | [`scatter_nd`], [`index_add`] |
//! | Hamming distance | [`hamming`], [`hamming_rows`], [`hamming_pairs`] |
//! | Search of binary codes | [`hamming_search`], [`hamming_range_search`], [`tanimoto_search`], [`tanimoto_range_search`], [`rescore`] |
//! | Near-duplicates | [`hamming_duplicates`], [`duplicate_groups`] |
//! | Broadcasting | [`broadcast`] with a [`BinaryOp`], or Rust's operators; [`astype`] |
//! | Your own | [`map`] for a scalar function, and [`Device::launch`] for a kernel |
//!
//! [`Device::capture`] records ops as a [`Graph`], and [`Device::new_stream`] runs them side by side.
//!
//! ```
//! use twinops::{BinaryOp, Device, View, broadcast, histogram};
//!
//! let device = Device::best();
//! let x = View::from_slice(&[1.0f32, 2.0, 2.0, 5.0], &[4])?.to_device(&device)?;
//! let doubled = broadcast(BinaryOp::Multiply, &x, 2.0)?;
//! assert_eq!(histogram(&doubled, 4)?.counts.to_vec::<i64>()?, [1, 2, 0, 1]);
//! # Ok::<(), twinops::Error>(())
//! ```
//!
//! | Cargo feature | What it adds |
//! |---|---|
//! | `cuda` | NVIDIA GPUs on Linux, through the driver that is found at run time |
//! | `ndarray` | `View::from_ndarray`, `ViewMut::from_ndarray` and `Tensor::to_ndarray` |
//! | `sim` | `Device::simulator`, which runs the GPU kernels on the CPU under checks |
#![warn(missing_docs)]

// The layers, from the lowest. Each uses only those before it.
mod error;

mod cpu;
mod dtype;
mod layout;

mod checks;
mod device;

mod tensor;

mod elementwise;

mod copy;

mod common;

mod launch;
mod ops;
mod streams;

mod composed;

#[doc(hidden)]
pub mod unstable;

pub use checks::defer_checks;
pub use composed::BinRule;
pub use composed::bincount::bincount;
pub use composed::classifier::{
    Area, Areas, Curve, CurveAccumulator, ReliabilityAccumulator, ReliabilityBin, ScoreKind,
    TopKAccumulator, areas, class_areas, curve,
};
pub use composed::histograms::{
    Bins, CountOptions, JointHistogram, histogram_with, histogram2d, histogramdd,
};
pub use composed::indexing::{
    index_add, index_add_in_place, scatter_nd, scatter_nd_in_place, take, take_along_axis,
};
pub use device::Device;
pub use dtype::Element;
pub use elementwise::{IntoOperand, Operand};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use layout::axes::Axes;
pub use ops::astype::{astype, astype_into};
pub use ops::broadcast::{BinaryOp, OpFamily, broadcast, broadcast_in_place, broadcast_into};
pub use ops::calibration::{Clipping, QuantileAccumulator};
pub use ops::confusion::{
    Average, ConfusionAccumulator, ConfusionOptions, Metrics, MetricsOptions, Normalize, Score,
    confusion_matrix, confusion_matrix_into,
};
pub use ops::gather::{gather_nd, gather_nd_into};
pub use ops::hamming::{
    hamming, hamming_into, hamming_pairs, hamming_pairs_into, hamming_rows, hamming_rows_into,
};
pub use ops::histogram::{
    Histogram, HistogramAccumulator, HistogramOptions, MinMax, Outliers, RangeEnd, histogram,
    histogram_into, min_max, min_max_finite,
};
pub use ops::map::{map, map_into};
pub use ops::pack_bits::pack_bits;
pub use ops::quantile::{quantile, quantiles};
pub use ops::reduce::{argmax, argmin, max, min, sum};
pub use ops::rescore::{Rescored, VectorMetric, rescore};
pub use ops::scatter::ScatterReduction;
pub use ops::search::{
    Duplicates, Matches, Neighbors, SearchOptions, SimilarMatches, SimilarNeighbors,
    duplicate_groups, hamming_duplicates, hamming_range_search, hamming_search,
    hamming_search_with, tanimoto_range_search, tanimoto_search,
};
pub use streams::Graph;
pub use tensor::{Tensor, View, ViewMut};
pub use twinops_device::Grid;
pub use twinops_kernels::dtype::DType;
pub use twinops_runtime::GpuInfo;

#[cfg(feature = "sim")]
pub use twinops_runtime::sim::{Probe, Profile, ProfileRow, SimulatorOptions};

#[cfg(feature = "cuda")]
include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/writing-a-kernel.md")]
struct Tutorial;
