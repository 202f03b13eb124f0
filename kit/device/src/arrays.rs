//! A kernel's view of the tensors that it is launched on: their elements in row-major order.

use crate::memory::Global;
use crate::panics::out_of_bounds;
use crate::thread;
use crate::unstable::parameters::Parameter;
use crate::unstable::scalar::Scalar;
use core::marker::PhantomData;

/// A tensor that no thread writes during the launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct In<T: Scalar> {
    first: Global<T::Stored>,
    len: usize,
    /// It is of no use after its launch, so it must not get into a `static`.
    stays_in_its_thread: PhantomData<*const ()>,
}

/// A tensor that the launch writes. Elements that no thread writes keep their values.
#[repr(transparent)]
pub struct Out<T: Scalar>(In<T>);

/// An element of an [`Out`] that no other thread can reach.
pub struct Slot<T: Scalar>(Global<T::Stored>, PhantomData<*const ()>);

// SAFETY: an address on the device and a length, in a defined layout.
unsafe impl<T: Scalar> Parameter for In<T> {}
// SAFETY: as above.
unsafe impl<T: Scalar> Parameter for Out<T> {}

impl<T: Scalar> In<T> {
    /// For a launch of your own. `twinops::Device::launch` makes these from tensors.
    ///
    /// # Safety
    /// That many elements must start at this address on the device, and nothing may write them during
    /// the launch. The result must be used only as that launch's argument.
    pub unsafe fn from_raw_parts(address: u64, len: usize) -> Self {
        Self { first: Global::new(address), len, stays_in_its_thread: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// An element. An index that is out of bounds ends the thread, and fails the launch.
    #[inline]
    #[track_caller]
    pub fn at(self, index: usize) -> T {
        // SAFETY: the element exists, and nothing writes it.
        T::from_stored(unsafe { self.stored(index).load() })
    }

    /// An element, or `None` if the index is out of bounds.
    #[inline]
    #[track_caller]
    pub fn get(self, index: usize) -> Option<T> {
        if index < self.len { Some(self.at(index)) } else { None }
    }

    /// Where an element is, for a vector load. The index is checked as by [`at`](Self::at).
    #[inline]
    #[track_caller]
    pub fn address(self, index: usize) -> Global<T> {
        self.stored(index).cast()
    }

    #[inline]
    #[track_caller]
    fn stored(self, index: usize) -> Global<T::Stored> {
        if index >= self.len {
            out_of_bounds(index, self.len);
        }
        self.first.add(index as u64)
    }
}

impl<T: Scalar> Out<T> {
    /// # Safety
    /// As for [`In::from_raw_parts`], but the elements must be writable, and nothing but the launch
    /// may use them meanwhile.
    pub unsafe fn from_raw_parts(address: u64, len: usize) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe { In::from_raw_parts(address, len) })
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This thread's elements, with their indices. On any grid, each element is one thread's:
    /// neighbouring threads take neighbouring elements, and then those a grid further on.
    #[inline]
    pub fn mine(self) -> impl Iterator<Item = (usize, Slot<T>)> {
        use thread::*;
        let linear = |index: [u32; 3], dim: [u32; 3]| {
            let ([x, y, z], [width, height, depth]) =
                (index.map(|i| i as usize), dim.map(|d| d as usize));
            ((z * height + y) * width + x, width * height * depth)
        };
        let (block, blocks) = linear(
            [block_idx_x(), block_idx_y(), block_idx_z()],
            [grid_dim_x(), grid_dim_y(), grid_dim_z()],
        );
        let (thread, threads) = linear(
            [thread_idx_x(), thread_idx_y(), thread_idx_z()],
            [block_dim_x(), block_dim_y(), block_dim_z()],
        );
        // A grid can have more threads than 64 bits count, and no two may share a number.
        let mut next = block.min(self.len()) * threads + thread;
        let stride = blocks.min(self.len()) * threads;
        core::iter::from_fn(move || {
            let index = Some(next).filter(|&index| index < self.len())?;
            next += stride;
            Some((index, Slot(self.0.first.add(index as u64), PhantomData)))
        })
    }

    /// Any element, for a kernel that shares them out in its own way. The index is checked as by
    /// [`In::at`].
    ///
    /// # Safety
    /// No other thread may use that element, unless a barrier lies between.
    #[inline]
    #[track_caller]
    pub unsafe fn slot(&self, index: usize) -> Slot<T> {
        Slot(self.0.stored(index), PhantomData)
    }

    /// Where an element is, for an atomic or a vector store. The index is checked as by [`In::at`].
    #[inline]
    #[track_caller]
    pub fn address(&self, index: usize) -> Global<T> {
        self.0.address(index)
    }
}

impl<T: Scalar> Slot<T> {
    /// What the element holds.
    #[inline]
    #[track_caller]
    pub fn get(&self) -> T {
        // SAFETY: the element exists, and is this thread's.
        T::from_stored(unsafe { self.0.load() })
    }

    /// Overwrites the element.
    #[inline]
    #[track_caller]
    pub fn set(&self, value: T) {
        // SAFETY: the element exists, and is this thread's.
        unsafe { self.0.store(value.to_stored()) }
    }
}
