//! A user's scalar function over broadcast operands: the argument checks.

mod cpu;
mod gpu;

use crate::elementwise::{Job, Operand, Source, Value};
use crate::layout::{Shape, broadcast_shapes};
use crate::{DType, Device, Error, Result, Tensor, ViewMut};
use twinops_device::Elementwise;
use twinops_device::unstable::map::Parts;
use twinops_kernels::number::promotes_to;

/// A tuple with an [`Operand`] for each parameter of a function that has `K - 1`.
#[diagnostic::on_unimplemented(
    message = "the operands must be a tuple with one for each of the function's parameters",
    note = "each is a `&tensor` or a plain number, and a single one is written `(&x,)`"
)]
pub trait Operands<'a, const K: usize> {
    /// The first is the output's place, and is not used.
    #[doc(hidden)]
    fn operands(self) -> [Operand<'a>; K];
}

macro_rules! tuples {
    ($($K:literal: $($T:ident)+;)+) => {$(
        #[allow(non_snake_case)]
        impl<'a, $($T: Into<Operand<'a>>),+> Operands<'a, $K> for ($($T,)+) {
            fn operands(self) -> [Operand<'a>; $K] {
                let ($($T,)+) = self;
                [false.into(), $($T.into()),+]
            }
        }
    )+};
}

tuples!(2: A; 3: A B; 4: A B C; 5: A B C D; 6: A B C D E; 7: A B C D E F;);

/// Applies an `#[elementwise]` function to its operands, broadcast against each other, in one pass on
/// the device that holds them.
///
/// The operands are a tuple. A tensor has its parameter's dtype, or one that promotes to that. A plain number takes its
/// parameter's type, which must hold it.
///
/// ```
/// use twinops::{View, map};
/// use twinops_device::elementwise;
///
/// #[elementwise]
/// pub fn is_outlier(x: f32, mean: f32, deviation: f32) -> bool {
///     ((x - mean) / deviation).abs() > 3.0
/// }
///
/// # fn main() -> twinops::Result<()> {
/// let x = View::from_slice(&[1.0f32, 9.0, 2.0, -3.0], &[2, 2])?;
/// let means = View::from_slice(&[1.5f32, 8.0], &[2])?;
/// assert_eq!(map(&is_outlier, (&x, &means, 1.0))?.to_vec::<bool>()?, [false, false, false, true]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// [`Error::ShapeMismatch`], [`Error::InvalidArgument`] for a dtype or number that does not suit its
/// parameter or for tensors on two devices, and [`Error::KernelPanic`].
pub fn map<'a, F, const K: usize>(
    function: &Elementwise<F, K>,
    operands: impl Operands<'a, K>,
) -> Result<Tensor> {
    let request = Request::new(function.parts(), operands.operands())?;
    let (Parts { name, dtypes, .. }, device) = (request.function, request.device.cloned());
    let mut out =
        Tensor::unfilled(name, &device.unwrap_or(Device::cpu()), dtypes[0], &request.shape)?;
    request.run(&out.view_mut())?;
    Ok(out)
}

/// As [`map`], but overwrites `out`, which must have the result's shape and dtype.
pub fn map_into<'a, 'out, F, const K: usize>(
    function: &Elementwise<F, K>,
    operands: impl Operands<'a, K>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    let (request, out) = (Request::new(function.parts(), operands.operands())?, out.into());
    let Parts { name, dtypes, .. } = request.function;
    out.check(name, request.device.unwrap_or(out.device()), &dtypes[..1], &request.shape)?;
    let inputs = request.sources.into_iter().filter_map(Source::tensor);
    out.write_apart_from(name, inputs.filter(|x| !x.coincides_with(&out)), |out| request.run(&out))
}

/// A call whose operands have been checked.
struct Request<'a, const K: usize> {
    function: &'a Parts<K>,
    /// The first is the output's place.
    sources: [Source<'a>; K],
    shape: Shape,
    /// `None` if all the operands are plain numbers.
    device: Option<&'a Device>,
}

impl<'a, const K: usize> Request<'a, K> {
    fn new(function: &'a Parts<K>, operands: [Operand<'a>; K]) -> Result<Self> {
        let mut request =
            Self { function, sources: [Source::Constant(0); K], shape: Shape::new(), device: None };
        let name = function.name;
        for (k, Operand(value)) in operands.into_iter().enumerate().skip(1) {
            let dtype = function.dtypes[k];
            request.sources[k] = source(value, dtype).ok_or_else(|| {
                Error::invalid(name, format!("parameter {k} is {dtype}, which cannot take {value}"))
            })?;
            request.shape = broadcast_shapes(name, &request.shape, value.shape())?;
            if let Some(tensor) = value.tensor() {
                request.device.get_or_insert(tensor.device()).check_same(name, tensor.device())?;
            }
        }
        Ok(request)
    }

    fn run(&self, out: &ViewMut<'_>) -> Result<()> {
        let mut operands = self.sources;
        operands[0] = Source::Tensor(out);
        let job = Job::typed(self.function.dtypes, operands);
        match out.device().gpu() {
            _ if out.is_empty() => Ok(()),
            Some(gpu) => gpu::run(gpu, self.function, &job),
            None => cpu::run(self.function, &job),
        }
    }
}

fn source(value: Value<'_>, dtype: DType) -> Option<Source<'_>> {
    match value {
        Value::Tensor(tensor) => {
            promotes_to(tensor.dtype(), dtype).then_some(Source::Tensor(tensor))
        }
        Value::Number(number) if number.adopting(dtype) == dtype => {
            number.bits(dtype).ok().map(Source::Constant)
        }
        Value::Number(_) => None,
    }
}
