//! Devices and tensors that threads share, and that are dropped in any order.

use crate::every_op::{Value, assert_all_match, forms, inputs};
use crate::support::{assert_refused, assert_works, is_shareable, look_up, vector};
use crate::target::{Target, Verdict, named, on_each};
use cudarc::driver::CudaContext;
use libtest_mimic::Trial;
use std::sync::{Barrier, mpsc};
use std::thread;
use twinops::{BinaryOp, DType, Device, Tensor, broadcast, broadcast_in_place, defer_checks};

const _: () = {
    use twinops::{Error, GpuInfo, SimulatorOptions, View, ViewMut};
    is_shareable::<(Device, GpuInfo, SimulatorOptions, Tensor, View, ViewMut, Error)>();
};

pub fn trials() -> Vec<Trial> {
    let tests =
        named![sixteen_threads_share_tensors, tensors_are_dropped_elsewhere_with_work_in_flight];
    let mut trials = on_each(&[Target::Cpu, Target::Tiny, Target::Gpu], "threads", tests);
    trials.extend(on_each(&[Target::Tiny], "threads", named![beside_a_second_simulator]));
    trials.extend(on_each(&[Target::Gpu], "threads", named![beside_a_second_device_on_the_card]));
    trials
}

/// Runs `work` on that many threads at once, each with its number.
pub fn on_threads(threads: usize, work: impl Fn(usize) -> Verdict + Sync) -> Verdict {
    let (start, work) = (&Barrier::new(threads), &work);
    thread::scope(|scope| {
        let spawn = |number| {
            scope.spawn(move || {
                start.wait();
                work(number)
            })
        };
        let running: Vec<_> = (0..threads).map(spawn).collect();
        running.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a thread panicked")?)
    })
}

/// Half of them defer their checks, and each must get its own errors and no other's.
fn sixteen_threads_share_tensors(device: &Device) -> Verdict {
    let [x, y] = inputs(device, [12, 20])?;
    let expected = forms().iter().map(|op| op.expected(&x, &y)).collect::<Result<Vec<_>, _>>()?;
    on_threads(16, |number| {
        let run = |call: &dyn Fn() -> twinops::Result<Tensor>| match number % 2 {
            0 => call(),
            _ => defer_checks(call),
        };
        for (op, expected) in
            forms().iter().zip(&expected).cycle().skip(number).take(2 * forms().len())
        {
            assert!(Value::of(&run(&|| (op.call)(&x, &y))?)? == *expected, "{}", op.name);
            let index = 100 + number as i64;
            let refusal = run(&|| look_up(device, index));
            assert_refused(refusal, "index_out_of_bounds", &format!("index {index} "));
        }
        device.release_memory();
        Ok(())
    })
}

/// The other thread takes the memory straight back from the pool, and overwrites it.
fn tensors_are_dropped_elsewhere_with_work_in_flight(device: &Device) -> Verdict {
    let len = if device.to_string() == "cuda:0" { 1 << 24 } else { 1 << 10 };
    let (sender, receiver) = mpsc::channel::<Tensor>();
    let scribble = move || {
        receiver.into_iter().try_for_each(|input| {
            drop(input);
            broadcast_in_place(BinaryOp::Add, &mut Tensor::zeros(device, DType::I32, &[len])?, -1)
        })
    };
    let results = thread::scope(|scope| {
        let scribbler = scope.spawn(scribble);
        let produce = move |number: i32| {
            let input = vector(device, &[number])?.broadcast_to(&[len])?.to_contiguous()?;
            let result = broadcast(BinaryOp::Multiply, &input, 3)?;
            sender.send(input).expect("the scribbler runs until the sender is gone");
            Ok(result)
        };
        let results: twinops::Result<Vec<_>> = (0..12).map(produce).collect();
        scribbler.join().expect("it does not panic").and(results)
    })?;
    for (result, number) in results.iter().zip(0..) {
        let wanted = vector(device, &[3 * number])?;
        assert_eq!(twinops::hamming(result, wanted.broadcast_to(&[len])?)?.to_scalar::<i64>()?, 0);
    }
    Ok(())
}

fn beside_a_second_simulator(device: &Device) -> Verdict {
    two_devices_work_and_one_goes_before_its_tensors(device, Target::Tiny.open(1)?)
}

fn beside_a_second_device_on_the_card(device: &Device) -> Verdict {
    let stream = CudaContext::new(0)?.new_stream()?;
    // SAFETY: the stream is of the primary context, and the call drops the device and its tensors.
    let second = unsafe { Device::cuda_on_stream(0, stream.cu_stream().cast()) }?;
    two_devices_work_and_one_goes_before_its_tensors(device, second)
}

fn two_devices_work_and_one_goes_before_its_tensors(first: &Device, second: Device) -> Verdict {
    assert_ne!(*first, second);
    let pairs = [inputs(first, [12, 20])?, inputs(&second, [12, 20])?];
    on_threads(4, |number| {
        let ([x, y], [elsewhere, _]) = (&pairs[number % 2], &pairs[1 - number % 2]);
        assert_refused(broadcast(BinaryOp::Add, x, elsewhere), "invalid_argument", "two devices");
        let moved = broadcast(BinaryOp::Copy, elsewhere, elsewhere)?.to_device(x.device())?;
        assert_eq!(Value::of(&moved)?, Value::of(x)?);
        Ok(assert_all_match(&moved, y)?)
    })?;

    drop(second);
    let [_, [x, y]] = pairs;
    assert_all_match(&x, &y)?;
    // The last of them takes the device with it, on a thread that has never used it.
    let in_flight = broadcast(BinaryOp::Add, &x, &y)?;
    thread::spawn(move || drop((x, y, in_flight))).join().map_err(|_| "the drop panicked")?;
    assert_works(first)
}
