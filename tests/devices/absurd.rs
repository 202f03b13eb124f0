//! Requests that no machine could meet are refused before any work, and abort nothing.

use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::process::Command;
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Metrics, Tensor, View, broadcast, confusion_matrix, gather_nd, hamming_pairs,
    hamming_rows, hamming_search, histogram, pack_bits,
};

const CAPPED: &str = "absurd::under_a_memory_cap";

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(&[Target::Cpu, Target::H100, Target::Gpu], "absurd", ON_ANY_DEVICE);
    trials.push(Trial::test(CAPPED, under_a_memory_cap));
    #[cfg(target_os = "linux")]
    trials.push(Trial::test("absurd::results_that_fit_only_one_at_a_time", one_at_a_time));
    trials
}

const ON_ANY_DEVICE: &[crate::target::Test] =
    named![bins, classes, shapes, results, countless_empty_codes_are_not_scanned];

fn bins(device: &Device) -> Verdict {
    let x = vector(device, &[0.0f64, 1.0])?;
    for (bins, kind, words) in [
        (1 << 40, "out_of_memory", "no room for"),
        (1 << 47, "invalid_argument", "2^46"),
        (usize::MAX, "invalid_argument", "2^46"),
    ] {
        assert_refused(histogram(&x, bins), kind, words);
        let options = HistogramOptions::new(bins).range(0.0, 1.0);
        assert_refused(histogram(&x, options), kind, words);
        assert_refused(HistogramAccumulator::new(device, DType::F64, options), kind, words);
    }
    assert_works(device)
}

fn classes(device: &Device) -> Verdict {
    let inferred = |label: u64| {
        let labels = vector(device, &[0, label])?;
        confusion_matrix(&labels, &labels, ConfusionOptions::new())
    };
    for label in [1_000_000_000, 1 << 32, u64::MAX] {
        assert_refused(inferred(label), "label_out_of_range", &format!("{label} at position [1]"));
    }
    for label in [8_000_000, 1_000_000] {
        assert_refused(inferred(label), "out_of_memory", "no room for");
    }
    let label = vector(device, &[0u8])?;
    for classes in [1_000_000_000, (1 << 32) + 2, usize::MAX] {
        let words = format!("classes, not {classes}");
        assert_refused(confusion_matrix(&label, &label, classes), "invalid_argument", &words);
        assert_refused(ConfusionAccumulator::new(device, classes), "invalid_argument", &words);
    }
    let (classes, count) = (8_000_000, vector(device, &[0i64])?);
    let counts = count.broadcast_to(&[classes; 2])?;
    for result in [
        ConfusionAccumulator::new(device, classes).map(drop),
        ConfusionAccumulator::from_counts(device, classes, &counts).map(drop),
        Metrics::of(&counts).map(drop),
    ] {
        assert_refused(result, "out_of_memory", "no room for");
    }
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

/// The inputs are views of one element.
fn results(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    for (side, kind, words) in
        [(1 << 20, "out_of_memory", "no room for"), (1 << 32, "invalid_argument", "2^46")]
    {
        let (row, column) = (one.broadcast_to(&[1, side])?, one.broadcast_to(&[side, 1])?);
        assert_refused(broadcast(BinaryOp::Add, &row, &column), kind, words);
        assert_refused(gather_nd(&row, &column, 0), kind, words);
        assert_refused(
            hamming_search(&one, one.broadcast_to(&[side << 4, 1])?, 1 << 16),
            kind,
            words,
        );
        assert_refused(hamming_pairs(&column, &column), kind, words);
        assert_refused(hamming_rows(column.reshape(&[side, 1, 1])?, &column), kind, words);
    }
    let huge = one.broadcast_to(&[1 << 20; 2])?;
    assert_refused(
        pack_bits(huge.reshape(&[1 << 40, 1])?),
        "out_of_memory",
        "for u8 [1099511627776, 1] in pack_bits",
    );
    assert_refused(hamming_search(&one, &one, usize::MAX), "invalid_argument", "k must be");
    assert_refused(huge.to_vec::<i64>().map(drop), "out_of_memory", "on cpu");
    assert_refused(huge.to_bytes().map(drop), "out_of_memory", "on cpu");
    assert_works(device)
}

fn countless_empty_codes_are_not_scanned(device: &Device) -> Verdict {
    let codes = Tensor::zeros(device, DType::U8, &[1 << 45, 0])?;
    let nearest = hamming_search(&codes, codes.slice(0, ..1, 1)?, 2)?;
    assert_eq!(nearest.ids.to_vec::<i64>()?, [0, 1]);
    Ok(())
}

/// The allocator grants both the counts and the edges. Should they pass, there are too many edges for
/// `f16`, so nothing is written.
#[cfg(target_os = "linux")]
fn one_at_a_time() -> Verdict {
    let report = std::fs::read_to_string("/proc/meminfo")?;
    let totals =
        report.lines().filter(|line| line.starts_with("MemTotal") || line.starts_with("SwapTotal"));
    let kilobytes: usize =
        totals.filter_map(|line| line.split_whitespace().nth(1)?.parse::<usize>().ok()).sum();
    let options = HistogramOptions::new((kilobytes << 10) / 9).range(0.0, 1.0);
    let x = Tensor::zeros(&Device::cpu(), DType::F16, &[1])?;
    assert_refused(histogram(&x, options), "out_of_memory", "on cpu");
    assert_refused(
        HistogramAccumulator::new(x.device(), x.dtype(), options),
        "out_of_memory",
        "on cpu",
    );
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
    ON_ANY_DEVICE.iter().try_for_each(|(_, test)| test(&cpu))
}
