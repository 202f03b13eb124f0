//! Signed ints against `u64`, which no dtype holds both of.

use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{BinaryOp, Device, Tensor, broadcast};

pub fn trials() -> Vec<Trial> {
    on_each(Target::ALL, "signs", named![every_comparison_is_exact])
}

/// The mode of `match_condition`, on exact numbers.
fn holds(mode: u32, eps: f64, x: i128, y: i128) -> bool {
    let within = (x - y).abs() <= eps as i128;
    let order = [within, !within, x < y, x > y, x <= y, x >= y, x.abs() < y, x.abs() > y];
    let others = [false, false, x == y, x != y, x.abs() >= y, x.abs() <= y, true, false];
    [order, others].as_flattened()[mode as usize]
}

fn every_comparison_is_exact(device: &Device) -> Verdict {
    use BinaryOp::*;
    let signed = [i64::MIN, -(1 << 62) - 1, -1, 0, 1 << 62, (1 << 62) + 2, i64::MAX];
    let unsigned = [0, 1, (1 << 62) + 1, (1 << 62) + 2, 1 << 63, u64::MAX];
    let column = Tensor::from_vec(signed.to_vec(), &[7, 1])?.to_device(device)?;
    let row = Tensor::from_vec(unsigned.to_vec(), &[6])?.to_device(device)?;
    let named = [(Equal, 10), (NotEqual, 11), (Differs, 11), (NearlyEqual, 10)];
    let orders = [(Less, 2), (Greater, 3), (LessEqual, 4), (GreaterEqual, 5)];
    let mut ops: Vec<_> =
        named.into_iter().chain(orders).map(|(op, mode)| (op, mode, 0.0)).collect();
    ops.extend((2..16).map(|mode| (MatchCondition { mode, eps: 0.0 }, mode, 0.0)));
    for eps in [0.0, 1.5, 2f64.powi(63), 2f64.powi(64), 1e30] {
        ops.extend([0, 1].map(|mode| (MatchCondition { mode, eps }, mode, eps)));
    }
    for (op, mode, eps) in ops {
        let pairs = || signed.into_iter().flat_map(|x| unsigned.map(|y| (x.into(), y.into())));
        let forward: Vec<_> = pairs().map(|(x, y)| holds(mode, eps, x, y)).collect();
        let backward: Vec<_> = pairs().map(|(x, y)| holds(mode, eps, y, x)).collect();
        assert_eq!(broadcast(op, &column, &row)?.to_vec::<bool>()?, forward, "{op}");
        assert_eq!(broadcast(op, &row, &column)?.to_vec::<bool>()?, backward, "{op}, swapped");
    }
    let narrow = Tensor::from_vec(vec![-1i8, 1], &[2, 1])?.to_device(device)?;
    let is_less = broadcast(Less, &narrow, &row.slice(0, ..2, 1)?)?;
    assert_eq!(is_less.to_vec::<bool>()?, [true, true, false, false]);
    Ok(())
}
