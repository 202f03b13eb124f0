//! From what a launch is given to what its kernel takes.

use crate::{DType, Device, Error, Result, Tensor, View, ViewMut};
use twinops_device::{In, Out, Scalar};

/// What a launch takes for a kernel's parameter `P`: a reference to a [`Tensor`] or a [`View`] for an
/// `In<T>`, a `&mut Tensor` or a [`ViewMut`] for an `Out<T>`, and plain data as it is.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}` here, not `{Self}`",
    note = "an `In<T>` takes `&tensor`, an `Out<T>` takes `&mut tensor`, and plain data must have the parameter's own type"
)]
pub trait Argument<'a, P> {
    #[doc(hidden)]
    fn bind(self, binding: &mut Binding<'a>) -> Result<P>;
}

/// A tuple with an [`Argument`] for each of the parameters `P`.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a tuple for `{P}`, not `{Self}`",
    note = "a single argument is written `(argument,)`"
)]
pub trait Arguments<'a, P> {
    #[doc(hidden)]
    fn bind(self, binding: &mut Binding<'a>) -> Result<P>;
}

/// The tensors of one launch. Other crates can neither name nor make one, so they cannot implement or
/// call `bind`, and no `In` or `Out` outlives its tensor.
pub struct Binding<'a> {
    kernel: &'static str,
    device: Device,
    /// The arguments so far, from 1.
    number: usize,
    inputs: Vec<(View<'a>, Option<Tensor>)>,
    /// Each with the contiguous copy that the kernel gets in its place, if it needs one.
    outputs: Vec<(ViewMut<'a>, Option<Tensor>)>,
}

impl<'a> Binding<'a> {
    pub(super) fn new(kernel: &'static str, device: &Device) -> Self {
        Self { kernel, device: device.clone(), number: 0, inputs: Vec::new(), outputs: Vec::new() }
    }

    fn next<P>(&mut self, argument: impl Argument<'a, P>) -> Result<P> {
        self.number += 1;
        argument.bind(self)
    }

    /// The address for the kernel, and the copy that it is in if `tensor` is not contiguous.
    fn place(
        &self,
        tensor: &Tensor,
        dtype: DType,
        is_output: bool,
    ) -> Result<(u64, Option<Tensor>)> {
        let refuse =
            |fault| Err(Error::invalid(self.kernel, format!("argument {} {fault}", self.number)));
        if *tensor.device() != self.device {
            return refuse(format!(
                "is on {}, not on this {}; move it with to_device",
                tensor.device(),
                self.device
            ));
        }
        if tensor.dtype() != dtype {
            return refuse(format!("must hold {dtype}, not {}", tensor.dtype()));
        }
        // Only tensors over foreign memory can overlap.
        let inputs = self.inputs.iter().filter(|_| is_output).map(|(input, _)| &**input);
        if self
            .outputs
            .iter()
            .map(|(out, _)| &**out)
            .chain(inputs)
            .any(|other| other.may_overlap(tensor))
        {
            return refuse("overlaps an earlier one, and one of them is an output".into());
        }
        let copy = (!tensor.is_contiguous()).then(|| tensor.to_contiguous()).transpose()?;
        Ok((copy.as_ref().unwrap_or(tensor).address as u64, copy))
    }

    fn input<T: Scalar>(&mut self, input: View<'a>) -> Result<In<T>> {
        let ((address, copy), len) = (self.place(&input, T::DTYPE, false)?, input.len());
        self.inputs.push((input, copy));
        // SAFETY: the elements are contiguous, on the device and borrowed, and no output has them.
        Ok(unsafe { In::from_raw_parts(address, len) })
    }

    fn output<T: Scalar>(&mut self, out: ViewMut<'a>) -> Result<Out<T>> {
        let ((address, copy), len) = (self.place(&out, T::DTYPE, true)?, out.len());
        out.check(self.kernel, &self.device, &[T::DTYPE], out.shape())?;
        self.outputs.push((out, copy));
        // SAFETY: the elements are contiguous, on the device and borrowed exclusively.
        Ok(unsafe { Out::from_raw_parts(address, len) })
    }

    /// Queues the copies back to the outputs that are not contiguous.
    pub(super) fn deliver(self) -> Result<()> {
        let mut outputs = self.outputs.into_iter();
        outputs.try_for_each(|(mut out, copy)| copy.map_or(Ok(()), |copy| out.copy_from(copy)))
    }
}

#[diagnostic::do_not_recommend]
impl<T: bytemuck::NoUninit> Argument<'_, T> for T {
    fn bind(self, _: &mut Binding<'_>) -> Result<T> {
        Ok(self)
    }
}

macro_rules! tensors {
    ($Parameter:ident, $role:ident: $($Given:ty, $view:expr);+) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Scalar> Argument<'a, $Parameter<T>> for $Given {
            fn bind(self, binding: &mut Binding<'a>) -> Result<$Parameter<T>> {
                binding.$role($view(self))
            }
        }
    )+};
}

tensors!(In, input: &'a Tensor, Tensor::view; &'a View<'_>, Tensor::view; View<'a>, View::from);
tensors!(Out, output: &'a mut Tensor, ViewMut::from; &'a mut ViewMut<'_>, ViewMut::from; ViewMut<'a>, ViewMut::from);

impl Arguments<'_, ()> for () {
    fn bind(self, _: &mut Binding<'_>) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuples {
    () => {};
    ($A:ident $P:ident $($As:ident $Ps:ident)*) => {
        #[allow(non_snake_case)]
        impl<'a, $P, $A: Argument<'a, $P>, $($Ps, $As: Argument<'a, $Ps>),*> Arguments<'a, ($P, $($Ps,)*)> for ($A, $($As,)*) {
            fn bind(self, binding: &mut Binding<'a>) -> Result<($P, $($Ps,)*)> {
                let ($A, $($As,)*) = self;
                Ok((binding.next($A)?, $(binding.next($As)?,)*))
            }
        }

        tuples!($($As $Ps)*);
    };
}

tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11);
