//! Remainders and powers, whose kernels take a quick way for a whole pack and mend it if need be.

use crate::support::vector;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{BinaryOp, DType, Device, Tensor, astype, broadcast};

pub fn trials() -> Vec<Trial> {
    let tests = named![near_whole_quotients_have_the_twins_bits];
    let mut trials = on_each(&[Target::Narrow, Target::Gpu], "broadcast", tests);
    trials.extend(on_each(Target::ALL, "broadcast", named![remainders_are_exact_for_any_quotient]));
    trials
}

/// The twin shares the quick way, so only Rust's own `%` shows where that stops being exact.
fn remainders_are_exact_for_any_quotient(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    let pair = |place: i32| {
        let y = 1.0 + rng.f32();
        (y * (1.0 + rng.f32()) * 2f32.powi(place / 64), y)
    };
    let (x, y): (Vec<_>, Vec<_>) = (0..64 * 30).map(pair).unzip();
    let found = broadcast(BinaryOp::Fmod, &vector(device, &x)?, &vector(device, &y)?)?;
    for ((x, y), found) in x.iter().zip(&y).zip(found.to_vec::<f32>()?) {
        assert_eq!(found, x % y, "{x} % {y}");
    }
    Ok(())
}

/// A card only guesses at a reciprocal. There are enough elements for its threads to take several rounds.
fn near_whole_quotients_have_the_twins_bits(device: &Device) -> Verdict {
    let len = if device.to_string().starts_with("cuda") { 14_000_008 } else { 70_008 };
    let mut rng = fastrand::Rng::with_seed(1);
    let pair = |place: usize| {
        // Long runs are ordinary, so that whole packs take the quick way.
        let y = match place / 64 % 3 {
            0 => f32::from_bits(rng.u32(..)),
            1 => rng.f32() * 8.0 - 4.0,
            _ => rng.f32() * 4.0,
        };
        let bits = rng.u32(..23);
        let multiple = y * rng.u32(..1 << bits) as f32;
        let sign = if place / 64 % 6 < 3 { 1.0 } else { -1.0 };
        (sign * [multiple.next_down(), multiple, multiple.next_up()][place % 3], y)
    };
    let (x, y): (Vec<_>, Vec<_>) = (0..len).map(pair).unzip();
    let bits = |result: Tensor| {
        let values = astype(result.to_device(&Device::cpu())?, DType::F32)?.to_vec::<f32>()?;
        let all = values.into_iter().map(|value| (!value.is_nan()).then(|| value.to_bits()));
        Ok::<_, twinops::Error>(Vec::from_iter(all))
    };
    for dtype in [DType::F32, DType::F16, DType::BF16] {
        let [x, y] = [&x, &y].map(|values| astype(vector(&Device::cpu(), values)?, dtype));
        let (x, y) = (x?, y?);
        let (their_x, their_y) = (x.to_device(device)?, y.to_device(device)?);
        for op in [BinaryOp::Fmod, BinaryOp::FloorMod, BinaryOp::FloorDivide, BinaryOp::Power] {
            let (found, expected) = (broadcast(op, &their_x, &their_y)?, broadcast(op, &x, &y)?);
            assert!(bits(found)? == bits(expected)?, "{} of {dtype}", op.name());
        }
    }
    Ok(())
}
