//! Quantiles: their argument checks, and the ranks that they need.

mod cpu;
mod gpu;

use crate::common::tally::located::{Input, SCRATCH_BYTES, Samples, Target};
use crate::copy::words_on;
use crate::layout::axes::{Axes, Split};
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::ops::quantile::{Between, Level, Pass};

const OP: &str = "quantile";
const MOST_LEVELS: usize = 1 << 24;
/// However short the slices, a pass may have this many cells in all.
const SPARE_CELLS: usize = 1 << 20;
/// These save one pass in four, but their cells fit a block or a cache only for a few ranks.
const MOST_BITS: u32 = 11;
const MOST_RANKS_FOR_THEM: usize = 8;

/// The quantile of `x` at a `level` from 0 to 1, over some axes, exactly as `numpy.quantile` gives it. It
/// is found by counting, in at most one pass over `x` for each byte of an element if the slices are long.
///
/// Floats keep their dtype, and ints give `f64`. A NaN among the elements gives NaN.
///
/// ```
/// let x = twinops::View::from_slice(&[7, 1, 3, 5], &[4])?;
/// assert_eq!(twinops::quantile(&x, 0.5, ..)?.to_scalar::<f64>()?, 4.0);
/// assert_eq!(twinops::quantiles(&x, &[0.0, 0.25], ..)?.to_vec::<f64>()?, [1.0, 2.5]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for another level, or an axis that is missing, repeated or empty.
pub fn quantile(x: impl AsRef<Tensor>, level: f64, axes: impl Into<Axes>) -> Result<Tensor> {
    quantiles_as(x.as_ref(), &[level], &[], &axes.into(), Levels::Plain)
}

/// As [`quantile`], for several levels in the same passes. The result is `f64`, and has an axis for the
/// levels before the others.
pub fn quantiles(x: impl AsRef<Tensor>, levels: &[f64], axes: impl Into<Axes>) -> Result<Tensor> {
    quantiles_as(x.as_ref(), levels, &[levels.len()], &axes.into(), Levels::Doubles)
}

/// What NumPy would have been given, which decides the result's dtype.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Levels {
    /// One plain number, with which floats keep their dtype.
    Plain,
    /// An array, which gives `f64`.
    Doubles,
    /// 0 and 1, which pick elements.
    Ints,
}

/// As [`quantiles`], with the levels in `shape`.
pub fn quantiles_as(
    x: &Tensor,
    levels: &[f64],
    shape: &[usize],
    axes: &Axes,
    kind: Levels,
) -> Result<Tensor> {
    let (split, dtype) = (axes.split(OP, x.shape())?, x.dtype());
    if let Some(level) = levels.iter().find(|level| !(0.0..=1.0).contains(*level)) {
        return Err(Error::invalid(OP, format!("a level must be from 0 to 1, not {level}")));
    }
    if levels.len() > MOST_LEVELS || levels.len() != shape.iter().product() {
        return Err(Error::invalid(
            OP,
            format!("{} levels are past the limit of {MOST_LEVELS}", levels.len()),
        ));
    }
    if split.slice_len() == 0 {
        return Err(Error::invalid(
            OP,
            format!("the shape {:?} has no elements on those axes", x.shape()),
        ));
    }
    split.check_slices(OP)?;
    let result = if kind == Levels::Ints || (kind == Levels::Plain && dtype.is_float()) {
        dtype
    } else {
        DType::F64
    };
    let out = Tensor::unfilled(
        OP,
        x.device(),
        result,
        &[shape, &split.result_shape(axes.keepdims)].concat(),
    )?;
    if out.is_empty() {
        return Ok(out);
    }
    let (ranks, mut levels) = ranks_for(levels, split.slice_len());
    if kind == Levels::Ints {
        levels.iter_mut().for_each(|[_, share]| *share = f64::NAN.to_bits());
    }
    let (between, targets) =
        (Between { dtype, result, targets: ranks.len() as u32 }, select(OP, x, &split, &ranks)?);
    match x.device().gpu() {
        Some(gpu) => gpu::interpolate(
            gpu,
            between,
            &targets,
            &words_on(OP, x.device(), levels.as_flattened())?,
            &out,
        )?,
        None => cpu::interpolate(between, &targets, &levels, &out),
    }
    Ok(out)
}

/// The ranks that these levels of `len` elements need, in rising order and with the last rank among them.
pub(crate) fn ranks_for(levels: &[f64], len: usize) -> (Vec<u64>, Vec<Level>) {
    let last = len as u64 - 1;
    let around = |level: &f64| {
        let position = last as f64 * level;
        ([position as u64, position as u64 + 1].map(|rank| rank.min(last)), position.fract())
    };
    let mut ranks: Vec<_> = levels.iter().flat_map(|level| around(level).0).chain([last]).collect();
    ranks.sort_unstable();
    ranks.dedup();
    let target = |rank| ranks.partition_point(|&other| other < rank) as u64;
    let levels = levels
        .iter()
        .map(around)
        .map(|([lower, upper], share)| [target(lower) | target(upper) << 32, share.to_bits()])
        .collect();
    (ranks, levels)
}

/// The `u64` [`Target`](twinops_kernels::ops::quantile::Target)s of these rising ranks in each slice, with
/// all the bits of their keys. There is a slice.
pub(crate) fn select(op: &'static str, x: &Tensor, split: &Split, ranks: &[u64]) -> Result<Tensor> {
    let (device, dtype, slices) = (x.device(), x.dtype(), split.slices());
    let room = split.slice_len().max(SPARE_CELLS / slices) / ranks.len();
    let is_one_long_slice = slices == 1 && split.slice_len() >> MOST_BITS >= 4 * ranks.len();
    let bits = match is_one_long_slice && ranks.len() <= MOST_RANKS_FOR_THEM && dtype.size() >= 4 {
        true => MOST_BITS,
        false => [8, 4].into_iter().find(|bits| 1 << bits <= room).unwrap_or(2),
    };
    let unknown: Vec<_> = ranks.iter().flat_map(|&rank| [0, rank]).collect();
    let mut targets =
        words_on(op, device, &unknown)?.broadcast_to(&[slices, unknown.len()])?.to_contiguous()?;
    let mut narrowed = Tensor::unfilled(op, device, DType::U64, targets.shape())?;
    let mut counts = Tensor::unfilled(op, device, DType::I64, &[slices, ranks.len() << bits])?;
    let samples =
        Samples::new(split, [Input::Elements(x), Input::Slice], None, ranks.len() << bits);
    for shift in (0..8 * dtype.size() as u32).step_by(bits as usize).rev() {
        let pass = Pass { dtype, targets: ranks.len() as u32, bits, shift };
        match device.gpu() {
            Some(gpu) => gpu::narrow(gpu, pass, &samples, &mut counts, &targets, &mut narrowed)?,
            None => cpu::narrow(pass, &samples, &mut counts, &targets, &mut narrowed)?,
        }
        std::mem::swap(&mut targets, &mut narrowed);
    }
    Ok(targets)
}

fn into(counts: &mut Tensor) -> Target<'_> {
    Target::New(counts.view_mut(), SCRATCH_BYTES)
}
