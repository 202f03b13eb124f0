//! Requests that no machine could meet are refused before any work, and abort nothing.

use crate::suite::suites;
use crate::support::{assert_refused, assert_works, tensor};
use crate::target::{Target, Test, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::process::Command;
use twinops::{ConfusionOptions, DType, Device, Tensor, View, confusion_matrix, histogram};

const CAPPED: &str = "absurd::under_a_memory_cap";

/// The side of a square result that is too large, and the error's kind and words.
pub const TOO_LARGE: [(usize, &str, &str); 2] =
    [(1 << 20, "out_of_memory", "no room for"), (1 << 32, "invalid_argument", "2^46")];

pub fn trials() -> Vec<Trial> {
    let targets = &[Target::Cpu, Target::H100, Target::Gpu];
    let trials_of = |(module, tests): (String, _)| on_each(targets, &module, tests);
    modules().flat_map(trials_of).chain([Trial::test(CAPPED, under_a_memory_cap)]).collect()
}

fn modules() -> impl Iterator<Item = (String, &'static [Test])> {
    const OF_TENSORS: &[Test] = named![shapes, reads];
    let of_ops =
        suites().into_iter().map(|suite| (format!("absurd::{}", suite.name), suite.absurd));
    of_ops.chain([("absurd".into(), OF_TENSORS)])
}

fn reads(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    let huge = one.broadcast_to(&[1 << 20; 2])?;
    assert_refused(huge.to_vec::<i64>().map(drop), "out_of_memory", "on cpu");
    assert_refused(huge.to_bytes().map(drop), "out_of_memory", "on cpu");
    assert_works(device)
}

/// The sizes of some of these wrap to 0 or 1.
fn shapes(device: &Device) -> Verdict {
    let one = Tensor::zeros(device, DType::U8, &[])?;
    for shape in [&[1 << 32; 2][..], &[usize::MAX; 2], &[1 << 8; 8], &[1 << 47], &[0, 1 << 63, 2]] {
        for result in [
            Tensor::zeros(device, DType::F64, shape).map(drop),
            Tensor::from_vec(Vec::<u8>::new(), shape).map(drop),
            Tensor::from_bytes(&[0], DType::U8, shape).map(drop),
            View::from_bytes(&[], DType::U8, shape).map(drop),
            one.broadcast_to(shape).map(drop),
            one.reshape(shape).map(drop),
        ] {
            assert_refused(result, "invalid_argument", "2^46");
        }
    }
    Ok(())
}

/// Runs itself again within 2 GB of address space, where sizes that the machine has room for fail too.
fn under_a_memory_cap() -> Verdict {
    const IS_CAPPED: &str = "TWINOPS_TEST_IS_CAPPED";
    if std::env::var_os(IS_CAPPED).is_none() {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -v 2000000 && exec "$0" --exact "$1""#]);
        shell.arg(std::env::current_exe()?).arg(CAPPED);
        let output = shell.env(IS_CAPPED, "1").env("RAYON_NUM_THREADS", "2").output()?;
        let report = String::from_utf8([output.stdout, output.stderr].concat())?;
        assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
        return Ok(());
    }
    let (cpu, labels) = (Device::cpu(), View::from_slice(&[0u16, 20_000], &[2])?);
    for result in [
        // The counts fit, and the edges do not.
        histogram(&labels, 150_000_000).map(|histogram| histogram.counts),
        confusion_matrix(&labels, &labels, ConfusionOptions::new()),
        labels.broadcast_to(&[1 << 30, 2])?.to_contiguous(),
    ] {
        assert_refused(result, "out_of_memory", "on cpu");
    }
    modules().flat_map(|(_, tests)| tests).try_for_each(|(_, test)| test(&cpu))
}
