//! Conversions to and from the arrays of the ndarray crate.

use crate::layout::Layout;
use crate::tensor::on_cpu;
use crate::{Element, Error, Result, Tensor, View, ViewMut};
use ndarray::{Array, ArrayView, ArrayViewMut, Dimension};

/// The caller ties the result to its borrow of the array.
fn borrowed<T: Element>(first: *const T, shape: &[usize], strides: &[isize]) -> Result<Tensor> {
    let layout = Layout::strided("from_ndarray", shape, strides)?;
    Ok(on_cpu(first.expose_provenance(), T::DTYPE, layout))
}

impl<'a> View<'a> {
    /// Borrows an ndarray view or `&Array` as a CPU tensor, whatever its strides. It needs the cargo
    /// feature `ndarray`.
    ///
    /// ```
    /// use ndarray::{Array1, array, s};
    /// use twinops::{View, hamming_rows};
    ///
    /// let codes = array![[0u8, 0], [1, 3], [255, 255]];
    /// let backwards = View::from_ndarray(codes.slice(s![..;-1, ..]))?;
    /// let first = View::from_ndarray(codes.row(0))?;
    /// let distances: Array1<i32> = hamming_rows(&backwards, &first)?.to_ndarray()?;
    /// assert_eq!(distances, array![16, 3, 0]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shape is past the limits (rank 8, 2^46 elements).
    pub fn from_ndarray<T: Element, D: Dimension>(
        array: impl Into<ArrayView<'a, T, D>>,
    ) -> Result<Self> {
        let array = array.into();
        borrowed(array.as_ptr(), array.shape(), array.strides()).map(Self::new)
    }
}

impl<'a> ViewMut<'a> {
    /// Borrows a mutable ndarray view or `&mut Array` as an output on the CPU, whatever its strides.
    /// It needs the cargo feature `ndarray`.
    ///
    /// ```
    /// use ndarray::{Array2, array};
    /// use twinops::{View, ViewMut, histogram_into};
    ///
    /// let (x, mut table) = (array![1.0f32, 2.0, 9.0], Array2::<i64>::zeros((2, 2)));
    /// let column = ViewMut::from_ndarray(table.column_mut(1))?;
    /// histogram_into(View::from_ndarray(&x)?, 2, column)?;
    /// assert_eq!(table, array![[0, 2], [0, 1]]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// The array stays borrowed:
    ///
    /// ```compile_fail,E0505
    /// let mut array = ndarray::array![1, 2];
    /// let view = twinops::ViewMut::from_ndarray(&mut array).unwrap();
    /// drop(array);
    /// view.len();
    /// ```
    ///
    /// # Errors
    /// If the shape is past the limits (rank 8, 2^46 elements).
    pub fn from_ndarray<T: Element, D: Dimension>(
        array: impl Into<ArrayViewMut<'a, T, D>>,
    ) -> Result<Self> {
        let mut array = array.into();
        borrowed(array.as_mut_ptr(), array.shape(), array.strides()).map(Self::new)
    }
}

impl Tensor {
    /// A copy of the elements, from any device, as an ndarray array. Waits for the device. It needs
    /// the cargo feature `ndarray`. To save the copy, give the op a [`ViewMut::from_ndarray`].
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec), and if `D` has another number of axes.
    pub fn to_ndarray<T: Element, D: Dimension>(&self) -> Result<Array<T, D>> {
        let shape = self.shape();
        if let Some(rank) = D::NDIM.filter(|&rank| rank != shape.len()) {
            let reason = format!("the shape {shape:?} does not suit an array of rank {rank}");
            return Err(Error::invalid("to_ndarray", reason));
        }
        let mut axes = D::zeros(shape.len());
        shape.iter().enumerate().for_each(|(axis, &len)| axes[axis] = len);
        Ok(Array::from_shape_vec(axes, self.to_vec()?).expect("the shape is the elements' own"))
    }
}
