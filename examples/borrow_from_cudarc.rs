//! Runs an op on cudarc's memory, in cudarc's stream, between two steps of cudarc's own.
//!
//! `cargo run --features cuda --example borrow_from_cudarc` needs an NVIDIA GPU, and no toolkit.

use cudarc::driver::{CudaContext, CudaSlice, DevicePtr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use std::sync::Arc;
use twinops::{BinaryOp, DType, Device, Tensor, broadcast_into};

const ROWS: usize = 24;
const COLUMNS: usize = 30;
/// Rows are padded to this many elements.
const PITCH: usize = 32;

/// Idles for half a second, and then each thread writes its own number.
const SLOW_PRODUCER: &str = "
.version 6.3
.target sm_75
.address_size 64
.visible .entry produce(.param .u64 out) {
    .reg .u64 until, now, place;
    .reg .u32 number;
    .reg .pred early;
    mov.u64 until, %globaltimer;
    add.u64 until, until, 500000000;
idle:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, until;
    @early bra idle;
    ld.param.u64 place, [out];
    mov.u32 number, %tid.x;
    mad.wide.u32 place, number, 4, place;
    st.u32 [place], number;
    ret;
}";

/// A tensor over the buffer, which it keeps alive.
///
/// # Safety
/// `device` must be on the buffer's stream, as must all other use of the buffer. The strides must
/// stay within it.
unsafe fn borrow(
    device: &Device,
    buffer: &Arc<CudaSlice<i32>>,
    shape: &[usize],
    strides: &[isize],
) -> twinops::Result<Tensor> {
    let first = buffer.device_ptr(buffer.stream()).0 as *mut _;
    // SAFETY: the caller's contract.
    unsafe { Tensor::from_raw_parts(device, first, DType::I32, shape, strides, buffer.clone()) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Where there is no driver this says so, and cudarc would panic.
    Device::gpus()?;
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let produce = context.load_module(Ptx::from_src(SLOW_PRODUCER))?.load_function("produce")?;
    let matrix = Arc::new(stream.alloc_zeros::<i32>(ROWS * PITCH)?);
    let result = Arc::new(stream.alloc_zeros::<i32>(COLUMNS * ROWS)?);

    // SAFETY: the stream is of the primary context, and is dropped after the device and its tensors.
    // All work is on it, and each buffer has room for its strides.
    let (transposed, mut doubled) = unsafe {
        let device = Device::cuda_on_stream(0, stream.cu_stream().cast())?;
        (
            borrow(&device, &matrix, &[COLUMNS, ROWS], &[1, PITCH as isize])?,
            borrow(&device, &result, &[COLUMNS, ROWS], &[ROWS as isize, 1])?,
        )
    };
    let address = matrix.device_ptr(&stream).0;
    assert_eq!(transposed.as_ptr() as u64, address, "the tensor is cudarc's memory");
    // An op's first call loads its kernel, for which the driver may wait for the card.
    broadcast_into(BinaryOp::Multiply, &transposed, 2, &mut doubled)?;

    let block_dim = (matrix.len() as u32, 1, 1);
    let one_block = LaunchConfig { grid_dim: (1, 1, 1), block_dim, shared_mem_bytes: 0 };
    // SAFETY: the kernel takes one address, and has a thread for each element there.
    unsafe { stream.launch_builder(&produce).arg(&address).launch(one_block) }?;
    let produced = stream.record_event(None)?;
    broadcast_into(BinaryOp::Multiply, &transposed, 2, &mut doubled)?;
    assert!(!produced.is_complete(), "the op was queued without waiting for the producer");

    // An op that ran early, or on a copy, would leave zeros.
    let expected = (0..COLUMNS).flat_map(|column| (0..ROWS).map(move |row| row * PITCH + column));
    let expected: Vec<_> = expected.map(|number| 2 * number as i32).collect();
    let found = stream.clone_dtoh(&*result)?;
    stream.synchronize()?;
    assert_eq!(found, expected);
    println!("On {}, twinops used cudarc's memory in cudarc's order.", doubled.device());
    Ok(())
}
