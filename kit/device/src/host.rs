//! The device's instructions on the host. Those that involve other threads or memory go to the
//! [`Machine`] that is running the kernel, and panic if there is none.

mod atomic;
mod float;
mod sync;

pub use crate::instruction::Register;
pub(crate) use atomic::*;
pub(crate) use float::Exact;
pub(crate) use sync::*;

use crate::instruction::{AddressSpace, WARP_SIZE};
use bytemuck::Pod;
use core::alloc::Layout;
use core::panic::Location;

/// The source line of the kernel that issued an instruction.
pub type Site = &'static Location<'static>;

/// One word from each lane of a warp.
pub type Lanes = [u32; WARP_SIZE as usize];

/// Threads and blocks are numbered in a row, with x varying fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub thread: u32,
    pub block: u32,
    pub threads: u32,
    pub blocks: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// Reads and writes in one step.
    Atomic,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub space: AddressSpace,
    pub kind: AccessKind,
    /// In dynamic shared memory, the offset from its start.
    pub address: u64,
    pub bytes: usize,
    /// What the hardware requires the address to be a multiple of.
    pub alignment: usize,
    pub site: Site,
}

/// What runs a kernel's threads on the host. Each method acts for the current thread, and ends
/// that thread instead of returning if it finds a fault.
///
/// # Safety
/// `access` must return a pointer that is valid for the access until the thread's next call.
pub unsafe trait Machine {
    fn position(&self) -> Position;
    /// Checks an access and says where its bytes are.
    fn access(&self, access: Access) -> *mut u8;
    /// The value along x, y or z, for an `axis` of 0, 1 or 2.
    fn register(&self, register: Register, axis: usize) -> u32;
    /// The address of the block's static shared array that `layout`, by its own address, stands for.
    fn shared_array(&self, layout: &'static Layout) -> u32;
    /// Waits until the whole block has arrived at `site`, and counts the true `vote`s.
    fn barrier(&self, vote: bool, site: Site) -> u32;
    /// Waits until the lanes of `mask` have arrived at `site`, and returns their `word`s. Those of
    /// the other lanes are arbitrary.
    fn exchange(&self, word: u32, mask: u32, site: Site) -> Lanes;
    /// Waits likewise, and orders those lanes' accesses.
    fn warp_barrier(&self, mask: u32, site: Site);
    fn fence(&self);
    /// Lets another thread run.
    fn give_way(&self);
}

#[cfg(feature = "simulate")]
std::thread_local! {
    static MACHINE: core::cell::Cell<Option<*const dyn Machine>> =
        const { core::cell::Cell::new(None) };
}

/// Calls `run` with `machine` answering this OS thread's device instructions.
#[cfg(feature = "simulate")]
pub fn with_machine<R>(machine: &(dyn Machine + 'static), run: impl FnOnce() -> R) -> R {
    struct Restore(Option<*const dyn Machine>);
    impl Drop for Restore {
        fn drop(&mut self) {
            MACHINE.set(self.0);
        }
    }
    let _restore = Restore(MACHINE.replace(Some(machine)));
    run()
}

#[inline]
fn machine<'a>() -> &'a dyn Machine {
    #[cfg(feature = "simulate")]
    if let Some(machine) = MACHINE.get() {
        // SAFETY: `with_machine` borrows the machine for as long as it is set, and no caller keeps
        // the reference past one instruction.
        return unsafe { &*machine };
    }
    panic!("a device instruction ran outside the simulator")
}

pub(crate) fn register(register: Register, axis: usize) -> u32 {
    machine().register(register, axis)
}

pub(crate) fn lane_id() -> u32 {
    machine().position().thread % WARP_SIZE
}

/// Waits for the whole block, and orders its memory accesses.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[track_caller]
pub unsafe fn sync_threads() {
    machine().barrier(false, Location::caller());
}

/// The `value` of lane `lane`.
///
/// # Safety
/// Every lane of the warp must reach this same call.
#[track_caller]
pub unsafe fn shuffle(value: u32, lane: u32) -> u32 {
    machine().exchange(value, u32::MAX, Location::caller())[(lane % WARP_SIZE) as usize]
}

/// The `value` of the lane whose number differs from this one's in the bits of `mask`.
///
/// # Safety
/// Every lane of the warp must reach this same call.
#[track_caller]
pub unsafe fn shuffle_xor(value: u32, mask: u32) -> u32 {
    // SAFETY: the caller's contract.
    unsafe { shuffle(value, lane_id() ^ mask) }
}

/// A bit for each lane whose `vote` is true.
///
/// # Safety
/// Every lane of the warp must reach this same call.
#[track_caller]
pub unsafe fn ballot(vote: bool) -> u32 {
    // SAFETY: the caller's contract.
    unsafe { masked_ballot(u32::MAX, vote) }
}

/// The tensor cores' product of bits: adds `|row & column|` to `counts`, for 16 rows and 8 columns of
/// 256 bits. With `g = lane / 4`, a lane gives its quarter of rows `g` and `g + 8`, a word of each in
/// turn, and of column `g`. It counts those two rows, each in the two columns from `lane % 4 * 2`.
///
/// # Safety
/// Every lane of the warp must reach this same call, on a card of compute capability 8.0 or later.
#[track_caller]
pub unsafe fn and_popc_16x8x256(rows: [u32; 4], column: [u32; 2], counts: [i32; 4]) -> [i32; 4] {
    let (site, lane) = (Location::caller(), lane_id() as usize);
    let rows = rows.map(|word| machine().exchange(word, u32::MAX, site));
    let columns = column.map(|word| machine().exchange(word, u32::MAX, site));
    core::array::from_fn(|i| {
        let (row, column) = (lane / 4, lane % 4 * 2 + i % 2);
        let shared = |part: usize| {
            let (quarter, word) = (part / 2, part % 2);
            rows[2 * word + i / 2][4 * row + quarter] & columns[word][4 * column + quarter]
        };
        counts[i] + (0..8).map(|part| shared(part).count_ones() as i32).sum::<i32>()
    })
}

/// The difference between the exponent biases of `f32` and `f16`, in place in an `f32`.
const F16_REBIAS: u32 = (127 - 15) << 23;
/// The smallest normal `f16`.
const F16_MIN_NORMAL: f32 = 1.0 / 16384.0;

/// Widens the bits of an `f16`. Unlike `half`'s conversions, this pair vectorises.
#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    let (sign, size) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let normal = (size << 13) + if size >= 0x7c00 { 2 * F16_REBIAS } else { F16_REBIAS };
    let subnormal = size as i32 as f32 * (F16_MIN_NORMAL / 1024.0);
    f32::from_bits(sign | if size < 0x400 { subnormal.to_bits() } else { normal })
}

/// The bits of the nearest `f16`, ties to even.
#[inline(always)]
pub fn f32_to_f16(wide: f32) -> u16 {
    let size = if wide.abs() < 65536.0 { wide.abs() } else { 65536.0 };
    let binade = (size.to_bits() & f32::INFINITY.to_bits()).max(F16_MIN_NORMAL.to_bits());
    // Adding 2^13 times the binade makes the hardware round to an `f16`'s last place.
    let significand = (size + f32::from_bits(binade + (13 << 23))).to_bits() & 0xfff;
    let bits = ((binade - F16_MIN_NORMAL.to_bits()) >> 13) + significand;
    (wide.to_bits() >> 16 & 0x8000 | bits | if wide.is_nan() { 0x200 } else { 0 }) as u16
}

/// On the device its last bit may differ, and subnormals are taken as 0.
#[inline(always)]
pub(crate) fn rough_reciprocal(value: f32) -> f32 {
    value.recip()
}

/// `value`. On the device it is hidden from the optimiser.
#[inline]
pub fn opaque(value: u32) -> u32 {
    value
}

pub(super) fn shared_base() -> u32 {
    0
}

#[doc(hidden)]
pub fn shared_array(layout: &'static Layout) -> u32 {
    machine().shared_array(layout)
}

#[doc(hidden)]
#[track_caller]
pub fn raw_shared_pointer() -> *mut u8 {
    panic!("the simulator cannot check a raw pointer to shared memory; use `shared!` or `Shared`")
}

pub(super) use raw_shared_pointer as dynamic_shared_pointer;

#[track_caller]
fn checked<T>(space: AddressSpace, kind: AccessKind, address: u64) -> *mut T {
    let bytes = size_of::<T>();
    let alignment = if matches!(bytes, 1 | 2 | 4 | 8 | 16) { bytes } else { align_of::<T>() };
    let site = Location::caller();
    machine().access(Access { space, kind, address, bytes, alignment, site }).cast()
}

#[track_caller]
pub(super) unsafe fn load_global<T: Copy>(address: u64) -> T {
    // SAFETY: the machine vouches for the pointer, and the caller for the value.
    unsafe { checked::<T>(AddressSpace::Global, AccessKind::Read, address).read_unaligned() }
}

#[track_caller]
pub(super) unsafe fn load_once(address: u64) -> [u32; 4] {
    // SAFETY: the caller's contract.
    unsafe { load_global(address) }
}

#[track_caller]
pub(super) unsafe fn store_global<T: Copy>(address: u64, value: T) {
    // SAFETY: the machine vouches for the pointer.
    unsafe { checked::<T>(AddressSpace::Global, AccessKind::Write, address).write_unaligned(value) }
}

#[track_caller]
pub(super) unsafe fn load_unaligned<const WORDS: usize>(address: u64) -> [u32; WORDS] {
    let (space, kind, site) = (AddressSpace::Global, AccessKind::Read, Location::caller());
    let access = Access { space, kind, address, bytes: 4 * WORDS, alignment: 1, site };
    // SAFETY: the machine vouches for the pointer.
    unsafe { machine().access(access).cast::<[u32; WORDS]>().read_unaligned() }
}

#[track_caller]
pub(super) unsafe fn load_shared<T: Pod>(address: u32) -> T {
    // SAFETY: the machine vouches for the pointer.
    unsafe { checked::<T>(AddressSpace::Shared, AccessKind::Read, address.into()).read_unaligned() }
}

#[track_caller]
pub(super) unsafe fn store_shared<T: Pod>(address: u32, value: T) {
    // SAFETY: the machine vouches for the pointer.
    unsafe {
        checked::<T>(AddressSpace::Shared, AccessKind::Write, address.into()).write_unaligned(value)
    }
}
