//! The constants, and the functions that have no type parameter.

use std::ffi::c_void;
use twinops::{
    Average, BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, Error, GpuInfo,
    Histogram, HistogramAccumulator, HistogramOptions, Metrics, MinMax, Normalize, OpFamily,
    Outliers, Result, Score, SimulatorOptions, Tensor, View, ViewMut,
};

/// Each function must coerce to its pointer type, for every choice of the lifetime `'a`.
macro_rules! signatures {
    ($($function:path: $pointer:ty;)+) => {$(
        const _: () = {
            #[allow(dead_code, clippy::needless_lifetimes, clippy::type_complexity)]
            fn coerces<'a>(_: &'a ()) -> $pointer {
                $function
            }
        };
    )+};
}

signatures! {
    Device::cpu: fn() -> Device;
    Device::cuda: fn(usize) -> Result<Device>;
    Device::cuda_on_stream: unsafe fn(usize, *mut c_void) -> Result<Device>;
    Device::best: fn() -> Device;
    Device::simulator: fn(SimulatorOptions) -> Result<Device>;
    Device::gpus: fn() -> Result<Vec<GpuInfo>>;
    Device::is_cpu: fn(&Device) -> bool;
    Device::synchronize: fn(&Device) -> Result<()>;
    Device::release_memory: fn(&Device);
    Device::cuda_stream: fn(&Device) -> Option<*mut c_void>;
    Device::precede_stream: unsafe fn(&Device, *mut c_void) -> Result<()>;
    Device::precede_all_streams: fn(&Device) -> Result<()>;
    Device::follow_all_streams: fn(&Device) -> Result<()>;

    SimulatorOptions::h100: fn() -> SimulatorOptions;
    SimulatorOptions::turing: fn() -> SimulatorOptions;
    SimulatorOptions::tiny: fn() -> SimulatorOptions;
    SimulatorOptions::seed: fn(SimulatorOptions, u64) -> SimulatorOptions;
    SimulatorOptions::multiprocessors: fn(SimulatorOptions, usize) -> SimulatorOptions;
    SimulatorOptions::threads_per_block: fn(SimulatorOptions, usize) -> SimulatorOptions;
    SimulatorOptions::shared_memory: fn(SimulatorOptions, usize) -> SimulatorOptions;
    SimulatorOptions::l2_cache: fn(SimulatorOptions, usize) -> SimulatorOptions;
    SimulatorOptions::memory: fn(SimulatorOptions, usize) -> SimulatorOptions;
    SimulatorOptions::launch_reach: fn(SimulatorOptions, usize) -> SimulatorOptions;

    Error::kind: fn(&Error) -> &'static str;

    DType::size: fn(DType) -> usize;
    DType::is_float: fn(DType) -> bool;
    DType::is_int: fn(DType) -> bool;
    DType::is_signed_int: fn(DType) -> bool;
    DType::name: fn(DType) -> &'static str;

    Tensor::zeros: fn(&Device, DType, &[usize]) -> Result<Tensor>;
    Tensor::from_bytes: fn(&[u8], DType, &[usize]) -> Result<Tensor>;
    Tensor::device: fn(&Tensor) -> &Device;
    Tensor::dtype: fn(&Tensor) -> DType;
    Tensor::shape: fn(&Tensor) -> &[usize];
    Tensor::strides: fn(&Tensor) -> &[isize];
    Tensor::len: fn(&Tensor) -> usize;
    Tensor::is_empty: fn(&Tensor) -> bool;
    Tensor::is_contiguous: fn(&Tensor) -> bool;
    Tensor::as_ptr: fn(&Tensor) -> *const c_void;
    Tensor::view: fn(&'a Tensor) -> View<'a>;
    Tensor::view_mut: fn(&'a mut Tensor) -> ViewMut<'a>;
    Tensor::permute: fn(&'a Tensor, &[usize]) -> Result<View<'a>>;
    Tensor::broadcast_to: fn(&'a Tensor, &[usize]) -> Result<View<'a>>;
    Tensor::reshape: fn(&'a Tensor, &[usize]) -> Result<View<'a>>;
    Tensor::to_device: fn(&Tensor, &Device) -> Result<Tensor>;
    Tensor::to_contiguous: fn(&Tensor) -> Result<Tensor>;
    Tensor::to_bytes: fn(&Tensor) -> Result<Vec<u8>>;

    View::from_bytes: fn(&'a [u8], DType, &[usize]) -> Result<View<'a>>;
    View::from_raw_parts:
        unsafe fn(&Device, *const c_void, DType, &[usize], &[isize]) -> Result<View<'a>>;
    View::permute: fn(&View<'a>, &[usize]) -> Result<View<'a>>;
    View::broadcast_to: fn(&View<'a>, &[usize]) -> Result<View<'a>>;
    View::reshape: fn(&View<'a>, &[usize]) -> Result<View<'a>>;

    ViewMut::from_raw_parts:
        unsafe fn(&Device, *mut c_void, DType, &[usize], &[isize]) -> Result<ViewMut<'a>>;
    ViewMut::view_mut: for<'b> fn(&'b mut ViewMut<'a>) -> ViewMut<'b>;
    ViewMut::permute: fn(ViewMut<'a>, &[usize]) -> Result<ViewMut<'a>>;
    ViewMut::reshape: fn(ViewMut<'a>, &[usize]) -> Result<ViewMut<'a>>;

    BinaryOp::from_libnd4j_name: fn(&str) -> Option<BinaryOp>;
    BinaryOp::from_number: fn(OpFamily, u32) -> Option<BinaryOp>;
    BinaryOp::name: fn(BinaryOp) -> &'static str;
    BinaryOp::libnd4j_name: fn(BinaryOp) -> &'static str;
    BinaryOp::family: fn(BinaryOp) -> OpFamily;
    BinaryOp::number: fn(BinaryOp) -> u32;

    HistogramOptions::new: fn(usize) -> HistogramOptions;
    HistogramOptions::range: fn(HistogramOptions, f64, f64) -> HistogramOptions;
    HistogramOptions::range_of: fn(HistogramOptions, MinMax) -> HistogramOptions;
    HistogramOptions::fixed_width: fn(HistogramOptions, f64, f64) -> HistogramOptions;
    HistogramOptions::f16_as_f32: fn(HistogramOptions, bool) -> HistogramOptions;

    MinMax::merge: fn(MinMax, MinMax) -> Result<MinMax>;
    MinMax::range: fn(&MinMax) -> Option<(f64, f64)>;
    MinMax::dtype: fn(&MinMax) -> DType;
    MinMax::to_tensor: fn(&MinMax) -> Tensor;

    HistogramAccumulator::merge: fn(&mut HistogramAccumulator, &HistogramAccumulator) -> Result<()>;
    HistogramAccumulator::reset: fn(&mut HistogramAccumulator) -> Result<()>;
    HistogramAccumulator::histogram: fn(&HistogramAccumulator) -> Result<Histogram>;
    HistogramAccumulator::outliers: fn(&HistogramAccumulator) -> Result<Outliers>;
    HistogramAccumulator::quantiles: fn(&HistogramAccumulator, &[f64]) -> Result<Vec<f64>>;
    HistogramAccumulator::device: fn(&HistogramAccumulator) -> &Device;
    HistogramAccumulator::dtype: fn(&HistogramAccumulator) -> DType;

    ConfusionOptions::new: fn() -> ConfusionOptions<'a>;
    ConfusionOptions::classes: fn(ConfusionOptions<'a>, usize) -> ConfusionOptions<'a>;
    ConfusionOptions::weights: fn(ConfusionOptions<'a>, &'a Tensor) -> ConfusionOptions<'a>;
    ConfusionOptions::skip_out_of_range: fn(ConfusionOptions<'a>, bool) -> ConfusionOptions<'a>;

    ConfusionAccumulator::merge: fn(&mut ConfusionAccumulator, &ConfusionAccumulator) -> Result<()>;
    ConfusionAccumulator::reset: fn(&mut ConfusionAccumulator) -> Result<()>;
    ConfusionAccumulator::counts: fn(&ConfusionAccumulator) -> Result<Tensor>;
    ConfusionAccumulator::metrics: fn(&ConfusionAccumulator) -> Result<Metrics>;
    ConfusionAccumulator::device: fn(&ConfusionAccumulator) -> &Device;
    ConfusionAccumulator::classes: fn(&ConfusionAccumulator) -> usize;

    Metrics::accuracy: fn(&Metrics) -> f64;
    Metrics::kappa: fn(&Metrics) -> f64;
    Metrics::matthews: fn(&Metrics) -> f64;
    Metrics::support: fn(&Metrics) -> Vec<f64>;
    Metrics::per_class: fn(&Metrics, Score) -> Vec<f64>;
    Metrics::mean: fn(&Metrics, Score, Average) -> f64;
    Metrics::normalized: fn(&Metrics, Normalize) -> Result<Vec<f64>>;
}

// What may be used in a constant.
const _: &[DType] = DType::ALL;
const _: Device = Device::cpu();
const _: (usize, &str) = (DType::U8.size(), DType::U8.name());
const _: [bool; 3] = [DType::U8.is_float(), DType::U8.is_int(), DType::U8.is_signed_int()];

// The alias is the standard `Result`, with an error type that has a default.
const _: std::result::Result<u8, Error> = Result::<u8>::Ok(0);
const _: std::result::Result<u8, bool> = Result::<u8, bool>::Ok(0);

// The half-precision types are those of the `half` crate.
const _: (half::f16, half::bf16) = (twinops::f16::ONE, twinops::bf16::ONE);
