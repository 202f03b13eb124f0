//! Making [`Ruler`]s from edges, on the device so that the host need not wait.

use super::binning::{Binning, Bins};
use super::ruler::{ALL_OVER, ALL_UNDER, Ruler, Rulers, UNEVEN};
use crate::cast::cast;
use crate::dtype::{DType, float_value, int_value};
use crate::fault::{FindArgs, Rule, find};
use crate::keys::{Extremes, KeyRange, Order};
use crate::walk::for_each_item;
use core::mem::offset_of;
use twinops_device::alarm::Alarm;
use twinops_device::{Global, kernels};

/// Where the edges come from.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Source {
    Equal(Binning),
    /// Equal bins between each slice's least and greatest element, which are contiguous.
    OfData {
        bins: Bins,
        ends: [u64; 2],
    },
    Listed {
        first: u64,
        stride: i64,
        dtype: DType,
    },
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ruling {
    pub source: Source,
    /// Whether equal bins are those of `numpy.histogram`, which must have width. Otherwise elements are
    /// only compared with the edges, as in `numpy.histogramdd`.
    pub is_strict: bool,
    pub bins: u32,
    /// The elements'.
    pub dtype: DType,
}

/// All that follows from one bin's edges.
pub struct Ruled {
    /// The marks at both edges, if any element reaches them.
    pub marks: [Option<u64>; 2],
    pub edges: [f64; 2],
    /// The origin and the bins per unit, with the ends and flags that this bin decides.
    pub ruler: Ruler,
    pub is_top: bool,
    pub is_valid: bool,
    /// Of equal bins.
    pub range: [f64; 2],
}

impl Ruling {
    /// `load` reads an element, given its address and size.
    #[inline]
    pub fn rule(&self, slice: u32, bin: u32, load: impl Fn(u64, usize) -> u64) -> Ruled {
        let Self { source, is_strict, bins, dtype } = *self;
        let (order, numbers) = (Order::of(dtype), KeyRange::numbers(dtype));
        let (binning, list) = match source {
            Source::Equal(binning) => (Some(binning), (0, 0, dtype)),
            Source::OfData { bins, ends } => {
                let end = |first: u64| {
                    order.key(load(first + u64::from(slice) * dtype.size() as u64, dtype.size()))
                };
                (
                    Some(Binning::over_data(bins, dtype, Extremes::of(end(ends[0]), end(ends[1])))),
                    (0, 0, dtype),
                )
            }
            Source::Listed { first, stride, dtype } => (None, (first, stride, dtype)),
        };
        let edge_type = if binning.is_some() { DType::F64 } else { list.2 };
        let edge = |index: u32| match &binning {
            Some(binning) => binning.edge(index.into()).to_bits(),
            None => load(list.0.wrapping_add_signed(list.1 * i64::from(index)), edge_type.size()),
        };
        let reaches = |key: u64, index: u32, edge: u64| {
            let bits = order.bits(key);
            if let Some(binning) = binning.as_ref().filter(|_| is_strict) {
                let value = binning.value_of(dtype, bits);
                return binning.bin(value).map_or(value > binning.last, |bin| bin >= index.into());
            }
            // The last bin takes its upper edge too.
            if index == bins {
                is_less(edge_type, edge, dtype, bits)
            } else {
                !is_less(dtype, bits, edge_type, edge)
            }
        };
        let (mut marks, mut bits) = ([None; 2], [0; 2]);
        for side in 0..twinops_device::opaque(2) {
            let edge = edge(bin + side);
            let near = Order::key_of(
                dtype,
                cast(DType::F64, dtype, float_value(edge_type, edge).to_bits()),
            );
            (marks, bits) = (
                [marks[1], first_where(numbers, near, |key| reaches(key, bin + side, edge))],
                [bits[1], edge],
            );
        }
        let [origin, last] = [0, bins].map(|index| float_value(edge_type, edge(index)));
        let greatest = marks[1].map_or(numbers.greatest, |mark| mark.wrapping_sub(1));
        let least = marks[0].unwrap_or(0);
        let mut ruler = Ruler {
            least,
            greatest,
            origin,
            bins_per_unit: f64::from(bins) / (last - origin),
            flags: 0,
            top: bin,
        };
        let guess = |key| ruler.guess(bins, dtype, order.bits(key));
        let is_uneven = marks[0].is_some()
            && marks[0] != marks[1]
            && (guess(least) < bin || guess(greatest) > bin + 1);
        ruler.flags = (UNEVEN * u32::from(is_uneven))
            | (ALL_UNDER * u32::from(bin == 0 && marks[0].is_none()))
            | (ALL_OVER * u32::from(bin == bins - 1 && marks[1] == Some(numbers.least)));
        let edges = bits.map(|bits| float_value(edge_type, bits));
        let is_valid = match &binning {
            Some(binning) if is_strict => binning.has_width(bin.into()),
            Some(_) => edges[0].is_finite() && edges[1].is_finite(),
            None => Rising.offender(0, [edge_type; 2], bits).is_none(),
        };
        let is_top = marks[0].is_some() && (bin == bins - 1 || marks[1].is_none());
        Ruled {
            marks,
            edges,
            ruler,
            is_top,
            is_valid,
            range: binning.map_or([0.0; 2], |binning| binning.range()),
        }
    }
}

/// Ints are compared exactly, and anything else as `f64`.
#[inline]
fn is_less(left_type: DType, left: u64, right_type: DType, right: u64) -> bool {
    match left_type.is_float() || right_type.is_float() {
        true => float_value(left_type, left) < float_value(right_type, right),
        false => int_value(left_type, left) < int_value(right_type, right),
    }
}

/// The first key for which a rising test `holds`. Steps double from `near`, and then halve.
#[inline]
fn first_where(
    KeyRange { mut least, mut greatest }: KeyRange,
    near: u64,
    holds: impl Fn(u64) -> bool,
) -> Option<u64> {
    let (mut found, mut key, mut step) = (None, near.max(least).min(greatest), 1u64);
    loop {
        let is_past = holds(key);
        found = if is_past { Some(key) } else { found };
        if key == if is_past { least } else { greatest } {
            return found;
        }
        (least, greatest) = if is_past { (least, key - 1) } else { (key + 1, greatest) };
        let reach = (step - 1).min((greatest - least) / 2);
        (key, step) =
            (if is_past { greatest - reach } else { least + reach }, step.saturating_mul(2));
    }
}

/// Operand 0 holds each edge but the last, and operand 1 the one after it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rising;

impl Rule for Rising {
    #[inline]
    fn offender(&self, _: u64, [dtype, _]: [DType; 2], [lower, upper]: [u64; 2]) -> Option<u32> {
        let is_nan = |bits| float_value(dtype, bits).is_nan();
        (is_nan(lower) || is_nan(upper) || is_less(dtype, upper, dtype, lower))
            .then_some((!is_nan(lower)).into())
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RulingArgs {
    pub ruling: Ruling,
    pub rulers: Rulers,
    pub slices: u32,
    /// Null, or where each slice's edges go.
    pub edges: Global<u8>,
    pub edge_type: DType,
    /// Raised by edges that are not valid. With one slice, the range is noted.
    pub alarm: Alarm,
}

/// Threads take the bins of all slices a grid apart.
///
/// # Safety
/// The source must be on the device, and there be a ruler of zeros for each slice.
unsafe fn make_rulers(
    &RulingArgs { ref ruling, rulers, slices, edges, edge_type, alarm }: &RulingArgs,
) {
    let (bins, size) = (ruling.bins, edge_type.size() as u32);
    for_each_item(slices, bins, |slice, bin| {
        let words = rulers.of_slice(slice);
        let field = |offset: usize| words.byte_offset(offset as i64);
        // SAFETY: the caller's contract. Each field, mark and edge is one thread's, or is atomic.
        unsafe {
            let ruled = ruling
                .rule(slice, bin, |address, size| Global::new(address).load_sized(size as u32));
            let Ruled { marks, ruler, .. } = ruled;
            let write = |side: usize| {
                let index = u64::from(bin) + side as u64;
                words.add(Ruler::WORDS + index).store(marks[side].unwrap_or(u64::MAX));
                if edges.address() != 0 {
                    let place = edges
                        .add((u64::from(slice) * (u64::from(bins) + 1) + index) * u64::from(size));
                    place.store_sized(size, crate::cast::float_bits(edge_type, ruled.edges[side]));
                }
            };
            write(0);
            if bin == 0 {
                field(offset_of!(Ruler, least)).store(ruler.least);
                field(offset_of!(Ruler, origin)).cast().store(ruler.origin);
                field(offset_of!(Ruler, bins_per_unit)).cast().store(ruler.bins_per_unit);
                if slices == 1 && alarm.report.address() != 0 {
                    alarm.note(ruled.range);
                }
            }
            if bin == bins - 1 {
                write(1);
                field(offset_of!(Ruler, greatest)).store(ruler.greatest);
            }
            if ruler.flags != 0 {
                field(offset_of!(Ruler, flags)).cast().fetch_or(ruler.flags);
            }
            if ruled.is_top {
                field(offset_of!(Ruler, top)).cast().fetch_max(bin);
            }
            if !ruled.is_valid {
                alarm.raise();
            }
        }
    });
}

kernels! {
    RulingArgs, threads = 128, resident = 2;
    histogram_ruling = make_rulers;
}

kernels! {
    FindArgs<Rising>, threads = 256, resident = 1;
    histogram_ruling_find_fall = find;
}
