//! Kernels that stage tiles in shared memory, where random cases seldom put their barriers to work:
//! a tile that is filled again, and a last tile that leaves threads idle.

use crate::support::{tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{Device, HistogramOptions, hamming_pairs, histogram};

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(Target::ALL, "tiles", named![pairs_of_codes_longer_than_a_tile]);
    trials.extend(on_each(
        &[Target::Cramped],
        "tiles",
        named![a_partition_ends_anywhere_in_a_tile],
    ));
    trials
}

fn pairs_of_codes_longer_than_a_tile(device: &Device) -> Verdict {
    let (mut rng, [m, n]) = (fastrand::Rng::with_seed(1), [61, 131]);
    for bytes in [64, 77] {
        let [x, y] = [m, n].map(|rows| (0..rows * bytes).map(|_| rng.u8(..)).collect::<Vec<_>>());
        let distance =
            |x: &[u8], y: &[u8]| x.iter().zip(y).map(|(x, y)| (x ^ y).count_ones() as i32).sum();
        let expected: Vec<i32> =
            x.chunks(bytes).flat_map(|x| y.chunks(bytes).map(move |y| distance(x, y))).collect();
        let found =
            hamming_pairs(tensor(device, &x, &[m, bytes])?, tensor(device, &y, &[n, bytes])?)?;
        assert!(found.to_vec::<i32>()? == expected, "codes of {bytes} bytes");
    }
    Ok(())
}

fn a_partition_ends_anywhere_in_a_tile(device: &Device) -> Verdict {
    const BINS: usize = 5000;
    let options = HistogramOptions::new(BINS).range(0.0, BINS as f64);
    for len in (9 * BINS..).step_by(101).take(21) {
        let values: Vec<_> = (0..len).map(|position| (position * 7 % BINS) as u32).collect();
        let mut expected = vec![0i64; BINS];
        values.iter().for_each(|&value| expected[value as usize] += 1);
        let counts = histogram(vector(device, &values)?, options)?.counts;
        assert!(counts.to_vec::<i64>()? == expected, "{len} values");
    }
    Ok(())
}
