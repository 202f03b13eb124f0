//! The structs of DLPack 1, the capsules that carry them, and its C interface.

mod exchange;
mod export;
mod import;

pub use exchange::Exchange;
pub use export::export;
pub use import::{Loan, import};
use std::ffi::{CStr, c_void};

const MAJOR_VERSION: u32 = 1;
const READ_ONLY: u64 = 1;
pub const IS_COPIED: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Device {
    pub kind: i32,
    pub ordinal: i32,
}

impl Device {
    pub const CPU: Self = Self { kind: 1, ordinal: 0 };

    pub const fn cuda(ordinal: i32) -> Self {
        Self { kind: 2, ordinal }
    }

    /// The device that works on this memory: the CPU if it is pinned, its card if it is managed.
    pub fn worker(self) -> Self {
        match self.kind {
            1 | 3 => Self::CPU,
            13 => Self::cuda(self.ordinal),
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DataType {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

/// `DLTensor`
#[derive(Clone, Copy)]
#[repr(C)]
struct Description {
    data: *mut c_void,
    device: Device,
    rank: i32,
    dtype: DataType,
    shape: *const i64,
    /// In elements. Null means row-major.
    strides: *const i64,
    byte_offset: u64,
}

type Deleter<M> = Option<unsafe extern "C" fn(*mut M)>;

/// `DLManagedTensor`
#[repr(C)]
struct Legacy {
    description: Description,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

/// `DLManagedTensorVersioned`. Another major version shares only the fields up to `flags`.
#[repr(C)]
struct Versioned {
    major: u32,
    minor: u32,
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    description: Description,
}

/// What a capsule points to.
trait Managed: Sized {
    const FRESH: &CStr;
    /// The capsule's name once a consumer has taken over the call of the deleter.
    const USED: &CStr;

    fn new(description: Description, flags: u64, deleter: Deleter<Self>) -> Self;
}

impl Managed for Legacy {
    const FRESH: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";

    fn new(description: Description, _flags: u64, deleter: Deleter<Self>) -> Self {
        Self { description, context: std::ptr::null_mut(), deleter }
    }
}

impl Managed for Versioned {
    const FRESH: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";

    fn new(description: Description, flags: u64, deleter: Deleter<Self>) -> Self {
        let context = std::ptr::null_mut();
        Self { major: MAJOR_VERSION, minor: 0, context, deleter, flags, description }
    }
}

pub fn row_major_strides(shape: &[usize]) -> impl ExactSizeIterator<Item = i64> {
    let stride = |axis: usize| {
        shape[axis + 1..].iter().fold(1i64, |size, &len| size.saturating_mul(len.max(1) as i64))
    };
    (0..shape.len()).map(stride)
}
