//! How a typed kernel's parameters get from the host to its threads.

use crate::alarm::Alarm;

/// A type that a kernel can take.
///
/// # Safety
/// It must have one layout on the host and the device, and hold no address of the host's.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "a parameter is an `In<T>`, an `Out<T>`, or plain data (`bytemuck::NoUninit`) such as a number"
)]
pub unsafe trait Parameter: Sized {}

// SAFETY: such a type has a defined layout, and no pointers.
#[diagnostic::do_not_recommend]
unsafe impl<T: bytemuck::NoUninit> Parameter for T {}

/// A tuple of up to 12 parameters.
#[diagnostic::on_unimplemented(
    message = "a kernel takes at most 12 parameters; put plain ones in a struct"
)]
pub trait Parameters: Sized {
    /// The same values in a layout that both compilations agree on, as they need not on a tuple's.
    type List;

    fn into_list(self) -> Self::List;
    fn from_list(list: Self::List) -> Self;
}

#[repr(C)]
pub struct Pair<First, Rest>(First, Rest);

macro_rules! list_type {
    () => { () };
    ($first:ident $($rest:ident)*) => { Pair<$first, list_type!($($rest)*)> };
}

macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { Pair($first, list!($($rest)*)) };
}

macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {$(
        #[allow(non_snake_case)]
        impl<$first: Parameter, $($rest: Parameter),*> Parameters for ($first, $($rest,)*) {
            type List = list_type!($first $($rest)*);

            #[inline]
            fn into_list(self) -> Self::List {
                let ($first, $($rest,)*) = self;
                list!($first $($rest)*)
            }

            #[inline]
            fn from_list(list!($first $($rest)*): Self::List) -> Self {
                ($first, $($rest,)*)
            }
        }

        tuples!($($rest)*);
    )?};
}

tuples!(A B C D E F G H I J K L);

impl Parameters for () {
    type List = ();

    fn into_list(self) {}

    fn from_list((): ()) {}
}

/// The argument struct of a kernel that takes the tuple `P`, and is `SAFE` unless it is an `unsafe fn`.
#[repr(C)]
pub struct Call<P: Parameters, const SAFE: bool> {
    /// Raised by a panic.
    alarm: Alarm,
    list: P::List,
}

impl<P: Parameters, const SAFE: bool> Call<P, SAFE> {
    pub fn new(alarm: Alarm, parameters: P) -> Self {
        Self { alarm, list: parameters.into_list() }
    }

    /// This thread's copy of the parameters.
    ///
    /// # Safety
    /// A thread may call it only once, and the alarm must be valid.
    #[inline]
    pub unsafe fn begin(&self) -> P {
        // SAFETY: the caller's contract. No parameter has anything to drop.
        unsafe {
            crate::panics::report_to(self.alarm);
            P::from_list(core::ptr::read(&self.list))
        }
    }
}
