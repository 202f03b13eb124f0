//! Every kernel once, on the smallest inputs that reach it on an H100, for compute-sanitizer. Each
//! test is one thread's work, so they can run as parallel processes:
//!
//! `TWINOPS_NO_POOL=1 compute-sanitizer --tool racecheck TEST_BINARY --exact gpu::sanitizer::gather`

use crate::every_op::Value;
use crate::launches::{kernels_in_ptx, launched_by};
use crate::target::{Target, Verdict};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Result, Tensor, broadcast, broadcast_into, confusion_matrix, gather_nd,
    hamming, hamming_pairs, hamming_rows, hamming_search, histogram, pack_bits,
};

/// A test's name, the starts of its kernels' names, and its calls. A kernel is the first match's.
type Part = (&'static str, &'static [&'static str], fn(&mut Bench<'_>) -> Result<()>);

const PARTS: &[Part] = &[
    ("broadcast_vector", &["broadcast_vector"], |bench| broadcasts(bench, BinaryOp::Add, 512)),
    ("broadcast_general", &["broadcast_general"], |bench| broadcasts(bench, BinaryOp::Add, 333)),
    ("broadcast_costly", &["broadcast_"], costly_broadcasts),
    ("scores", &["scores_", "confusion_undo"], scores),
    ("confusion", &["confusion_", "find_offence"], confusion),
    ("gather", &["gather_", "pack_bits"], gather_and_pack),
    ("hamming", &["hamming_"], distances),
    ("search", &["search_"], search),
    ("histogram_packed", &["histogram_packed"], |bench| wide_histograms(bench, 58_200, 58_203)),
    ("histogram_lists", &["histogram_partition", "histogram_lists"], |bench| {
        wide_histograms(bench, 116_200, 232_403)
    }),
    ("histogram", &["histogram_"], histograms),
];

pub fn trials() -> Vec<Trial> {
    let trials_of = |part: &'static Part| {
        let name = format!("sanitizer::{}", part.0);
        [Target::H100, Target::Gpu].map(|on| on.trial(&name, 0, |device| check(device, part)))
    };
    let covers = Trial::test("sanitizer::every_kernel_has_a_test", || {
        let orphans: Vec<_> =
            kernels_in_ptx()?.into_iter().filter(|k| owner(k).is_none()).collect();
        assert!(orphans.is_empty(), "{orphans:?}");
        Ok(())
    });
    PARTS.iter().flat_map(trials_of).chain([covers]).collect()
}

fn owner(kernel: &str) -> Option<&'static str> {
    let owns = |(_, starts, _): &&Part| starts.iter().any(|start| kernel.starts_with(start));
    PARTS.iter().find(owns).map(|part| part.0)
}

fn check(device: &Device, &(name, _, calls): &Part) -> Verdict {
    let results = |device| {
        let mut bench = Bench { device, rng: fastrand::Rng::with_seed(1), results: Vec::new() };
        calls(&mut bench).map(|()| bench.results)
    };
    let ((found, launched), cpu) = (launched_by(|| results(device)), Device::cpu());
    let wrong = found?.iter().zip(&results(&cpu)?).position(|(found, expected)| found != expected);
    assert_eq!(wrong, None, "the first result that is not the twin's");
    // Other cards choose other kernels.
    if device.to_string() == "sim" || Device::gpus()?[0].compute_capability == (9, 0) {
        let mut missing = kernels_in_ptx()?;
        missing.retain(|kernel| owner(kernel) == Some(name) && !launched.contains(kernel));
        assert!(missing.is_empty(), "{missing:?} did not run");
    }
    Ok(())
}

struct Bench<'a> {
    device: &'a Device,
    rng: fastrand::Rng,
    results: Vec<Value>,
}

impl Bench<'_> {
    /// Whole numbers below `end`, which the dtype must hold. Making them launches no kernel.
    fn random(&mut self, dtype: DType, shape: &[usize], end: usize) -> Result<Tensor> {
        let mut bytes = Vec::new();
        for _ in 0..shape.iter().product() {
            let number = self.rng.usize(..end);
            let bits: u64 = match dtype {
                DType::F16 => twinops::f16::from_f32(number as f32).to_bits().into(),
                DType::BF16 => twinops::bf16::from_f32(number as f32).to_bits().into(),
                DType::F32 => (number as f32).to_bits().into(),
                DType::F64 => (number as f64).to_bits(),
                _ => number as u64,
            };
            bytes.extend(&bits.to_le_bytes()[..dtype.size()]);
        }
        Tensor::from_bytes(&bytes, dtype, shape)?.to_device(self.device)
    }

    fn keep(&mut self, result: &Tensor) -> Result<()> {
        Value::of(result).map(|value| self.results.push(value))
    }
}

fn numbers() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|&dtype| dtype != DType::Bool)
}

fn broadcasts(bench: &mut Bench<'_>, op: BinaryOp, len: usize) -> Result<()> {
    numbers().try_for_each(|dtype| {
        let (x, y) = (bench.random(dtype, &[3, len], 60)?, bench.random(dtype, &[len + 1], 60)?);
        bench.keep(&broadcast(op, &x, &y.slice(0, 1.., 1)?)?)
    })
}

fn costly_broadcasts(bench: &mut Bench<'_>) -> Result<()> {
    broadcasts(bench, BinaryOp::FloorDivide, 99)?;
    // With `x` at 0 the result is exact.
    numbers().filter(|dtype| dtype.is_float()).try_for_each(|dtype| {
        let (y, mut out) = (bench.random(dtype, &[99], 9)?, bench.random(dtype, &[99], 9)?);
        broadcast_into(BinaryOp::LowerGamma, 0, &broadcast(BinaryOp::Maximum, &y, 1)?, &mut out)?;
        bench.keep(&out)
    })
}

fn scores(bench: &mut Bench<'_>) -> Result<()> {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        for (shape, axis) in [([5, 301], 0), ([301, 5], 1), ([37, 201], 1), ([37, 64], 1)] {
            let (classes, samples) = (shape[axis], shape[1 - axis]);
            let mut totals = ConfusionAccumulator::new(bench.device, classes)?;
            let scores = bench.random(dtype, &shape, 100)?;
            totals.update_scores(bench.random(DType::U8, &[samples], classes)?, &scores, axis)?;
            let bad = bench.random(DType::I32, &[samples], 2 * classes)?;
            assert!(totals.update_scores(&bad, &scores, axis).and(totals.counts()).is_err());
            bench.keep(&totals.counts()?)?;
        }
    }
    Ok(())
}

fn confusion(bench: &mut Bench<'_>) -> Result<()> {
    const SAMPLES: &[usize] = &[3001];
    let weighted = [Some(DType::I16), Some(DType::F32), None].map(|weights| (DType::I32, weights));
    for (dtype, weights) in weighted.into_iter().chain([(DType::U8, None)]) {
        let (labels, predictions) =
            (bench.random(dtype, SAMPLES, 9)?, bench.random(dtype, SAMPLES, 9)?);
        let weights = weights.map(|dtype| bench.random(dtype, SAMPLES, 9)).transpose()?;
        for options in [ConfusionOptions::new(), 250.into()] {
            let options = weights.iter().fold(options, ConfusionOptions::weights);
            bench.keep(&confusion_matrix(&labels, &predictions, options)?)?;
        }
        assert!(confusion_matrix(&labels, &predictions, 8).is_err());
    }
    Ok(())
}

fn gather_and_pack(bench: &mut Bench<'_>) -> Result<()> {
    let rows = bench.random(DType::I64, &[301, 1], 20)?;
    for width in [3, 6, 12, 24, 48] {
        let table = bench.random(DType::I8, &[20, width], 3)?;
        bench.keep(&gather_nd(&table, &rows, 0)?)?;
        bench.keep(&pack_bits(&table)?)?;
    }
    Ok(())
}

fn distances(bench: &mut Bench<'_>) -> Result<()> {
    for bytes in [3, 6, 12, 8, 48, 77] {
        let [x, y] = [(); 2].map(|()| bench.random(DType::U8, &[61, bytes], 256));
        let (x, y) = (x?, y?);
        for distance in [hamming, hamming_rows, hamming_pairs] {
            bench.keep(&distance(&x, &y)?)?;
        }
    }
    Ok(())
}

fn search(bench: &mut Bench<'_>) -> Result<()> {
    for (bytes, queries) in [(3, 1), (3, 17), (32, 9), (64, 1), (128, 1), (256, 1), (272, 1)] {
        let codes = bench.random(DType::U8, &[1601, bytes], 256)?;
        let nearest = hamming_search(&codes, bench.random(DType::U8, &[queries, bytes], 256)?, 3)?;
        bench.keep(&nearest.ids)?;
    }
    let surveyed = bench.random(DType::U8, &[270_400, 3], 256)?;
    bench.keep(&hamming_search(&surveyed, surveyed.slice(0, ..1, 1)?, 3)?.ids)
}

/// Of each 32- and 64-bit dtype. Half go through an accumulator, which tallies outliers too.
fn wide_histograms(bench: &mut Bench<'_>, bins: usize, samples: usize) -> Result<()> {
    let options = HistogramOptions::new(bins).range(1.0, bins as f64 + 1.0);
    for (number, dtype) in numbers().filter(|dtype| dtype.size() >= 4).enumerate() {
        let x = bench.random(dtype, &[samples], bins + 9)?;
        if number % 2 == 0 {
            bench.keep(&histogram(&x, options)?.counts)?;
        } else {
            let mut seen = HistogramAccumulator::new(bench.device, dtype, options)?;
            seen.update(&x)?;
            bench.keep(&seen.histogram()?.counts)?;
        }
    }
    Ok(())
}

fn histograms(bench: &mut Bench<'_>) -> Result<()> {
    wide_histograms(bench, 30, 3001)?;
    use DType::*;
    for (dtype, samples) in [(U8, 3001), (F16, 3001), (I16, 65_539), (F32, 3001), (I64, 3001)] {
        let x = bench.random(dtype, &[samples], 200)?;
        bench.keep(&histogram(&x, 30)?.counts)?;
    }
    Ok(())
}
