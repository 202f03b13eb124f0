//! Histogram.
//!
//! [`range`] finds the data's extremes if no range is given, [`edges`] works out the bins, and
//! [`count`] fills them, by way of [`partition`] if they are very many. Types of 8 and 16 bits
//! go through [`patterns`] instead, in one pass. Either way can tally [`outliers`] as it goes.
//!
//! With given edges, weights, slices or several dimensions, [`ruling`] makes a [`ruler`] of the edges,
//! by which the kernels of [`locate`] find each sample's cell.

pub mod binner;
pub mod binning;
pub mod count;
pub mod edges;
pub mod fault;
pub mod locate;
pub mod outliers;
pub mod partition;
pub mod patterns;
pub mod quick;
pub mod range;
pub mod ruler;
pub mod ruling;
