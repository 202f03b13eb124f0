//! A histogram's bins and range, and data that tries their edges.

use crate::arguments::Form;
use crate::array::{bits_near, float_value, int_limits, int_value, truncate};
use crate::{Arguments, Array, Draw};
use twinops::{DType, Device, HistogramOptions, RangeEnd, Result};

pub const SETTINGS: &[&str] = &["range", "low", "high"];

/// The ends of a typed range.
const LIMITS: [&str; 2] = ["low", "high"];

/// What the data of a case is drawn for.
pub struct Binning {
    pub bins: usize,
    pub f16_as_f32: bool,
    dtype: DType,
    pub ends: [f64; 2],
}

impl Binning {
    pub fn draw(draw: &mut Draw, samples: usize) -> Self {
        let bins = match draw.rng.u32(..300) {
            0 => 0,
            // Some strategies pay only with a few samples to each bin.
            1..100 => samples / draw.between(1, 16) + 1,
            _ => draw.cells(),
        };
        Self::with_bins(draw, bins)
    }

    pub fn with_bins(draw: &mut Draw, bins: usize) -> Self {
        let dtype = if draw.one_in(3) { draw.dtype(DType::is_float) } else { draw.dtype(|_| true) };
        let f16_as_f32 = dtype == DType::F16 && !draw.one_in(3);
        Self { bins, f16_as_f32, dtype, ends: ends(draw, dtype, bins) }
    }

    /// The settings that give the op this range. Only one that is not of fixed width can be typed.
    pub fn range(&self, draw: &mut Draw, fixed_width: bool) -> Arguments {
        if fixed_width || draw.rng.bool() {
            return Arguments::new().input("range", Array::new(DType::F64, &[2], &self.ends));
        }
        let (mut arguments, mut kind) = (Arguments::new(), self.kind_of_limit(draw));
        for (name, end) in LIMITS.into_iter().zip(self.ends) {
            arguments = arguments.input_as(kind.0, name, Array::new(kind.1, &[], &[end]));
            if draw.one_in(3) {
                kind = self.kind_of_limit(draw);
            }
        }
        arguments
    }

    /// Rising edges over the range, even or not, of which some may be equal. A few are wrong.
    pub fn edges(&self, draw: &mut Draw) -> Array {
        let (any, [low, high], is_even) = (draw.dtype(|_| true), self.ends, draw.one_in(3));
        let dtype = draw.pick(&[self.dtype, DType::F64, any]);
        let mut share =
            |edge| if is_even { edge as f64 / self.bins as f64 } else { draw.fraction() };
        let mut values: Vec<_> =
            (0..=self.bins).map(|edge| low + (high - low) * share(edge)).collect();
        values.sort_by(f64::total_cmp);
        let mut edges = Array::new(dtype, &[values.len()], &values);
        if draw.one_in(20) {
            draw.plant(&mut edges, &mut |draw, _| draw.nasty(dtype));
        }
        edges
    }

    fn kind_of_limit(&self, draw: &mut Draw) -> (Form, DType) {
        let any = draw.dtype(|_| true);
        match draw.one_in(5) {
            true => (Form::Number, draw.pick(&[DType::F64, DType::I64, DType::U64])),
            // Edges that are wider than the data have kernels of their own.
            false => {
                (Form::Resident, draw.pick(&[self.dtype, DType::F64, DType::F64, DType::F32, any]))
            }
        }
    }

    /// Data for an op that is given the range.
    pub fn with_outliers(&self, draw: &mut Draw, shape: &[usize]) -> Array {
        self.data(draw, shape, around, 2)
    }

    /// Data from which an op mostly finds the range, be that from the `finite` elements or from all.
    pub fn with_extremes(&self, draw: &mut Draw, shape: &[usize], finite: bool) -> Array {
        let mut x = self.data(draw, shape, spanning, 8);
        if finite {
            plant_non_finite(draw, &mut x);
        }
        x
    }

    fn data(&self, draw: &mut Draw, shape: &[usize], usual: Spread, nasty_rarity: u32) -> Array {
        let mut x = match draw.one_in(8) {
            true => draw.any_array(self.dtype, shape),
            false => usual(draw, self.dtype, shape, self.bins, self.ends),
        };
        if draw.one_in(nasty_rarity) {
            draw.plant(&mut x, &mut |draw, _| draw.nasty(self.dtype));
        }
        x
    }
}

type Spread = fn(&mut Draw, DType, &[usize], usize, [f64; 2]) -> Array;

pub fn plant_non_finite(draw: &mut Draw, x: &mut Array) {
    const NON_FINITE: [f64; 4] = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let dtype = x.dtype;
    if dtype.is_float() {
        draw.plant(x, &mut |draw, _| bits_near(dtype, draw.pick(&NON_FINITE)));
    }
}

/// `None` if the case gives no range.
pub fn with_range(
    options: HistogramOptions,
    arguments: &Arguments,
    fixed_width: bool,
) -> Result<Option<HistogramOptions>> {
    if arguments.get("low").is_some() {
        return Ok(Some(options.typed_range(limit(arguments, "low")?, limit(arguments, "high")?)));
    }
    Ok(arguments.get("range").map(|range| {
        let [low, high] = [0, 1].map(|end| f64::from_bits(range.bits[end]));
        if fixed_width { options.fixed_width(low, high) } else { options.range(low, high) }
    }))
}

fn limit(arguments: &Arguments, name: &str) -> Result<RangeEnd> {
    let array @ Array { dtype, bits, .. } = &arguments[name];
    match arguments.is_number(name) {
        true if dtype.is_float() => Ok(RangeEnd::plain_float(float_value(*dtype, bits[0]))),
        true => Ok(RangeEnd::plain_int(int_value(*dtype, bits[0]))),
        false => RangeEnd::try_from(&array.upload(&Device::cpu())?),
    }
}

pub fn validate(
    arguments: &Arguments,
    inputs: &[&str],
    fixed_width: bool,
    finite: bool,
) -> Result<(), String> {
    arguments.clone().without("low").without("high").check_tensors(inputs, &["range"])?;
    let [range, low, high] = ["range", "low", "high"].map(|name| arguments.get(name));
    let ways = [range.is_some(), low.is_some(), finite];
    match range {
        _ if low.is_some() != high.is_some() => Err("needs `low` and `high` together".into()),
        _ if ways.iter().filter(|&&is_given| is_given).count() > 1 => {
            Err("takes only one of `range`, `low` with `high`, and `finite`".into())
        }
        None if fixed_width => Err("needs `range`".into()),
        Some(range) if range.dtype != DType::F64 || range.bits.len() != 2 => {
            Err("needs `range` to be two f64s".into())
        }
        _ => Ok(()),
    }
}

fn ends(draw: &mut Draw, dtype: DType, bins: usize) -> [f64; 2] {
    let ordered = |a: f64, b: f64| [a.min(b), a.max(b)];
    match draw.rng.u32(..20) {
        0 => [(); 2].map(|()| float_value(dtype, draw.nasty(dtype))),
        1 | 2 => {
            let [a, b] = [(); 2].map(|()| float_value(dtype, truncate(dtype, draw.rng.u64(..))));
            ordered(a, b)
        }
        3 | 4 => {
            // Bins only a few representable values wide, subnormal ones included.
            let start = if draw.one_in(4) { 0 } else { draw.everyday(dtype) };
            let end = start.wrapping_add((bins + draw.between(1, 8 * bins)) as u64);
            ordered(float_value(dtype, start), float_value(dtype, truncate(dtype, end)))
        }
        5..9 => {
            // Edges on whole numbers, or halfway between them.
            let low = draw.pick(&[0.0, 0.0, -0.5, 1.0, -128.0]);
            [low, low + bins as f64 * draw.pick(&[1.0, 1.0, 2.0, 0.25, 3.0])]
        }
        9..14 if !dtype.is_float() => {
            let (least, greatest) = int_limits(dtype);
            let share = if draw.rng.bool() { 1.0 } else { draw.rng.f64() };
            [least as f64 * share, greatest as f64 * share + draw.pick(&[0.0, 1.0])]
        }
        9 | 10 => draw.pick(&[[0.0, 1.0], [-1.0, 1.0], [-4.0, 4.0], [0.0, 0.99]]),
        _ => {
            let scale = 10f64.powi(draw.rng.i32(if dtype.is_float() { -3..4 } else { 1..6 }));
            let low = (draw.rng.f64() - 0.7) * scale;
            [low, low + (draw.rng.f64() + 0.1) * scale]
        }
    }
}

/// Values in and a little outside the range, many of them on or beside an edge.
fn around(draw: &mut Draw, dtype: DType, shape: &[usize], bins: usize, ends: [f64; 2]) -> Array {
    let ([low, high], edge_rarity) = (ends, draw.pick(&[1, 2, 50]));
    let step = (high - low) / bins as f64;
    draw.array_of_bits(dtype, shape, &mut |draw| {
        if draw.one_in(edge_rarity) {
            let edge = bits_near(dtype, draw.rng.usize(..=bins) as f64 * step + low);
            edge.wrapping_add_signed(draw.pick(&[0, 0, 1, -1, 2, -2]))
        } else {
            bits_near(dtype, low + (high - low) * (draw.rng.f64() * 1.1 - 0.05))
        }
    })
}

/// As [`around`], but with the ends as the least and greatest value, so the edges are the same.
fn spanning(draw: &mut Draw, dtype: DType, shape: &[usize], bins: usize, ends: [f64; 2]) -> Array {
    let limits = ends.map(|end| bits_near(dtype, end));
    let [low, high] = limits.map(|bits| float_value(dtype, bits));
    let mut x = around(draw, dtype, shape, bins, [low, high]);
    let inside = bits_near(dtype, low / 2.0 + high / 2.0);
    for bits in &mut x.bits {
        if !(low..=high).contains(&float_value(dtype, *bits)) {
            *bits = inside;
        }
    }
    if !draw.one_in(6) {
        limits.into_iter().for_each(|limit| draw.plant(&mut x, &mut |_, _| limit));
    }
    x
}
