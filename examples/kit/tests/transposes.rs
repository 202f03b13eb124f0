use kit_examples::{Route, transpose};
use twinops::{Device, Result, SimulatorOptions, Tensor};

/// Checks the result, and gives the sectors and the bank conflicts.
fn costs(route: Route) -> Result<(u64, u64)> {
    let device = Device::simulator(SimulatorOptions::h100())?;
    let x =
        Tensor::from_vec((0..4096u16).map(f32::from).collect(), &[64, 64])?.to_device(&device)?;
    let (profile, out) = device.profile(|| transpose(route, &x))?;
    assert_eq!(out.to_vec::<f32>()?, x.permute(&[1, 0])?.to_vec::<f32>()?);
    let rows = profile.rows();
    Ok((rows.iter().map(|row| row.sectors).sum(), rows.iter().map(|row| row.bank_conflicts).sum()))
}

#[test]
fn a_tile_saves_sectors_and_padding_saves_conflicts() -> Result<()> {
    assert_eq!(costs(Route::Naive)?, (512 + 4096, 0));
    assert_eq!(costs(Route::Tiled)?, (1024, 128 * 31));
    assert_eq!(costs(Route::Padded)?, (1024, 0));
    Ok(())
}
