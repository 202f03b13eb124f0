//! Other libraries leave bytes other than 0 and 1 in their `bool`s. Each counts as true.

use crate::every_op::Value;
use crate::support::tensor;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Result, Tensor, ViewMut, broadcast, broadcast_in_place, broadcast_into,
    confusion_matrix, gather_nd, gather_nd_into, histogram, min_max, pack_bits,
};

pub fn trials() -> Vec<Trial> {
    let tests = named![in_counts_and_copies, in_every_binary_op, rust_bools_stay_valid];
    let mut trials = on_each(&[Target::Cpu, Target::Tiny, Target::Gpu], "foreign_bools", tests);
    trials.extend(on_each(&[Target::Cpu, Target::Gpu], "foreign_bools", named![in_long_inputs]));
    trials
}

const COLUMNS: usize = 80;

/// The same truths as odd bytes on `device`, and as 0s and 1s on the CPU.
fn odd_and_plain(device: &Device, rows: usize) -> Result<[Tensor; 2]> {
    let (mut rng, shape) = (fastrand::Rng::with_seed(1), [rows, COLUMNS]);
    let bytes: Vec<u8> =
        (0..rows * COLUMNS).map(|_| [0, 0, 1, 2, 128, 255][rng.usize(..6)]).collect();
    let truths: Vec<_> = bytes.iter().map(|&byte| byte != 0).collect();
    // They travel as `u8`, which no copy tidies.
    let memory = tensor(device, &bytes, &shape)?;
    let (first, strides) = (memory.as_ptr().cast_mut(), [COLUMNS as isize, 1]);
    // SAFETY: the shape and strides are those of the memory, which nothing else uses.
    let odd =
        unsafe { Tensor::from_raw_parts(device, first, DType::Bool, &shape, &strides, memory) };
    Ok([odd?, Tensor::from_vec(truths, &shape)?])
}

/// `call` must not tell the two apart, whole or strided.
fn assert_alike(
    name: &str,
    pair: &[Tensor; 2],
    call: impl Fn(&Tensor) -> Result<Tensor>,
) -> Verdict {
    for step in [1, -3] {
        let [found, expected] =
            pair.each_ref().map(|x| Value::of(&call(&*x.slice(1, .., step)?)?));
        assert!(found == expected, "{name}, in steps of {step}");
        // An op that takes no `bool` is refused on both sides.
        assert!(found.is_ok() || found.is_err_and(|error| error.to_string().contains("promote")));
    }
    Ok(())
}

type Call = (&'static str, fn(&Tensor) -> Result<Tensor>);

const COUNTS_AND_COPIES: &[Call] = &[
    ("copy", |x| x.to_contiguous()),
    ("transposed copy", |x| x.permute(&[1, 0])?.to_device(&Device::cpu())),
    ("counts", |x| Ok(histogram(x, 3)?.counts)),
    ("edges", |x| Ok(histogram(x, 3)?.edges)),
    ("counts in a range", |x| Ok(histogram(x, HistogramOptions::new(4).range(0.0, 4.0))?.counts)),
    ("classes given", |x| confusion_matrix(x, x.slice(0, .., -1)?, 2)),
    ("many classes", |x| confusion_matrix(x, x.slice(0, .., -1)?, 255)),
    ("classes inferred", |x| confusion_matrix(x, x.slice(0, .., -1)?, ConfusionOptions::new())),
    ("true ignored", |x| confusion_matrix(x, x, ConfusionOptions::from(2).ignore_label(1))),
    ("255 ignored", |x| confusion_matrix(x, x, ConfusionOptions::from(2).ignore_label(255))),
    ("weights", |x| confusion_matrix(x, x, ConfusionOptions::from(2).weights(x))),
    ("rows", |x| gather_nd(x, tensor(x.device(), &[1, 0], &[2, 1])?, 0)),
    ("elements", |x| gather_nd(x, tensor(x.device(), &[1, 0, 2, 3, 0, 5], &[3, 2])?, 0)),
    ("packed", |x| pack_bits(x)),
    ("extremes", |x| Ok(min_max(x)?.to_tensor())),
    ("accumulated counts", |x| {
        let options = HistogramOptions::new(3).range_of(min_max(x)?);
        let mut seen = HistogramAccumulator::new(x.device(), DType::Bool, options)?;
        seen.update(x)?;
        Ok(seen.histogram()?.counts)
    }),
    ("accumulated labels and scores", |x| {
        let mut totals = ConfusionAccumulator::new(x.device(), 3)?;
        totals.update(x, x.slice(0, .., -1)?)?;
        let labels = x.slice(0, 3..4, 1)?.reshape(&x.shape()[1..])?;
        totals.update_scores(&labels, x.slice(0, ..3, 1)?, 0)?;
        totals.counts()
    }),
];

fn in_counts_and_copies(device: &Device) -> Verdict {
    let pair = odd_and_plain(device, 16)?;
    COUNTS_AND_COPIES.iter().try_for_each(|&(name, call)| assert_alike(name, &pair, call))
}

/// These are counted by bit pattern on the CPU too.
fn in_long_inputs(device: &Device) -> Verdict {
    let pair = odd_and_plain(device, 3400)?;
    COUNTS_AND_COPIES.iter().try_for_each(|&(name, call)| assert_alike(name, &pair, call))
}

fn in_every_binary_op(device: &Device) -> Verdict {
    let pair = odd_and_plain(device, 2)?;
    for op in BinaryOp::all() {
        assert_alike(op.name(), &pair, |x| broadcast(op, x, &x.slice(0, .., -1)?))?;
        assert_alike(op.name(), &pair, |x| broadcast(op, x, true))?;
        assert_alike(op.name(), &pair, |x| broadcast(op, &tensor(x.device(), &[3u8], &[])?, x))?;
    }
    for dtype in DType::ALL.iter().filter(|&&dtype| dtype != DType::Bool) {
        assert_alike(dtype.name(), &pair, |x| {
            broadcast(BinaryOp::Add, x, &Tensor::zeros(x.device(), *dtype, &[])?)
        })?;
    }
    let [mut odd, plain] = pair;
    broadcast_in_place(BinaryOp::Equal, &mut odd, true)?;
    assert_eq!(Value::of(&odd)?, Value::of(&plain)?);
    Ok(())
}

fn rust_bools_stay_valid(device: &Device) -> Verdict {
    let [odd, plain] = odd_and_plain(device, 2)?;
    let (expected, rows) = (plain.to_bytes()?, tensor(device, &[0, 1], &[2, 1])?);
    let bytes_of = |bools: &[bool]| bools.iter().map(|&truth| u8::from(truth)).collect::<Vec<_>>();
    assert_eq!(odd.as_slice::<bool>(), None);
    assert_eq!(bytes_of(&odd.to_vec()?), expected);
    let written = |write: &dyn Fn(ViewMut<'_>) -> Result<()>| {
        let mut bools = [false; 2 * COLUMNS];
        write(ViewMut::from_slice(&mut bools, odd.shape())?).map(|()| bytes_of(&bools))
    };
    assert_eq!(written(&|mut out| out.copy_from(&odd))?, expected);
    if device.is_cpu() {
        assert_eq!(written(&|out| gather_nd_into(&odd, &rows, 0, out))?, expected);
        assert_eq!(written(&|out| broadcast_into(BinaryOp::Maximum, &odd, &odd, out))?, expected);
    }
    Ok(())
}
