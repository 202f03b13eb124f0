//! Kernels that try each promise of the kit.
#![no_std]

use core::ops::Mul;
use twinops_device::prelude::*;
use twinops_device::{Scalar, f16, math, warp};

#[kernel(scale_f32 = scale::<f32>, scale_i64 = scale::<i64>)]
pub fn scale<T: Scalar + Mul<Output = T>>(factor: T, x: In<T>, out: Out<T>) {
    out.mine().for_each(|(index, slot)| slot.set(factor * x.at(index)));
}

/// One of twinops' own kernels has this name too.
#[kernel]
pub fn gather_4(out: Out<u32>) {
    out.mine().for_each(|(index, slot)| slot.set(index as u32));
}

#[kernel]
pub fn looks_up(x: In<u32>, out: Out<u32>) {
    const TABLE: [u32; 3] = [10, 20, 30];
    for (index, slot) in out.mine() {
        assert!(x.at(index) != 13, "unlucky");
        slot.set(TABLE[x.at(index) as usize]);
    }
}

/// Left alone, rustc gives each arm of the first `if` a copy of the barrier.
#[kernel]
pub fn guarded_twice(x: In<f32>, out: Out<f32>) {
    let index = thread::index_1d() as usize;
    let inside = index < x.len();
    let value = if inside { x.at(index) } else { 0.0 };
    // SAFETY: the whole block is here.
    unsafe { thread::sync_threads() };
    if inside && let Some((_, slot)) = out.mine().next() {
        slot.set(value);
    }
}

#[kernel]
pub fn votes_between_guards(x: In<u32>, out: Out<u32>) {
    let inside = (thread::index_1d() as usize) < x.len();
    let value = if inside { x.at(thread::index_1d() as usize) } else { 0 };
    // SAFETY: the whole warp is here.
    let exchanged = unsafe { warp::ballot(value != 0) ^ warp::shuffle_xor(value, 1) };
    if inside && let Some((_, slot)) = out.mine().next() {
        slot.set(exchanged);
    }
}

static mut LAST: [u32; 1] = [0];

#[kernel]
pub fn writes_a_static() {
    if thread::first() {
        // SAFETY: only this thread uses it.
        unsafe { LAST[0] = 1 };
    }
}

/// # Safety
/// It does nothing.
#[kernel]
pub unsafe fn uses_a_raw_pointer(x: In<f32>) {
    let _unseen = x.address(0).address() as *const f32;
}

#[elementwise]
pub fn divided(a: i32, b: i32) -> i32 {
    a / b
}

#[elementwise]
pub fn wrapped(x: f32, period: f32) -> f32 {
    math::fmod(x, period) + math::exp(x)
}

#[elementwise]
pub fn widened(a: u8) -> f64 {
    a.into()
}

#[elementwise]
pub fn mixed(a: bool, b: i8, c: f16, d: u32, e: f32, f: f64) -> f16 {
    let sum = f64::from(b) + c.to_f64() + f64::from(d) + f64::from(e) * f;
    if a { f16::from_f32(sum as f32) } else { c }
}
