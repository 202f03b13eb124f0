//! What an op tells the runner.

use crate::{Arguments, Array, Draw, Tensors, Tolerance};
use serde::Serialize;
use serde::de::DeserializeOwned;
use twinops::{Result, Tensor, ViewMut};

/// An op that runs as kernels on a GPU or simulator, and as their twin on the CPU. A case is its
/// [`Params`](Self::Params) and its [`Arguments`].
pub trait Op: Send + Sync + 'static {
    /// What a call takes besides arrays, or `()`. It is saved as JSON, which has no NaN or infinity:
    /// put those in one of the [`SETTINGS`](Self::SETTINGS).
    type Params: Serialize + DeserializeOwned;

    /// A name for each tensor that [`run`](Self::run) returns.
    const RESULTS: &[&str] = &["result"];

    /// The inputs that go to no device, and are read from [`Tensors::arguments`].
    const SETTINGS: &[&str] = &[];

    /// The op's name in saved cases.
    fn name(&self) -> &str;

    /// A random case, which must depend on `draw` alone. It may be one that the op refuses: every
    /// device must then give the twin's error.
    fn draw(&self, draw: &mut Draw) -> (Self::Params, Arguments);

    /// Calls the op on the device that holds `tensors`. They may be any strided views.
    ///
    /// # Errors
    /// The op's own. Shrinking cuts the inputs' axes, so shapes may not fit together.
    fn run(&self, params: &Self::Params, tensors: &Tensors) -> Result<Vec<Tensor>>;

    /// How far a result may be from the twin's, which is `expected`.
    fn tolerance(
        &self,
        _params: &Self::Params,
        _arguments: &Arguments,
        _expected: &Array,
    ) -> Tolerance {
        Tolerance::default()
    }

    /// Cases with simpler parameters or fewer inputs, the boldest first, for shrinking to try. The
    /// runner itself simplifies views, zeroes elements, and cuts axes alone and with their equals.
    fn simpler(
        &self,
        _params: &Self::Params,
        _arguments: &Arguments,
    ) -> Vec<(Self::Params, Arguments)> {
        Vec::new()
    }

    /// Whether a case from a file or from shrinking can be [`run`](Self::run) at all.
    ///
    /// # Errors
    /// Words that follow the op's name, such as "needs the input `x`".
    fn validate(&self, _params: &Self::Params, _arguments: &Arguments) -> Result<(), String> {
        Ok(())
    }

    /// The shape of the first result, if the op has a form that writes it into a given output. Any
    /// shape will do where the op refuses its inputs.
    fn output_shape(&self, _params: &Self::Params, _arguments: &Arguments) -> Option<Vec<usize>> {
        None
    }

    /// As [`run`](Self::run), but writes the first result into `out` and returns the others. An op
    /// that has an [`output_shape`](Self::output_shape) must define it.
    ///
    /// # Errors
    /// The op's own.
    fn run_into(
        &self,
        _params: &Self::Params,
        _tensors: &Tensors,
        _out: ViewMut<'_>,
    ) -> Result<Vec<Tensor>> {
        panic!("{} has an `output_shape`, but no `run_into`", self.name())
    }
}
