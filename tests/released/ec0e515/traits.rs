//! The traits of each public type, automatic ones included.
#![allow(dead_code)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;
use twinops::{
    Average, BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, Element, Error,
    GpuInfo, Histogram, HistogramAccumulator, HistogramOptions, Metrics, MinMax, Neighbors,
    Normalize, OpFamily, Operand, Outliers, Score, SimulatorOptions, Tensor, View, ViewMut, bf16,
    f16,
};

/// Each type must meet the bounds, and have the traits that all public types have.
macro_rules! implement {
    ($($type:ty),+: $($bounds:tt)*) => {{
        fn meets<T: Debug + Send + Sync + Unpin + $($bounds)*>() {}
        $(meets::<$type>();)+
    }};
}

fn of_types_that_own() {
    implement!(Tensor: AsRef<Tensor>);
    implement!(Histogram, Neighbors, HistogramAccumulator, ConfusionAccumulator: Sized);
    implement!(Device: Clone + Eq + Display);
    implement!(Error: Clone + PartialEq + std::error::Error + UnwindSafe + RefUnwindSafe);
    implement!(GpuInfo: Clone + Eq + UnwindSafe + RefUnwindSafe);
    implement!(Metrics: Clone + UnwindSafe + RefUnwindSafe);
}

fn of_plain_values() {
    implement!(DType: Copy + Eq + Hash + Display + UnwindSafe + RefUnwindSafe);
    implement!(OpFamily, Score, Average, Normalize: Copy + Eq + Hash + UnwindSafe + RefUnwindSafe);
    implement!(BinaryOp: Copy + PartialEq + Display + UnwindSafe + RefUnwindSafe);
    implement!(BinaryOp: FromStr<Err = Error>);
    implement!(Outliers, SimulatorOptions: Copy + Eq + Default + UnwindSafe + RefUnwindSafe);
    implement!(MinMax: Copy + Eq + UnwindSafe + RefUnwindSafe);
    implement!(HistogramOptions: Copy + PartialEq + From<usize> + UnwindSafe + RefUnwindSafe);
}

fn of_types_that_borrow<'a>(_: &'a ()) {
    implement!(View<'a>: Clone + Deref<Target = Tensor> + AsRef<Tensor>);
    implement!(ViewMut<'a>: Deref<Target = Tensor> + AsRef<Tensor>);
    implement!(ConfusionOptions<'a>: Copy + Default + From<usize>);
    implement!(Operand<'a>: Copy + From<bool> + From<isize> + From<usize>);
    implement!(Operand<'a>: From<i8> + From<i16> + From<i32> + From<i64> + From<i128>);
    implement!(Operand<'a>: From<u8> + From<u16> + From<u32> + From<u64>);
    implement!(Operand<'a>: From<f16> + From<bf16> + From<f32> + From<f64>);
}

fn operands<'a>(x: &'a Tensor, y: &'a View<'_>, z: &'a ViewMut<'_>) -> [Operand<'a>; 3] {
    [Operand::from(x), Operand::from(y), Operand::from(z)]
}

fn outputs<'a>(tensor: &'a mut Tensor, view: &'a mut ViewMut<'_>) -> [ViewMut<'a>; 2] {
    [ViewMut::from(tensor), ViewMut::from(view)]
}

type Borrows<'a> = (View<'a>, ViewMut<'a>, Operand<'a>, ConfusionOptions<'a>);

fn borrows_can_be_shortened<'short, 'long: 'short>(borrows: Borrows<'long>) -> Borrows<'short> {
    borrows
}

fn implied_by_element<T: Element>(element: T) -> (impl Copy + Send + Sync + 'static, DType) {
    (element, T::DTYPE)
}
