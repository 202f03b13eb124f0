//! `gather_nd`

mod large;
mod refusals;
mod sanitizer;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::tensor;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{Device, Result, Tensor, View, defer_checks, gather_nd, gather_nd_into};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "gather",
    trials,
    forms: FORMS,
    jobs: &[("deferred checks", |x, y| defer_checks(|| gather_nd(x, y.slice(1, ..2, 1)?, 0)))],
    outputs: &[(|x, out| gather_nd_into(x, x, 0, out), &[2])],
    foreign_bools: &[
        ("rows", |x| gather_nd(x, tensor(x.device(), &[1, 0], &[2, 1])?, 0)),
        ("elements", |x| gather_nd(x, tensor(x.device(), &[1, 0, 2, 3, 0, 5], &[3, 2])?, 0)),
    ],
    long_input: Some(reaches_the_end),
    absurd: refusals::ABSURD,
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
};

const FORMS: &[Form] = &[
    Form {
        name: "gather_nd of rows",
        call: |x, y| gather_nd(x, y.slice(1, ..1, 1)?, 0),
        into: Some(|x, y, out| gather_nd_into(x, y.slice(1, ..1, 1)?, 0, out)),
    },
    Form {
        name: "gather_nd of elements",
        call: |x, y| gather_nd(x, as_tuples(y)?, 1),
        into: Some(|x, y, out| gather_nd_into(x, as_tuples(y)?, 1, out)),
    },
];

fn trials() -> Vec<Trial> {
    let mut trials = on_each(
        Target::ALL,
        "gather",
        named![odd_rows_at_every_alignment, odd_rows_with_gaps_between_them],
    );
    trials.extend(refusals::trials());
    trials
}

/// The bytes beside the output must stay as they are.
fn odd_rows_at_every_alignment(device: &Device) -> Verdict {
    const ROWS: usize = 19;
    let mut rng = fastrand::Rng::with_seed(1);
    for (offset, width) in (31..50).chain([257, 2063]).enumerate() {
        let table: Vec<_> = (0..ROWS * width).map(|_| rng.u8(..)).collect();
        let picks: Vec<_> = (0..ROWS as i32).rev().collect();
        let mut expected = vec![7; offset];
        expected.extend(table.chunks(width).rev().flatten().chain(&[7; 16]));

        let mut buffer = tensor(device, &vec![7u8; expected.len()], &[expected.len()])?;
        let out = buffer.view_mut().slice(0, offset..offset + table.len(), 1)?;
        let (table, picks) =
            (tensor(device, &table, &[ROWS, width])?, tensor(device, &picks, &[ROWS, 1])?);
        gather_nd_into(table, picks, 0, out.reshape(&[ROWS, width])?)?;
        assert!(buffer.to_vec::<u8>()? == expected, "rows of {width} bytes");
    }
    Ok(())
}

/// No two rows meet in the output.
fn odd_rows_with_gaps_between_them(device: &Device) -> Verdict {
    let (rows, width) = (19, 37);
    let table: Vec<_> = (0..rows * width).map(|place| place as u8).collect();
    let picks: Vec<_> = (0..rows as i32).collect();
    let mut buffer = tensor(device, &vec![7u8; rows * (width + 2)], &[rows, width + 2])?;
    let out = buffer.view_mut().slice(1, ..width, 1)?;
    gather_nd_into(
        tensor(device, &table, &[rows, width])?,
        tensor(device, &picks, &[rows, 1])?,
        0,
        out,
    )?;
    let expected: Vec<_> = table.chunks(width).flat_map(|row| [row, &[7; 2]].concat()).collect();
    assert_eq!(buffer.to_vec::<u8>()?, expected);
    Ok(())
}

fn as_tuples(matrix: &Tensor) -> Result<View<'_>> {
    matrix.reshape(&[matrix.shape(), &[1]].concat())
}

fn reaches_the_end(x: &Tensor, last: i64) -> Verdict {
    let indices = tensor(x.device(), &[last, last - 1, -1], &[3, 1])?;
    assert_eq!(gather_nd(x, &indices, 0)?.to_vec::<u8>()?, [2, 1, 2]);
    Ok(())
}
