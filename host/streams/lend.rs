//! Reading a tensor from another stream of its card.

use crate::{Device, Error, Result, Tensor};
use std::sync::Arc;
use twinops_runtime::Gpu;

impl Tensor {
    /// Gives `work` the tensor as one of `stream`, without a copy. That is a device related to its own
    /// by [`Device::new_stream`].
    ///
    /// `stream` first waits for what the tensor's device has queued so far. Afterwards that device
    /// waits for `stream`, so the two overlap in what `work` queues on them. The host does not wait.
    ///
    /// ```
    /// use twinops::{Device, HistogramOptions, View, histogram, pack_bits};
    ///
    /// let device = Device::best();
    /// let x = View::from_slice(&[0.5f32, -1.0, 2.0], &[3])?.to_device(&device)?;
    /// let (beside, bins) = (device.new_stream()?, HistogramOptions::new(2).range(-2.0, 2.0));
    /// let (seen, signs) = x.lend_to(&beside, |lent| Ok((histogram(lent, bins)?, pack_bits(&x)?)))?;
    /// assert_eq!(seen.counts.to_vec::<i64>()?, [1, 2]);
    /// assert_eq!(signs.to_vec::<u8>()?, [0b1010_0000]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error of `work`, and [`Error::InvalidArgument`] for any other device.
    pub fn lend_to<T>(&self, stream: &Device, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let (owner, borrower) = match (self.device().gpu(), stream.gpu()) {
            _ if self.device() == stream => return work(self),
            (Some(owner), Some(borrower)) if owner.is_sibling(borrower) => (owner, borrower),
            _ => {
                let reason = format!(
                    "{stream} is no stream of {}; copy the tensor with to_device",
                    self.device()
                );
                return Err(Error::invalid("lend_to", reason));
            }
        };
        borrower.follow(&owner.mark()?)?;
        let _loan = Loan { owner, borrower };
        // SAFETY: siblings share their memory, and the owner's stream follows the borrower's before
        // the tensor can be written or dropped.
        work(&unsafe { Self::borrowed(stream, self.dtype(), self.layout.clone(), self.address) })
    }
}

/// Orders the streams when it ends, also on a panic.
struct Loan<'a> {
    owner: &'a Gpu,
    borrower: &'a Arc<Gpu>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        if self.borrower.mark().and_then(|end| self.owner.follow(&end)).is_err() {
            // If the wait fails too the context is lost, and runs nothing more.
            let _ = self.borrower.wait();
        }
    }
}
