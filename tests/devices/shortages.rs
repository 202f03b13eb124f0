//! Running out of memory, and having no GPU, are ordinary errors.

use crate::support::{assert_refused, assert_works, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::fmt::Debug;
use std::process::Command;
use twinops::{DType, Device, HistogramOptions, Result, SimulatorOptions, Tensor, histogram};

const NO_GPU: &str = "shortages::no_gpu_is_an_error_that_says_what_to_do";

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(Target::ALL, "shortages", named![a_huge_tensor_is_out_of_memory]);
    let on_a_gpu = named![the_whole_card_is_out_of_memory, a_card_past_the_last_is_missing];
    trials.extend(on_each(&[Target::Gpu], "shortages", on_a_gpu));
    trials.extend([
        Trial::test("shortages::dropping_a_tensor_makes_room", dropping_a_tensor_makes_room),
        Trial::test("shortages::any_allocation_may_fail", any_allocation_may_fail),
        Trial::test(NO_GPU, no_gpu_is_an_error_that_says_what_to_do),
    ]);
    trials
}

#[track_caller]
pub fn assert_out_of_memory(device: &Device, result: Result<impl Debug>) -> Verdict {
    assert_refused(result, "out_of_memory", &format!("out of memory on {device}"));
    assert_works(device)
}

fn a_huge_tensor_is_out_of_memory(device: &Device) -> Verdict {
    assert_out_of_memory(device, Tensor::zeros(device, DType::F64, &[1 << 46]))?;
    assert_out_of_memory(
        device,
        vector(device, &[1.0f64])?.broadcast_to(&[1 << 46])?.to_contiguous(),
    )
}

/// Unlike a larger request, this one reaches the driver, which keeps some memory for itself.
fn the_whole_card_is_out_of_memory(device: &Device) -> Verdict {
    let bytes = Device::gpus()?[0].memory_bytes - (4 << 20);
    assert_refused(Tensor::zeros(device, DType::U8, &[bytes]), "out_of_memory", "drop tensors");
    assert_works(device)
}

fn a_card_past_the_last_is_missing(_: &Device) -> Verdict {
    let count = Device::gpus()?.len();
    assert_refused(Device::cuda(count), "no_device", &format!("there is no cuda:{count}"));
    Ok(())
}

fn dropping_a_tensor_makes_room() -> Verdict {
    let device = Device::simulator(SimulatorOptions::tiny().memory(1 << 20))?;
    let kilobytes = |count: usize| Tensor::zeros(&device, DType::U8, &[count << 10]);
    let held = kilobytes(600)?;
    assert_refused(kilobytes(600), "out_of_memory", "out of memory on sim");
    drop(held);
    // This one stays in the pool, which must give it up.
    drop(kilobytes(200)?);
    assert_eq!(kilobytes(900)?.to_vec::<u8>()?, vec![0; 900 << 10]);
    assert_works(&device)
}

/// As memory grows, the input, the outputs and the scratch each take a turn at not fitting.
fn any_allocation_may_fail() -> Verdict {
    let values: Vec<_> = (0..4000u16).map(f32::from).collect();
    for kilobytes in (0..2048).step_by(4) {
        let device = Device::simulator(SimulatorOptions::tiny().memory(kilobytes << 10))?;
        let count = || {
            let x = vector(&device, &values)?;
            histogram(x.slice(0, .., 2)?, HistogramOptions::new(2000))?.counts.to_vec::<i64>()
        };
        match count() {
            Ok(counts) => {
                assert!(kilobytes > 0);
                assert_eq!(counts, [1; 2000]);
                return Ok(());
            }
            refusal => assert_refused(refusal, "out_of_memory", "out of memory on sim"),
        }
    }
    Err("2 MB were not enough".into())
}

/// On a machine with a GPU, this runs itself again with the cards hidden.
fn no_gpu_is_an_error_that_says_what_to_do() -> Verdict {
    const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
    if Device::gpus().is_ok() && std::env::var_os(VISIBLE).is_none_or(|cards| !cards.is_empty()) {
        let mut command = Command::new(std::env::current_exe()?);
        let output = command.args(["--exact", NO_GPU]).env(VISIBLE, "").output()?;
        let report = String::from_utf8(output.stdout)?;
        assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
        return Ok(());
    }
    let advice = if cfg!(feature = "cuda") { "or use the CPU" } else { "--features cuda" };
    assert_refused(Device::gpus(), "no_device", advice);
    assert_refused(Device::cuda(0), "no_device", advice);
    assert!(Device::best().is_cpu());
    Ok(())
}
