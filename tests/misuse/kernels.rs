use twinops_device::{In, Out, elementwise, kernel};

#[kernel]
pub fn returns(x: In<f32>) -> f32 { //~ a kernel returns nothing
    x.at(0)
}

#[kernel]
fn private(_: Out<f32>) {} //~ this must be `pub`

#[kernel]
pub fn has_no_instance<T: twinops_device::Scalar>(_: Out<T>) {} //~ name the instances of a generic kernel

#[kernel]
pub fn takes_a_slice(_: &[f32]) {} //~ take tensors as `In<T>` and `Out<T>`

#[kernel]
pub unsafe fn shares_a_mutable_slice(_: &mut [f32]) {} //~ threads cannot share a `&mut`

#[elementwise]
pub fn has_no_result(_: f32) {} //~ must return a scalar

#[elementwise]
pub fn takes_seven(a: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8) -> u8 { //~ takes one to six scalars
    a
}

fn main() {}
