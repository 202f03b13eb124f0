//! Seeded runs of random batches, in which each device must do as the twin does. The twin must in
//! turn equal a plain loop over the values that the batches were made from.

use super::counts;
use crate::target::{Target, Verdict};
use fastrand::Rng;
use libtest_mimic::Trial;
use twinops::{ConfusionAccumulator, ConfusionOptions, DType, Device, Result, Tensor, View};
use twinops::{bf16, f16};

const RUNS: u64 = 60;
const BATCHES: usize = 4;
/// About the most scores in a batch.
const BUDGET: usize = 8000;

pub fn trials() -> Vec<Trial> {
    let cards = [Target::H100, Target::Turing, Target::Tiny, Target::Narrow, Target::Gpu];
    let trial = |(seed, target): (u64, Target)| {
        let runs = if target == Target::Gpu { 5 * RUNS } else { RUNS };
        target.trial("evaluation::random_batches", seed, move |device| {
            (0..runs).try_for_each(|run| compare(device, seed << 32 | run))
        })
    };
    (0..).zip(cards).map(trial).collect()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// The bits of a value near `value`, and what they stand for.
fn element(dtype: DType, value: f64) -> (u64, f64) {
    let unused = 64 - 8 * dtype.size();
    let int = (value as i64) << unused;
    match dtype {
        DType::Bool => (int as u64 >> unused, f64::from(int != 0)),
        DType::F16 => (f16::from_f64(value).to_bits().into(), value),
        DType::BF16 => (bf16::from_f64(value).to_bits().into(), value),
        DType::F32 => ((value as f32).to_bits().into(), value),
        DType::F64 => (value.to_bits(), value),
        _ if dtype.is_signed_int() => (int as u64 >> unused, (int >> unused) as f64),
        // Halved from the top down, so that no two of the largest round to one float.
        _ if unused == 0 && int < 0 => (int as u64, 2f64.powi(64) / -value),
        _ => (int as u64 >> unused, (int as u64 >> unused) as f64),
    }
}

/// Values in row-major order, and how they are to lie in a buffer.
#[derive(Debug)]
struct Array {
    dtype: DType,
    shape: Vec<usize>,
    /// The axes as they are stored, outermost first.
    order: Vec<usize>,
    steps: Vec<isize>,
    offset: usize,
    padding: usize,
    stays_on_cpu: bool,
}

impl Array {
    fn draw(rng: &mut Rng, dtype: DType, shape: &[usize]) -> Self {
        let mut order: Vec<_> = (0..shape.len()).collect();
        let mut steps = vec![1; shape.len()];
        match rng.u32(..10) {
            0 => rng.shuffle(&mut order),
            1 => steps.fill_with(|| pick(rng, &[1, 1, -1, 2])),
            _ => {}
        }
        let (offset, padding) = (pick(rng, &[0, 0, 0, 1, 2, 7]), pick(rng, &[0, 0, 0, 0, 0, 1, 8]));
        let stays_on_cpu = rng.u32(..6) == 0;
        Self { dtype, shape: shape.to_vec(), order, steps, offset, padding, stays_on_cpu }
    }

    fn stored_shape(&self) -> Vec<usize> {
        let len = |&axis: &usize| self.shape[axis] * self.steps[axis].unsigned_abs();
        let mut shape: Vec<_> = self.order.iter().map(len).collect();
        shape.last_mut().into_iter().for_each(|len| *len += self.padding);
        shape
    }

    fn view<'a>(&self, buffer: &'a Tensor) -> Result<View<'a>> {
        let mut places: Vec<_> = (0..self.order.len()).collect();
        places.sort_by_key(|&place| self.order[place]);
        let stored = buffer.slice(0, self.offset.., 1)?.reshape(&self.stored_shape())?;
        self.steps.iter().enumerate().try_fold(stored.permute(&places)?, |view, (axis, &step)| {
            view.slice(axis, ..self.shape[axis] * step.unsigned_abs(), step)
        })
    }

    /// A CPU buffer whose view holds `values`, among bytes that would change the result.
    fn buffer(&self, values: &[f64]) -> Result<Tensor> {
        let (size, len) = (self.dtype.size(), self.stored_shape().iter().product::<usize>());
        let bytes = |&value| element(self.dtype, value).0.to_le_bytes().into_iter().take(size);
        let bytes: Vec<_> = values.iter().flat_map(bytes).collect();
        let numbers =
            Tensor::from_vec((0..(self.offset + len) as u32).collect(), &[self.offset + len])?;
        let mut buffer = vec![0x7f; numbers.len() * size];
        for (place, bytes) in self.view(&numbers)?.to_vec::<u32>()?.iter().zip(bytes.chunks(size)) {
            buffer[*place as usize * size..][..size].copy_from_slice(bytes);
        }
        Tensor::from_bytes(&buffer, self.dtype, numbers.shape())
    }
}

#[derive(Debug)]
struct Rules {
    classes: usize,
    ignored: Option<i16>,
    skips: bool,
}

impl Rules {
    fn options(&self) -> ConfusionOptions<'static> {
        let options = ConfusionOptions::from(self.classes).skip_out_of_range(self.skips);
        self.ignored.map_or(options, |label| options.ignore_label(label))
    }
}

struct Batch {
    arrays: [Array; 2],
    buffers: [Tensor; 2],
    class_axis: Option<usize>,
    /// The label and the prediction of each sample.
    pairs: Vec<[f64; 2]>,
}

impl Batch {
    fn draw(rng: &mut Rng, rules: &Rules) -> Result<Self> {
        use DType::*;
        let (classes, ints) =
            (rules.classes, [Bool, I8, I16, I32, I64, I64, U8, U8, U16, U32, U64]);
        let most = BUDGET / classes / pick(rng, &[1, 1, 4, 30]) + 1;
        let mut shape = vec![pick(rng, &[1, 2, 3]); pick(rng, &[0, 0, 1, 2])];
        let len = rng.usize(..=most).div_ceil(shape.iter().product());
        shape.push(len.next_multiple_of(pick(rng, &[1, 1, 8])));
        let samples = shape.iter().product();

        let classes_in = |rng: &mut Rng, dtype: DType, unusual: f64| {
            let reach = classes.min(if dtype.size() == 1 { 128 } else { classes });
            let mut values: Vec<_> = (0..samples).map(|_| rng.usize(..reach) as f64).collect();
            for _ in 0..pick(rng, &[0, 0, 0, 0, 1, 2]).min(samples) {
                values[rng.usize(..samples)] = pick(rng, &[-1.0, -128.0, classes as f64]);
            }
            let fits = element(dtype, unusual).1 == unusual;
            values.iter_mut().filter(|_| fits && rng.u32(..8) == 0).for_each(|v| *v = unusual);
            values
        };
        let dtype = pick(rng, &ints);
        let labels = Array::draw(rng, dtype, &shape);
        let label_values = classes_in(rng, dtype, rules.ignored.unwrap_or(0).into());

        let class_axis = (rng.u32(..4) > 0).then(|| shape.len() - pick(rng, &[0, 0, 1]));
        let (dtype, values, predictions): (_, _, Vec<f64>) = match class_axis {
            None => {
                let dtype = pick(rng, &ints);
                let values = classes_in(rng, dtype, 0.0);
                let seen = values.iter().map(|&value| element(dtype, value).1).collect();
                (dtype, values, seen)
            }
            Some(axis) => {
                let dtypes = pick(rng, &[DType::ALL, &[F16, BF16, F32], &[F16, BF16, F32]]);
                let (dtype, inner) = (pick(rng, dtypes), shape[axis..].iter().product());
                shape.insert(axis, classes);
                let scores = draw_scores(rng, dtype, samples * classes, classes);
                let argmax = |sample| argmax(dtype, &scores, sample, classes, inner) as f64;
                let predictions = (0..samples).map(argmax).collect();
                (dtype, scores, predictions)
            }
        };
        let others = Array::draw(rng, dtype, &shape);
        let seen_labels = label_values.iter().map(|&value| element(labels.dtype, value).1);
        Ok(Self {
            pairs: seen_labels.zip(predictions).map(Into::into).collect(),
            buffers: [labels.buffer(&label_values)?, others.buffer(&values)?],
            arrays: [labels, others],
            class_axis,
        })
    }

    fn give_to(&self, totals: &mut ConfusionAccumulator) -> Result<()> {
        let place = |k: usize| match self.arrays[k].stays_on_cpu {
            true => self.buffers[k].to_contiguous(),
            false => self.buffers[k].to_device(totals.device()),
        };
        let buffers = [place(0)?, place(1)?];
        let (labels, others) =
            (self.arrays[0].view(&buffers[0])?, self.arrays[1].view(&buffers[1])?);
        match self.class_axis {
            Some(axis) => totals.update_scores(&labels, &others, axis),
            None => totals.update(&labels, &others),
        }
    }

    /// Adds the batch to `matrix`, and says whether it is good.
    fn count(&self, rules: &Rules, matrix: &mut [i64]) -> bool {
        let kept = self.pairs.iter().filter(|pair| Some(pair[0]) != rules.ignored.map(f64::from));
        let is_inside =
            |pair: &&[f64; 2]| pair.iter().all(|v| (0.0..rules.classes as f64).contains(v));
        let (inside, strays): (Vec<_>, Vec<_>) = kept.partition(is_inside);
        let is_good = rules.skips || strays.is_empty();
        for &[label, prediction] in inside {
            matrix[label as usize * rules.classes + prediction as usize] += i64::from(is_good);
        }
        is_good
    }
}

/// Small values that often tie, of which about three in a sample stand out.
fn draw_scores(rng: &mut Rng, dtype: DType, len: usize, classes: usize) -> Vec<f64> {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let pool = [0.0, -0.0, 1.0, 2.0, -1.0, -2.0, 96.0, -inf, inf, nan, -nan];
    let pool = &pool[..if dtype.is_float() { pool.len() } else { 7 }];
    let usual = pick(rng, &pool[..pool.len().min(8)]);
    (0..len).map(|_| if rng.usize(..classes + 2) < 3 { pick(rng, pool) } else { usual }).collect()
}

/// Of scores in row-major order, with `inner` samples from one class to the next.
fn argmax(dtype: DType, scores: &[f64], sample: usize, classes: usize, inner: usize) -> usize {
    let at = |class| (sample / inner * classes + class) * inner + sample % inner;
    let row: Vec<_> = (0..classes).map(|class| element(dtype, scores[at(class)]).1).collect();
    let first_maximum = || (0..classes).fold(0, |a, b| if row[b] > row[a] { b } else { a });
    row.iter().position(|score| score.is_nan()).unwrap_or_else(first_maximum)
}

fn compare(device: &Device, seed: u64) -> Verdict {
    let rng = &mut Rng::with_seed(seed);
    let rules = Rules {
        classes: pick(rng, &[1, 2, 2, 3, 4, 8, 10, 16, 19, 21, 32, 33, 100, 150, 257, 520]),
        ignored: pick(rng, &[None, None, Some(255), Some(-1), Some(0), Some(1)]),
        skips: rng.u32(..6) == 0,
    };
    let mut twin = ConfusionAccumulator::new(&Device::cpu(), rules.options())?;
    let mut totals = ConfusionAccumulator::new(device, rules.options())?;
    let (mut expected, mut errors) = (vec![0; rules.classes.pow(2)], Vec::new());
    let mut story = format!("seed {seed}: {rules:?}");
    for _ in 0..BATCHES {
        let batch = Batch::draw(rng, &rules)?;
        story += &format!("\n{:?} on axis {:?}", batch.arrays, batch.class_axis);
        let result = batch.give_to(&mut twin);
        assert_eq!(result.is_ok(), batch.count(&rules, &mut expected), "{result:?}, {story}");
        errors.extend(result.err());
        batch.give_to(&mut totals).map_err(|error| format!("{error}, {story}"))?;
    }
    for error in errors {
        assert_eq!(totals.counts().err(), Some(error), "{story}");
    }
    assert!(counts(&twin)? == expected, "the twin is wrong, {story}");
    assert!(counts(&totals)? == expected, "the device is wrong, {story}");

    if rules.classes <= 33 {
        let mut sum = ConfusionAccumulator::from_counts(device, rules.options(), totals.counts()?)?;
        sum.merge(&twin)?;
        sum.merge(&totals)?;
        twin.merge(&sum)?;
        assert!(counts(&twin)?.into_iter().eq(expected.iter().map(|count| 4 * count)), "{story}");
    }
    Ok(())
}
