//! `take` and `take_along_axis`, which run `gather_nd`'s kernels.

use crate::every_op::Form;
use crate::large::{Scale, assert_holds};
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use twinops::{Device, take, take_along_axis};

inventory::submit!(Suite {
    name: "take",
    trials: || on_each(Target::ALL, "take", named![indices_of_any_int_dtype, bad_indices]),
    forms: &[
        Form { name: "take", call: |x, y| take(x, y.slice(0, ..1, 1)?, 1), into: None },
        Form { name: "take_along_axis", call: |x, y| take_along_axis(x, y, 0), into: None },
    ],
    foreign_bools: &[("columns", |x| take(x, vector(x.device(), &[5, 1])?, 1))],
    large: named![every_index],
    ..Suite::EMPTY
});

fn indices_of_any_int_dtype(device: &Device) -> Verdict {
    let data = tensor(device, &[10, 11, 12, 20, 21, 22], &[2, 3])?;
    assert_eq!(take(&data, vector(device, &[-1i8, 0])?, 1)?.to_vec::<i32>()?, [12, 10, 22, 20]);
    assert_eq!(take(&data, tensor(device, &[1u64], &[])?, 0)?.to_vec::<i32>()?, [20, 21, 22]);
    let rows = tensor(device, &[1u32, 0, 1], &[1, 3])?;
    assert_eq!(take_along_axis(&data, rows, 0)?.to_vec::<i32>()?, [20, 11, 22]);
    Ok(())
}

fn bad_indices(device: &Device) -> Verdict {
    let data = tensor(device, &[0; 6], &[2, 3])?;
    assert_refused(
        take(&data, vector(device, &[0, 3])?, 1),
        "index_out_of_bounds",
        "take: index 3 at position [1]",
    );
    assert_refused(
        take(&data, vector(device, &[u64::MAX])?, 1),
        "index_out_of_bounds",
        "at position [0]",
    );
    assert_refused(take(&data, vector(device, &[0.0])?, 1), "invalid_argument", "ints, not f64");
    assert_refused(
        take_along_axis(&data, vector(device, &[0])?, 1),
        "shape_mismatch",
        "[2, 3] and [1]",
    );
    assert_works(device)
}

fn every_index(device: &Device, scale: &Scale) -> Verdict {
    let picked = take(vector(device, &[10u8, 20])?, scale.marked(device, 0, -1)?, 0)?;
    Ok(assert_holds(&picked, 10u8, &scale.marks().map(|position| (position, 20)))?)
}
