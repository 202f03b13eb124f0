//! The atomic operations of [`Global`] and [`Shared`].
//!
//! They have PTX's defaults: relaxed, with the whole card as their scope. They order no other
//! access, so data passes between threads only at a barrier, with fences, or at the end of a launch.

use crate::form;
use crate::instruction::{Addend, AddressSpace, AtomicInt, Update};
use crate::memory::{Global, Shared};

macro_rules! updates {
    ($space:ident; $($(#[$doc:meta])* $name:ident = $update:ident;)+) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// As for [`atomic_add`](Self::atomic_add).
        #[inline]
        #[track_caller]
        pub unsafe fn $name(self, value: T) -> T {
            let address = self.address() as _;
            // SAFETY: the caller's contract.
            unsafe { form::fetch_update(AddressSpace::$space, address, Update::$update, value) }
        }
    )+};
}

macro_rules! atomics {
    ($(#[$note:meta])* $space:ident) => {
        impl<T: Addend> $space<T> {
            /// Adds atomically, without waiting for a result.
            ///
            $(#[$note])*
            ///
            /// # Safety
            /// As for every access, and the bytes must have been written.
            #[inline]
            #[track_caller]
            pub unsafe fn atomic_add(self, value: T) {
                // SAFETY: the caller's contract.
                unsafe { form::atomic_add(AddressSpace::$space, self.address() as _, value) }
            }

            /// Adds as [`atomic_add`](Self::atomic_add) does, and returns the old value.
            ///
            /// # Safety
            /// As for [`atomic_add`](Self::atomic_add).
            #[inline]
            #[track_caller]
            pub unsafe fn fetch_add(self, value: T) -> T {
                // SAFETY: the caller's contract.
                unsafe { form::fetch_add(AddressSpace::$space, self.address() as _, value) }
            }

            /// Stores atomically, and returns the old value.
            ///
            /// # Safety
            /// As for [`atomic_add`](Self::atomic_add).
            #[inline]
            #[track_caller]
            pub unsafe fn swap(self, value: T) -> T {
                // SAFETY: the caller's contract.
                unsafe { form::swap(AddressSpace::$space, self.address() as _, value) }
            }

            /// Stores `new` if the old value has the bits of `current`. Returns the old value, as
            /// `Ok` if it was replaced.
            ///
            /// # Safety
            /// As for [`atomic_add`](Self::atomic_add).
            #[inline]
            #[track_caller]
            pub unsafe fn compare_exchange(self, current: T, new: T) -> Result<T, T> {
                let address = self.address() as _;
                // SAFETY: the caller's contract.
                let old = unsafe { form::compare_swap(AddressSpace::$space, address, current, new) };
                if bits(old) == bits(current) { Ok(old) } else { Err(old) }
            }
        }

        impl<T: AtomicInt> $space<T> {
            updates! {
                $space;
                /// Keeps the lesser atomically, and returns the old value.
                fetch_min = Min;
                /// Keeps the greater atomically, and returns the old value.
                fetch_max = Max;
                /// Applies `&` atomically, and returns the old value.
                fetch_and = And;
                /// Applies `|` atomically, and returns the old value.
                fetch_or = Or;
                /// Applies `^` atomically, and returns the old value.
                fetch_xor = Xor;
            }
        }
    };
}

atomics! {
    /// For `f32`, subnormal operands and sums become zeros of their sign, in the simulator too.
    Global
}

atomics! {
    /// Only 32-bit integers are one instruction; the others retry in a loop.
    Shared
}

#[inline]
fn bits<T: Addend>(value: T) -> u64 {
    match size_of::<T>() {
        4 => bytemuck::cast::<T, u32>(value).into(),
        _ => bytemuck::cast(value),
    }
}
