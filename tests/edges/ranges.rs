//! Ranges whose ends have dtypes, and those of the finite values. The counts are NumPy's.

use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    DType, Device, Element, HistogramAccumulator, HistogramOptions, RangeEnd, Result, Tensor, bf16,
    f16, histogram, min_max_finite,
};

pub fn trials() -> Vec<Trial> {
    on_each(Target::ALL, "ranges", named![ends_keep_their_dtypes, only_finite_values_set_the_range])
}

const REPEATS: usize = 700;

fn repeated<T: Element>(device: &Device, values: &[T]) -> Result<Tensor> {
    Tensor::from_vec(values.repeat(REPEATS), &[values.len() * REPEATS])?.to_device(device)
}

/// The counts of one repeat, the edges' dtype, and the elements below and above.
fn counted(x: &Tensor, options: HistogramOptions) -> Result<(Vec<i64>, DType, [u64; 2])> {
    let mut totals = HistogramAccumulator::new(x.device(), x.dtype(), options)?;
    totals.update(x)?;
    let (result, outliers) = (histogram(x, options)?, totals.outliers()?);
    let counts = result.counts.to_vec::<i64>()?;
    assert_eq!(totals.histogram()?.counts.to_vec::<i64>()?, counts);
    let counts = counts.iter().map(|count| count / REPEATS as i64).collect();
    let outside = [outliers.underflow, outliers.overflow].map(|count| count / REPEATS as u64);
    Ok((counts, result.edges.dtype(), outside))
}

fn ends_keep_their_dtypes(device: &Device) -> Verdict {
    use DType::*;
    let (two, x) = (HistogramOptions::new(2), repeated(device, &[0.1f32, 0.2, 0.3])?);
    assert_eq!(counted(&x, two.typed_range(0.1f32, 0.3f32))?, (vec![2, 1], F32, [0, 0]));
    assert_eq!(counted(&x, two.typed_range(0.1f64, 0.3f64))?, (vec![1, 1], F64, [0, 1]));
    // A plain end is compared in the data's type, and is an edge in the other end's.
    let mixed = two.typed_range(0.1f64, RangeEnd::plain_float(0.3));
    assert_eq!(counted(&x, mixed)?, (vec![1, 2], F64, [0, 0]));

    let x = repeated(device, &[0.1f64, 0.2, 0.20000001, 0.3])?;
    assert_eq!(counted(&x, two.typed_range(0.1f32, 0.3f32))?, (vec![2, 1], F64, [1, 0]));
    let x = repeated(device, &[0u8, 1, 2, 3])?;
    let halves = two.typed_range(f16::from_f32(0.5), f16::from_f32(3.0));
    assert_eq!(counted(&x, halves)?, (vec![1, 2], F16, [1, 0]));

    // Nanoseconds that round to an edge, but lie outside the range.
    let (start, end) = (1i64 << 60, (1 << 60) + 4096);
    let x = repeated(device, &[start - 1, start, end, end + 1])?;
    assert_eq!(counted(&x, two.typed_range(start, end))?, (vec![1, 1], F64, [1, 1]));
    Ok(())
}

fn only_finite_values_set_the_range(device: &Device) -> Verdict {
    let values = [f32::NEG_INFINITY, f32::NAN, -f32::NAN, f32::INFINITY, 0.0, 1.0, 4.0];
    for x in [
        repeated(device, &values.map(f16::from_f32))?,
        repeated(device, &values.map(bf16::from_f32))?,
        repeated(device, &values)?,
        repeated(device, &values.map(f64::from))?,
    ] {
        let options = HistogramOptions::new(2).finite();
        assert_eq!(min_max_finite(&x)?.range(), Some((0.0, 4.0)));
        assert_eq!(histogram(&x, options)?.counts.to_vec::<i64>()?, [1400, 700]);
        let none = x.slice(0, ..4, 1)?;
        assert_eq!(min_max_finite(&none)?.range(), None);
        assert_eq!(histogram(&none, options)?.counts.to_vec::<i64>()?, [0, 0]);
    }
    let widest = repeated(device, &[f32::MIN, f32::MAX])?;
    assert_eq!(min_max_finite(widest)?.range(), Some((f32::MIN.into(), f32::MAX.into())));
    Ok(())
}
