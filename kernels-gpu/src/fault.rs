//! Finding the element behind an alarm.
//!
//! An op's kernels only raise an [`Alarm`], which costs them almost nothing. The op's instance of
//! [`find`] then searches in row-major order for the first element that breaks its [`Rule`].

use crate::dtype::DType;
use crate::index::MAX_RANK;
use twinops_device::alarm::{Alarm, Offence};
use twinops_device::{Global, thread};

/// What an op asks of the elements of one tensor, or of two with one shape.
pub trait Rule: Copy {
    /// The operand, 0 or 1, whose element at `position` breaks the rule.
    fn offender(&self, position: u64, dtypes: [DType; 2], bits: [u64; 2]) -> Option<u32>;

    /// The same, for a rule with tables of its own, which `load` reads given an address and a size.
    #[inline]
    fn offender_by_tables(
        &self,
        position: u64,
        dtypes: [DType; 2],
        bits: [u64; 2],
        _load: impl Fn(u64, usize) -> u64,
    ) -> Option<u32> {
        self.offender(position, dtypes, bits)
    }
}

/// Two tensors of one shape, and the rule for their elements. Axes come innermost first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Scan<R> {
    pub rule: R,
    pub dtypes: [DType; 2],
    pub origins: [u64; 2],
    pub len: u64,
    pub lens: [u64; MAX_RANK],
    pub strides: [[i64; 2]; MAX_RANK],
}

impl<R: Rule> Scan<R> {
    /// Judges the elements at `position`, which `load` reads given their address and size.
    #[inline]
    pub fn examine(&self, position: u64, load: impl Fn(u64, usize) -> u64) -> Option<Offence> {
        let (mut addresses, mut rest) = (self.origins, position);
        for axis in 0..MAX_RANK {
            let (len, mut index) = (self.lens[axis].max(1), rest);
            (index, rest) = if index < len { (index, 0) } else { (index % len, index / len) };
            addresses = [0, 1]
                .map(|k| addresses[k].wrapping_add_signed(self.strides[axis][k] * index as i64));
        }
        let bits = [0, 1].map(|k| load(addresses[k], self.dtypes[k].size()));
        let operand = self.rule.offender_by_tables(position, self.dtypes, bits, load)?;
        Some(Offence { position, operand, bits: if operand == 0 { bits[0] } else { bits[1] } })
    }

    /// The first offence among this thread's positions, which are a grid apart.
    ///
    /// # Safety
    /// The scan must describe tensors on the device.
    #[inline]
    unsafe fn first_of_thread(&self) -> Option<Offence> {
        // SAFETY: the caller's contract.
        let load = |address, size| unsafe { Global::new(address).load_sized(size as u32) };
        let mut position = thread::index_1d() as u64;
        while position < self.len {
            if let Some(offence) = self.examine(position, load) {
                return Some(offence);
            }
            position += thread::num_threads_1d() as u64;
        }
        None
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FindArgs<R> {
    pub scan: Scan<R>,
    pub alarm: Alarm,
}

/// Reports the first offence. It returns at once if the alarm was not raised.
///
/// # Safety
/// The scan must describe tensors on the device, and the alarm be valid and not silent.
pub unsafe fn find<R: Rule>(FindArgs { scan, alarm }: &FindArgs<R>) {
    // SAFETY: the caller's contract. Nothing raises the alarm during this launch.
    unsafe {
        if !alarm.is_raised() {
            return;
        }
        scan.first_of_thread().into_iter().for_each(|offence| alarm.report(offence));
    }
}

/// Raises the alarm if there is an offence, for a rule that the op's own kernels do not test.
///
/// # Safety
/// As for [`find`].
pub unsafe fn screen<R: Rule>(FindArgs { scan, alarm }: &FindArgs<R>) {
    // SAFETY: the caller's contract.
    unsafe { scan.first_of_thread().into_iter().for_each(|_| alarm.raise()) }
}
