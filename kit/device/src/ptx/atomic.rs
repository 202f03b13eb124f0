//! Atomics as PTX.

use crate::instruction::{Addend, AddressSpace, AtomicInt, Update};
use bytemuck::cast;
use core::arch::asm;

/// One instruction, in the form for the address space and for the width of `T`. `$emit` gets its
/// text, the address, and the class and the type of the registers that hold a `T`.
macro_rules! choose {
    ($emit:ident $name:literal $narrow:literal $wide:literal, $space:ident, $address:ident, $($value:ident),+) => {
        match ($space, size_of::<T>()) {
            (AddressSpace::Global, 4) =>
                $emit!($name ".global." $narrow, reg64 $address, reg32 u32, $($value),+),
            (AddressSpace::Global, _) =>
                $emit!($name ".global." $wide, reg64 $address, reg64 u64, $($value),+),
            (AddressSpace::Shared, 4) =>
                $emit!($name ".shared." $narrow, reg32 $address as u32, reg32 u32, $($value),+),
            (AddressSpace::Shared, _) =>
                $emit!($name ".shared." $wide, reg32 $address as u32, reg64 u64, $($value),+),
        }
    };
}

macro_rules! send {
    ($($text:literal)+, $address_class:ident $address:expr, $class:ident $bits:ty, $value:ident) => {
        asm!(concat!($($text,)+ " [{}], {};"),
            in($address_class) $address, in($class) cast::<T, $bits>($value), options(nostack))
    };
}

macro_rules! fetch {
    ($($text:literal)+, $address_class:ident $address:expr, $class:ident $bits:ty, $value:ident $(, $new:ident)?) => {{
        let old: $bits;
        asm!(concat!($($text,)+ " {}, [{}], {}", $(", {", stringify!($new), "}",)? ";"),
            out($class) old, in($address_class) $address, in($class) cast::<T, $bits>($value),
            $($new = in($class) cast::<T, $bits>($new),)? options(nostack));
        cast(old)
    }};
}

pub unsafe fn atomic_add<T: Addend>(space: AddressSpace, address: u64, value: T) {
    // SAFETY: the caller vouches for the access, and the instruction matches the type of `T`.
    unsafe {
        match T::IS_FLOAT {
            true => choose!(send "red" "add.f32" "add.f64", space, address, value),
            false => choose!(send "red" "add.u32" "add.u64", space, address, value),
        }
    }
}

pub unsafe fn fetch_add<T: Addend>(space: AddressSpace, address: u64, value: T) -> T {
    // SAFETY: the caller vouches for the access, and the instruction matches the type of `T`.
    unsafe {
        match T::IS_FLOAT {
            true => choose!(fetch "atom" "add.f32" "add.f64", space, address, value),
            false => choose!(fetch "atom" "add.u32" "add.u64", space, address, value),
        }
    }
}

pub unsafe fn fetch_update<T: AtomicInt>(
    space: AddressSpace,
    address: u64,
    update: Update,
    value: T,
) -> T {
    // SAFETY: the caller vouches for the access, and the instruction matches the type of `T`.
    unsafe {
        match (update, T::IS_SIGNED) {
            (Update::Min, true) => choose!(fetch "atom" "min.s32" "min.s64", space, address, value),
            (Update::Min, _) => choose!(fetch "atom" "min.u32" "min.u64", space, address, value),
            (Update::Max, true) => choose!(fetch "atom" "max.s32" "max.s64", space, address, value),
            (Update::Max, _) => choose!(fetch "atom" "max.u32" "max.u64", space, address, value),
            (Update::And, _) => choose!(fetch "atom" "and.b32" "and.b64", space, address, value),
            (Update::Or, _) => choose!(fetch "atom" "or.b32" "or.b64", space, address, value),
            (Update::Xor, _) => choose!(fetch "atom" "xor.b32" "xor.b64", space, address, value),
        }
    }
}

pub unsafe fn swap<T: Addend>(space: AddressSpace, address: u64, value: T) -> T {
    // SAFETY: the caller vouches for the access, and the instruction matches the width of `T`.
    unsafe { choose!(fetch "atom" "exch.b32" "exch.b64", space, address, value) }
}

pub unsafe fn compare_swap<T: Addend>(space: AddressSpace, address: u64, current: T, new: T) -> T {
    // SAFETY: the caller vouches for the access, and the instruction matches the width of `T`.
    unsafe { choose!(fetch "atom" "cas.b32" "cas.b64", space, address, current, new) }
}
