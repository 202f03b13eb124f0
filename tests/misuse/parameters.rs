use twinops_device::kernel;

#[kernel] //~ a kernel cannot take `Vec<f32>`
pub fn takes_a_vec(_: Vec<f32>) {}

fn main() {}
