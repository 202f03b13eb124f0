//! The simulator's streams and profile, through the public API. It reports a missing wait as a race,
//! so each test of streams fails if the runtime leaves out one that its work needs.

use twinops::{
    BinaryOp, ConfusionAccumulator, DType, Device, HistogramAccumulator, HistogramOptions, Result,
    SimulatorOptions, Tensor, broadcast, defer_checks, gather_nd,
};

/// On the tiny card, this many `i32`s go round every landing and pinned buffer more than once.
const LEN: usize = 48_000;

fn tiny() -> Result<Device> {
    Device::simulator(SimulatorOptions::tiny())
}

/// 0 to 3 in turn, on the CPU.
fn labels(len: usize) -> Result<Tensor> {
    Tensor::from_vec((0..len as i32).map(|index| index % 4).collect(), &[len])
}

fn stream_a_histogram(device: &Device, batches: &[usize]) -> Result<()> {
    let options = HistogramOptions::new(4).range(0.0, 4.0);
    let mut seen = HistogramAccumulator::new(device, DType::I32, options)?;
    batches.iter().try_for_each(|&len| seen.update(labels(len)?))?;
    let each = batches.iter().sum::<usize>() as i64 / 4;
    assert_eq!(seen.histogram()?.counts.to_vec::<i64>()?, [each; 4]);
    Ok(())
}

#[test]
fn a_histogram_streams_a_long_batch() -> Result<()> {
    stream_a_histogram(&tiny()?, &[LEN])
}

/// The short ones go on the work stream, and the others beside it.
#[test]
fn batches_of_mixed_lengths_change_streams() -> Result<()> {
    stream_a_histogram(&tiny()?, &[1000, 8, 8, 1000, 1000].repeat(8))
}

#[test]
fn threads_stream_through_the_same_buffers() -> Result<()> {
    let device = &tiny()?;
    std::thread::scope(|scope| {
        let work = move || stream_a_histogram(device, &[5000, 8, 1000].repeat(3));
        let threads = [(); 6].map(|()| scope.spawn(work));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn a_confusion_matrix_streams_a_long_batch() -> Result<()> {
    let (mut totals, labels) = (ConfusionAccumulator::new(&tiny()?, 4)?, labels(LEN / 2)?);
    totals.update(&labels, &labels)?;
    let diagonal = (0..16).map(|cell| if cell % 5 == 0 { LEN as i64 / 8 } else { 0 });
    assert_eq!(totals.counts()?.to_vec::<i64>()?, diagonal.collect::<Vec<_>>());
    Ok(())
}

/// The data is bad, since only a kernel that raises its alarm writes the flag.
#[test]
fn a_verdict_is_read_after_its_kernels() -> Result<()> {
    let device = tiny()?;
    let table = labels(4)?.to_device(&device)?;
    let index = Tensor::from_vec(vec![4i64], &[1])?.to_device(&device)?;
    let look_up = || gather_nd(&table, &index, 0);
    for error in [look_up().unwrap_err(), defer_checks(look_up).unwrap_err()] {
        assert_eq!(error.kind(), "index_out_of_bounds", "{error}");
    }
    Ok(())
}

#[test]
fn an_addition_touches_each_sector_of_its_operands_once() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::h100())?;
    let x = labels(4096)?.to_device(&device)?;
    let (profile, sum) = device.profile(|| broadcast(BinaryOp::Add, &x, &x))?;
    assert_eq!(sum.to_vec::<i32>()?, [0, 2, 4, 6].repeat(1024));
    let sectors: u64 = profile.rows().iter().map(|row| row.sectors).sum();
    assert_eq!(sectors, 3 * 4096 * 4 / 32, "{profile}");
    Ok(())
}

#[test]
fn a_profile_passes_on_an_error_and_needs_a_simulator() -> Result<()> {
    let misshapen = || Tensor::from_vec(vec![0u8], &[2]);
    assert_eq!(tiny()?.profile(misshapen).unwrap_err(), misshapen().unwrap_err());
    let refusal = Device::cpu().profile::<()>(|| unreachable!()).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "profile: cpu is not simulated; run the work on a Device::simulator"
    );
    Ok(())
}
