//! The three forms of Hamming distance.

mod large;
mod refusals;
mod sanitizer;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::{tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    Device, Tensor, hamming, hamming_into, hamming_pairs, hamming_pairs_into, hamming_rows,
    hamming_rows_into,
};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "hamming",
    trials,
    forms: FORMS,
    outputs: &[
        (|x, out| hamming_into(x, x, out), &[]),
        (|x, out| hamming_rows_into(x, x, out), &[2]),
        (|x, out| hamming_pairs_into(x, x, out), &[2, 2]),
    ],
    long_input: Some(reaches_the_end),
    absurd: refusals::ABSURD,
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
    ..Suite::EMPTY
};

const FORMS: &[Form] = &[
    Form {
        name: "hamming",
        call: |x, y| hamming(x, y),
        into: Some(|x, y, out| hamming_into(x, y, out)),
    },
    Form {
        name: "hamming_rows",
        call: |x, y| hamming_rows(x, y),
        into: Some(|x, y, out| hamming_rows_into(x, y, out)),
    },
    Form {
        name: "hamming_pairs",
        call: |x, y| hamming_pairs(x, y),
        into: Some(|x, y, out| hamming_pairs_into(x, y, out)),
    },
];

fn trials() -> Vec<Trial> {
    let mut trials = on_each(
        Target::ALL,
        "hamming",
        named![pairs_of_codes_in_several_tiles, a_long_row_is_summed_from_its_segments],
    );
    // Random cases are too small for the kernels that this reaches.
    let targets = [Target::Cpu, Target::Cramped, Target::Gpu];
    trials.extend(on_each(&targets, "hamming", named![one_code_against_many_of_an_odd_length]));
    trials.extend(on_each(&[Target::Cpu], "hamming", named![the_twins_last_tile_may_be_partial]));
    trials.extend(refusals::trials());
    trials
}

fn reaches_the_end(x: &Tensor, last: i64) -> Verdict {
    let (earlier, later) = (x.slice(0, ..last as usize, 1)?, x.slice(0, 1.., 1)?);
    assert_eq!(hamming(&earlier, &later)?.to_scalar::<i64>()?, 2);
    Ok(())
}

/// Random cases seldom put the barriers to work: here a tile is filled again, and the last one leaves
/// threads idle.
fn pairs_of_codes_in_several_tiles(device: &Device) -> Verdict {
    let (mut rng, m) = (fastrand::Rng::with_seed(1), 61);
    for (bytes, n) in [(64, 131), (77, 131), (4, 136), (7, 136), (32, 136), (48, 40)] {
        let [x, y] = [m, n].map(|rows| (0..rows * bytes).map(|_| rng.u8(..)).collect::<Vec<_>>());
        let expected: Vec<i32> =
            x.chunks(bytes).flat_map(|x| y.chunks(bytes).map(move |y| distance(x, y))).collect();
        let found =
            hamming_pairs(tensor(device, &x, &[m, bytes])?, tensor(device, &y, &[n, bytes])?)?;
        assert!(found.to_vec::<i32>()? == expected, "codes of {bytes} bytes");
    }
    Ok(())
}

/// The codes of `y` are more than the twin keeps in the cache at once.
fn the_twins_last_tile_may_be_partial(device: &Device) -> Verdict {
    let (mut rng, [m, n], bytes) = (fastrand::Rng::with_seed(1), [3, 70], 2048);
    let [x, y] = [m, n].map(|rows| (0..rows * bytes).map(|_| rng.u8(..)).collect::<Vec<_>>());
    let expected: Vec<i32> =
        x.chunks(bytes).flat_map(|x| y.chunks(bytes).map(move |y| distance(x, y))).collect();
    let found = hamming_pairs(tensor(device, &x, &[m, bytes])?, tensor(device, &y, &[n, bytes])?)?;
    assert_eq!(found.to_vec::<i32>()?, expected);
    Ok(())
}

/// Several teams add to the one distance, which must be cleared first.
fn a_long_row_is_summed_from_its_segments(device: &Device) -> Verdict {
    const BYTES: usize = 8192;
    let (x, y) =
        (tensor(device, &[7u8; BYTES], &[1, BYTES])?, tensor(device, &[1u8; BYTES], &[1, BYTES])?);
    let (mut used, expected) = (tensor(device, &[-5], &[1])?, [2 * BYTES as i32]);
    hamming_rows_into(&x, &y, &mut used)?;
    assert_eq!(used.to_vec::<i32>()?, expected);
    assert_eq!(hamming_rows(&x, &y)?.to_vec::<i32>()?, expected);
    Ok(())
}

fn one_code_against_many_of_an_odd_length(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    let (total, fewest_rows) =
        if device.to_string().starts_with("cuda") { (5 << 20, 17_001) } else { (120 << 10, 1) };
    let lengths = [17, 16, 21, 32, 20, 33, 111, 129, 241, 2047, 1, 3, 4, 6, 8, 9, 12, 15];
    for (case, bytes) in lengths.into_iter().enumerate() {
        let total = if bytes < 16 && total < 1 << 20 { 3000 * bytes } else { total };
        let (rows, offset) = (fewest_rows.max(total / bytes), case % 4 / 3 * case);
        let all: Vec<_> = (0..offset + rows * bytes).map(|_| rng.u8(..)).collect();
        // A code and its complement give the largest counts.
        let query: Vec<_> = all[offset..][..bytes].iter().map(|byte| !byte).collect();
        let expected: Vec<_> =
            all[offset..].chunks(bytes).map(|code| distance(code, &query)).collect();

        let (all, query) = (vector(device, &all)?, vector(device, &query)?);
        let codes = all.slice(0, offset.., 1)?.reshape(&[rows, bytes])?;
        for found in [hamming_rows(&query, &codes)?, hamming_rows(&codes, &query)?] {
            assert!(found.to_vec::<i32>()? == expected, "codes of {bytes} bytes");
        }
    }
    Ok(())
}

fn distance(x: &[u8], y: &[u8]) -> i32 {
    x.iter().zip(y).map(|(x, y)| (x ^ y).count_ones() as i32).sum()
}
