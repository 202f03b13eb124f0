use cuda_builder::CudaBuilder;
use std::path::PathBuf;

fn main() {
    let out = PathBuf::from(std::env::var("OUT_DIR").unwrap());
    CudaBuilder::new("kernels").copy_to(out.join("kernels.ptx")).build().unwrap();
}
