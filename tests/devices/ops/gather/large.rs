//! More data, slices and tuples than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, set};
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Verdict, named};
use twinops::{Device, Tensor, gather_nd};

pub const TESTS: &[LargeTest] = named![gather_data_and_slices, gather_tuples];

fn gather_data_and_slices(device: &Device, scale: &Scale) -> Verdict {
    let (data, limit) = (scale.marked(device, 1u8, 2)?, scale.limit() as i64);
    let indices =
        tensor(device, &[limit, limit + 1, -1, limit / 2, -(scale.len() as i64)], &[5, 1])?;
    assert_eq!(gather_nd(&data, &indices, 0)?.to_vec::<u8>()?, [2, 1, 2, 2, 1]);
    // With `i32` indices, whose product with the stride is what passes the limit.
    let table = data.slice(0, 77.., 1)?.reshape(&[scale.side; 2])?;
    let pairs = tensor(device, &[-1, -1, -1, -2], &[2, 2])?;
    assert_eq!(gather_nd(&table, &pairs, 0)?.to_vec::<u8>()?, [2, 1]);

    let whole = gather_nd(data.reshape(&[1, scale.len()])?, vector(device, &[0])?, 0)?;
    Ok(assert_holds(&whole, 1u8, &scale.marks().map(|position| (position, 2)))?)
}

fn gather_tuples(device: &Device, scale: &Scale) -> Verdict {
    let (data, mut indices) = (vector(device, &[10u8, 20])?, scale.marked(device, 0, -1)?);
    let gather = |indices: &Tensor| gather_nd(&data, indices.reshape(&[scale.len(), 1])?, 0);
    assert_holds(&gather(&indices)?, 10u8, &scale.marks().map(|position| (position, 20)))?;
    set(&mut indices, scale.limit() + 1, 2)?;
    assert_refused(gather(&indices), "index_out_of_bounds", &format!("[{}, 0]", scale.limit() + 1));
    Ok(())
}
