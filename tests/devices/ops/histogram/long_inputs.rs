//! Inputs that random cases are seldom long enough to be: past a narrow counter, or with several
//! samples for each of very many bins.

use crate::support::vector;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{Device, Element, HistogramOptions, Result, Tensor, histogram};

pub fn trials() -> Vec<Trial> {
    let counting = [Target::Cpu, Target::Narrow, Target::Gpu];
    let packed = named![crowded_bins_count_past_16_bits, zeros_and_outliers_among_many_bins];
    let mut trials = on_each(&counting, "histogram", packed);
    trials.extend([(Target::Cramped, 5000), (Target::Gpu, 500_000)].map(|(target, bins)| {
        target.trial("histogram::many_full_bins", 0, move |device| many_full_bins(device, bins))
    }));
    let partitioned = named![a_partition_ends_anywhere_in_a_tile];
    trials.extend(on_each(&[Target::Cramped], "histogram", partitioned));
    trials
}

fn crowded_bins_count_past_16_bits(device: &Device) -> Verdict {
    const BINS: usize = 1 << 16;
    const ROUNDS: usize = 70_000;
    let values = [6u16, 7, 7].repeat(ROUNDS);
    let floats: Vec<_> = values.iter().copied().map(f32::from).collect();
    for x in [vector(device, &values)?, vector(device, &floats)?] {
        let counts = histogram(&x, HistogramOptions::new(BINS).range(0.0, BINS as f64))?.counts;
        let counts = counts.to_vec::<i64>()?.into_iter().map(|count| count as usize);
        let filled: Vec<_> = counts.enumerate().filter(|&(_, count)| count != 0).collect();
        assert_eq!(filled, [(6, ROUNDS), (7, 2 * ROUNDS)], "{}", x.dtype());
    }
    Ok(())
}

fn zeros_and_outliers_among_many_bins(device: &Device) -> Verdict {
    const BINS: usize = 60_001;
    const ROUNDS: i64 = 12_001;
    let round = [0.0, -1.0, 1.5, 0.5, 1e9, f32::NAN, BINS as f32];
    let x = vector(device, &round.repeat(ROUNDS as usize))?;
    let counts = histogram(&x, HistogramOptions::new(BINS).range(0.0, BINS as f64))?.counts;
    let counts = counts.to_vec::<i64>()?.into_iter().enumerate();
    let filled: Vec<_> = counts.filter(|&(_, count)| count != 0).collect();
    assert_eq!(filled, [(0, 2 * ROUNDS), (1, ROUNDS), (BINS - 1, ROUNDS)]);
    Ok(())
}

fn many_full_bins(device: &Device, bins: usize) -> Verdict {
    let (mut rng, len, top) = (fastrand::Rng::with_seed(1), 9 * bins + 3, bins as u32);
    let uniform: Vec<_> = (0..len).map(|_| rng.u32(..top + 9)).collect();
    let skewed: Vec<_> = uniform.iter().map(|&value| value >> rng.u32(..20)).collect();
    let sorted: Vec<_> = (0..len as u32).map(|position| position / 9).collect();
    let options = HistogramOptions::new(bins).range(0.0, top.into());
    for values in [uniform, skewed, sorted, vec![top / 3; len]] {
        let mut expected = vec![0i64; bins];
        for &value in values[1..].iter().filter(|&&value| value <= top) {
            expected[value.min(top - 1) as usize] += 1;
        }
        let inputs = [
            converted(device, &values, |value| value)?,
            converted(device, &values, |value| value as i32)?,
            converted(device, &values, |value| value as f32)?,
            converted(device, &values, u64::from)?,
            converted(device, &values, i64::from)?,
            converted(device, &values, f64::from)?,
        ];
        for x in inputs {
            let counts = histogram(x.slice(0, 1.., 1)?, options)?.counts.to_vec::<i64>()?;
            let wrong = counts.iter().zip(&expected).position(|(found, wanted)| found != wanted);
            assert_eq!(wrong, None, "the first wrong bin of {}", x.dtype());
        }
    }
    Ok(())
}

fn converted<T: Element>(device: &Device, values: &[u32], convert: fn(u32) -> T) -> Result<Tensor> {
    vector(device, &values.iter().copied().map(convert).collect::<Vec<_>>())
}

/// A last tile that leaves threads idle must still bring them to its barriers.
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
