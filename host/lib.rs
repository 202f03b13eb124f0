//! Tensor ops as GPU kernels written in Rust, each with a CPU twin that gives the same answer.
//!
//! An op runs on the [`Device`] that holds its inputs. It takes any strided [`View`], and most have an
//! `_into` form that writes into an output of yours.
//!
//! | Op | Functions |
//! |---|---|
//! | Histogram | [`histogram()`]; over many batches [`HistogramAccumulator`]; [`min_max`] |
//! | Confusion matrix | [`confusion_matrix`]; over many batches [`ConfusionAccumulator`]; [`Metrics`] |
//! | GatherND | [`gather_nd`] |
//! | Hamming distance | [`hamming()`], [`hamming_rows`], [`hamming_pairs`] |
//! | Search of binary codes | [`hamming_search`], [`pack_bits()`] |
//! | Broadcasting | [`broadcast()`] with a [`BinaryOp`] |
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

mod broadcast;
mod confusion;
mod counts;
mod cpu;
mod device;
mod element;
mod error;
mod fault;
mod fork;
mod gather;
#[cfg_attr(not(any(all(feature = "cuda", target_os = "linux"), feature = "sim")), allow(dead_code))]
mod gpu;
mod hamming;
mod histogram;
mod pack_bits;
mod promotion;
mod search;
mod space;
mod tensor;
mod totals;

pub use broadcast::{BinaryOp, OpFamily, Operand, broadcast, broadcast_in_place, broadcast_into};
pub use confusion::{
    Average, ConfusionAccumulator, ConfusionOptions, Metrics, MetricsOptions, Normalize, Score,
    confusion_matrix, confusion_matrix_into,
};
pub use device::{Device, GpuInfo};
pub use element::Element;
pub use error::{Error, Result};
pub use gather::{gather_nd, gather_nd_into};
pub use gpu::defer_checks;
pub use half::{bf16, f16};
pub use hamming::{
    hamming, hamming_into, hamming_pairs, hamming_pairs_into, hamming_rows, hamming_rows_into,
};
pub use histogram::{
    Histogram, HistogramAccumulator, HistogramOptions, Limit, MinMax, Outliers, histogram,
    histogram_into, min_max, min_max_finite,
};
pub use pack_bits::pack_bits;
pub use search::{Neighbors, hamming_search};
pub use tensor::{Tensor, View, ViewMut};
pub use twinops_kernels::dtype::DType;

#[cfg(feature = "sim")]
pub use gpu::sim::{Probe, SimulatorOptions};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
