//! Capturing ops, and replaying them.

use crate::every_op::{Value, forms, inputs};
use crate::support::{assert_refused, assert_works, look_up, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, Element, Error,
    HistogramAccumulator, HistogramOptions, Result, Tensor, View, broadcast, confusion_matrix,
    defer_checks, gather_nd, histogram, min_max,
};

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(
        &[Target::Tiny, Target::Gpu],
        "graphs",
        named![
            every_op_replays_on_new_data_or_is_refused,
            a_replay_gives_the_error_in_its_data,
            accumulators_count_each_good_replay,
            a_read_waits_for_the_replay_before_it,
            a_refusal_leaves_the_capture_alive,
            a_graph_keeps_the_memory_that_it_uses,
            other_threads_are_not_captured,
            a_panic_ends_the_capture,
        ],
    );
    trials.push(Target::Cpu.trial("graphs::are_refused", 0, |cpu| {
        assert_refused(cpu.capture(|| Ok(())), "invalid_argument", "the CPU has no graphs");
        Ok(())
    }));
    trials
}

fn write<T: Element>(tensor: &mut Tensor, elements: &[T]) -> Result<()> {
    let source = View::from_slice(elements, tensor.shape())?;
    tensor.view_mut().copy_from(source)
}

fn every_op_replays_on_new_data_or_is_refused(device: &Device) -> Verdict {
    let mut refused = Vec::new();
    for op in forms() {
        let [mut x, y] = inputs(device, [40, 24])?;
        let (mut graph, result) = match device.capture(|| (op.call)(&x, &y)) {
            Err(Error::NotCapturable { .. }) => {
                refused.push(op.name);
                continue;
            }
            captured => captured?,
        };
        for _ in 0..2 {
            graph.replay()?;
            assert!(Value::of(&result)? == op.expected(&x, &y)?, "{}", op.name);
            let halved = broadcast(BinaryOp::Divide, &x, 2)?;
            x.view_mut().copy_from(halved)?;
        }
    }
    // These read a result, infer the classes, or make an accumulator.
    let waiting = [
        "areas",
        "streamed_areas",
        "reliability",
        "quantile_accumulator",
        "bincount",
        "hamming_range_search",
        "min_max",
        "HistogramAccumulator",
        "weighted confusion_matrix",
        "ConfusionAccumulator",
    ];
    assert!(refused.iter().all(|name| waiting.contains(name)), "{refused:?}");
    Ok(())
}

fn a_replay_gives_the_error_in_its_data(device: &Device) -> Verdict {
    let (table, mut indices) = (vector(device, &[10, 20, 30])?, vector(device, &[0, 0])?);
    let (mut graph, picked) =
        device.capture(|| defer_checks(|| gather_nd(&table, indices.reshape(&[2, 1])?, 0)))?;
    for (bad, words) in [([7, 0], "7 at position [0, 0]"), ([0, 9], "9 at position [1, 0]")] {
        write(&mut indices, &bad)?;
        assert_refused(graph.replay(), "index_out_of_bounds", words);
        let bad_then_good = defer_checks(|| {
            graph.replay().expect("it does not wait");
            write(&mut indices, &[2, 1])?;
            graph.replay()
        });
        assert_refused(bad_then_good, "index_out_of_bounds", words);
        graph.replay()?;
        assert_eq!(picked.to_vec::<i32>()?, [30, 20]);
    }
    assert_works(device)
}

fn accumulators_count_each_good_replay(device: &Device) -> Verdict {
    let mut labels = vector(device, &[0, 1, 1])?;
    let mut matrix = ConfusionAccumulator::new(device, 2)?;
    let bins = HistogramOptions::new(2).range(0.0, 2.0);
    let mut seen = HistogramAccumulator::new(device, DType::I32, bins)?;
    let (mut graph, ()) =
        device.capture(|| matrix.update(&labels, &labels).and_then(|()| seen.update(&labels)))?;
    assert_eq!(matrix.counts()?.to_vec::<i64>()?, [0; 4]);
    for round in 0..2 {
        for batch in [[0, 1, 1], [0, 5, 1], [0, 0, 0]] {
            write(&mut labels, &batch)?;
            graph.replay()?;
        }
        assert_refused(matrix.counts(), "label_out_of_range", "5 at position [1]");
        assert_eq!(matrix.counts()?.to_vec::<i64>()?, [4, 0, 0, 2], "round {round}");
        // The graph must still reach the counts after these.
        matrix.merge(&ConfusionAccumulator::new(&Device::cpu(), 2)?)?;
        matrix.reset()?;
    }
    assert_eq!(seen.histogram()?.counts.to_vec::<i64>()?, [10, 6]);
    drop(matrix);
    write(&mut labels, &[9, 9, 9])?;
    graph.replay()?;
    assert_works(device)
}

/// Nothing else waits between the replay that raises the alarm and the read.
fn a_read_waits_for_the_replay_before_it(device: &Device) -> Verdict {
    let (labels, mut matrix) = (vector(device, &[0, 5])?, ConfusionAccumulator::new(device, 2)?);
    let (mut graph, ()) = device.capture(|| matrix.update(&labels, &labels))?;
    graph.replay()?;
    assert_refused(matrix.counts(), "label_out_of_range", "5 at position [1]");
    Ok(())
}

fn a_refusal_leaves_the_capture_alive(device: &Device) -> Verdict {
    let (x, on_cpu) = (vector(device, &[0, 1])?, vector(&Device::cpu(), &[0, 1])?);
    let mut matrix = ConfusionAccumulator::new(device, 2)?;
    let (mut earlier, ()) = device.capture(|| Ok(()))?;
    let (mut graph, sum) = device.capture(|| {
        let refused = |result: Result<()>, words| assert_refused(result, "not_capturable", words);
        refused(x.to_bytes().map(drop), "a copy to the host");
        refused(on_cpu.to_device(device).map(drop), "a copy from the host");
        refused(x.to_device(&device.new_stream()?).map(drop), "a copy between devices");
        refused(device.synchronize(), "a wait");
        refused(min_max(&x).map(drop), "extremes");
        refused(histogram(&x, HistogramOptions::new(2).finite()).map(drop), "extremes");
        refused(confusion_matrix(&x, &x, ConfusionOptions::new()).map(drop), "classes");
        refused(matrix.update(&on_cpu, &on_cpu), "a batch from the CPU");
        refused(ConfusionAccumulator::new(device, 2).map(drop), "making an accumulator");
        refused(device.capture(|| Ok(())).map(drop), "another capture");
        refused(earlier.replay(), "another graph");
        broadcast(BinaryOp::Add, &x, 1)
    })?;
    graph.replay()?;
    assert_eq!(sum.to_vec::<i32>()?, [1, 2]);
    assert_eq!(matrix.counts()?.to_vec::<i64>()?, [0; 4]);
    Ok(())
}

fn a_graph_keeps_the_memory_that_it_uses(device: &Device) -> Verdict {
    // Other tests' graphs would keep the memory of the card's own device.
    let device = &match device.cuda_stream() {
        // SAFETY: the legacy stream outlives everything.
        Some(_) => unsafe { Device::cuda_on_stream(0, std::ptr::null_mut()) }?.new_stream()?,
        None => device.clone(),
    };
    let (x, owner) = (vector(device, &[1, 2])?, Arc::new(vector(device, &[10, 20])?));
    // SAFETY: the owner keeps the elements, which nothing writes.
    let foreign = unsafe {
        Tensor::from_raw_parts(
            device,
            owner.as_ptr().cast_mut(),
            DType::I32,
            &[2],
            &[1],
            owner.clone(),
        )
    }?;
    let (mut graph, sum) = device
        .capture(|| broadcast(BinaryOp::Add, &broadcast(BinaryOp::Add, &x, &foreign)?, 100))?;
    let address = x.as_ptr();
    drop((x, foreign));
    device.release_memory();
    let successors: Vec<_> = (0..4).map(|_| vector(device, &[-1, -1])).collect::<Result<_>>()?;
    graph.replay()?;
    assert_eq!(sum.to_vec::<i32>()?, [111, 122]);
    assert!(successors.iter().all(|x| x.to_vec::<i32>() == Ok(vec![-1, -1])));

    // What is made afterwards is reused at once, and the rest when the graph is gone.
    let later = vector(device, &[0])?.as_ptr();
    assert_eq!(vector(device, &[0])?.as_ptr(), later);
    assert_eq!(Arc::strong_count(&owner), 2);
    drop(graph);
    assert_eq!(Arc::strong_count(&owner), 1);
    let reused: Vec<_> = (0..3).map(|_| vector(device, &[0])).collect::<Result<_>>()?;
    assert!(reused.iter().any(|tensor| tensor.as_ptr() == address));
    Ok(())
}

fn other_threads_are_not_captured(device: &Device) -> Verdict {
    let x = vector(device, &[1, 2])?;
    let (mut graph, doubled) = device.capture(|| {
        let doubled = broadcast(BinaryOp::Add, &x, &x)?;
        let elsewhere = || {
            assert_refused(look_up(device, 3), "index_out_of_bounds", "index 3");
            Tensor::zeros(device, DType::U8, &[3 << 20])?;
            device.release_memory();
            look_up(device, 1)?.to_scalar::<i32>()
        };
        assert_eq!(std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?, 20);
        Ok(doubled)
    })?;
    graph.replay()?;
    assert_eq!(doubled.to_vec::<i32>()?, [2, 4]);
    Ok(())
}

fn a_panic_ends_the_capture(device: &Device) -> Verdict {
    let stop = || -> Result<()> { std::panic::resume_unwind(Box::new(())) };
    assert!(catch_unwind(AssertUnwindSafe(|| device.capture(stop))).is_err());
    assert_works(device)
}
