//! A thread's place in the launch, the block's barrier, and fences.

use crate::form;
pub use crate::form::sync_threads;
use crate::instruction::{Register, WARP_SIZE};

/// A place or a size along x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim2 {
    pub x: u32,
    pub y: u32,
}

/// A place or a size along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

macro_rules! registers {
    ($($register:ident, $what:literal: $all:ident, $x:ident, $y:ident, $z:ident;)+) => {$(
        #[doc = concat!($what, ".")]
        #[inline]
        pub fn $all() -> Dim3 {
            Dim3 { x: $x(), y: $y(), z: $z() }
        }

        registers!($register, $what, $x "x" 0, $y "y" 1, $z "z" 2);
    )+};
    ($register:ident, $what:literal, $($name:ident $letter:literal $axis:literal),+) => {$(
        #[doc = concat!($what, ", along ", $letter, ".")]
        #[inline]
        pub fn $name() -> u32 {
            form::register(Register::$register, $axis)
        }
    )+};
}

registers! {
    ThreadIdx, "This thread's place in its block": thread_idx, thread_idx_x, thread_idx_y, thread_idx_z;
    BlockIdx, "This block's place in the grid": block_idx, block_idx_x, block_idx_y, block_idx_z;
    BlockDim, "The threads of a block": block_dim, block_dim_x, block_dim_y, block_dim_z;
    GridDim, "The blocks of the grid": grid_dim, grid_dim_x, grid_dim_y, grid_dim_z;
}

/// This thread's index in the whole grid, along x.
#[inline]
pub fn index_1d() -> u32 {
    block_idx_x() * block_dim_x() + thread_idx_x()
}

/// This thread's index in the whole grid, along x and y.
#[inline]
pub fn index_2d() -> Dim2 {
    Dim2 { x: index_1d(), y: block_idx_y() * block_dim_y() + thread_idx_y() }
}

/// This thread's index in the whole grid, along x, y and z.
#[inline]
pub fn index_3d() -> Dim3 {
    let Dim2 { x, y } = index_2d();
    Dim3 { x, y, z: block_idx_z() * block_dim_z() + thread_idx_z() }
}

/// This thread's number in a grid of any shape, counted block by block. The grid must have no more
/// than 2^32 threads for it to be unique.
#[inline]
pub fn index() -> u32 {
    in_a_row(block_idx(), grid_dim()) * block_len() + rank()
}

/// Whether this is thread 0 of block 0.
#[inline]
pub fn first() -> bool {
    let origin = Dim3 { x: 0, y: 0, z: 0 };
    block_idx() == origin && thread_idx() == origin
}

#[inline]
fn in_a_row(place: Dim3, size: Dim3) -> u32 {
    (place.z * size.y + place.y) * size.x + place.x
}

/// This thread's number in its block.
#[inline]
pub(crate) fn rank() -> u32 {
    in_a_row(thread_idx(), block_dim())
}

#[inline]
pub(crate) fn block_len() -> u32 {
    block_dim_x() * block_dim_y() * block_dim_z()
}

/// The number of threads in the whole grid, along x.
#[inline]
pub fn num_threads_1d() -> u32 {
    grid_dim_x() * block_dim_x()
}

/// This thread's part of `0..count` when a block shares it along x: items a block's width apart.
#[inline]
pub fn block_stride(count: u32) -> impl Iterator<Item = u32> {
    let (mut next, width) = (thread_idx_x(), block_dim_x());
    core::iter::from_fn(move || {
        let item = next;
        next += width;
        (item < count).then_some(item)
    })
}

/// The lanes of a whole warp: 32.
#[inline]
pub fn warp_size() -> u32 {
    WARP_SIZE
}

/// [`sync_threads`], which also gives every thread the number of `predicate`s that are not 0.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    // SAFETY: the caller's contract.
    unsafe { form::sync_threads_count(predicate != 0) }
}

/// [`sync_threads`], which also gives every thread 1 if no `predicate` is 0, and otherwise 0.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn sync_threads_and(predicate: u32) -> u32 {
    // SAFETY: the caller's contract.
    u32::from(unsafe { form::sync_threads_count(predicate == 0) } == 0)
}

/// [`sync_threads`], which also gives every thread 0 if every `predicate` is 0, and otherwise 1.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn sync_threads_or(predicate: u32) -> u32 {
    // SAFETY: the caller's contract.
    u32::from(unsafe { form::sync_threads_count(predicate != 0) } != 0)
}

/// Makes the whole card see this thread's earlier accesses before its later ones. It waits for no
/// other thread.
///
/// To pass data on, write it, fence, and update a flag atomically. To receive it, see the flag
/// through an atomic, fence, and read.
#[inline]
pub fn device_fence() {
    form::device_fence();
}

/// The same as [`device_fence`], as PTX has no scope between a block and the card.
#[inline]
pub fn grid_fence() {
    form::device_fence();
}

/// As [`device_fence`], but for the host and other cards too.
#[inline]
pub fn system_fence() {
    form::system_fence();
}

/// Suspends this thread for up to twice `nanos` nanoseconds. The simulator lets another run.
#[inline]
pub fn nanosleep(nanos: u32) {
    form::nanosleep(nanos);
}
