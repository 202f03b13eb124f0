//! Every kernel once, on the smallest inputs that reach it on an H100, for compute-sanitizer. Each
//! test is one thread's work, so they can run as parallel processes:
//!
//! `TWINOPS_NO_POOL=1 compute-sanitizer --tool racecheck TEST_BINARY --exact gpu::sanitizer::gather`

use crate::every_op::Value;
use crate::launches::{kernels_in_ptx, launched_by};
use crate::suite::suites;
use crate::target::{Target, Verdict};
use libtest_mimic::Trial;
use twinops::{ConfusionAccumulator, DType, Device, Result, Tensor};

/// A test's name, the starts of its kernels' names, and its calls. A kernel is the longest match's.
pub type Part = (&'static str, &'static [&'static str], fn(&mut Bench<'_>) -> Result<()>);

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
    parts().flat_map(trials_of).chain([covers]).collect()
}

fn parts() -> impl Iterator<Item = &'static Part> {
    /// The kernels that belong to no op.
    const SHARED: &[Part] = &[("copy", &["copy_"], copies), ("merge", &["tally_merge"], merge)];
    suites().into_iter().flat_map(|suite| suite.sanitizer).chain(SHARED)
}

fn copies(bench: &mut Bench<'_>) -> Result<()> {
    for dtype in [DType::Bool, DType::U8, DType::F16, DType::I32, DType::F64] {
        let x = bench.random(dtype, &[48, 33], 9)?;
        bench.keep(&x.to_contiguous()?)?;
        bench.keep(&x.permute(&[1, 0])?.to_contiguous()?)?;
    }
    Ok(())
}

fn merge(bench: &mut Bench<'_>) -> Result<()> {
    let [own, more] = [(); 2].map(|()| bench.random(DType::I64, &[19, 19], 99));
    let mut totals = ConfusionAccumulator::from_counts(bench.device, 19, own?)?;
    totals.merge(&ConfusionAccumulator::from_counts(bench.device, 19, more?)?)?;
    bench.keep(&totals.counts()?)
}

fn owner(kernel: &str) -> Option<&'static str> {
    let claims =
        parts().flat_map(|&(name, starts, _)| starts.iter().map(move |start| (start, name)));
    let matches = claims.filter(|(start, _)| kernel.starts_with(*start));
    matches.max_by_key(|(start, _)| start.len()).map(|(_, name)| name)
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

pub struct Bench<'a> {
    pub device: &'a Device,
    rng: fastrand::Rng,
    results: Vec<Value>,
}

impl Bench<'_> {
    /// Whole numbers below `end`, which the dtype must hold. Making them launches no kernel.
    pub fn random(&mut self, dtype: DType, shape: &[usize], end: usize) -> Result<Tensor> {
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

    pub fn keep(&mut self, result: &Tensor) -> Result<()> {
        Value::of(result).map(|value| self.results.push(value))
    }
}

pub fn number_dtypes() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|&dtype| dtype != DType::Bool)
}
