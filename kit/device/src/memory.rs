//! The pointer types through which kernels reach memory. The simulator sees every access.

use crate::form;
use bytemuck::Pod;
use core::marker::PhantomData;

/// An address in the device's memory.
///
/// Every access requires that the bytes lie in a live allocation, that the address is aligned to
/// the size of `T` (to its alignment, if `T` is not of 1, 2, 4, 8 or 16 bytes), and that no other
/// thread writes those bytes meanwhile, unless both accesses are atomic.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Global<T>(u64, PhantomData<T>);

impl<T: Copy> Global<T> {
    /// The device address that this number is.
    #[inline]
    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    /// The address as a number.
    #[inline]
    pub const fn address(self) -> u64 {
        self.0
    }

    /// The same address, for another type.
    #[inline]
    pub const fn cast<U: Copy>(self) -> Global<U> {
        Global::new(self.0)
    }

    /// The address `count` elements further on.
    #[inline]
    #[allow(clippy::should_implement_trait)]
    pub fn add(self, count: impl Into<u64>) -> Self {
        Self::new(self.0.wrapping_add(count.into().wrapping_mul(size_of::<T>() as u64)))
    }

    /// The address that many bytes further on, or back.
    #[inline]
    pub fn byte_offset(self, bytes: impl Into<i64>) -> Self {
        Self::new(self.0.wrapping_add_signed(bytes.into()))
    }

    /// # Safety
    /// As for every access, and the bytes must be a valid `T`.
    #[inline]
    #[track_caller]
    pub unsafe fn load(self) -> T {
        // SAFETY: the caller's contract.
        unsafe { form::load_global(self.0) }
    }

    /// # Safety
    /// As for every access.
    #[inline]
    #[track_caller]
    pub unsafe fn store(self, value: T) {
        // SAFETY: the caller's contract.
        unsafe { form::store_global(self.0, value) }
    }
}

impl Global<u8> {
    /// Loads `WORDS` little-endian words from an address of any alignment.
    ///
    /// # Safety
    /// As for every access, but for alignment. The GPU reads the aligned words that hold the bytes.
    #[inline]
    #[track_caller]
    #[doc(hidden)]
    pub unsafe fn load_unaligned<const WORDS: usize>(self) -> [u32; WORDS] {
        // SAFETY: the caller's contract.
        unsafe { form::load_unaligned(self.0) }
    }

    /// Loads an element of `size` bytes (1, 2, 4 or 8) into the low bytes of a zeroed word.
    ///
    /// # Safety
    /// As for every access, to an element of that size.
    #[inline]
    #[track_caller]
    #[doc(hidden)]
    pub unsafe fn load_sized(self, size: u32) -> u64 {
        // SAFETY: the caller's contract.
        unsafe {
            match size {
                1 => self.load().into(),
                2 => self.cast::<u16>().load().into(),
                4 => self.cast::<u32>().load().into(),
                _ => self.cast::<u64>().load(),
            }
        }
    }

    /// Stores the low `size` bytes (1, 2, 4 or 8) of `bits`.
    ///
    /// # Safety
    /// As for every access, to an element of that size.
    #[inline]
    #[track_caller]
    #[doc(hidden)]
    pub unsafe fn store_sized(self, size: u32, bits: u64) {
        // SAFETY: the caller's contract.
        unsafe {
            match size {
                1 => self.store(bits as u8),
                2 => self.cast().store(bits as u16),
                4 => self.cast().store(bits as u32),
                _ => self.cast().store(bits),
            }
        }
    }
}

/// An address in the block's shared memory, which starts uninitialised. It comes from
/// [`shared!`](crate::shared!) or [`base`](Self::base).
///
/// Accesses have the requirements of [`Global`]'s. Between threads,
/// [`sync_threads`](super::thread::sync_threads) orders them.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Shared<T>(u32, PhantomData<T>);

impl<T: Pod> Shared<T> {
    #[doc(hidden)]
    #[inline]
    pub const fn new(address: u32) -> Self {
        Self(address, PhantomData)
    }

    #[inline]
    pub(crate) const fn address(self) -> u32 {
        self.0
    }

    /// The start of the block's dynamic shared memory, whose size the launch sets. It is aligned to
    /// 16 bytes.
    #[inline]
    pub fn base() -> Self {
        Self(form::shared_base(), PhantomData)
    }

    /// The same address, for another type.
    #[inline]
    pub const fn cast<U: Pod>(self) -> Shared<U> {
        Shared(self.0, PhantomData)
    }

    /// The address `count` elements further on.
    #[inline]
    #[allow(clippy::should_implement_trait)]
    pub fn add(self, count: u32) -> Self {
        self.byte_add(count.wrapping_mul(size_of::<T>() as u32))
    }

    /// The elements from `origin`, which is no further on, to this address.
    #[inline]
    pub fn offset_from(self, origin: Self) -> u32 {
        self.0.wrapping_sub(origin.0) / size_of::<T>() as u32
    }

    /// The address that many bytes further on.
    #[inline]
    pub fn byte_add(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes), PhantomData)
    }

    /// # Safety
    /// As for every access, and the bytes must have been written.
    #[inline]
    #[track_caller]
    pub unsafe fn load(self) -> T {
        // SAFETY: the caller's contract.
        unsafe { form::load_shared(self.0) }
    }

    /// # Safety
    /// As for every access.
    #[inline]
    #[track_caller]
    pub unsafe fn store(self, value: T) {
        // SAFETY: the caller's contract.
        unsafe { form::store_shared(self.0, value) }
    }
}
