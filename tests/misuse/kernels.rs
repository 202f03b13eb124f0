use twinops_device::{In, Out, elementwise, kernel};

#[kernel]
pub fn returns(x: In<f32>) -> f32 {
    x.at(0)
}

#[kernel]
fn private(_: Out<f32>) {}

#[kernel]
pub fn has_no_instance<T: twinops_device::Scalar>(_: Out<T>) {}

#[kernel]
pub fn takes_a_slice(_: &[f32]) {}

#[kernel]
pub unsafe fn shares_a_mutable_slice(_: &mut [f32]) {}

#[elementwise]
pub fn has_no_result(_: f32) {}

#[elementwise]
pub fn takes_seven(a: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8) -> u8 {
    a
}

fn main() {}
