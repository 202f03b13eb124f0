//! Other libraries leave bytes other than 0 and 1 in their `bool`s. Each counts as true.

use crate::every_op::Value;
use crate::suite::suites;
use crate::support::tensor;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{BinaryOp, DType, Device, Result, Tensor, ViewMut, broadcast_into, gather_nd_into};

pub fn trials() -> Vec<Trial> {
    let tests = named![in_short_inputs, rust_bools_stay_valid];
    let mut trials = on_each(&[Target::Cpu, Target::Tiny, Target::Gpu], "foreign_bools", tests);
    trials.extend(on_each(&[Target::Cpu, Target::Gpu], "foreign_bools", named![in_long_inputs]));
    trials
}

const COLUMNS: usize = 80;

/// The same truths as odd bytes on `device`, and as 0s and 1s on the CPU.
pub fn odd_and_plain(device: &Device, rows: usize) -> Result<[Tensor; 2]> {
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
pub fn assert_alike(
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

pub type Call = (&'static str, fn(&Tensor) -> Result<Tensor>);

const COPIES: &[Call] = &[
    ("copy", |x| x.to_contiguous()),
    ("transposed copy", |x| x.permute(&[1, 0])?.to_device(&Device::cpu())),
];

fn assert_all_alike(pair: &[Tensor; 2]) -> Verdict {
    let mut calls = suites().into_iter().flat_map(|suite| suite.foreign_bools).chain(COPIES);
    calls.try_for_each(|&(name, call)| assert_alike(name, pair, call))
}

fn in_short_inputs(device: &Device) -> Verdict {
    assert_all_alike(&odd_and_plain(device, 16)?)
}

/// These are counted by bit pattern on the CPU too.
fn in_long_inputs(device: &Device) -> Verdict {
    assert_all_alike(&odd_and_plain(device, 3400)?)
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
