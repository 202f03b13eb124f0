//! Further streams of one card, and copies between cards.

use crate::every_op::{Value, assert_all_match, inputs};
use crate::support::{assert_refused, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, DType, Device, Error, HistogramAccumulator, HistogramOptions, Probe, Result,
    SimulatorOptions, Tensor, broadcast, broadcast_in_place,
};

pub fn trials() -> Vec<Trial> {
    let tests = named![
        every_op_takes_a_lent_tensor,
        copies_between_devices_keep_any_layout,
        a_loan_is_in_order_with_the_owners_writes,
        other_devices_are_refused_a_loan,
    ];
    let mut trials = on_each(&[Target::Cpu, Target::Tiny, Target::Gpu], "streams", tests);
    trials.push(Trial::test("streams::a_copy_between_cards_is_one_call", a_copy_is_one_call));
    trials.push(Trial::test("streams::a_long_upload_waits", a_long_upload_waits));
    trials.push(Trial::test("streams::new_sums_are_waited_for", new_sums_are_waited_for));
    trials
}

/// Some waits are only for other libraries' streams, which the simulator lacks. A failure shows them.
fn waits<T>(make: fn(&Device) -> Result<T>, work: fn(&mut T) -> Result<()>) -> Result<bool> {
    for call in 0.. {
        let probe = &Probe::default();
        let mut made = make(&Device::probed_simulator(SimulatorOptions::tiny(), probe)?)?;
        probe.fail(call..call + 1, false);
        match work(&mut made) {
            Err(Error::Driver { action, .. }) if action == "waiting" => return Ok(true),
            _ if probe.calls() <= call => break,
            _ => {}
        }
    }
    Ok(false)
}

/// As a short one does, so that any stream may read the result.
fn a_long_upload_waits() -> Verdict {
    assert!(waits(|device| Ok(device.clone()), |device| vector(device, &[7u8; 4000]).map(drop))?);
    Ok(())
}

/// They are cleared on the device's own stream, and the batch may be on another.
fn new_sums_are_waited_for() -> Verdict {
    let make = |device: &Device| {
        let x = vector(device, &[0.5, 2.0])?;
        Ok((HistogramAccumulator::with_edges(device, DType::F64, &x)?, x))
    };
    assert!(waits(make, |(seen, x)| seen.update_weighted(&*x, &*x))?);
    Ok(())
}

fn every_op_takes_a_lent_tensor(device: &Device) -> Verdict {
    let ([x, y], beside) = (inputs(device, [40, 24])?, device.new_stream()?);
    Ok(x.lend_to(&beside, |x| y.lend_to(&beside, |y| assert_all_match(x, y)))?)
}

fn copies_between_devices_keep_any_layout(device: &Device) -> Verdict {
    let [x, _] = inputs(device, [40, 24])?;
    for target in [device.new_stream()?, Target::Tiny.open(1)?] {
        for view in [x.view(), x.permute(&[1, 0])?, x.slice(1, 3.., -2)?, x.slice(0, ..0, 1)?] {
            let copy = view.to_device(&target)?;
            assert_eq!(copy.device(), &target);
            assert_eq!(Value::of(&copy.to_device(device)?)?, Value::of(&view)?);
        }
        let bins = HistogramOptions::new(1).range(0.0, 99.0);
        let new = |device| HistogramAccumulator::new(device, DType::I32, bins);
        let (mut ours, mut theirs) = (new(device)?, new(&target)?);
        ours.update(&x)?;
        theirs.merge(&ours)?;
        assert_eq!(theirs.histogram()?.counts.to_scalar::<i64>()?, 960);
    }
    Ok(())
}

/// On a card the ops are long enough for a missing order to show.
fn a_loan_is_in_order_with_the_owners_writes(device: &Device) -> Verdict {
    let len = if device.cuda_stream().is_some() { 1 << 26 } else { 100 };
    let (mut x, beside) = (Tensor::zeros(device, DType::I32, &[len])?, device.new_stream()?);
    let mut total = Tensor::zeros(&beside, DType::I32, &[len])?;
    for _ in 0..10 {
        broadcast_in_place(BinaryOp::Add, &mut x, 1)?;
        x.lend_to(&beside, |x| broadcast_in_place(BinaryOp::Add, &mut total, x))?;
        broadcast_in_place(BinaryOp::Add, &mut x, 1)?;
        broadcast_in_place(BinaryOp::Add, &mut total, &x.to_device(&beside)?)?;
    }
    assert_eq!(twinops::min_max(&total)?.range(), Some((210.0, 210.0)));
    Ok(())
}

fn other_devices_are_refused_a_loan(device: &Device) -> Verdict {
    let (x, other) = (vector(device, &[1])?, Target::Tiny.open(1)?);
    assert_refused(x.lend_to(&other, |_| Ok(())), "invalid_argument", "is no stream of");
    let beside = vector(&other.new_stream()?, &[1])?;
    let mixed = broadcast(BinaryOp::Add, &vector(&other, &[1])?, &beside);
    assert_refused(mixed, "invalid_argument", "two devices, sim and sim (stream 1)");
    Ok(())
}

fn a_copy_is_one_call() -> Verdict {
    let probe = Probe::default();
    let card = || Device::probed_simulator(SimulatorOptions::tiny(), &probe);
    let (x, mut y) = (vector(&card()?, &[1, 2])?, vector(&card()?, &[0, 0])?);
    probe.fail(0..0, false);
    y.view_mut().copy_from(&x)?;
    assert_eq!(probe.calls(), 1);
    assert_eq!(y.to_vec::<i32>()?, [1, 2]);
    Ok(())
}
