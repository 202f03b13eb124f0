//! NumPy's rules for the number of bins.

use crate::layout::axes::Split;
use crate::ops::histogram::OP;
use crate::ops::quantile::{ranks_for, select};
use crate::{DType, Error, HistogramAccumulator, HistogramOptions, Result, Tensor};
use twinops_kernels::cast::float_bits;
use twinops_kernels::dtype::{extend_int, float_value};
use twinops_kernels::keys::Order;
use twinops_kernels::ops::quantile::Between;

/// A way to choose equal bins from the `n` elements within the range. Each is NumPy 2.3's of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinRule {
    /// The finer of Sturges and Freedman-Diaconis, but at most twice the bins of the square root.
    Auto,
    /// Freedman and Diaconis: a width of twice the interquartile range over the cube root of `n`.
    Fd,
    /// `log2(n) + 1` bins.
    Sturges,
    /// The square root of `n`.
    Sqrt,
    /// Twice the cube root of `n`.
    Rice,
}

/// NumPy's names: `auto`, `fd`, `sturges`, `sqrt` and `rice`.
impl std::str::FromStr for BinRule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "auto" => Self::Auto,
            "fd" => Self::Fd,
            "sturges" => Self::Sturges,
            "sqrt" => Self::Sqrt,
            "rice" => Self::Rice,
            _ => {
                return Err(Error::invalid(
                    OP,
                    format!(
                        "the rule for bins must be auto, fd, sturges, sqrt or rice, not {name:?}"
                    ),
                ));
            }
        })
    }
}

impl BinRule {
    /// The options with the rule's number of bins, and a range. It waits for the device.
    pub(super) fn apply(self, options: HistogramOptions, x: &Tensor) -> Result<HistogramOptions> {
        let (dtype, (options, holds_all)) = (x.dtype(), options.with_bins(1).ranged(x)?);
        let binning = options.binning(dtype)?;
        let (mut below, mut len) = (0, x.len() as u64);
        if !holds_all {
            let mut within = HistogramAccumulator::new(x.device(), dtype, options)?;
            within.update(x)?;
            (below, len) = (
                within.outliers()?.underflow,
                within.histogram()?.counts.to_scalar::<i64>()? as u64,
            );
        }
        if len == 0 {
            return Ok(options);
        }
        let (ranks, levels) = ranks_for(&[0.0, 0.25, 0.75], len as usize);
        let ranks: Vec<_> = ranks.iter().map(|rank| rank + below).collect();
        let targets = select(OP, x, &Split::new(OP, x.shape(), None)?, &ranks)?.to_vec::<u64>()?;
        let between = Between { dtype, result: DType::F64, targets: ranks.len() as u32 };
        let [lower, upper] = [1, 2].map(|level| {
            f64::from_bits(between.quantile(levels[level], |target| targets[2 * target as usize]))
        });
        let [least, greatest] =
            [0, ranks.len() - 1].map(|target| Order::of(dtype).bits(targets[2 * target]));

        // NumPy's arithmetic stays in the data's type wherever no `f64` of its own comes in.
        let own_type = if dtype.is_float() { dtype } else { DType::F64 };
        let own_type = if own_type.size() == 2 && binning.bins.edge_type.dtype() != DType::F16 {
            DType::F32
        } else {
            own_type
        };
        let own = |value| float_value(own_type, float_bits(own_type, value));
        let spread = match dtype.is_float() {
            true => own(float_value(dtype, greatest) - float_value(dtype, least)),
            false => extend_int(dtype, greatest).wrapping_sub(extend_int(dtype, least)) as f64,
        };
        let n = len as f64;
        let (fd, sturges, sqrt) = (
            2.0 * (upper - lower) * n.powf(-1.0 / 3.0),
            spread / (n.log2() + 1.0),
            spread / n.sqrt(),
        );
        let width = match self {
            Self::Auto => fd.max(sqrt / 2.0).min(sturges),
            Self::Fd => fd,
            Self::Sturges => sturges,
            Self::Sqrt => sqrt,
            Self::Rice => own(spread / own(2.0 * n.powf(1.0 / 3.0))),
        };
        let bins = match width {
            0.0 => 1.0,
            _ if !dtype.is_float() => binning.span() / width.max(1.0),
            _ if self == Self::Rice && binning.work_type.dtype() == own_type => {
                own(own(binning.span()) / width)
            }
            _ => binning.span() / width,
        };
        Ok(options.with_bins((bins.ceil() as usize).max(1)))
    }
}
