//! What tells the four divisions of ints apart.

use twinops_kernels::ops::broadcast::formula::Kind;

#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub rounds_down: bool,
    pub gives_remainder: bool,
}

impl Rounding {
    /// `None` unless the kind divides.
    pub fn of(kind: Kind) -> Option<Self> {
        let (rounds_down, gives_remainder) = match kind {
            Kind::Divide => (false, false),
            Kind::Remainder => (false, true),
            Kind::FloorDivide => (true, false),
            Kind::FloorRemainder => (true, true),
            _ => return None,
        };
        Some(Self { rounds_down, gives_remainder })
    }
}
