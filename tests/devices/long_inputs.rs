//! Inputs that random cases are seldom long enough to be: past one launch, past a narrow counter, or
//! with several samples for each of very many bins.

use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, DType, Device, Element, HistogramOptions, Result, Tensor, broadcast_in_place,
    confusion_matrix, gather_nd, hamming, histogram,
};

pub fn trials() -> Vec<Trial> {
    let trial = |(target, len): (Target, usize)| {
        target.trial("long_inputs::every_op_reaches_the_end", 0, move |device| {
            every_op_reaches_the_end(device, len)
        })
    };
    let counting = [Target::Cpu, Target::Narrow, Target::Gpu];
    let mut trials = on_each(&counting, "long_inputs", named![crowded_bins_count_past_16_bits]);
    trials.extend([(Target::Tiny, (1 << 15) + 77), (Target::Gpu, (1 << 32) + 77)].map(trial));
    trials.extend([(Target::Cramped, 5000), (Target::Gpu, 500_000)].map(|(target, bins)| {
        target.trial("long_inputs::many_full_bins", 0, move |device| many_full_bins(device, bins))
    }));
    trials
}

fn every_op_reaches_the_end(device: &Device, len: usize) -> Verdict {
    let (mut x, last) = (Tensor::zeros(device, DType::U8, &[len])?, len as i64 - 1);
    broadcast_in_place(BinaryOp::Add, &mut x, 1)?;
    broadcast_in_place(BinaryOp::Add, x.view_mut().slice(0, len - 1.., 1)?, 1)?;

    assert_eq!(histogram(&x, 2)?.counts.to_vec::<i64>()?, [last, 1]);
    assert_eq!(confusion_matrix(&x, &x, 3)?.to_vec::<i64>()?, [0, 0, 0, 0, last, 0, 0, 0, 1]);
    assert_refused(confusion_matrix(&x, &x, 2), "label_out_of_range", &format!("[{last}]"));
    let (earlier, later) = (x.slice(0, ..len - 1, 1)?, x.slice(0, 1.., 1)?);
    assert_eq!(hamming(&earlier, &later)?.to_scalar::<i64>()?, 2);
    let indices = tensor(device, &[last, last - 1, -1], &[3, 1])?;
    assert_eq!(gather_nd(&x, &indices, 0)?.to_vec::<u8>()?, [2, 1, 2]);
    Ok(())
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

fn many_full_bins(device: &Device, bins: usize) -> Verdict {
    let (mut rng, len, top) = (fastrand::Rng::with_seed(1), 9 * bins + 3, bins as u32);
    let uniform: Vec<_> = (0..len).map(|_| rng.u32(..top + 9)).collect();
    let skewed: Vec<_> = uniform.iter().map(|&value| value >> rng.u32(..20)).collect();
    let sorted: Vec<_> = (0..len as u32).map(|position| position / 9).collect();
    let options = HistogramOptions::new(bins).range(0.0, top.into());
    for values in [uniform, skewed, sorted] {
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
