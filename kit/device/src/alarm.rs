//! How a kernel reports bad data without a trap, which would ruin the context for the whole process.

use crate::memory::Global;
use bytemuck::{Pod, Zeroable};
use core::mem::offset_of;

/// An offence's position is below this. It then fits one word with an operand and 16 bits of a value.
pub const MAX_ELEMENTS: u64 = 1 << 46;

/// What the kernels of one call found. It starts as zeros.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    raised: u64,
    /// Each word is the complement of (position, operand, one quarter of the value). Four atomic
    /// maxima thus agree on the first offence, with no lock.
    offence: [u64; 4],
    /// What a kernel has [noted](Alarm::note) for an error that no one element is behind.
    pub notes: [f64; 2],
    pub panic: Panic,
}

/// The first panic of a launch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Panic {
    pub file: Text,
    pub line: u32,
    pub column: u32,
    /// Empty if it had to be formatted.
    pub message: Text,
    /// 1 for an index that is out of bounds, with the index and the length in `bounds`.
    pub has_bounds: u64,
    pub bounds: [u64; 2],
}

/// A string in the kernel's module.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Text {
    pub address: u64,
    pub len: u64,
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
        // SAFETY: the caller's contract.
        unsafe { self.raise_and(|| ()) }
    }

    /// # Safety
    /// As for [`raise`](Self::raise).
    #[inline]
    pub unsafe fn raise_for(self, panic: Panic) {
        let place = self.report.byte_offset(offset_of!(Report, panic) as i64).cast();
        // SAFETY: the caller's contract, and only one thread gets to write.
        unsafe { self.raise_and(|| place.store(panic)) }
    }

    #[inline]
    unsafe fn raise_and(self, if_first: impl FnOnce()) {
        // SAFETY: the caller's contract. Only the first thread to raise it writes the flag.
        unsafe {
            if self.report.address() != 0 && self.report.cast::<u64>().fetch_max(1) == 0 {
                self.flag.store(1);
                if_first();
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
    pub unsafe fn note(self, [first, second]: [f64; 2]) {
        let notes = self.report.byte_offset(offset_of!(Report, notes) as i64).cast();
        // SAFETY: the caller's contract.
        unsafe {
            notes.store(first);
            notes.add(1u32).store(second);
        }
    }

    /// Of all the offences that threads report, the report keeps the first.
    ///
    /// # Safety
    /// The report must be valid.
    #[inline]
    pub unsafe fn report(self, Offence { position, operand, bits }: Offence) {
        let words = self.report.byte_offset(offset_of!(Report, offence) as i64).cast::<u64>();
        let place = position << 17 | u64::from(operand) << 16;
        for quarter in 0..4u32 {
            // SAFETY: the caller's contract.
            unsafe { words.add(quarter).fetch_max(!(place | (bits >> (16 * quarter)) & 0xffff)) };
        }
    }
}

/// A bad element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offence {
    /// In row-major order.
    pub position: u64,
    /// 0 or 1.
    pub operand: u32,
    pub bits: u64,
}
