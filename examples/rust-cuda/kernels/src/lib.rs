//! Kernels as they are written for rust-cuda. Only `Cargo.toml` names twinops.

use core::mem::MaybeUninit;
use cuda_std::address_space;
use cuda_std::prelude::*;

/// # Safety
/// `sums` must have room for as many elements as `a` has.
#[kernel]
#[allow(improper_ctypes_definitions)]
pub unsafe fn add(a: &[f32], b: &[f32], sums: *mut f32) {
    let index = thread::index_1d() as usize;
    if index < a.len() {
        *sums.add(index) = a[index] + b[index];
    }
}

/// Each warp's sum of square roots.
///
/// # Safety
/// Warps must be whole, and `sums` have room for an element for each.
#[kernel]
pub unsafe fn sum_roots(x: &[f32], sums: *mut f32) {
    let index = thread::index_1d() as usize;
    let mut sum = x.get(index).map_or(0.0, |x| x.sqrt());
    for distance in [16, 8, 4, 2, 1] {
        sum += cuda_std::warp::warp_shuffle_xor(u32::MAX, sum, distance, 32).0;
    }
    if cuda_std::warp::lane_id() == 0 {
        *sums.add(index / 32) = sum;
    }
}

const SIDE: usize = 16;

/// The product of a matrix of `rows` by `inner` and one of `inner` by `columns`.
///
/// # Safety
/// Blocks must be 16 by 16, and `product` have room for `rows` by `columns`.
#[kernel]
pub unsafe fn multiply(
    a: &[f32],
    b: &[f32],
    product: *mut f32,
    rows: usize,
    inner: usize,
    columns: usize,
) {
    #[address_space(shared)]
    static mut A: [MaybeUninit<f32>; SIDE * SIDE] = [MaybeUninit::uninit(); SIDE * SIDE];
    #[address_space(shared)]
    static mut B: [MaybeUninit<f32>; SIDE * SIDE] = [MaybeUninit::uninit(); SIDE * SIDE];

    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let row = thread::block_idx_y() as usize * SIDE + y;
    let column = thread::block_idx_x() as usize * SIDE + x;
    let mut sum = 0.0;
    for start in (0..inner).step_by(SIDE) {
        let (in_a, in_b) = (row < rows && start + x < inner, start + y < inner && column < columns);
        A[y * SIDE + x] = MaybeUninit::new(if in_a { a[row * inner + start + x] } else { 0.0 });
        B[y * SIDE + x] =
            MaybeUninit::new(if in_b { b[(start + y) * columns + column] } else { 0.0 });
        thread::sync_threads();
        for k in 0..SIDE {
            sum += A[y * SIDE + k].assume_init() * B[k * SIDE + x].assume_init();
        }
        thread::sync_threads();
    }
    if row < rows && column < columns {
        *product.add(row * columns + column) = sum;
    }
}
