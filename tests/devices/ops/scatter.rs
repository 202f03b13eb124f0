//! `scatter_nd` and `index_add`

use crate::data_errors::error_of;
use crate::every_op::Form;
use crate::large::{Scale, assert_holds};
use crate::sanitizer::Bench;
use crate::sanitizer::number_dtypes;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    DType, Device, Result, ScatterReduction, SimulatorOptions, gather_nd, index_add,
    index_add_in_place, scatter_nd, scatter_nd_in_place,
};

inventory::submit!(Suite {
    name: "scatter",
    trials,
    forms: &[
        Form {
            name: "scatter_nd",
            call: |x, y| scatter_nd(x, y.slice(1, ..1, 1)?, y, ScatterReduction::None),
            into: None
        },
        Form {
            name: "index_add",
            call: |x, y| index_add(x, 1, y.slice(0, ..1, 1)?.reshape(&y.shape()[1..])?, y),
            into: None,
        },
    ],
    jobs: &[("scatters in place", |x, y| {
        let mut data = x.to_contiguous()?;
        scatter_nd_in_place(&mut data, y.slice(1, ..1, 1)?, y, ScatterReduction::Max)?;
        index_add_in_place(&mut data, 1, y.slice(0, ..1, 1)?.reshape(&y.shape()[1..])?, y)?;
        Ok(data)
    })],
    foreign_bools: &[("added", |x| index_add(
        x,
        0,
        vector(x.device(), &[1, 1])?,
        x.slice(0, ..2, 1)?
    ))],
    absurd: named![countless_tuples],
    large: named![far_elements_and_long_slices],
    sanitizer: &[("scatter", &["scatter_"], scatters)],
    ..Suite::EMPTY
});

fn trials() -> Vec<Trial> {
    let tests = named![
        each_reduction,
        the_last_of_many_updates_wins,
        a_bad_index_changes_nothing,
        bad_arguments
    ];
    let mut trials = on_each(Target::ALL, "scatter", tests);
    trials.push(Trial::test(
        "sim::scatter::each_part_starts_from_zeros",
        each_part_starts_from_zeros,
    ));
    trials
}

fn each_reduction(device: &Device) -> Verdict {
    let data = vector(device, &[5.0f32, 0.0, 7.0, 1.0])?;
    let indices = tensor(device, &[0, 1, 0, -1, 3], &[5, 1])?;
    let updates = vector(device, &[9.0f32, -0.0, 2.0, f32::NAN, 4.0])?;
    for (reduction, expected) in [
        (ScatterReduction::None, [2.0, -0.0, 7.0, 4.0]),
        (ScatterReduction::Add, [16.0, 0.0, 7.0, f32::NAN]),
        (ScatterReduction::Min, [2.0, -0.0, 7.0, f32::NAN]),
        (ScatterReduction::Max, [9.0, 0.0, 7.0, f32::NAN]),
    ] {
        let found = scatter_nd(&data, &indices, &updates, reduction)?;
        assert_eq!(
            found.to_bytes()?,
            expected.map(f32::to_le_bytes).as_flattened(),
            "{reduction:?}"
        );
    }
    Ok(())
}

/// Several blocks contend for each element.
fn the_last_of_many_updates_wins(device: &Device) -> Verdict {
    const LEN: usize = 2000;
    let (mut rng, mut expected) = (fastrand::Rng::with_seed(1), [-1; 7]);
    let data = vector(device, &expected)?;
    let indices: Vec<_> = (0..LEN).map(|_| rng.u8(..7)).collect();
    let updates = Vec::from_iter(0..LEN as i32);
    indices.iter().zip(&updates).for_each(|(&at, &update)| expected[usize::from(at)] = update);
    let (indices, updates) = (tensor(device, &indices, &[LEN, 1])?, vector(device, &updates)?);
    assert_eq!(
        scatter_nd(data, indices, updates, ScatterReduction::None)?.to_vec::<i32>()?,
        expected
    );
    Ok(())
}

/// A group too large for one job adds to a ledger, which serves each part of a long slice in turn.
fn each_part_starts_from_zeros() -> Verdict {
    const REACH: usize = 1 << 10;
    let device = &Device::simulator(SimulatorOptions::tiny().launch_reach(REACH))?;
    let (data, indices) =
        (tensor(device, &[1; REACH + 4], &[1, REACH + 4])?, vector(device, &[0; 260])?);
    let sums = index_add(data, 0, indices, vector(device, &[2])?)?;
    assert!(sums.to_vec::<i32>()? == [521; REACH + 4]);
    Ok(())
}

fn a_bad_index_changes_nothing(device: &Device) -> Verdict {
    let (mut data, updates) = (vector(device, &[1, 2, 3])?, vector(device, &[9; 3])?);
    let indices = tensor(device, &[0, 3, -4], &[3, 1])?;
    let error = error_of(device, || scatter_nd(&data, &indices, &updates, ScatterReduction::Add))?;
    let in_gather = gather_nd(&data, &indices, 0).unwrap_err().to_string();
    assert_eq!(error.to_string(), in_gather.replace("gather_nd", "scatter_nd"));
    assert!(scatter_nd_in_place(&mut data, &indices, &updates, ScatterReduction::None).is_err());
    assert!(index_add_in_place(&mut data, 0, indices.reshape(&[3])?, &updates).is_err());
    assert_eq!(data.to_vec::<i32>()?, [1, 2, 3]);
    Ok(())
}

fn bad_arguments(device: &Device) -> Verdict {
    let (data, indices) = (vector(device, &[1, 2, 3])?, vector(device, &[0, 1])?);
    assert_refused(index_add(&data, 0, &indices, &data), "shape_mismatch", "[3] and [2]");
    assert_refused(index_add(&data, 1, &indices, &indices), "invalid_argument", "no axis 1");
    assert_refused(
        index_add(&data, 0, &indices, vector(device, &[1.0])?),
        "invalid_argument",
        "i32, as the data is, not f64",
    );
    assert_refused(
        scatter_nd(&data, &indices, &data, ScatterReduction::None),
        "shape_mismatch",
        "tuples no longer",
    );
    Ok(())
}

fn countless_tuples(device: &Device) -> Verdict {
    let zero = vector(device, &[0])?;
    assert_refused(
        index_add(&zero, 0, zero.broadcast_to(&[1 << 40])?, &zero),
        "invalid_argument",
        "past the limit",
    );
    assert_works(device)
}

fn far_elements_and_long_slices(device: &Device, scale: &Scale) -> Verdict {
    let (mut data, one) =
        (crate::large::filled(device, 1u8, &[scale.len()])?, vector(device, &[1u8])?);
    index_add_in_place(
        &mut data,
        0,
        vector(device, &scale.marks().map(|mark| mark as i64))?,
        &one,
    )?;
    index_add_in_place(
        data.view_mut().reshape(&[1, scale.len()])?,
        0,
        vector(device, &[0, 0])?,
        &one,
    )?;
    Ok(assert_holds(&data, 3u8, &scale.marks().map(|position| (position, 4)))?)
}

/// Few slices make large groups, and many need the hash table.
fn scatters(bench: &mut Bench<'_>) -> Result<()> {
    let cases = number_dtypes().map(|dtype| (dtype, 2)).chain([(DType::F32, 5000)]);
    for (dtype, slices) in cases {
        let (data, updates) =
            (bench.random(dtype, &[slices, 5], 9)?, bench.random(dtype, &[601, 5], 9)?);
        let indices = bench.random(DType::I32, &[601, 1], slices)?;
        for reduction in [ScatterReduction::Add, ScatterReduction::Max] {
            bench.keep(&scatter_nd(&data, &indices, &updates, reduction)?)?;
        }
    }
    Ok(())
}
