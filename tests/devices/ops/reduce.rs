//! `sum`, `min`, `max`, `argmin` and `argmax`

use crate::every_op::{Form, Value};
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::sanitizer::number_dtypes;
use crate::suite::Suite;
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use twinops::{Axes, DType, Device, Result, Tensor, argmax, argmin, astype, max, min, sum};

inventory::submit!(Suite {
    name: "reduce",
    trials: || on_each(
        Target::ALL,
        "reduce",
        named![
            zeros_and_nans,
            narrow_extremes_are_those_of_the_widened_elements,
            positions_count_over_the_axes,
            positions_carry_on_from_row_to_row,
            the_first_of_many_equals_wins,
            a_sum_of_singles_is_rounded_once,
            bad_axes
        ]
    ),
    forms: &[
        Form { name: "sum", call: |x, _| sum(x, 0), into: None },
        Form { name: "min", call: |x, _| min(x, 1), into: None },
        Form { name: "argmax", call: |x, _| argmax(x, ..), into: None },
    ],
    foreign_bools: &[
        ("sum", |x| sum(x, 1)),
        ("max", |x| max(x, 0)),
        ("min", |x| min(x, ..)),
        ("argmax", |x| argmax(x, 1)),
    ],
    large: named![every_element, every_result],
    sanitizer: &[("reduce", &["reduce_", "ledger_collect"], reductions)],
    ..Suite::EMPTY
});

fn zeros_and_nans(device: &Device) -> Verdict {
    let odd_nan = f32::from_bits(0xffc0_0123);
    let x = tensor(device, &[0.0, -0.0, 0.0, 1.0, odd_nan, f32::NAN], &[2, 3])?;
    let bits = |result: Result<Tensor>| {
        Ok::<_, twinops::Error>(Vec::from_iter(result?.to_vec()?.into_iter().map(f32::to_bits)))
    };
    assert_eq!(bits(min(&x, 1))?, [0x8000_0000, 0x7fc0_0000]);
    assert_eq!(bits(max(&x, 1))?, [0, 0x7fc0_0000]);
    assert_eq!(bits(sum(&x, 1))?, [0, 0x7fc0_0000]);
    assert_eq!(argmin(&x, 1)?.to_vec::<i64>()?, [0, 1]);
    Ok(())
}

/// A thread finds these from the extreme bit patterns of many at once.
fn narrow_extremes_are_those_of_the_widened_elements(device: &Device) -> Verdict {
    const SIDE: usize = 96;
    let mut rng = fastrand::Rng::with_seed(1);
    for dtype in
        DType::ALL.iter().copied().filter(|dtype| dtype.size() <= 2 && *dtype != DType::Bool)
    {
        // Any bits; then no NaNs; then only negative or only positive ones too.
        for (kept, set) in [(0xff, 0), (0xbf, 0), (0xbf, 0x80), (0x3f, 0)] {
            let bytes: Vec<_> =
                (0..SIDE * SIDE * dtype.size()).map(|_| rng.u8(..) & kept | set).collect();
            let x = Tensor::from_bytes(&bytes, dtype, &[SIDE, SIDE])?;
            let (wide, x) = (astype(&x, DType::F64)?, x.to_device(device)?);
            for axis in [0, 1] {
                for (found, expected) in
                    [(min(&x, axis), min(&wide, axis)), (max(&x, axis), max(&wide, axis))]
                {
                    let expected = astype(expected?, dtype)?;
                    assert!(
                        Value::of(&found?)? == Value::of(&expected)?,
                        "{dtype} over axis {axis}"
                    );
                }
            }
        }
    }
    Ok(())
}

fn positions_count_over_the_axes(device: &Device) -> Verdict {
    let x = tensor(device, &[1u8, 2, 9, 4, 7, 7, 3, 9], &[2, 2, 2])?;
    let found = argmax(&x, Axes::from([2, 0]).keepdims(true))?;
    assert_eq!((found.shape(), found.to_vec::<i64>()?), (&[1, 2, 1][..], vec![2, 0]));
    assert_eq!(sum(&x, [0, 1])?.to_vec::<u64>()?, [20, 22]);
    assert_eq!(sum(vector(device, &[i64::MAX, 1])?, ..)?.to_scalar::<i64>()?, i64::MIN);
    Ok(())
}

/// The rows are long enough to be read as vectors, and have gaps between them.
fn positions_carry_on_from_row_to_row(device: &Device) -> Verdict {
    let mut elements = [0f32; 3 * 100];
    elements[2 * 100 + 5] = 1.0;
    let x = tensor(device, &elements, &[3, 100])?;
    assert_eq!(argmax(x.slice(1, ..90, 1)?, ..)?.to_scalar::<i64>()?, 2 * 90 + 5);
    Ok(())
}

/// Several blocks share them, and none meets an element that beats the lowest.
fn the_first_of_many_equals_wins(device: &Device) -> Verdict {
    let mut elements = vec![i64::MIN; 40_000];
    assert_eq!(argmax(vector(device, &elements)?, ..)?.to_scalar::<i64>()?, 0);
    (elements[30_001], elements[30_002], elements[39_000]) = (5, 5, 5);
    assert_eq!(argmax(vector(device, &elements)?, ..)?.to_scalar::<i64>()?, 30_001);
    Ok(())
}

/// Each is just off a tie, which a detour through `f64` would make exact.
fn a_sum_of_singles_is_rounded_once(device: &Device) -> Verdict {
    let (large, small) = (2f32.powi(24), 2f32.powi(-40));
    let x = tensor(device, &[large, 1.0, small, large, 3.0, -small], &[2, 3])?;
    assert_eq!(sum(&x, 1)?.to_vec::<f32>()?, [large + 2.0; 2]);
    Ok(())
}

fn bad_axes(device: &Device) -> Verdict {
    let x = Tensor::zeros(device, DType::F32, &[2, 0])?;
    assert_eq!(sum(&x, 1)?.to_vec::<f32>()?, [0.0; 2]);
    assert_eq!(min(&x, 0)?.shape(), [0]);
    assert_refused(min(&x, 1), "invalid_argument", "min: the shape [2, 0] has no elements");
    assert_refused(sum(&x, 2), "invalid_argument", "no axis 2");
    assert_refused(sum(&x, [0, 0]), "invalid_argument", "named twice");
    Ok(())
}

fn every_element(device: &Device, scale: &Scale) -> Verdict {
    let x = scale.marked(device, 1u8, 2)?;
    assert_eq!(sum(&x, ..)?.to_scalar::<u64>()?, scale.len() as u64 + 3);
    assert_eq!(argmax(&x, ..)?.to_scalar::<i64>()?, scale.marks()[0] as i64);
    drop(x);
    let mut x = crate::large::filled(device, 1u8, &[scale.len()])?;
    crate::large::set(&mut x, scale.limit() + 5, 0u8)?;
    assert_eq!(argmin(&x, ..)?.to_scalar::<i64>()?, scale.limit() as i64 + 5);
    let (term, [rows, columns]) = (vector(device, &[0.75f64])?, scale.repeated_rows());
    let total = sum(term.broadcast_to(&[rows, columns])?, ..)?;
    assert_eq!(total.to_scalar::<f64>()?, 0.75 * (rows * columns) as f64);
    Ok(())
}

fn every_result(device: &Device, scale: &Scale) -> Verdict {
    let greatest = max(scale.marked(device, 1u8, 2)?.broadcast_to(&[2, scale.len()])?, 0)?;
    Ok(crate::large::assert_holds(&greatest, 1u8, &scale.marks().map(|position| (position, 2)))?)
}

fn reductions(bench: &mut Bench<'_>) -> Result<()> {
    for dtype in number_dtypes() {
        let x = bench.random(dtype, &[300, 37], 99)?;
        for axes in [Axes::from(0), Axes::from(..)] {
            bench.keep(&sum(&x, axes.clone())?)?;
            bench.keep(&argmin(&x, axes)?)?;
        }
    }
    Ok(())
}
