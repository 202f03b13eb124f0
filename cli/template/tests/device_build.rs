/// The simulator runs host code, which may use what a card does not have.
#[test]
#[cfg_attr(not(rust_src), ignore = "needs `rustup component add rust-src`")]
fn the_kernels_compile_for_the_device() -> twinops_build::Result<()> {
    twinops_build::Builder::new("kernels").check(env!("CARGO_TARGET_TMPDIR"))
}
