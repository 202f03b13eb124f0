//! A tensor's values as text.

use crate::{DType, Result, Tensor};
use std::fmt;
use twinops_kernels::dtype::{float_value, int_value};

/// Past this many elements, only the ends of each axis are shown.
const MOST_SHOWN: usize = 1000;
const END_LEN: usize = 3;

/// Nested rows, as NumPy prints them. A precision applies to floats. It waits for the device, and shows
/// the error if the values cannot be read.
///
/// ```
/// let x = twinops::Tensor::from_vec(vec![0.5f32, 1.0, -2.0, 4.25], &[2, 2])?;
/// assert_eq!(format!("{x:.1}"), "[[0.5, 1.0],\n [-2.0, 4.2]]");
/// # Ok::<(), twinops::Error>(())
/// ```
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            text: String::new(),
            precision: f.precision(),
            is_cut: self.len() > MOST_SHOWN,
        };
        match printer.print(self, 0) {
            Ok(()) => f.write_str(&printer.text),
            Err(error) => write!(f, "{self:?}: {error}"),
        }
    }
}

struct Printer {
    text: String,
    precision: Option<usize>,
    is_cut: bool,
}

impl Printer {
    /// The axes before `axis` have length 1.
    fn print(&mut self, part: &Tensor, axis: usize) -> Result<()> {
        if part.is_empty() {
            self.text += "[]";
            return Ok(());
        }
        if !part.device().is_cpu() && part.len() <= MOST_SHOWN {
            return part.with_on_cpu(|part| self.print(part, axis));
        }
        let Some(&len) = part.shape().get(axis) else { return self.element(part) };
        let is_row = axis + 1 == part.shape().len();
        let separator = if is_row { ", ".into() } else { format!(",\n{}", " ".repeat(axis + 1)) };
        let skipped =
            if self.is_cut && len > 2 * END_LEN { END_LEN..len - END_LEN } else { len..len };
        for index in (0..skipped.start).chain(skipped.end..len) {
            self.text += if index == 0 { "[" } else { &separator };
            if index == skipped.end {
                self.text += &format!("...{separator}");
            }
            self.print(&*part.slice(axis, index..=index, 1)?, axis + 1)?;
        }
        self.text.push(']');
        Ok(())
    }

    fn element(&mut self, element: &Tensor) -> Result<()> {
        let bits = element.to_bytes()?.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.text += &describe(element.dtype(), bits, self.precision);
        Ok(())
    }
}

/// An element as text. A precision applies to floats.
pub(crate) fn describe(dtype: DType, bits: u64, precision: Option<usize>) -> String {
    let value = float_value(dtype, bits);
    match (dtype, precision) {
        (DType::Bool, _) => (bits != 0).to_string(),
        _ if dtype.is_int() => int_value(dtype, bits).to_string(),
        (_, Some(precision)) => format!("{value:.precision$}"),
        (DType::F64, None) => format!("{value:?}"),
        (_, None) => format!("{:?}", value as f32),
    }
}

macro_rules! as_tensor {
    ($($view:ident),+) => {$(
        impl fmt::Display for crate::$view<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&**self, f)
            }
        }
    )+};
}

as_tensor!(View, ViewMut);
