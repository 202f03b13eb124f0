//! More samples, bins and samples in a bin than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, constant_row, differences, filled, set};
use crate::support::{assert_refused, vector};
use crate::target::{Verdict, named};
use twinops::{DType, Device, HistogramOptions, Tensor, f16, histogram, histogram_into, min_max};

pub const TESTS: &[LargeTest] = named![histogram_samples, histogram_bins, one_bin];

fn histogram_samples(device: &Device, scale: &Scale) -> Verdict {
    let check = |x: &Tensor| {
        let result = histogram(x, 2)?;
        assert_eq!(result.counts.to_vec::<i64>()?, [scale.len() as i64 - 3, 3], "{x:?}");
        assert_eq!(differences(&result.edges, &vector(device, &[1u8, 3, 5])?)?, 0, "{x:?}");
        Verdict::Ok(())
    };
    check(&scale.marked(device, 1u8, 5)?)?;
    check(&scale.marked(device, f16::ONE, f16::from_f32(5.0))?)?;
    let mut x = scale.marked(device, 1f32, 5.0)?;
    check(&x)?;
    set(&mut x, scale.limit() + 1, -2f32)?;
    assert_eq!(min_max(&x)?.range(), Some((-2.0, 5.0)));
    set(&mut x, scale.limit() + 1, f32::NAN)?;
    assert_refused(histogram(&x, 2), "non_finite_range", &format!("[{}]", scale.limit() + 1));
    Ok(())
}

fn histogram_bins(device: &Device, scale: &Scale) -> Verdict {
    let x = vector(device, &scale.marks().map(|bin| bin as u64))?;
    let mut counts = filled(device, -1i32, &[scale.len()])?;
    let options = HistogramOptions::new(scale.len()).range(0.0, scale.len() as f64);
    let edges = histogram_into(&x, options, &mut counts)?;
    let last_edges = edges.slice(0, scale.len() - 1.., 1)?.to_vec::<f64>()?;
    assert_eq!(last_edges, [scale.len() as f64 - 1.0, scale.len() as f64]);
    Ok(assert_holds(&counts, 0, &scale.marks().map(|bin| (bin, 1)))?)
}

fn one_bin(device: &Device, scale: &Scale) -> Verdict {
    use DType::*;
    let by_pattern = [U8, I16, BF16].map(|dtype| (dtype, scale.bins[0]));
    let by_element = [F32, I64].into_iter().flat_map(|dtype| scale.bins.map(|bins| (dtype, bins)));
    // Packed counters of even and odd bins overflow differently.
    for ((dtype, bins), value) in by_element.chain(by_pattern).zip([2, 3].into_iter().cycle()) {
        let row = constant_row(device, scale, dtype, value)?;
        let x = row.broadcast_to(&scale.repeated_rows())?;
        let counts = histogram(&x, HistogramOptions::new(bins).range(0.0, bins as f64))?.counts;
        assert_holds(&counts, 0, &[(value.into(), x.len() as i64)])?;
    }
    let row = constant_row(device, scale, F32, 3)?;
    let one_by_one = row.slice(0, ..1, 1)?.broadcast_to(&[scale.len()])?;
    assert_holds(&histogram(&one_by_one, 3)?.counts, 0, &[(1, scale.len() as i64)])?;
    Ok(())
}
