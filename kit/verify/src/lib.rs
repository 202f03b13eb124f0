//! Checks GPU kernels against their CPU twins, on random shapes, strides and special values.
//!
//! An [`Op`] says how to draw a case and how to run it. The runner supplies the views and the
//! devices, shrinks the cases that fail, and saves them for replay.
//!
//! ```
//! use twinops::{BinaryOp, DType, Result, Tensor, broadcast};
//! use twinops_verify::{Arguments, Draw, Op, Tensors};
//!
//! struct Scale;
//!
//! impl Op for Scale {
//!     type Params = f32;
//!
//!     fn name(&self) -> &str {
//!         "scale"
//!     }
//!
//!     fn draw(&self, draw: &mut Draw) -> (f32, Arguments) {
//!         let shape = draw.any_shape();
//!         let x = draw.any_array(DType::F32, &shape);
//!         (draw.pick(&[2.0, -0.1]), Arguments::new().input("x", x))
//!     }
//!
//!     fn run(&self, factor: &f32, tensors: &Tensors) -> Result<Vec<Tensor>> {
//!         Ok(vec![broadcast(BinaryOp::Multiply, &tensors["x"], *factor)?])
//!     }
//! }
//!
//! twinops_verify::check(Scale).cases(20).run()?;
//! # Ok::<(), twinops_verify::CheckError>(())
//! ```
//!
//! `tests/conformance/README.md` in the repository describes a saved case.
#![warn(missing_docs)]

mod arguments;
mod array;
mod call;
mod case;
#[cfg(feature = "sim")]
mod check;
mod compare;
mod differential;
mod draw;
mod erased;
mod format;
mod op;
mod ops;
mod placement;
mod registry;
mod replay;
mod run;
mod shrink;
mod sum_bound;
mod tensors;
#[cfg(test)]
mod tests;
mod tolerance;
mod variants;

pub use arguments::Arguments;
pub use array::Array;
pub use case::{Case, Failure};
#[cfg(feature = "sim")]
pub use check::{Check, CheckError, Report, check};
pub use draw::Draw;
pub use op::Op;
pub use tensors::Tensors;
pub use tolerance::Tolerance;
// For the command `twinops verify`, and not stable.
#[doc(hidden)]
pub use {case::Tally, differential::RandomCases, format::ReadError, replay::replay_files};

/// Text from a file, with the characters that a terminal would act on spelled out.
fn printable(text: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}
