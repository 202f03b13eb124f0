//! However data is cut into batches and wherever they lie, an accumulator agrees with one call.

use super::as_f64;
use crate::target::Verdict;
use fastrand::Rng;
use twinops::{
    DType, Device, Element, HistogramAccumulator, HistogramOptions, Outliers, Result, Tensor, bf16,
    f16, histogram, min_max,
};

/// About half of the values lie from 40 to 80. With `specials`, some floats are NaN or infinite.
fn random(rng: &mut Rng, dtype: DType, len: usize, specials: bool) -> Result<Tensor> {
    fn of<T: Element>(values: &[f64], convert: fn(f64) -> T) -> Result<Tensor> {
        Tensor::from_vec(values.iter().copied().map(convert).collect(), &[values.len()])
    }
    let mut values = Vec::new();
    while values.len() < len {
        let value = match rng.u8(..40) {
            0 if specials => {
                rng.choice([f64::NAN, -f64::NAN, f64::INFINITY, -f64::INFINITY]).unwrap()
            }
            1 => rng.choice([40.0, 80.0]).unwrap(),
            _ => 15.0 + 85.0 * rng.f64(),
        };
        let run = if rng.u8(..50) == 0 { 20 } else { 1 };
        values.resize(len.min(values.len() + run), value);
    }
    match dtype {
        DType::Bool => of(&values, |x| x > 60.0),
        DType::I8 => of(&values, |x| x as i8),
        DType::I16 => of(&values, |x| x as i16),
        DType::I32 => of(&values, |x| x as i32),
        DType::I64 => of(&values, |x| x as i64),
        DType::U8 => of(&values, |x| x as u8),
        DType::U16 => of(&values, |x| x as u16),
        DType::U32 => of(&values, |x| x as u32),
        DType::U64 => of(&values, |x| x as u64),
        DType::F16 => of(&values, f16::from_f64),
        DType::BF16 => of(&values, bf16::from_f64),
        DType::F32 => of(&values, |x| x as f32),
        _ => of(&values, |x| x),
    }
}

/// Gives `x`, which is on the CPU, to two accumulators in batches of several kinds, and merges them.
fn accumulate(
    device: &Device,
    rng: &mut Rng,
    x: &Tensor,
    options: HistogramOptions,
) -> Result<HistogramAccumulator> {
    let mut here = HistogramAccumulator::new(device, x.dtype(), options)?;
    let mut elsewhere = HistogramAccumulator::new(&Device::cpu(), x.dtype(), options)?;
    let (resident, tenth) = (x.to_device(device)?, x.len() / 10);
    let [a, b, c] = [0, 1, 2].map(|part| part * tenth + rng.usize(..=tenth));
    elsewhere.update(x.slice(0, ..a, 1)?)?;
    here.update(x.slice(0, a..b, -1)?)?;
    here.update(resident.slice(0, b..c, 2)?)?;
    here.merge(&elsewhere)?;
    here.update(x.slice(0, c.min(b + 1)..c, 2)?)?;
    here.update(if rng.bool() { x } else { &resident }.slice(0, c.., 1)?)?;
    Ok(here)
}

/// `one_call` is what a single histogram of `x` takes to have the accumulator's bins.
fn assert_agrees(
    seen: &HistogramAccumulator,
    x: &Tensor,
    one_call: HistogramOptions,
) -> Result<Outliers> {
    let (found, expected) = (seen.histogram()?, histogram(x, one_call)?);
    assert!(found.counts.to_bytes()? == expected.counts.to_bytes()?, "the counts of {seen:?}");
    assert!(found.edges.to_bytes()? == expected.edges.to_bytes()?, "the edges of {seen:?}");
    let (values, edges) = (as_f64(x)?, as_f64(&expected.edges)?);
    let count = |is: &dyn Fn(f64) -> bool| values.iter().filter(|&&x| is(x)).count() as u64;
    Ok(Outliers {
        nan: count(&f64::is_nan),
        underflow: count(&|x| x < edges[0]),
        overflow: count(&|x| x > edges[edges.len() - 1]),
    })
}

fn agrees_over_a_range(
    device: &Device,
    rng: &mut Rng,
    x: &Tensor,
    bins: usize,
    clamp: bool,
) -> Verdict {
    let options = HistogramOptions::new(bins).f16_as_f32(bins > 100);
    let options = if clamp { options.fixed_width(40.0, 80.0) } else { options.range(40.0, 80.0) };
    let seen = accumulate(device, rng, x, options)?;
    let outside = assert_agrees(&seen, x, options)?;
    let expected = if clamp { Outliers { underflow: 0, overflow: 0, ..outside } } else { outside };
    assert_eq!(seen.outliers()?, expected, "{seen:?}");
    Ok(())
}

pub fn every_dtype_agrees_with_one_call(device: &Device) -> Verdict {
    let rng = &mut Rng::with_seed(1);
    for &dtype in DType::ALL {
        let (len, bins, clamp) = (rng.usize(2000..6000), rng.usize(1..200), rng.u8(..4) == 0);
        let x = random(rng, dtype, len, true)?;
        agrees_over_a_range(device, rng, &x, bins, clamp)?;
    }
    Ok(())
}

pub fn the_range_of_the_extremes_is_the_automatic_range(device: &Device) -> Verdict {
    let rng = &mut Rng::with_seed(2);
    for &dtype in DType::ALL {
        let len = rng.choice([0, 1, 700, 3000]).unwrap();
        let x = random(rng, dtype, len, false)?;
        let resident = x.to_device(device)?;
        let halves = [resident.slice(0, ..len / 2, 1)?, resident.slice(0, len / 2.., -1)?];
        let extremes = min_max(&halves[0])?.merge(min_max(&halves[1])?)?;
        let values = as_f64(&x)?.into_iter();
        assert_eq!(extremes.range(), values.clone().reduce(f64::min).zip(values.reduce(f64::max)));
        assert_eq!(min_max(extremes.to_tensor())?, extremes);

        let automatic = HistogramOptions::new(rng.usize(1..12));
        let seen = accumulate(device, rng, &x, automatic.range_of(extremes))?;
        assert_eq!(assert_agrees(&seen, &x, automatic)?, seen.outliers()?);
        assert_agrees(&seen, &resident, automatic.range_of(extremes))?;
    }
    Ok(())
}

/// Each number of bins is to reach another way of counting on this device.
pub fn every_strategy_tallies_outliers(device: &Device, bins: &[usize], len: usize) -> Verdict {
    use DType::*;
    let rng = &mut Rng::with_seed(3);
    for dtype in [F32, F64, I32, I64, U32, U64, U8, F16] {
        let x = random(rng, dtype, len, true)?;
        for &bins in if dtype.size() > 2 { bins } else { &bins[..1] } {
            agrees_over_a_range(device, rng, &x, bins, false)?;
            if dtype == F32 {
                agrees_over_a_range(device, rng, &x, bins, true)?;
            }
        }
    }
    Ok(())
}

/// The edges are neighbouring floats, which only the slow form of a bin can tell apart.
pub fn crowded_edges_tally_outliers(device: &Device) -> Verdict {
    const BASE: f32 = (1 << 23) as f32;
    let rng = &mut Rng::with_seed(4);
    for bins in [100, 1500, 5000] {
        let mut value =
            |_| if rng.u8(..9) == 0 { f32::NAN } else { BASE + rng.u16(..3 * bins) as f32 };
        let x = Tensor::from_vec((0..3000).map(&mut value).collect(), &[3000])?;
        let [low, high] = [bins, 2 * bins].map(|offset| f64::from(BASE) + f64::from(offset));
        let options = HistogramOptions::new(bins.into()).range(low, high);
        let seen = accumulate(device, rng, &x, options)?;
        assert_eq!(assert_agrees(&seen, &x, options)?, seen.outliers()?);
    }
    Ok(())
}

/// `rows` is to make the data several chunks long.
pub fn host_data_of_any_layout_is_streamed(device: &Device, rows: usize) -> Verdict {
    const COLUMNS: usize = 701;
    let x = random(&mut Rng::with_seed(5), DType::F64, rows * COLUMNS, true)?;
    let x = x.reshape(&[rows, COLUMNS])?;
    assert!(x.to_device(device)?.to_bytes()? == x.to_bytes()?);
    let repeated = x.slice(0, ..1, 1)?.broadcast_to(&[rows, COLUMNS])?;
    let options = HistogramOptions::new(64).range(40.0, 80.0);
    let mut seen = HistogramAccumulator::new(device, DType::F64, options)?;
    for view in [x.permute(&[1, 0])?, x.slice(1, 3.., 1)?, x.slice(0, .., -2)?, repeated, x] {
        seen.reset()?;
        seen.update(&view)?;
        assert_eq!(assert_agrees(&seen, &view, options)?, seen.outliers()?);
    }
    Ok(())
}
