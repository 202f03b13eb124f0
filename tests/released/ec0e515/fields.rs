//! The public fields and their types, with those of each kind of error.
#![allow(dead_code)]

use twinops::{DType, Error, GpuInfo, Histogram, Neighbors, Outliers, Tensor};

fn of_gpu_info(gpu: GpuInfo) -> (usize, String, (u32, u32), usize) {
    (gpu.ordinal, gpu.name, gpu.compute_capability, gpu.memory_bytes)
}

fn of_histogram(Histogram { counts, edges, .. }: Histogram) -> [Tensor; 2] {
    [counts, edges]
}

fn of_neighbors(Neighbors { distances, ids, .. }: Neighbors) -> [Tensor; 2] {
    [distances, ids]
}

/// Programs write this one as a literal, so it can gain no field.
fn of_outliers(nan: u64, underflow: u64, overflow: u64) -> Outliers {
    Outliers { nan, underflow, overflow }
}

fn of_errors(error: Error) {
    match error {
        Error::ShapeMismatch { op, rule, left, right, .. } => {
            let _: (&'static str, &'static str, Vec<usize>, Vec<usize>) = (op, rule, left, right);
        }
        Error::InvalidArgument { op, reason, .. } => {
            let _: (&'static str, String) = (op, reason);
        }
        Error::IndexOutOfBounds { op, position, index, axis, len, .. } => {
            let _: (&'static str, Vec<usize>, i64, usize, usize) = (op, position, index, axis, len);
        }
        Error::LabelOutOfRange { op, input, batch, position, label, classes, .. } => {
            let _: (&'static str, &'static str, Option<u64>, Vec<usize>, i128, usize) =
                (op, input, batch, position, label, classes);
        }
        Error::NonFiniteRange { op, position, value, .. } => {
            let _: (&'static str, Option<Vec<usize>>, f64) = (op, position, value);
        }
        Error::TooManyBins { op, bins, low, high, edge_type, .. } => {
            let _: (&'static str, usize, f64, f64, DType) = (op, bins, low, high, edge_type);
        }
        Error::NegativeExponent { op, position, exponent, .. } => {
            let _: (&'static str, Vec<usize>, i64) = (op, position, exponent);
        }
        Error::OutOfMemory { device, bytes, purpose, .. } => {
            let _: (String, usize, Option<String>) = (device, bytes, purpose);
        }
        Error::NoDevice { reason, .. } => {
            let _: String = reason;
        }
        Error::Driver { action, reason, .. } => {
            let _: (String, String) = (action, reason);
        }
        _ => {}
    }
}
