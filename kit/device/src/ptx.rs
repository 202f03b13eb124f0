//! The device's instructions as PTX. Only the tensor cores need more than `sm_75`.

mod atomic;
mod float;
mod sync;

pub(crate) use atomic::*;
pub(crate) use float::Exact;
pub(crate) use sync::*;

use crate::instruction::Register;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use core::arch::{asm, nvptx};
use core::mem::transmute_copy;
use core::slice;

pub(crate) fn register(register: Register, axis: usize) -> u32 {
    // SAFETY: reads a special register.
    unsafe {
        match (register, axis) {
            (Register::ThreadIdx, 0) => nvptx::_thread_idx_x(),
            (Register::ThreadIdx, 1) => nvptx::_thread_idx_y(),
            (Register::ThreadIdx, _) => nvptx::_thread_idx_z(),
            (Register::BlockIdx, 0) => nvptx::_block_idx_x(),
            (Register::BlockIdx, 1) => nvptx::_block_idx_y(),
            (Register::BlockIdx, _) => nvptx::_block_idx_z(),
            (Register::BlockDim, 0) => nvptx::_block_dim_x(),
            (Register::BlockDim, 1) => nvptx::_block_dim_y(),
            (Register::BlockDim, _) => nvptx::_block_dim_z(),
            (Register::GridDim, 0) => nvptx::_grid_dim_x(),
            (Register::GridDim, 1) => nvptx::_grid_dim_y(),
            (Register::GridDim, _) => nvptx::_grid_dim_z(),
        }
    }
}

/// Waits for the whole block, and orders its memory accesses.
///
/// # Safety
/// Every thread of the block must reach this same call.
pub unsafe fn sync_threads() {
    // SAFETY: the caller's contract.
    unsafe { nvptx::_syncthreads() }
}

/// The `value` of lane `lane`.
///
/// # Safety
/// Every lane of the warp must reach this same call.
pub unsafe fn shuffle(value: u32, lane: u32) -> u32 {
    let result;
    // SAFETY: the caller's contract matches the full member mask.
    unsafe {
        asm!("shfl.sync.idx.b32 {}, {}, {}, 31, 0xffffffff;",
            out(reg32) result, in(reg32) value, in(reg32) lane, options(nostack));
    }
    result
}

/// The `value` of the lane whose number differs from this one's in the bits of `mask`.
///
/// # Safety
/// Every lane of the warp must reach this same call.
pub unsafe fn shuffle_xor(value: u32, mask: u32) -> u32 {
    let result;
    // SAFETY: the caller's contract matches the full member mask.
    unsafe {
        asm!("shfl.sync.bfly.b32 {}, {}, {}, 31, 0xffffffff;",
            out(reg32) result, in(reg32) value, in(reg32) mask, options(nostack));
    }
    result
}

/// A bit for each lane whose `vote` is true.
///
/// # Safety
/// Every lane of the warp must reach this same call.
pub unsafe fn ballot(vote: bool) -> u32 {
    let result;
    // SAFETY: the caller's contract matches the full member mask.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; vote.sync.ballot.b32 {}, p, 0xffffffff; }}",
            in(reg32) vote as u32, out(reg32) result, options(nostack));
    }
    result
}

/// The tensor cores' product of bits: adds `|row & column|` to `counts`, for 16 rows and 8 columns of
/// 256 bits. With `g = lane / 4`, a lane gives its quarter of rows `g` and `g + 8`, a word of each in
/// turn, and of column `g`. It counts those two rows, each in the two columns from `lane % 4 * 2`.
///
/// # Safety
/// Every lane of the warp must reach this same call, on a card of compute capability 8.0 or later.
pub unsafe fn and_popc_16x8x256(rows: [u32; 4], column: [u32; 2], counts: [i32; 4]) -> [i32; 4] {
    let (a, b, c, d);
    // SAFETY: the caller's contract. The note makes the build give the module a newer target.
    unsafe {
        asm!("// needs sm_80",
            "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {{{}, {}, {}, {}}}, \
                {{{}, {}, {}, {}}}, {{{}, {}}}, {{{}, {}, {}, {}}};",
            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
            in(reg32) rows[0], in(reg32) rows[1], in(reg32) rows[2], in(reg32) rows[3],
            in(reg32) column[0], in(reg32) column[1],
            in(reg32) counts[0], in(reg32) counts[1], in(reg32) counts[2], in(reg32) counts[3],
            options(nostack));
    }
    [a, b, c, d]
}

/// Widens the bits of an `f16`.
pub fn f16_to_f32(bits: u16) -> f32 {
    let wide;
    // SAFETY: converts between registers.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) bits, options(pure, nomem, nostack));
    }
    wide
}

/// The bits of the nearest `f16`, ties to even.
pub fn f32_to_f16(wide: f32) -> u16 {
    let bits;
    // SAFETY: converts between registers.
    unsafe {
        asm!("cvt.rn.f16.f32 {}, {};",
            out(reg16) bits, in(reg32) wide, options(pure, nomem, nostack));
    }
    bits
}

/// `1 / value` to within an ulp, with any subnormal value or result taken as 0.
pub(crate) fn rough_reciprocal(value: f32) -> f32 {
    let result;
    // SAFETY: computes between registers.
    unsafe {
        asm!("rcp.approx.ftz.f32 {}, {};",
            out(reg32) result, in(reg32) value, options(pure, nomem, nostack));
    }
    result
}

/// `value`, hidden from LLVM at no cost. A loop to an opaque bound is not unrolled, and work on an
/// opaque value is not moved out of its branch.
pub fn opaque(value: u32) -> u32 {
    let same;
    // SAFETY: moves between registers.
    unsafe {
        asm!("mov.b32 {}, {};", out(reg32) same, in(reg32) value, options(nomem, nostack));
    }
    same
}

pub(super) fn shared_base() -> u32 {
    let base;
    // SAFETY: takes the address of the array that the build declares in every module.
    unsafe { asm!("mov.u32 {}, block_memory;", out(reg32) base, options(pure, nomem, nostack)) };
    base
}

/// One scalar load, such as `ld.global.u16`, into a register of the given class and type.
macro_rules! load {
    ($instruction:literal, $class:ident $ty:ty, $address_class:ident $address:expr) => {{
        let value: $ty;
        asm!(concat!($instruction, " {}, [{}];"),
            out($class) value, in($address_class) $address, options(nostack));
        value
    }};
}

/// One scalar instruction that takes an address and a value, such as `st.global.u16`.
macro_rules! send {
    ($instruction:literal, $address_class:ident $address:expr, $class:ident $value:expr) => {
        asm!(concat!($instruction, " [{}], {};"),
            in($address_class) $address, in($class) $value, options(nostack))
    };
}

pub(super) unsafe fn load_global<T: Copy>(address: u64) -> T {
    // SAFETY: the caller vouches for the access, and each arm reads as many bytes as `T` has.
    unsafe {
        match size_of::<T>() {
            1 => transmute_copy(&(load!("ld.global.u8", reg32 u32, reg64 address) as u8)),
            2 => transmute_copy(&(load!("ld.global.u16", reg32 u32, reg64 address) as u16)),
            4 => transmute_copy(&load!("ld.global.u32", reg32 u32, reg64 address)),
            8 => transmute_copy(&load!("ld.global.u64", reg64 u64, reg64 address)),
            16 => {
                let (a, b, c, d): (u32, u32, u32, u32);
                asm!("ld.global.v4.u32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b,
                    out(reg32) c, out(reg32) d, in(reg64) address, options(nostack));
                transmute_copy(&[a, b, c, d])
            }
            _ => (address as *const T).read(),
        }
    }
}

pub(super) unsafe fn load_once(address: u64) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: the caller vouches for the access.
    unsafe {
        asm!("ld.global.cs.v4.u32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b,
            out(reg32) c, out(reg32) d, in(reg64) address, options(nostack));
    }
    [a, b, c, d]
}

pub(super) unsafe fn store_global<T: Copy>(address: u64, value: T) {
    // SAFETY: the caller vouches for the access, and each arm writes as many bytes as `T` has.
    unsafe {
        match size_of::<T>() {
            1 => send!("st.global.u8", reg64 address, reg32 transmute_copy::<T, u8>(&value) as u32),
            2 => send!("st.global.u16", reg64 address, reg16 transmute_copy::<T, u16>(&value)),
            4 => send!("st.global.u32", reg64 address, reg32 transmute_copy::<T, u32>(&value)),
            8 => send!("st.global.u64", reg64 address, reg64 transmute_copy::<T, u64>(&value)),
            16 => {
                let [a, b, c, d]: [u32; 4] = transmute_copy(&value);
                asm!("st.global.v4.u32 [{}], {{{}, {}, {}, {}}};", in(reg64) address, in(reg32) a,
                    in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
            }
            _ => (address as *mut T).write(value),
        }
    }
}

pub(super) unsafe fn load_unaligned<const WORDS: usize>(address: u64) -> [u32; WORDS] {
    let (first, shift) = (address & !3, (address as u32 & 3) * 8);
    // SAFETY: each aligned word that is read holds one of the caller's bytes, so it is mapped.
    unsafe {
        let words: [u32; WORDS] = core::array::from_fn(|i| load_global(first + 4 * i as u64));
        let last: u32 = load_global((address + 4 * WORDS as u64 - 1) & !3);
        core::array::from_fn(|i| {
            let next = if i + 1 < WORDS { words[i + 1] } else { last };
            let joined;
            asm!("shf.r.wrap.b32 {}, {}, {}, {};", out(reg32) joined, in(reg32) words[i],
                in(reg32) next, in(reg32) shift, options(pure, nomem, nostack));
            joined
        })
    }
}

/// `T` must be of 1, 2, 4, 8 or 16 bytes.
unsafe fn load_shared_word<T: Pod>(address: u32) -> T {
    // SAFETY: the caller vouches for the access, and each arm reads as many bytes as `T` has.
    unsafe {
        match size_of::<T>() {
            1 => transmute_copy(&(load!("ld.shared.u8", reg32 u32, reg32 address) as u8)),
            2 => transmute_copy(&load!("ld.shared.u16", reg16 u16, reg32 address)),
            4 => transmute_copy(&load!("ld.shared.u32", reg32 u32, reg32 address)),
            8 => transmute_copy(&load!("ld.shared.u64", reg64 u64, reg32 address)),
            _ => {
                let (a, b, c, d): (u32, u32, u32, u32);
                asm!("ld.shared.v4.u32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b,
                    out(reg32) c, out(reg32) d, in(reg32) address, options(nostack));
                transmute_copy(&[a, b, c, d])
            }
        }
    }
}

/// `T` must be of 1, 2, 4, 8 or 16 bytes.
unsafe fn store_shared_word<T: Pod>(address: u32, value: T) {
    // SAFETY: the caller vouches for the access, and each arm writes as many bytes as `T` has.
    unsafe {
        match size_of::<T>() {
            1 => send!("st.shared.u8", reg32 address, reg32 transmute_copy::<T, u8>(&value) as u32),
            2 => send!("st.shared.u16", reg32 address, reg16 transmute_copy::<T, u16>(&value)),
            4 => send!("st.shared.u32", reg32 address, reg32 transmute_copy::<T, u32>(&value)),
            8 => send!("st.shared.u64", reg32 address, reg64 transmute_copy::<T, u64>(&value)),
            _ => {
                let [a, b, c, d]: [u32; 4] = transmute_copy(&value);
                asm!("st.shared.v4.u32 [{}], {{{}, {}, {}, {}}};", in(reg32) address, in(reg32) a,
                    in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
            }
        }
    }
}

/// Moves a value that no one instruction can, in pieces as wide as its alignment.
macro_rules! in_pieces {
    ($ty:ty, $piece:ident, $address:expr, $value:expr) => {
        match align_of::<$ty>() {
            1 => $piece::<$ty, u8>($address, $value),
            2 => $piece::<$ty, u16>($address, $value),
            4 => $piece::<$ty, u32>($address, $value),
            8 => $piece::<$ty, u64>($address, $value),
            _ => $piece::<$ty, u128>($address, $value),
        }
    };
}

pub(super) unsafe fn load_shared<T: Pod>(address: u32) -> T {
    unsafe fn load<T: Pod, W: Pod>(address: u32, value: &mut T) {
        for (i, piece) in cast_slice_mut::<T, W>(slice::from_mut(value)).iter_mut().enumerate() {
            // SAFETY: the caller vouches for the whole, of which this is an aligned part.
            *piece = unsafe { load_shared_word(address + (i * size_of::<W>()) as u32) };
        }
    }
    // SAFETY: the caller vouches for the access.
    unsafe {
        if matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16) {
            return load_shared_word(address);
        }
        let mut value = T::zeroed();
        in_pieces!(T, load, address, &mut value);
        value
    }
}

pub(super) unsafe fn store_shared<T: Pod>(address: u32, value: T) {
    unsafe fn store<T: Pod, W: Pod>(address: u32, value: &T) {
        for (i, &piece) in cast_slice::<T, W>(slice::from_ref(value)).iter().enumerate() {
            // SAFETY: the caller vouches for the whole, of which this is an aligned part.
            unsafe { store_shared_word(address + (i * size_of::<W>()) as u32, piece) };
        }
    }
    // SAFETY: the caller vouches for the access.
    unsafe {
        match size_of::<T>() {
            1 | 2 | 4 | 8 | 16 => store_shared_word(address, value),
            _ => in_pieces!(T, store, address, &value),
        }
    }
}

pub(super) fn dynamic_shared_pointer() -> *mut u8 {
    let pointer;
    // SAFETY: takes the address of the array that the build declares in every module.
    unsafe {
        asm!("cvta.shared.u64 {}, block_memory;", out(reg64) pointer, options(pure, nomem, nostack));
    }
    pointer
}

/// A shared array's address within shared memory.
pub fn near(array: *mut u8) -> u32 {
    let address;
    // SAFETY: converts between registers.
    unsafe {
        asm!("{{ .reg .u64 wide; cvta.to.shared.u64 wide, {1}; cvt.u32.u64 {0}, wide; }}",
            out(reg32) address, in(reg64) array.expose_provenance(), options(pure, nomem, nostack));
    }
    address
}

/// A shared array's address, hidden from LLVM, which would take it for a global one.
pub fn generic(array: *mut u8) -> *mut u8 {
    let same;
    // SAFETY: moves between registers.
    unsafe {
        asm!("mov.b64 {}, {};",
            out(reg64) same, in(reg64) array.expose_provenance(), options(pure, nomem, nostack));
    }
    same
}
