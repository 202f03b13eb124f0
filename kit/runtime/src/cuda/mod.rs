//! Finding and opening CUDA cards. This module is the only one that names cust.

mod card;
mod failure;
mod forward;
mod modules;

use crate::error::forked;
use crate::{Error, Gpu, GpuInfo, Result};
use card::Card;
use cust::device::{Device, DeviceAttribute};
use failure::{During, UPDATE_THE_DRIVER};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Weak};

/// What the kernels are compiled for.
const OLDEST_CARD: (u32, u32) = (7, 5);
/// CUDA 11.1, whose PTX has the one-bit tensor cores.
const OLDEST_DRIVER: i32 = 11_010;

fn no_device<T>(reason: String) -> Result<T> {
    Err(Error::NoDevice { reason })
}

fn attribute(device: Device, attribute: DeviceAttribute) -> Result<usize> {
    Ok(device.get_attribute(attribute).during("reading a card's limits")? as usize)
}

fn find(ordinal: usize) -> Result<(Device, GpuInfo)> {
    let device = Device::get_device(ordinal as u32).during("finding a card")?;
    let major = attribute(device, DeviceAttribute::ComputeCapabilityMajor)?;
    let minor = attribute(device, DeviceAttribute::ComputeCapabilityMinor)?;
    let info = GpuInfo {
        ordinal,
        name: device.name().during("reading a card's name")?,
        compute_capability: (major as u32, minor as u32),
        memory_bytes: device.total_memory().during("reading a card's memory size")?,
    };
    Ok((device, info))
}

fn check_not_forked() -> Result<()> {
    if forward::is_inherited() { Err(forked()) } else { Ok(()) }
}

fn check_age() -> Result<()> {
    if let Some(name) = forward::missing_function() {
        return no_device(format!(
            "{UPDATE_THE_DRIVER}: it has no {name}; update it, or use the CPU"
        ));
    }
    let mut version = 0;
    // SAFETY: the pointer is to a local. If the call fails, starting the driver will say why.
    let status = unsafe { cust::sys::cuDriverGetVersion(&mut version) };
    if status.into_result().is_ok() && version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return no_device(format!(
            "{UPDATE_THE_DRIVER}: it is for CUDA {major}.{minor}; update it, or use the CPU"
        ));
    }
    Ok(())
}

/// Starts the driver, and counts its cards.
fn count() -> Result<usize> {
    check_not_forked()?;
    if let Err(reason) = forward::library() {
        return no_device(format!(
            "no NVIDIA driver was found ({reason}); install one, or use the CPU"
        ));
    }
    check_age()?;
    let advice = "check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the CPU";
    match cust::init(cust::CudaFlags::empty()).and_then(|()| Device::num_devices()) {
        Ok(0) => no_device(format!("the NVIDIA driver reports no GPU; {advice}")),
        Ok(count) => Ok(count as usize),
        Err(_) => {
            no_device(format!("the NVIDIA driver did not start: {}; {advice}", failure::last()))
        }
    }
}

pub fn list() -> Result<Vec<GpuInfo>> {
    (0..count()?).map(|ordinal| Ok(find(ordinal)?.1)).collect()
}

/// The card's own device, opened if nothing holds it.
pub fn shared(ordinal: usize) -> Result<Arc<Gpu>> {
    static OPEN: Mutex<BTreeMap<usize, Weak<Gpu>>> = Mutex::new(BTreeMap::new());
    check_not_forked()?;
    let mut open = OPEN.lock();
    if let Some(gpu) = open.get(&ordinal).and_then(Weak::upgrade) {
        return Ok(gpu);
    }
    let gpu = open_card(ordinal, None)?;
    open.insert(ordinal, Arc::downgrade(&gpu));
    Ok(gpu)
}

/// A new device that queues its work on another library's stream.
///
/// # Safety
/// The stream must belong to that card's primary context, and outlive the device. It must be one
/// stream for all threads.
pub unsafe fn on_stream(ordinal: usize, stream: *mut c_void) -> Result<Arc<Gpu>> {
    open_card(ordinal, Some(stream))
}

fn open_card(ordinal: usize, foreign_stream: Option<*mut c_void>) -> Result<Arc<Gpu>> {
    let count = count()?;
    if ordinal >= count {
        return no_device(format!(
            "there is no cuda:{ordinal}; the last GPU is cuda:{}",
            count - 1
        ));
    }
    let (device, info) = find(ordinal)?;
    if info.compute_capability < OLDEST_CARD {
        let (name, (major, minor)) = (&info.name, info.compute_capability);
        return no_device(format!(
            "cuda:{ordinal}, {name}, has compute capability {major}.{minor}, and twinops needs 7.5; use the CPU"
        ));
    }
    let name = match foreign_stream {
        Some(stream) => format!("cuda:{ordinal} (stream {stream:p})"),
        None => format!("cuda:{ordinal}"),
    };
    let pooled = std::env::var_os("TWINOPS_NO_POOL").is_none();
    Ok(Arc::new(Gpu::new(name, Box::new(Card::open(device, &info, foreign_stream)?), pooled)))
}
