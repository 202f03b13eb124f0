//! The connected groups of near codes.

use super::{SearchOptions, cpu, gpu, with_request};
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::ops::search::measure::Measure;

const OP: &str = "duplicate_groups";
const MOST_CODES: usize = u32::MAX as usize;

/// For each of the codes, `[n, length]` or `[n]`, the lowest `i64` id in its group. Two codes are in one
/// group if a chain of [duplicates](crate::hamming_duplicates) links them.
///
/// No pair is stored, and equal codes are compared as one, so any number may be alike. It takes up to
/// 33 bytes of scratch memory for each code.
///
/// ```
/// let hashes = twinops::View::from_slice(&[0b111u64, 0b11000, 0b001, 0b011], &[4])?;
/// assert_eq!(twinops::duplicate_groups(&hashes, 1)?.to_vec::<i64>()?, [0, 1, 0, 0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for codes that are no ints, or 2^32 or more of them.
pub fn duplicate_groups(codes: impl AsRef<Tensor>, max_distance: usize) -> Result<Tensor> {
    with_request(
        OP,
        Measure::Hamming,
        (codes.as_ref(), None),
        SearchOptions::new(),
        |request, _| {
            let ([n, _], device) = (request.rows(), request.codes.device());
            if n > MOST_CODES {
                return Err(Error::invalid(
                    OP,
                    format!("{n} codes are past the limit of {MOST_CODES}"),
                ));
            }
            let (mut groups, farthest) = (
                Tensor::unfilled(OP, device, DType::I64, &[n])?,
                max_distance.min(request.bits()) as u32,
            );
            match device.gpu() {
                _ if n == 0 => {}
                Some(gpu) => gpu::groups(gpu, &request, farthest, &mut groups)?,
                None => cpu::groups(&request, farthest, &mut groups)?,
            }
            Ok(groups)
        },
    )
}
