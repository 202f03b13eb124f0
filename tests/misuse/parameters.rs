use twinops_device::kernel;

#[kernel]
pub fn takes_a_vec(_: Vec<f32>) {}

fn main() {}
