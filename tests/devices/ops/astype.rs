//! `astype`

use crate::every_op::Form;
use crate::large::{Scale, assert_holds};
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::vector;
use crate::target::{Target, Verdict, named, on_each};
use twinops::{DType, Device, Element, Result, astype, astype_into, bf16, f16};

inventory::submit!(Suite {
    name: "astype",
    trials: || on_each(
        Target::ALL,
        "astype",
        named![values_are_rounded_once, floats_saturate_and_ints_wrap]
    ),
    forms: &[Form {
        name: "astype",
        call: |x, _| astype(x, DType::F16),
        into: Some(|x, _, out| astype_into(x, out))
    }],
    foreign_bools: &[("as u8", |x| astype(x, DType::U8)), ("as f32", |x| astype(x, DType::F32))],
    large: named![every_element],
    sanitizer: &[("astype", &["astype_"], casts)],
    ..Suite::EMPTY
});

fn cast<S: Element, T: Element>(device: &Device, values: &[S]) -> Result<Vec<T>> {
    astype(vector(device, values)?, T::DTYPE)?.to_vec()
}

/// Each is just past a tie, which a detour through `f32` or `f64` would make exact.
fn values_are_rounded_once(device: &Device) -> Verdict {
    let halves = cast::<_, f16>(
        device,
        &[2049.0 + 2f64.powi(-30), 2049.0, 65520.0, 2f64.powi(-25) * (1.0 + f64::EPSILON)],
    )?;
    assert_eq!(
        halves.iter().map(|half| half.to_f64()).collect::<Vec<_>>(),
        [2050.0, 2048.0, f64::INFINITY, 2f64.powi(-24)]
    );
    assert_eq!(cast::<_, bf16>(device, &[257.0 + 2f64.powi(-30)])?, [bf16::from_f32(258.0)]);
    assert_eq!(cast::<_, bf16>(device, &[(257i64 << 54) + 1])?[0].to_f64(), (258i64 << 54) as f64);
    assert_eq!(cast::<_, bf16>(device, &[(257 << 20) + 1])?[0].to_f64(), f64::from(258 << 20));
    assert_eq!(
        cast::<_, f32>(device, &[(1u64 << 63) + (1 << 39) + 1])?,
        [((1u64 << 63) + (1 << 40)) as f32]
    );
    Ok(())
}

fn floats_saturate_and_ints_wrap(device: &Device) -> Verdict {
    let floats = [f32::NAN, -1e30, -1.9, -0.0, 200.7, f32::INFINITY];
    assert_eq!(cast::<_, i8>(device, &floats)?, [0, -128, -1, 0, 127, 127]);
    assert_eq!(cast::<_, u16>(device, &floats)?, [0, 0, 0, 0, 200, 65535]);
    assert_eq!(cast::<_, i64>(device, &floats)?, [0, i64::MIN, -1, 0, 200, i64::MAX]);
    assert_eq!(cast::<_, u64>(device, &floats.map(f64::from))?, [0, 0, 0, 0, 200, u64::MAX]);
    assert_eq!(
        cast::<_, i32>(device, &floats.map(f64::from))?,
        [0, i32::MIN, -1, 0, 200, i32::MAX]
    );
    assert_eq!(cast::<_, bool>(device, &floats)?, [true, true, true, false, true, true]);
    assert_eq!(cast::<_, u8>(device, &[-1, 256, 300])?, [255, 0, 44]);
    Ok(())
}

fn every_element(device: &Device, scale: &Scale) -> Verdict {
    let wide = astype(scale.marked(device, 1i8, -2)?, DType::I16)?;
    Ok(assert_holds(&wide, 1i16, &scale.marks().map(|position| (position, -2)))?)
}

fn casts(bench: &mut Bench<'_>) -> Result<()> {
    for source in [DType::U8, DType::F16, DType::I32, DType::F64] {
        let x = bench.random(source, &[40, 64], 100)?;
        for target in [DType::I8, DType::BF16, DType::F32, DType::I64] {
            bench.keep(&astype(&x, target)?)?;
        }
        bench.keep(&astype(x.slice(1, .., 3)?, DType::F32)?)?;
    }
    Ok(())
}
