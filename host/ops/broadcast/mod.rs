//! Broadcasting: its argument checks, and the reduction of a call to a formula over two sources.

mod cpu;
mod gpu;
mod names;
mod op;
mod recipe;
mod table;

use crate::common::fault::{Check, Offender};
use crate::cpu::Usage;
use crate::elementwise::{IntoOperand, Job, Operand, Source, Value};
use crate::layout::{Layout, Shape, broadcast_shapes};
use crate::{DType, Device, Error, Result, Tensor, ViewMut};
pub use op::{BinaryOp, OpFamily};
use recipe::constant;
use twinops_kernels::cast::float_bits;
use twinops_kernels::dtype::extend_int;
use twinops_kernels::ops::broadcast::fault::{NotNegative, broadcast_find_negative};
use twinops_kernels::ops::broadcast::formula::{Formula, Kind};

/// Applies `op` to each pair of elements of `x` and `y`, broadcast against each other.
///
/// The shapes are lined up from the right, and an axis of length 1 takes the other's length. Both
/// operands are converted to their `numpy.result_type`, which is also the result's type unless the
/// op gives `bool`. `bf16` stays `bf16` beside `bool`, `i8` and `u8`, and beside other types acts as
/// `f32`. A signed int and a `u64` compare exactly. Either [`Operand`] may be a plain number.
///
/// ```
/// use twinops::{BinaryOp, View, broadcast};
///
/// let pixels = View::from_slice(&[10u8, 20, 30, 40], &[2, 2])?;
/// let gains = View::from_slice(&[0.5f32, 2.0], &[2])?;
/// let scaled = broadcast(BinaryOp::Multiply, &pixels, &gains)?;
/// assert_eq!(scaled.to_vec::<f32>()?, [5.0, 40.0, 15.0, 80.0]);
///
/// let bright = broadcast(BinaryOp::Greater, &scaled, 20)?;
/// assert_eq!(bright.to_vec::<bool>()?, [false, true, false, true]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::ShapeMismatch`], [`Error::NegativeExponent`], and [`Error::InvalidArgument`] if the op
/// does not take the promoted type, a plain int does not fit it, or the tensors are on two devices.
pub fn broadcast<'x, 'y>(
    op: BinaryOp,
    x: impl IntoOperand<'x>,
    y: impl IntoOperand<'y>,
) -> Result<Tensor> {
    x.with(|x| y.with(|y| Broadcast::promoted(op, x, y)?.run_anew()))
}

/// As [`broadcast`], but overwrites `out`, which must have the result's shape and dtype.
///
/// ```
/// use twinops::{BinaryOp, View, ViewMut, broadcast_into};
///
/// let (x, mut is_negative) = (View::from_slice(&[-1.5f32, 2.0], &[2])?, [false; 2]);
/// broadcast_into(BinaryOp::Less, &x, 0, ViewMut::from_slice(&mut is_negative, &[2])?)?;
/// assert_eq!(is_negative, [true, false]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn broadcast_into<'x, 'y, 'out>(
    op: BinaryOp,
    x: impl IntoOperand<'x>,
    y: impl IntoOperand<'y>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    x.with(|x| y.with(|y| Broadcast::promoted(op, x, y)?.run_into(&out.into())))
}

/// As [`broadcast`], but overwrites `x`, which must have the result's shape and dtype.
///
/// ```
/// use twinops::{BinaryOp, View, ViewMut, broadcast_in_place};
///
/// let mut rows = [1, 2, 3, 4];
/// let bias = View::from_slice(&[10, 20], &[2])?;
/// broadcast_in_place(BinaryOp::Add, ViewMut::from_slice(&mut rows, &[2, 2])?, &bias)?;
/// assert_eq!(rows, [11, 22, 13, 24]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn broadcast_in_place<'x, 'y>(
    op: BinaryOp,
    x: impl Into<ViewMut<'x>>,
    y: impl IntoOperand<'y>,
) -> Result<()> {
    let x = x.into();
    y.with(|y| Broadcast::promoted(op, (&x).into(), y)?.run_into(&x))
}

fn runs_as(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U8 } else { dtype }
}

/// A call whose operands have been checked, but not yet its output.
pub struct Broadcast<'a> {
    op: &'static str,
    formula: Formula,
    dtype: DType,
    sources: [Source<'a>; 2],
    shape: Shape,
    /// `None` for two plain numbers.
    device: Option<&'a Device>,
}

impl<'a> Broadcast<'a> {
    /// The type that the operands promote to.
    pub fn common_dtype(x: Operand<'_>, y: Operand<'_>) -> DType {
        x.0.promoted_with(y.0)
    }

    /// Whether the op can be computed in that type.
    pub fn takes(op: BinaryOp, dtype: DType) -> bool {
        op.row().domain.unmet_by(dtype).is_none()
    }

    /// Whether the op gives `bool`s for operands of any type.
    pub fn is_predicate(op: BinaryOp) -> bool {
        op.recipe().is_ok_and(|recipe| recipe.formula.is_predicate())
    }

    fn promoted(op: BinaryOp, x: Operand<'a>, y: Operand<'a>) -> Result<Self> {
        Self::new(op, x, y, Self::common_dtype(x, y))
    }

    /// The operands are converted to `dtype` as they are read, and each must promote to it.
    pub fn new(
        op: BinaryOp,
        Operand(x): Operand<'a>,
        Operand(y): Operand<'a>,
        dtype: DType,
    ) -> Result<Self> {
        let (row, recipe) = (op.row(), op.recipe()?);
        let op = row.name;
        if !(x.promotes_to(dtype) && y.promotes_to(dtype)) {
            return Err(Error::invalid(op, format!("{x} and {y} do not promote to {dtype}")));
        }
        if let (Some(x), Some(y)) = (x.tensor(), y.tensor()) {
            x.device().check_same(op, y.device())?;
        }
        if let Some(wanted) = row.domain.unmet_by(dtype) {
            let reason =
                format!("the operands must promote to {wanted}, but {x} and {y} give {dtype}");
            return Err(Error::invalid(op, reason));
        }
        let shape = broadcast_shapes(op, x.shape(), y.shape())?;
        let mut operands = if recipe.swaps { [y, x] } else { [x, y] };
        let exact = match operands.map(|operand| operand.tensor().map(Tensor::dtype)) {
            [Some(DType::U64), Some(y)] if y.is_signed_int() => recipe.across_signs(true),
            [Some(x), Some(DType::U64)] if x.is_signed_int() => recipe.across_signs(false),
            _ => None,
        };
        let (formula, dtype) = match exact {
            Some((formula, swaps)) => {
                operands.rotate_left(swaps.into());
                (formula, DType::I64)
            }
            None => (recipe.formula_for(dtype), dtype),
        };
        let (formula, sources) = bind(op, formula, dtype, operands)?;
        let (formula, sources) = squaring(formula, dtype, sources).unwrap_or((formula, sources));
        let device = x.tensor().or(y.tensor()).map(Tensor::device);
        Ok(Self { op, formula, dtype, sources, shape, device })
    }

    /// The result's.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// `bool`, or the type that it computes in.
    pub fn result_dtype(&self) -> DType {
        if self.formula.is_predicate() { DType::Bool } else { self.dtype }
    }

    fn unfilled_result(&self, shape: &[usize]) -> Result<Tensor> {
        let device = self.device.unwrap_or(const { &Device::cpu() });
        Tensor::unfilled_for(Usage::Overwritten, self.op, device, self.result_dtype(), shape)
    }

    /// Gives a contiguous result.
    pub fn run_anew(self) -> Result<Tensor> {
        let out = self.unfilled_result(&self.shape)?;
        self.run(&out)?;
        Ok(out)
    }

    /// Gives a contiguous result with its axes in this order.
    pub fn run_permuted(self, axes: &[usize]) -> Result<Tensor> {
        let shape = Layout::contiguous(self.op, &self.shape)?.permute(axes)?.shape;
        let out = self.unfilled_result(&shape)?;
        let mut back: Shape = (0..axes.len()).collect();
        back.sort_by_key(|&place| axes[place]);
        self.run(&*out.permute(&back)?)?;
        Ok(out)
    }

    /// Overwrites `out`.
    pub fn run_into(self, out: &ViewMut) -> Result<()> {
        out.check(
            self.op,
            self.device.unwrap_or(out.device()),
            &[self.result_dtype()],
            &self.shape,
        )?;
        // An element is read before its own result is written, but a bad exponent is looked for after.
        let [x, y] = self.sources.map(Source::tensor);
        let rereads_y = self.formula.checks_exponent(self.dtype);
        let x = x.filter(|x| !x.coincides_with(out));
        let y = y.filter(|y| rereads_y || !y.coincides_with(out));
        out.write_apart_from(self.op, x.into_iter().chain(y), |out| self.run(&out))
    }

    fn run(self, out: &Tensor) -> Result<()> {
        let Self { op, formula, dtype, sources, .. } = self;
        if let Source::Constant(bits) = sources[1]
            && let exponent @ ..0 = extend_int(dtype, bits) as i64
            && formula.checks_exponent(dtype)
            && !out.is_empty()
        {
            return Err(Error::NegativeExponent { op, position: Vec::new(), exponent });
        }
        Request { op, formula, dtype: runs_as(dtype), sources, out }.run()
    }
}

/// Gives plain numbers their bits in `dtype`. A comparison with an int that does not fit has one
/// answer for every element, and becomes that.
fn bind<'a>(
    op: &'static str,
    formula: Formula,
    dtype: DType,
    operands: [Value<'a>; 2],
) -> Result<(Formula, [Source<'a>; 2])> {
    let source = |operand| match operand {
        Value::Tensor(tensor) => Ok(Source::Tensor(tensor)),
        Value::Number(number) if matches!(formula.kind, Kind::Truth | Kind::Logical) => {
            number.truth().bits(dtype).map(Source::Constant)
        }
        Value::Number(number) => number.bits(dtype).map(Source::Constant),
    };
    let (misfit, x_is_less) = match operands.map(source) {
        [Ok(x), Ok(y)] => return Ok((formula, [x, y])),
        [Err(x), Ok(_)] => (x, Some(x < 0)),
        [Ok(_), Err(y)] => (y, Some(y > 0)),
        [Err(x), Err(_)] => (x, None),
    };
    let answer = match (formula.kind, x_is_less) {
        (Kind::Equal, Some(_)) => false,
        (Kind::NotEqual, Some(_)) => true,
        (Kind::Less | Kind::LessEqual, Some(x_is_less)) => x_is_less,
        _ => return Err(Error::invalid(op, format!("the number {misfit} does not fit {dtype}"))),
    };
    Ok((constant(answer), [Source::Constant(0); 2]))
}

/// A call whose arguments have been checked.
struct Request<'a> {
    op: &'static str,
    formula: Formula,
    /// What both operands are converted to. Never `Bool`, which runs as `U8`.
    dtype: DType,
    /// In the formula's order.
    sources: [Source<'a>; 2],
    /// Borrowed exclusively, though it may be one of the sources too.
    out: &'a Tensor,
}

impl Request<'_> {
    fn run(&self) -> Result<()> {
        match self.out.device().gpu() {
            _ if self.out.is_empty() => Ok(()),
            Some(gpu) => gpu::run(gpu, self),
            None => cpu::run(self),
        }
    }

    fn job(&self) -> Job<'_, 3> {
        Job::new(self.dtype, [Source::Tensor(self.out), self.sources[0], self.sources[1]])
    }

    /// What the exponents must keep to, if they are a tensor that could hold a bad one.
    fn exponents(&self) -> Option<Check<NotNegative>> {
        let y = self.sources[1].tensor().filter(|y| y.dtype().is_signed_int())?;
        let checked = self.formula.checks_exponent(self.dtype);
        let op = self.op;
        let error = move |Offender { position, dtype, bits, .. }| Error::NegativeExponent {
            op,
            position,
            exponent: extend_int(dtype, bits) as i64,
        };
        checked.then(|| Check::new(op, (NotNegative, &broadcast_find_negative), [y; 2], error))
    }
}

/// A power by the number 2, as the product that it is.
fn squaring<'a>(
    formula: Formula,
    dtype: DType,
    [x, y]: [Source<'a>; 2],
) -> Option<(Formula, [Source<'a>; 2])> {
    let two = || if dtype.is_float() { float_bits(dtype, 2.0) } else { 2 };
    let is_square =
        formula.kind == Kind::Power && matches!(y, Source::Constant(bits) if bits == two());
    is_square.then_some((Formula::new(Kind::Multiply), [x, x]))
}
