//! How a kernel reports bad data without a trap.
//!
//! An op's kernels only raise an [`Alarm`], which costs them almost nothing. [`find_offence`] then
//! searches in row-major order for the first bad element; it does nothing if no alarm was raised.

use crate::confusion::classes::{Classes, Sample};
use crate::device::{Global, thread};
use crate::dtype::{DType, extend_int, float_value};
use crate::gather::resolve_index;
use crate::index::MAX_RANK;
use crate::kernels;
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

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Rule {
    Finite,
    NotNegative,
    /// Operand 0 holds labels and operand 1 predictions.
    Labels(Classes),
    /// Tuples of `depth` indices, each into an axis of its own length.
    Indices {
        depth: u64,
        lens: [u64; MAX_RANK],
    },
}

/// Two tensors of one shape, and the rule for their elements. Axes come innermost first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Search {
    pub rule: Rule,
    pub dtypes: [DType; 2],
    pub origins: [u64; 2],
    pub len: u64,
    pub lens: [u64; MAX_RANK],
    pub strides: [[i64; 2]; MAX_RANK],
}

impl Search {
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
        let ints = [0, 1].map(|k| extend_int(self.dtypes[k], bits[k]));
        let (bad, second) = match &self.rule {
            Rule::Finite => (!float_value(self.dtypes[0], bits[0]).is_finite(), false),
            Rule::NotNegative => (self.dtypes[0].is_signed_int() && (ints[0] as i64) < 0, false),
            Rule::Labels(classes) => {
                (classes.sample(ints[0], ints[1]) == Sample::Stray, ints[0] < classes.count.into())
            }
            Rule::Indices { depth, lens } => {
                let component = position % (*depth).max(1);
                let outside = |axis: usize| resolve_index(ints[0] as i64, lens[axis]).is_none();
                (
                    (0..MAX_RANK).fold(false, |bad, a| bad | (a as u64 == component) & outside(a)),
                    false,
                )
            }
        };
        let bits = if second { bits[1] } else { bits[0] };
        bad.then_some(Offence { position, operand: second.into(), bits })
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FindArgs {
    pub search: Search,
    pub report: Global<Report>,
}

/// Each thread takes positions a grid apart, and stops at its first offence.
///
/// # Safety
/// The search must describe tensors on the device, and the report must be valid.
unsafe fn find(args: &FindArgs) {
    // SAFETY: the caller's contract. Nothing raises the alarm during this launch.
    unsafe {
        if args.report.cast::<u64>().load() == 0 {
            return;
        }
        let load = |address, size| Global::new(address).load_sized(size as u32);
        let words = args.report.byte_offset(offset_of!(Report, offence) as i64).cast::<u64>();
        let mut position = thread::index_1d() as u64;
        while position < args.search.len {
            if let Some(offence) = args.search.examine(position, load) {
                let place = position << 17 | (offence.operand as u64) << 16;
                for quarter in 0..4u32 {
                    words
                        .add(quarter)
                        .fetch_max(!(place | (offence.bits >> (16 * quarter)) & 0xffff));
                }
                return;
            }
            position += thread::num_threads_1d() as u64;
        }
    }
}

kernels! {
    FindArgs, threads = 256, resident = 1;
    find_offence = find;
}
