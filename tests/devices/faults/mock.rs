//! The cust side of the driver, against `mock.c`. Each test builds that with its own options, and
//! runs itself again with the result in the place of the real driver.

use super::forks::a_child_has_no_gpu;
use super::ten_bins;
use crate::support::{assert_refused, look_up, vector};
use crate::target::Verdict;
use libtest_mimic::{Completion, Failed, Trial};
use std::io::ErrorKind;
use std::process::Command;
use std::{env, fs};
use twinops::{
    BinaryOp, DType, Device, HistogramAccumulator, Result, Tensor, broadcast, gather_nd,
};

const IS_MOCKED: &str = "TWINOPS_TEST_IS_MOCKED";

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        mocked("host_data_arrives_whole", "", host_data_arrives_whole),
        mocked("a_child_leaves_the_driver_alone", "", || a_child_has_no_gpu(&Device::cuda(0)?)),
        mocked("an_old_version", "-DVERSION=10020", || is_too_old("for CUDA 10.2")),
        mocked("a_missing_function", "-DNO_EVENT_WAIT", || is_too_old("no cuStreamWaitEvent")),
        mocked("a_capture_outlasts_first_calls_in_any_thread", "", a_capture_is_undisturbed),
        mocked("cards_copy_directly", "-DFAILING=cuMemcpyDtoHAsync_v2 -DSTATUS=912", || {
            let copy = vector(&Device::cuda(0)?, &[1, 2])?.to_device(&Device::cuda(1)?)?;
            assert_refused(copy.to_vec::<i32>(), "driver", "copying from the device");
            Ok(())
        }),
        mocked("copies_between_cards_are_in_order", "", copies_between_cards_are_in_order),
        mocked("copies_between_distant_cards", "-DPEERS=0", copies_between_cards_are_in_order),
    ];
    for function in ["cuStreamBeginCapture_v2", "cuGraphInstantiate_v2", "cuGraphLaunch"] {
        let options = format!("-DFAILING={function} -DSTATUS=912");
        trials.push(mocked(&format!("{function}_fails"), &options, || {
            let x = vector(&Device::cuda(0)?, &[1, 2])?;
            let replay = || x.device().capture(|| broadcast(BinaryOp::Add, &x, 1))?.0.replay();
            assert_refused(replay(), "driver", "a graph failed");
            Ok(replay()?)
        }));
    }
    for (function, status, words) in [
        ("cuModuleLoadDataEx", 222, "(CUDA error 222): the NVIDIA driver is too old"),
        ("cuModuleLoadDataEx", 218, "loading the kernel broadcast_"),
        ("cuModuleGetFunction", 500, "the mock's words (CUDA error 500)"),
        ("cuFuncSetAttribute", 1, "loading the kernel broadcast_"),
        ("cuLaunchKernel", 912, "launching a kernel failed: the mock's words (CUDA error 912)"),
    ] {
        let options = format!("-DFAILING={function} -DSTATUS={status}");
        trials.push(mocked(&format!("{function}_fails_with_{status}"), &options, move || {
            let device = Device::cuda(0)?;
            assert_refused(launch(&device), "driver", words);
            Ok(launch(&device)?)
        }));
    }
    for function in ["cuMemAlloc_v2", "cuModuleLoadDataEx", "cuModuleGetFunction", "cuLaunchKernel"]
    {
        let (name, options) =
            (format!("{function}_is_retried"), format!("-DFAILING={function} -DSTATUS=2"));
        trials.push(mocked(&name, &options, || Ok(launch(&Device::cuda(0)?)?)));
    }
    for (status, words) in
        [(700, "has ruined"), (710, "has ruined"), (719, "has ruined"), (709, "has reset")]
    {
        let options = format!("-DFAILING=cuLaunchKernel -DSTATUS={status} -DSTICKY");
        trials.push(mocked(&format!("a_context_is_lost_with_{status}"), &options, move || {
            let device = Device::cuda(0)?;
            assert_refused(launch(&device), "driver", words);
            assert_refused(device.synchronize(), "driver", "another library");
            Ok(())
        }));
    }
    // A failure shows which function an order among streams rests on.
    for (version, function, order) in [
        (12040, "cuStreamSynchronize", Device::precede_all_streams as fn(&Device) -> Result<()>),
        (12040, "cuCtxSynchronize", Device::follow_all_streams),
        (12050, "cuCtxWaitEvent", Device::precede_all_streams),
        (12050, "cuCtxRecordEvent", Device::follow_all_streams),
    ] {
        let options = format!("-DVERSION={version} -DFAILING={function} -DSTATUS=912");
        trials.push(mocked(&format!("{function}_orders_streams"), &options, move || {
            let device = Device::cuda(0)?;
            assert_refused(order(&device), "driver", "CUDA error 912");
            Ok(order(&device)?)
        }));
    }
    trials
}

fn mocked(name: &str, options: &str, body: impl FnOnce() -> Verdict + Send + 'static) -> Trial {
    let (name, options) = (format!("faults::mock::{name}"), options.to_owned());
    Trial::ignorable_test(name.clone(), move || match env::var_os(IS_MOCKED) {
        Some(_) => body().map(|()| Completion::Completed),
        None => run_mocked(&name, &options),
    })
}

fn run_mocked(name: &str, options: &str) -> Result<Completion, Failed> {
    let folder =
        env::temp_dir().join(format!("twinops-{}-{}", std::process::id(), name.replace(':', "_")));
    fs::create_dir(&folder)?;
    let run = || {
        fs::write(folder.join("mock.c"), include_str!("mock.c"))?;
        let mut compiler = Command::new("cc");
        compiler.current_dir(&folder).args(["-shared", "-fPIC", "-o", "libcuda.so.1", "mock.c"]);
        match compiler.args(options.split_whitespace()).status() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Completion::ignored_with("there is no C compiler"));
            }
            status => assert!(status?.success(), "mock.c did not compile"),
        }
        let mut test = Command::new(env::current_exe()?);
        test.args(["--exact", name]).env(IS_MOCKED, "1").env("LD_LIBRARY_PATH", &folder);
        let output = test.output()?;
        let report = String::from_utf8([output.stdout, output.stderr].concat())?;
        let has_passed = output.status.success() && report.contains(" 1 passed");
        if has_passed { Ok(Completion::Completed) } else { Err(report.into()) }
    };
    let verdict = run();
    fs::remove_dir_all(&folder)?;
    verdict
}

fn launch(device: &Device) -> Result<()> {
    broadcast(BinaryOp::Add, &vector(device, &[1, 2])?, 1)?;
    device.synchronize()
}

fn is_too_old(words: &str) -> Verdict {
    assert_refused(Device::cuda(0), "no_device", "the NVIDIA driver is too old");
    assert_refused(Device::gpus(), "no_device", words);
    assert!(Device::best().is_cpu());
    Ok(())
}

/// The mock's copies run late, so a pinned buffer that is filled again too soon shows.
fn host_data_arrives_whole() -> Verdict {
    const LEN: usize = 2_000_003;
    let device = Device::cuda(0)?;
    let x = Tensor::from_vec((0..LEN as i32).collect(), &[LEN])?;
    let mut seen = HistogramAccumulator::new(&device, DType::I32, ten_bins())?;
    for len in [5, LEN, 70_000, LEN] {
        let part = x.slice(0, LEN - len.., 1)?;
        seen.update(&part)?;
        assert!(part.to_device(&device)?.to_bytes()? == part.to_bytes()?, "{len} elements");
    }
    Ok(())
}

/// Each allocates, loads a kernel and takes an alarm for the first time.
fn a_capture_is_undisturbed() -> Verdict {
    let device = Device::cuda(0)?;
    let (x, index) = (vector(&device, &[1.0, 2.0])?, vector(&device, &[1])?);
    device.capture(|| {
        let made = gather_nd(&x, &index, 0)?;
        std::thread::scope(|scope| scope.spawn(|| look_up(&device, 1)).join().unwrap())?;
        device.release_memory();
        assert_refused(made.to_bytes(), "not_capturable", "a copy to the host");
        assert_refused(device.synchronize(), "not_capturable", "a wait");
        Ok(())
    })?;
    Ok(())
}

/// The mock's copies run late, so a source that is reused too soon shows.
fn copies_between_cards_are_in_order() -> Verdict {
    let first = Device::cuda(0)?;
    for target in [Device::cuda(1)?, first.new_stream()?] {
        let mut x = vector(&first, &[1, 2, 3])?;
        let copy = x.to_device(&target)?;
        x.view_mut().copy_from(Tensor::from_vec(vec![4, 5, 6], &[3])?)?;
        assert_eq!(copy.to_device(&first)?.to_vec::<i32>()?, [1, 2, 3]);
    }
    Ok(())
}
