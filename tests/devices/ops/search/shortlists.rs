//! The corners of a GPU search's stages, against the twin.

use crate::support::tensor;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{Device, SimulatorOptions, hamming_search};

pub fn trials() -> Vec<Trial> {
    let tests = named![
        every_filter_finds_the_nearest,
        an_overflowing_shortlist_loses_nothing,
        a_bound_that_is_too_tight_loses_nothing
    ];
    let mut trials = on_each(Target::CARDS, "search", tests);
    trials.extend(on_each(&[Target::Gpu], "search", named![a_survey_bounds_few_queries]));
    trials.push(Trial::test("sim_small::search::a_survey_bounds_few_queries", simulated_survey));
    trials
}

fn agrees(device: &Device, codes: &[u8], queries: &[u8], len: usize, k: usize) -> Verdict {
    let search = |device: &Device| -> twinops::Result<_> {
        let [codes, queries] =
            [codes, queries].map(|bytes| tensor(device, bytes, &[bytes.len() / len, len]));
        let nearest = hamming_search(codes?, queries?, k)?;
        Ok((nearest.distances.to_vec::<i32>()?, nearest.ids.to_vec::<i64>()?))
    };
    assert!(search(device)? == search(&Device::cpu())?, "codes of {len} bytes, k = {k}");
    Ok(())
}

fn every_filter_finds_the_nearest(device: &Device) -> Verdict {
    let mut random = fastrand::Rng::with_seed(1);
    for (len, queries) in [(3, 2), (5, 17), (13, 9), (48, 3), (128, 1), (130, 2), (272, 1)] {
        let mut bytes = |rows| (0..rows * len).map(|_| random.u8(..)).collect::<Vec<_>>();
        agrees(device, &bytes(2101), &bytes(queries), len, 17)?;
    }
    Ok(())
}

/// As the kernels' `Sample::row` places it.
fn sampled_row(position: u32, stride_bits: u32) -> usize {
    const GOLDEN: u32 = 0x9e37_79b9;
    ((position << stride_bits) + (position.wrapping_mul(GOLDEN) >> (32 - stride_bits))) as usize
}

/// Every row that a sample could take is far, and all the others are near.
fn an_overflowing_shortlist_loses_nothing(device: &Device) -> Verdict {
    const ROWS: usize = 20_000;
    let mut codes: Vec<_> = (0..ROWS).map(|row| [row as u8 | 1, 0, 0, 0, 0, 0, 0, 0]).collect();
    for stride_bits in 1..ROWS.ilog2() {
        let sample = 0..ROWS as u32 >> stride_bits;
        sample.for_each(|position| codes[sampled_row(position, stride_bits)] = [255; 8]);
    }
    agrees(device, codes.as_flattened(), &[0; 8], 8, 1)
}

/// Whatever the last sample's stride is, one of the queries finds its 30 nearest codes all in it.
fn a_bound_that_is_too_tight_loses_nothing(device: &Device) -> Verdict {
    let (mut codes, mut queries) = (vec![0; 8 * 20_000], Vec::new());
    for stride_bits in 2..8 {
        let query = u64::to_le_bytes(255 << (8 * stride_bits));
        for position in 30..60 {
            codes[8 * sampled_row(position, stride_bits)..][..8].copy_from_slice(&query);
        }
        queries.extend(query);
    }
    agrees(device, &codes, &queries, 8, 50)
}

fn survey_of(device: &Device, rows: usize) -> Verdict {
    let mut random = fastrand::Rng::with_seed(2);
    let mut bytes = |rows| (0..rows * 9).map(|_| random.u8(..)).collect::<Vec<_>>();
    agrees(device, &bytes(rows), &bytes(2), 9, 7)
}

fn a_survey_bounds_few_queries(device: &Device) -> Verdict {
    survey_of(device, 700_001)
}

/// A small card surveys fewer codes.
fn simulated_survey() -> Verdict {
    survey_of(&Device::simulator(SimulatorOptions::h100().multiprocessors(16))?, 40_001)
}
