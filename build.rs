//! With the feature `cuda`: embeds the kernels' PTX, and compiles it first if ptx/ is out of date.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    twinops_build::Builder::new("kernels-gpu").committed("ptx").embed()?;
    Ok(())
}
