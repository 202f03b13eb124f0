//! With the feature `cuda`: embeds the probes' PTX, and compiles it first if ptx/ is out of date.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    twinops_build::Builder::new("kernels").committed("ptx").embed()?;
    Ok(())
}
