use twinops::{Device, Grid, Tensor};
use twinops_device::{In, Out, elementwise, kernel};

#[kernel]
pub fn scale(_: f32, _: In<f32>, _: Out<f32>) {}

#[kernel]
pub unsafe fn has_a_contract(_: Out<f32>) {}

#[kernel]
pub unsafe fn takes_a_pointer(_: *mut f32) {}

#[elementwise]
pub fn sum(a: f32, b: f32) -> f32 {
    a + b
}

fn misuse(device: &Device, grid: Grid, x: &Tensor, out: &mut Tensor) {
    _ = device.launch(&scale, grid, (2u8, x, &mut *out)); //~ the kernel takes `f32` here, not `u8`
    _ = device.launch(&scale, grid, (2.0, x, x)); //~ the kernel takes `Out<f32>` here, not `&Tensor`
    _ = device.launch(&scale, grid, (x, &mut *out)); //~ the kernel takes a tuple for
    _ = device.launch(&has_a_contract, grid, (&mut *out,)); //~ `launch` takes a safe `#[kernel]`
    _ = device.launch(&takes_a_pointer, grid, (&mut *out,)); //~ `launch` takes a safe `#[kernel]`
    _ = twinops::map(&sum, (x,)); //~ a tuple with one for each of the function's parameters
}

fn main() {
    _ = misuse;
}
