//! The fused argmax, on scores whose answer is known by construction.

use super::counts;
use crate::support::tensor;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{ConfusionAccumulator, ConfusionOptions, Device, Element, Tensor, bf16, f16};

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(Target::ALL, "evaluation", named![each_kernel_finds_the_argmax]);
    let where_threads_loop = &[Target::Cpu, Target::Narrow, Target::Cramped, Target::Gpu];
    trials.extend(on_each(where_threads_loop, "evaluation", named![long_batches_take_many_turns]));
    let quick = &[Target::Cpu, Target::Gpu];
    trials.extend(on_each(quick, "evaluation", named![millions_of_samples_are_counted]));
    trials
}

/// Counts `[images, classes, pixels]` scores. Each class in turn holds the first maximum, with a
/// later tie for most samples. A twin of the batch with one bad label must then count nothing.
fn check<T: Element>(device: &Device, shape: [usize; 3], of: fn(f32) -> T) -> Verdict {
    let [images, classes, pixels] = shape;
    let mut rng = fastrand::Rng::with_seed(classes as u64);
    let mut scores = vec![of(-3.0); images * classes * pixels];
    let (mut labels, mut expected) = (Vec::new(), vec![0; classes * classes]);
    for sample in 0..images * pixels {
        let (first, label) = (sample % classes, rng.usize(..=classes));
        let ties = [[-1.0, -1.0], [-0.0, 0.0], [-f32::NAN, f32::NAN], [f32::NAN, f32::INFINITY]];
        let [best, tie] = ties[rng.usize(..ties.len())];
        let at = |class: usize| (sample / pixels * classes + class) * pixels + sample % pixels;
        scores[at(rng.usize(first..classes))] = of(tie);
        scores[at(first)] = of(best);
        labels.push(if label < classes { label as i64 } else { -100 });
        expected.get_mut(label * classes + first).into_iter().for_each(|count| *count += 1);
    }
    let options = ConfusionOptions::new().classes(classes).ignore_label(-100);
    let mut totals = ConfusionAccumulator::new(device, options)?;
    let scores = tensor(device, &scores, &shape)?;
    totals.update_scores(tensor(device, &labels, &[images, pixels])?, &scores, 1)?;

    labels[images * pixels - 1] = 1 << 32;
    let bad = Tensor::from_vec(labels, &[images, pixels])?.to_device(device)?;
    let error = totals.update_scores(&bad, &scores, 1).and_then(|()| counts(&totals)).err();
    let place = format!("{:?} of the labels of batch 1", [images - 1, pixels - 1]);
    assert!(error.as_ref().is_some_and(|error| error.to_string().contains(&place)), "{error:?}");
    assert!(counts(&totals)? == expected, "{} {shape:?}", T::DTYPE);
    Ok(())
}

fn check_floats(device: &Device, shapes: &[[usize; 3]]) -> Verdict {
    shapes.iter().try_for_each(|&shape| {
        check(device, shape, f16::from_f32)?;
        check(device, shape, bf16::from_f32)?;
        check(device, shape, f32::from)
    })
}

fn each_kernel_finds_the_argmax(device: &Device) -> Verdict {
    let planes = [[2, 2, 64], [3, 19, 35], [1, 150, 156]];
    let rows = [[100, 2, 1], [150, 19, 1], [70, 32, 1], [101, 100, 1], [203, 203, 1]];
    check_floats(device, &planes)?;
    check_floats(device, &rows)?;
    check(device, [50, 7, 3], f64::from)
}

fn long_batches_take_many_turns(device: &Device) -> Verdict {
    check_floats(device, &[[3, 2, 6001], [12_345, 3, 1], [3000, 21, 1], [40, 1001, 1]])
}

fn millions_of_samples_are_counted(device: &Device) -> Verdict {
    check(device, [1, 2, (1 << 21) + 1001], f32::from)?;
    check(device, [140_001, 10, 1], f16::from_f32)
}
