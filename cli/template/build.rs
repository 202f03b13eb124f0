fn main() -> twinops_build::Result<()> {
    twinops_build::set_cfg_rust_src()?;
    if cfg!(feature = "cuda") {
        twinops_build::Builder::new("kernels").embed()?;
    }
    Ok(())
}
