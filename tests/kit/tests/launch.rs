use kit_trials::kernels::*;
use twinops::{DType, Device, Element, Error, Grid, Result, SimulatorOptions, Tensor};
use twinops::{defer_checks, gather_nd, map};
use twinops_verify::{CheckError, check};

macro_rules! on_each_card {
    ($($test:ident),+ $(,)?) => {
        mod sim {
            use super::*;
            $(#[test]
            fn $test() -> Result<()> {
                super::$test(&Device::simulator(SimulatorOptions::h100())?)
            })+
        }

        mod gpu {
            use super::*;
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $test() -> Result<()> {
                super::$test(&Device::cuda(0)?)
            })+
        }
    };
}

on_each_card![
    instances_run_on_any_grid_and_view,
    a_name_of_twinops_own_is_free,
    an_index_out_of_bounds_names_its_line,
    a_panic_names_its_line,
    a_panic_in_a_scalar_function_is_an_error,
    bad_arguments_are_refused,
    a_guarded_barrier_works,
];

fn vector<T: Element>(device: &Device, values: &[T]) -> Result<Tensor> {
    Tensor::from_vec(values.to_vec(), &[values.len()])?.to_device(device)
}

#[track_caller]
fn assert_panics_at<T>(result: Result<T>, code: &str, words: &str) {
    let line = 1 + include_str!("../kernels/src/lib.rs")
        .lines()
        .position(|line| line.contains(code))
        .unwrap();
    let Err(error @ Error::KernelPanic { .. }) = result else { panic!("{:?}", result.err()) };
    let message = error.to_string();
    assert!(
        message.contains(&format!("src/lib.rs:{line}:")) && message.contains(words),
        "{message}"
    );
}

fn instances_run_on_any_grid_and_view(device: &Device) -> Result<()> {
    let x = vector(device, &Vec::from_iter(0..600i64))?;
    for grid in [Grid::over(600), Grid::new([1; 3], [1; 3]), Grid::new([2, 3, 2], [5, 3, 2])] {
        let mut out = Tensor::zeros(device, DType::I64, &[1200])?;
        let (reversed, evens) = (x.slice(0, .., -1)?, out.view_mut().slice(0, .., 2)?);
        device.launch(&scale_i64, grid, (3, &reversed, evens))?;
        assert!(out.to_vec::<i64>()?.into_iter().eq((0..600).rev().flat_map(|x| [3 * x, 0])));
    }
    let (x, mut out) = (vector(device, &[1.5f32])?, vector(device, &[0f32])?);
    device.launch(&scale_f32, Grid::over(1), (2.0, &x, &mut out))?;
    assert_eq!(out.to_vec::<f32>()?, [3.0]);
    Ok(())
}

fn a_name_of_twinops_own_is_free(device: &Device) -> Result<()> {
    let (mut out, indices) = (vector(device, &[9u32; 3])?, vector(device, &[2, 1])?);
    for _ in 0..2 {
        device.launch(&gather_4, Grid::over(3), (&mut out,))?;
        assert_eq!(gather_nd(&out, indices.reshape(&[2, 1])?, 0)?.to_vec::<u32>()?, [2, 1]);
    }
    Ok(())
}

fn an_index_out_of_bounds_names_its_line(device: &Device) -> Result<()> {
    let (x, mut out) = (vector(device, &[1f32; 1000])?, vector(device, &[0f32; 1001])?);
    let mut launch = || device.launch(&scale_f32, Grid::over(1001), (2.0, &x, &mut out));
    let words = "index 1000 is out of bounds for 1000 elements";
    assert_panics_at(launch(), "factor * x.at(index)", words);
    assert_panics_at(defer_checks(launch), "factor * x.at(index)", words);
    instances_run_on_any_grid_and_view(device)
}

fn a_panic_names_its_line(device: &Device) -> Result<()> {
    let look_up = |last: u32| {
        let (x, mut out) = (vector(device, &[1, last])?, vector(device, &[0u32; 2])?);
        device.launch(&looks_up, Grid::over(2), (&x, &mut out))?;
        out.to_vec::<u32>()
    };
    assert_panics_at(look_up(13), "unlucky", "unlucky");
    assert_panics_at(look_up(3), "slot.set(TABLE[", "looks_up");
    assert_eq!(look_up(2)?, [20, 30]);
    Ok(())
}

fn a_panic_in_a_scalar_function_is_an_error(device: &Device) -> Result<()> {
    assert_panics_at(map(&divided, (6, &vector(device, &[3, 0, 2])?)), "a / b", "divide by zero");
    assert_eq!(map(&divided, (6, &vector(device, &[3, 1, 2])?))?.to_vec::<i32>()?, [2, 6, 3]);
    Ok(())
}

fn bad_arguments_are_refused(device: &Device) -> Result<()> {
    let refusal = |grid, x: Tensor| {
        let mut out = vector(device, &[0f32])?;
        Ok::<_, Error>(
            device.launch(&scale_f32, grid, (2.0, &x, &mut out)).unwrap_err().to_string(),
        )
    };
    let (one, wide) = (Grid::over(1), Grid::new([1; 3], [64, 32, 1]));
    assert!(refusal(one, vector(device, &[1f64])?)?.contains("argument 2 must hold f32, not f64"));
    assert!(refusal(one, vector(&Device::cpu(), &[1f32])?)?.contains("argument 2 is on cpu"));
    assert!(refusal(wide, vector(device, &[1f32])?)?.contains("not [64, 32, 1]"));
    Ok(())
}

fn a_guarded_barrier_works(device: &Device) -> Result<()> {
    let (x, mut out) = (vector(device, &[7f32; 300])?, vector(device, &[0f32; 300])?);
    device.launch(&guarded_twice, Grid::over(300), (&x, &mut out))?;
    assert_eq!(out.to_vec::<f32>()?, [7.0; 300]);
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the feature cuda")]
fn the_ptx_has_no_copy_of_a_barrier_and_no_needless_alarm() {
    let ptx = guarded_twice.entry.module.ptx().unwrap();
    assert_eq!(ptx.lines().filter(|line| line.starts_with("bar")).count(), 1, "{ptx}");
    let ptx = votes_between_guards.entry.module.ptx().unwrap();
    assert_eq!(["vote.", "shfl."].map(|opcode| ptx.matches(opcode).count()), [1, 1], "{ptx}");
    assert!(looks_up.entry.module.can_panic());
    assert!(!gather_4.entry.module.can_panic());
}

#[test]
fn the_simulator_does_not_pass_a_raw_pointer() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::h100())?;
    let x = vector(&device, &[1f32])?;
    let error = device.launch(&writes_a_static, Grid::over(1), ()).unwrap_err();
    assert!(error.to_string().contains("cannot see raw pointers or a `static mut`"), "{error}");
    // SAFETY: the kernel has no contract.
    let error =
        unsafe { device.launch_unchecked(&uses_a_raw_pointer, Grid::over(1), (&x,)) }.unwrap_err();
    assert!(error.to_string().contains("cannot see raw pointers"), "{error}");
    Ok(())
}

#[test]
fn scalar_functions_agree_with_their_twins() -> Result<(), CheckError> {
    print!("{}", check(&wrapped).cases(60).run()?);
    print!("{}{}", check(&widened).cases(60).run()?, check(&mixed).cases(60).run()?);
    Ok(())
}
