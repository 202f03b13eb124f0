//! What can go wrong.

use crate::DType;

/// The result of a twinops call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Bad input gives the same error on every device, and leaves it usable.
///
/// An `op` names a function, or the accumulator whose method was called. A `position` is the index
/// of the first offending element, in row-major order.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two shapes do not fit together.
    #[error("{op}: {rule}, but the shapes are {left:?} and {right:?}")]
    #[non_exhaustive]
    ShapeMismatch {
        /// The call that failed.
        op: &'static str,
        /// What the op asks of the shapes.
        rule: &'static str,
        /// The first shape.
        left: Vec<usize>,
        /// The second shape.
        right: Vec<usize>,
    },

    /// An argument, dtype or device is not one that the op takes.
    #[error("{op}: {reason}")]
    #[non_exhaustive]
    InvalidArgument {
        /// The call that failed.
        op: &'static str,
        /// What is wrong.
        reason: String,
    },

    /// An index lies outside its axis.
    #[error(
        "{op}: index {index} at position {position:?} is out of bounds for axis {axis} of length {len}"
    )]
    #[non_exhaustive]
    IndexOutOfBounds {
        /// The call that failed.
        op: &'static str,
        /// Where in the indices.
        position: Vec<usize>,
        /// The index.
        index: i64,
        /// The axis of the data that it indexes.
        axis: usize,
        /// The length of that axis.
        len: usize,
    },

    /// A search within a bound has more matches than it may return.
    #[error("{op}: there are at least {} matches, past the limit of {limit}; narrow the search, or raise max_matches", .limit + 1)]
    #[non_exhaustive]
    TooManyMatches {
        /// The call that failed.
        op: &'static str,
        /// The limit that they have passed.
        limit: usize,
    },

    /// A label or prediction is not a class.
    #[error(
        "{op}: the value {label} at position {position:?} of the {input}{} {}",
        .batch.map_or(String::new(), |batch| format!(" of batch {batch}")),
        describe_stray(.input, *.label, *.classes)
    )]
    #[non_exhaustive]
    LabelOutOfRange {
        /// The call that failed.
        op: &'static str,
        /// `"labels"` or `"predictions"`.
        input: &'static str,
        /// For an accumulator, which of its updates had that input, counted from 0.
        batch: Option<u64>,
        /// Where in that input.
        position: Vec<usize>,
        /// The value.
        label: i128,
        /// The number of classes or, if that was to be inferred, the most there can be.
        classes: usize,
    },

    /// A histogram's range, given or taken from the data, is NaN or infinite.
    #[error("{op}: {}", describe_non_finite(.position.as_deref(), *.value))]
    #[non_exhaustive]
    NonFiniteRange {
        /// The call that failed.
        op: &'static str,
        /// Where in the data, or `None` for an end of the given range.
        position: Option<Vec<usize>>,
        /// The value.
        value: f64,
    },

    /// The edges of that many bins do not strictly increase in the edge type.
    #[error(
        "{op}: {edge_type} cannot hold distinct, finite edges for {bins} bins from {low:?} to {high:?}; {}",
        if *.edge_type == DType::F16 { "use fewer bins, or the option f16_as_f32" } else { "use fewer bins or another range" }
    )]
    #[non_exhaustive]
    TooManyBins {
        /// The call that failed.
        op: &'static str,
        /// The number of bins.
        bins: usize,
        /// The lower end of the range.
        low: f64,
        /// The upper end of the range.
        high: f64,
        /// The type of the edges.
        edge_type: DType,
    },

    /// An integer was to be raised to a negative power.
    #[error(
        "{op}: the exponent {exponent} at position {position:?} is negative, and the result is an integer; use floats"
    )]
    #[non_exhaustive]
    NegativeExponent {
        /// The call that failed.
        op: &'static str,
        /// Where in the exponents.
        position: Vec<usize>,
        /// The exponent.
        exponent: i64,
    },

    /// A kernel or an element-wise function of yours panicked, or indexed out of bounds.
    #[error("{reason}")]
    #[non_exhaustive]
    KernelPanic {
        /// The kernel, the source line and the message.
        reason: String,
    },

    /// The device has no room for a tensor or for an op's scratch memory.
    #[error(
        "out of memory on {device}: no room for {bytes} more bytes{}; drop tensors, or work in smaller batches",
        .purpose.as_ref().map_or(String::new(), |purpose| format!(", for {purpose}"))
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The device, as it is displayed.
        device: String,
        /// The size of the request.
        bytes: usize,
        /// The op and the tensor that it was for, unless that was scratch memory.
        purpose: Option<String>,
    },

    /// A call would have waited for the device or used the host's memory, which a
    /// [graph](crate::Graph) cannot do. The capture may go on.
    #[error("{what} cannot be captured in a graph; do it before or after the capture")]
    #[non_exhaustive]
    NotCapturable {
        /// What the call would have done.
        what: &'static str,
    },

    /// The GPU that was asked for is not available.
    #[error("{reason}")]
    #[non_exhaustive]
    NoDevice {
        /// Why, and what to do.
        reason: String,
    },

    /// The driver failed a call, or the simulator found a fault in a kernel.
    #[error("{action} failed: {reason}")]
    #[non_exhaustive]
    Driver {
        /// What was asked of it.
        action: String,
        /// Its own account.
        reason: String,
    },
}

impl From<twinops_runtime::Error> for Error {
    fn from(error: twinops_runtime::Error) -> Self {
        use twinops_runtime::Error::*;
        match error {
            InvalidArgument { op, reason } => Self::InvalidArgument { op, reason },
            OutOfMemory { device, bytes } => Self::out_of_memory(device, bytes),
            Panic { reason } => Self::KernelPanic { reason },
            NotCapturable { what } => Self::NotCapturable { what },
            NoDevice { reason } => Self::NoDevice { reason },
            Driver { action, reason } => Self::Driver { action, reason },
        }
    }
}

fn describe_stray(input: &str, label: i128, classes: usize) -> String {
    let fault = if label < 0 { "is negative".into() } else { format!("is outside 0..{classes}") };
    let advice = "; if it marks samples to leave out, give it as ignore_label";
    fault + if input == "labels" { advice } else { "" }
}

fn describe_non_finite(position: Option<&[usize]>, value: f64) -> String {
    match position {
        None => format!("the range must be finite, but one end is {value}"),
        Some(position) => format!(
            "the data has {value} at position {position:?}, so it has no finite range; give a range, or use the option finite"
        ),
    }
}

impl Error {
    /// The variant's name in snake case, such as `"shape_mismatch"`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::ShapeMismatch { .. } => "shape_mismatch",
            Self::InvalidArgument { .. } => "invalid_argument",
            Self::IndexOutOfBounds { .. } => "index_out_of_bounds",
            Self::LabelOutOfRange { .. } => "label_out_of_range",
            Self::NonFiniteRange { .. } => "non_finite_range",
            Self::TooManyBins { .. } => "too_many_bins",
            Self::TooManyMatches { .. } => "too_many_matches",
            Self::NegativeExponent { .. } => "negative_exponent",
            Self::KernelPanic { .. } => "kernel_panic",
            Self::OutOfMemory { .. } => "out_of_memory",
            Self::NotCapturable { .. } => "not_capturable",
            Self::NoDevice { .. } => "no_device",
            Self::Driver { .. } => "driver",
        }
    }

    /// An [`InvalidArgument`](Self::InvalidArgument), for an op of your own.
    pub fn invalid(op: &'static str, reason: impl Into<String>) -> Self {
        Self::InvalidArgument { op, reason: reason.into() }
    }

    /// For bad data that a second look does not find.
    pub(crate) fn changed(op: &'static str) -> Self {
        Self::invalid(op, "the input changed while it was being read")
    }

    pub(crate) fn out_of_memory(device: String, bytes: usize) -> Self {
        Self::OutOfMemory { device, bytes, purpose: None }
    }

    /// Says which tensor there was no room for.
    pub(crate) fn while_making(mut self, op: &str, dtype: DType, shape: &[usize]) -> Self {
        if let Self::OutOfMemory { purpose, .. } = &mut self {
            *purpose = Some(format!("{dtype} {shape:?} in {op}"));
        }
        self
    }

    pub(crate) fn shapes(
        op: &'static str,
        rule: &'static str,
        left: &[usize],
        right: &[usize],
    ) -> Self {
        Self::ShapeMismatch { op, rule, left: left.to_vec(), right: right.to_vec() }
    }
}
