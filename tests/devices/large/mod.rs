//! Tests past 2^32, which need 64 GB and are ignored unless asked for:
//!
//! `cargo test --release --features cuda --test devices -- --ignored gpu::large::`
//!
//! or `cpu::large::`. Each always runs as `rehearsal::` too, on a simulated card that is as much
//! smaller as its sizes are.

mod memory;
mod strides;

use crate::suite::suites;
use crate::support::vector;
use crate::target::{Target, Verdict};
use libtest_mimic::Trial;
use parking_lot::Mutex;
use twinops::{
    BinaryOp, DType, Device, Element, HistogramOptions, Result, Tensor, broadcast,
    broadcast_in_place, histogram,
};

pub struct Scale {
    /// The square root of the limit that is to be passed.
    pub side: usize,
    /// One of each for every strategy on the card.
    pub bins: [usize; 5],
    pub classes: [usize; 3],
}

impl Scale {
    const FULL: Self = Self {
        side: 1 << 16,
        bins: [4, 50_000, 100_000, 1_000_000, 10_000_000],
        classes: [4, 150, 1000],
    };
    const REHEARSAL: Self =
        Self { side: 1 << 7, bins: [4, 1000, 1800, 3000, 9000], classes: [4, 20, 100] };

    pub fn limit(&self) -> usize {
        self.side * self.side
    }

    /// A length past the limit, and no multiple of any vector or tile.
    pub fn len(&self) -> usize {
        self.limit() + 77
    }

    /// Where an index or offset that has lost its top bits, or gained a sign, would go astray.
    pub fn marks(&self) -> [usize; 3] {
        [self.limit() / 2, self.limit(), self.len() - 1]
    }

    /// [`len`](Self::len) elements, which are `usual` but at the [`marks`](Self::marks).
    pub fn marked<T: Element>(&self, device: &Device, usual: T, mark: T) -> Result<Tensor> {
        let mut x = filled(device, usual, &[self.len()])?;
        self.marks().into_iter().try_for_each(|position| set(&mut x, position, mark))?;
        Ok(x)
    }

    /// A shape past the limit for a [`constant_row`] to be broadcast to, which takes no memory.
    pub fn repeated_rows(&self) -> [usize; 2] {
        [self.side + 1, self.side]
    }
}

pub type LargeTest = (&'static str, fn(&Device, &Scale) -> Verdict);

pub fn trials() -> Vec<Trial> {
    let of_ops = suites().into_iter().map(|suite| (suite.name, suite.large));
    let mut trials = memory::trials();
    for (module, tests) in of_ops.chain([("strides", strides::TESTS)]) {
        for &(name, test) in tests {
            let name = format!("{module}::{name}");
            let in_full = move |device: &Device| test(device, &Scale::FULL);
            trials.extend([Target::Cpu, Target::Gpu].map(|target| opt_in(target, &name, in_full)));
            let rehearse = move |device: &Device| test(device, &Scale::REHEARSAL);
            trials.push(Target::Tiny.trial(&format!("rehearsal::{name}"), 0, rehearse));
        }
    }
    trials
}

/// These take turns, so that each has the machine's memory to itself.
pub fn opt_in(
    target: Target,
    name: &str,
    test: impl Fn(&Device) -> Verdict + Send + 'static,
) -> Trial {
    static TURN: Mutex<()> = Mutex::new(());
    let in_turn = move |device: &Device| {
        let _turn = TURN.lock();
        let verdict = test(device);
        device.release_memory();
        verdict
    };
    target.trial(&format!("large::{name}"), 0, in_turn).with_ignored_flag(true)
}

pub fn constant_row(device: &Device, scale: &Scale, dtype: DType, value: u8) -> Result<Tensor> {
    let mut row = Tensor::zeros(device, dtype, &[scale.side])?;
    broadcast_in_place(BinaryOp::Add, &mut row, value)?;
    Ok(row)
}

pub fn filled<T: Element>(device: &Device, value: T, shape: &[usize]) -> Result<Tensor> {
    vector(device, &[value])?.broadcast_to(shape)?.to_contiguous()
}

/// Sets the element at a row-major position of a contiguous tensor.
pub fn set<T: Element>(x: &mut Tensor, position: usize, value: T) -> Result<()> {
    let (len, value) = (x.len(), vector(x.device(), &[value])?);
    x.view_mut().reshape(&[len])?.slice(0, position..=position, 1)?.copy_from(&value)
}

/// The numbers from 0, as `i32`.
pub fn ramp(device: &Device, len: usize) -> Result<Tensor> {
    vector(device, &(0..len as i32).collect::<Vec<_>>())
}

/// Checks that the contiguous `x` holds the `exceptions` at their row-major positions, and `usual`
/// everywhere else. Only those few elements are read.
#[track_caller]
pub fn assert_holds<T: Element + PartialEq + std::fmt::Debug>(
    x: &Tensor,
    usual: T,
    exceptions: &[(usize, T)],
) -> Result<()> {
    let flat = x.reshape(&[x.len()])?;
    for &(position, value) in exceptions {
        let found = flat.slice(0, position..=position, 1)?.to_scalar::<T>()?;
        assert_eq!(found, value, "at {position} of {x:?}");
    }
    let unusual = exceptions.iter().filter(|&&(_, value)| value != usual).count();
    assert_eq!(differences(x, &vector(x.device(), &[usual])?)?, unusual, "in {x:?}");
    Ok(())
}

pub fn differences(x: &Tensor, y: &Tensor) -> Result<usize> {
    let differs = broadcast(BinaryOp::NotEqual, x, y)?;
    let counts = histogram(&differs, HistogramOptions::new(2).range(0.0, 1.0))?.counts;
    let counts = counts.to_vec::<i64>()?;
    assert_eq!((counts[0] + counts[1]) as usize, differs.len());
    Ok(counts[1] as usize)
}
