//! Scatters. The tuples of indices are first [`group`]ed by the slice that they name, and then each
//! group's updates are [`combine`]d with that slice. Updates are read once, and no order shows.

pub mod combine;
pub mod group;

use twinops_device::Global;

/// The most updates that one thread combines. A group with more is *large*, and is shared.
pub const SHARE: u32 = 256;

/// A share of one group.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Job {
    /// The bytes to the group's slice of the data.
    pub offset: i64,
    /// Its part of the members.
    pub start: u32,
    pub len: u32,
    /// The group's number among the large ones, from 1, or 0.
    pub large: u32,
    /// Whether it is the group's first, which takes in the data's old values.
    pub is_first: u32,
}

/// What grouping leaves in scratch memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Groups {
    /// The numbers of members, of jobs and of large groups.
    pub totals: Global<u32>,
    /// The tuples' numbers, group by group.
    pub members: Global<u32>,
    pub jobs: Global<Job>,
    /// The bytes to each large group's slice.
    pub large_offsets: Global<i64>,
}
