//! More elements, pairs and bits than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, constant_row, differences, filled, set};
use crate::support::{tensor, vector};
use crate::target::{Verdict, named};
use twinops::{BinaryOp, DType, Device, broadcast_in_place, hamming, hamming_pairs, hamming_rows};

pub const TESTS: &[LargeTest] =
    named![hamming_total_and_rows, hamming_longest_rows, hamming_all_pairs, one_distance];

fn hamming_total_and_rows(device: &Device, scale: &Scale) -> Verdict {
    let (x, y) = (scale.marked(device, 1u8, 7)?, filled(device, 0u8, &[scale.len()])?);
    assert_eq!(hamming(&x, &y)?.to_scalar::<i64>()? as usize, scale.len() + 3 * 2);
    let rows = [scale.len(), 1];
    let distances = hamming_rows(x.reshape(&rows)?, y.reshape(&rows)?)?;
    Ok(assert_holds(&distances, 1, &scale.marks().map(|row| (row, 3)))?)
}

/// Every bit differs in rows of the most bits that are allowed.
fn hamming_longest_rows(device: &Device, scale: &Scale) -> Verdict {
    let shape = [17, scale.limit() / 16 - 1];
    let (mut x, zeros) = (filled(device, -1i8, &shape)?, filled(device, 0i8, &[1, shape[1]])?);
    set(&mut x, shape[0] * shape[1] - 1, 0i8)?;
    let bits = 8 * shape[1] as i32;
    assert_holds(&hamming_rows(&x, &zeros)?, bits, &[(16, bits - 8)])?;
    Ok(assert_holds(&hamming_pairs(&zeros, &x)?, bits, &[(16, bits - 8)])?)
}

fn hamming_all_pairs(device: &Device, scale: &Scale) -> Verdict {
    let (m, n) = (scale.side + 3, scale.side + 1);
    // Codes of the first half of the bits against codes of the second, so that distances add up.
    let [x, y] = [(m, 0), (n, 32)].map(|(len, shift)| {
        let codes: Vec<_> = (0..len as u64).map(|number| number << shift).collect();
        tensor(device, &codes, &[len, 1])
    });
    let mut distances = hamming_pairs(x?, y?)?;
    let ones: Vec<_> = (0..m as u32).map(|number| number.count_ones() as i32).collect();
    broadcast_in_place(BinaryOp::Subtract, &mut distances, &tensor(device, &ones, &[m, 1])?)?;
    assert_eq!(differences(&distances, &vector(device, &ones[..n])?)?, 0);
    Ok(())
}

/// A single launch's total passes the limit here.
fn one_distance(device: &Device, scale: &Scale) -> Verdict {
    for dtype in [DType::I8, DType::I64] {
        let (zeros, mut ones) =
            (constant_row(device, scale, dtype, 0)?, constant_row(device, scale, dtype, 0)?);
        broadcast_in_place(BinaryOp::Subtract, &mut ones, 1)?;
        let (x, y) = (
            zeros.broadcast_to(&scale.repeated_rows())?,
            ones.broadcast_to(&scale.repeated_rows())?,
        );
        assert_eq!(hamming(&x, &y)?.to_scalar::<i64>()? as usize, 8 * dtype.size() * x.len());
    }
    Ok(())
}
