//! Atomics on the host.

use super::{AccessKind, checked};
use crate::instruction::{Addend, AddressSpace, AtomicInt, Update};
use bytemuck::{bytes_of, cast};

#[track_caller]
fn change<T: Addend>(space: AddressSpace, address: u64, change: impl FnOnce(T) -> T) -> T {
    let place = checked::<T>(space, AccessKind::Atomic, address);
    // SAFETY: the machine vouches for the pointer, and runs no other thread before the next call.
    unsafe {
        let old = place.read_unaligned();
        place.write_unaligned(change(old));
        old
    }
}

#[track_caller]
pub unsafe fn atomic_add<T: Addend>(space: AddressSpace, address: u64, value: T) {
    // SAFETY: the caller's contract.
    unsafe { fetch_add(space, address, value) };
}

#[track_caller]
pub unsafe fn fetch_add<T: Addend>(space: AddressSpace, address: u64, value: T) -> T {
    if T::IS_FLOAT && size_of::<T>() == 4 && space == AddressSpace::Global {
        // The adder at a card's L2 cache has no subnormals of this type.
        let flush = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
        return change(space, address, |old| cast(flush(flush(cast(old)) + flush(cast(value)))));
    }
    change(space, address, |old: T| old.plus(value))
}

#[track_caller]
pub unsafe fn fetch_update<T: AtomicInt>(
    space: AddressSpace,
    address: u64,
    update: Update,
    value: T,
) -> T {
    change(space, address, |old: T| match update {
        Update::Min => old.min(value),
        Update::Max => old.max(value),
        Update::And => old & value,
        Update::Or => old | value,
        Update::Xor => old ^ value,
    })
}

#[track_caller]
pub unsafe fn swap<T: Addend>(space: AddressSpace, address: u64, value: T) -> T {
    change(space, address, |_| value)
}

#[track_caller]
pub unsafe fn compare_swap<T: Addend>(space: AddressSpace, address: u64, current: T, new: T) -> T {
    change(space, address, |old| if bytes_of(&old) == bytes_of(&current) { new } else { old })
}
