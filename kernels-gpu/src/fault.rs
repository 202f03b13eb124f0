//! How a kernel reports bad data without a trap.
//!
//! An op's kernels only raise an [`Alarm`], which costs them almost nothing. The op's instance of
//! [`find`] then searches in row-major order for the first element that breaks its [`Rule`].

use crate::device::{Global, thread};
use crate::dtype::DType;
use crate::index::MAX_RANK;
use bytemuck::{Pod, Zeroable};
use core::mem::offset_of;

/// The most elements in a tensor. A position, an operand and 16 bits of a value then fit one word.
pub const MAX_ELEMENTS: u64 = 1 << 46;

/// What the kernels of one call found. It starts as zeros.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    raised: u64,
    /// Each word is the complement of (position, operand, one quarter of the value). Four atomic
    /// maxima thus agree on the first offence, with no lock.
    offence: [u64; 4],
    /// The range of a histogram whose edges do not increase.
    pub range: [f64; 2],
}

impl Report {
    pub fn offence(&self) -> Option<Offence> {
        let words = self.offence.map(|word| !word);
        let bits = words.iter().rev().fold(0, |bits, word| bits << 16 | word & 0xffff);
        let (position, operand) = (words[0] >> 17, (words[0] >> 16) as u32 & 1);
        (self.offence[0] != 0).then_some(Offence { position, operand, bits })
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Alarm {
    /// Null if bad data is to be passed over.
    pub report: Global<Report>,
    /// A word of host memory, so that the host learns of success without a copy. It reads that only
    /// after waiting for the stream, so a plain store will do.
    pub flag: Global<u64>,
}

impl Alarm {
    pub const SILENT: Self = Self { report: Global::new(0), flag: Global::new(0) };

    /// # Safety
    /// Both pointers must be valid, or the alarm [`SILENT`](Self::SILENT).
    #[inline]
    pub unsafe fn raise(self) {
        // SAFETY: the caller's contract. Only the first thread to raise it writes the flag.
        unsafe {
            if self.report.address() != 0 && self.report.cast::<u64>().fetch_max(1) == 0 {
                self.flag.store(1);
            }
        }
    }

    /// # Safety
    /// The report must be valid, and nothing may raise the alarm during this launch.
    #[inline]
    pub unsafe fn is_raised(self) -> bool {
        // SAFETY: the caller's contract.
        unsafe { self.report.cast::<u64>().load() != 0 }
    }

    /// # Safety
    /// The report must be valid, and no other thread may call this.
    #[inline]
    pub unsafe fn note_range(self, [low, high]: [f64; 2]) {
        let range = self.report.byte_offset(offset_of!(Report, range) as i64).cast();
        // SAFETY: the caller's contract.
        unsafe {
            range.store(low);
            range.add(1u32).store(high);
        }
    }
}

/// An element that breaks a [`Rule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offence {
    /// In row-major order.
    pub position: u64,
    pub operand: u32,
    pub bits: u64,
}

/// What an op asks of the elements of one tensor, or of two with one shape.
pub trait Rule: Copy {
    /// The operand, 0 or 1, whose element at `position` breaks the rule.
    fn offender(&self, position: u64, dtypes: [DType; 2], bits: [u64; 2]) -> Option<u32>;
}

/// Two tensors of one shape, and the rule for their elements. Axes come innermost first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Search<R> {
    pub rule: R,
    pub dtypes: [DType; 2],
    pub origins: [u64; 2],
    pub len: u64,
    pub lens: [u64; MAX_RANK],
    pub strides: [[i64; 2]; MAX_RANK],
}

impl<R: Rule> Search<R> {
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
        let operand = self.rule.offender(position, self.dtypes, bits)?;
        Some(Offence { position, operand, bits: if operand == 0 { bits[0] } else { bits[1] } })
    }

    /// The first offence among this thread's positions, which are a grid apart.
    ///
    /// # Safety
    /// The search must describe tensors on the device.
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
    pub search: Search<R>,
    pub alarm: Alarm,
}

/// Reports the first offence. It returns at once if the alarm was not raised.
///
/// # Safety
/// The search must describe tensors on the device, and the alarm be valid and not silent.
pub unsafe fn find<R: Rule>(FindArgs { search, alarm }: &FindArgs<R>) {
    // SAFETY: the caller's contract. Nothing raises the alarm during this launch.
    unsafe {
        if !alarm.is_raised() {
            return;
        }
        let Some(Offence { position, operand, bits }) = search.first_of_thread() else { return };
        let words = alarm.report.byte_offset(offset_of!(Report, offence) as i64).cast::<u64>();
        let place = position << 17 | u64::from(operand) << 16;
        for quarter in 0..4u32 {
            words.add(quarter).fetch_max(!(place | (bits >> (16 * quarter)) & 0xffff));
        }
    }
}

/// Raises the alarm if there is an offence, for a rule that the op's own kernels do not test.
///
/// # Safety
/// As for [`find`].
pub unsafe fn screen<R: Rule>(FindArgs { search, alarm }: &FindArgs<R>) {
    // SAFETY: the caller's contract.
    unsafe { search.first_of_thread().into_iter().for_each(|_| alarm.raise()) }
}
