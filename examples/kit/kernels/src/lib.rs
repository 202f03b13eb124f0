//! The device code of the examples.
#![no_std]

pub mod prefix_sum;
pub mod softmax;
pub mod stencil;
pub mod transpose;

use twinops_device::elementwise;

#[elementwise]
pub fn is_bright(x: f32, mean: f32, deviation: f32) -> bool {
    ((x - mean) / deviation * 0.5 + 1.0) > 1.2
}
