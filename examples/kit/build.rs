fn main() -> twinops_build::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "cuda") {
        twinops_build::Builder::new("kernels").embed()?;
    }
    Ok(())
}
