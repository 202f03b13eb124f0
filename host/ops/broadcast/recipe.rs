//! How the 47 ops are made out of the kernels' few kinds of formula.

use crate::DType;
use twinops_kernels::cast::float_bits;
use twinops_kernels::ops::broadcast::formula::mixed_signs::{
    OF_MAGNITUDE, X_IS_UNSIGNED, distance_parameter,
};
use twinops_kernels::ops::broadcast::formula::{Formula, Kind, Outcomes};

/// An op before its dtype is known.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub formula: Formula,
    /// Whether the formula takes `y` first.
    pub swaps: bool,
    /// For [`Kind::Within`] and [`Kind::Beyond`].
    eps: f64,
}

pub(super) const fn with(kind: Kind, parameter: u64) -> Recipe {
    Recipe { formula: Formula { kind, parameter }, swaps: false, eps: 0.0 }
}

pub(super) const fn plain(kind: Kind) -> Recipe {
    with(kind, 0)
}

pub(super) const fn swapped(kind: Kind) -> Recipe {
    Recipe { swaps: true, ..plain(kind) }
}

const fn outcomes(holds: [bool; 3]) -> u64 {
    Outcomes(holds).to_parameter()
}

pub(super) const AND: u64 = outcomes([false, false, true]);
pub(super) const OR: u64 = outcomes([false, true, true]);
pub(super) const XOR: u64 = outcomes([false, true, false]);
pub(super) const NAND: u64 = outcomes([true, true, false]);
const FINITE: u64 = outcomes([true, false, false]);

/// The modes of [`BinaryOp::MatchCondition`].
pub(super) const CONDITIONS: [Recipe; 16] = [
    plain(Kind::Within),
    plain(Kind::Beyond),
    plain(Kind::Less),
    swapped(Kind::Less),
    plain(Kind::LessEqual),
    swapped(Kind::LessEqual),
    with(Kind::MagnitudeOrder, outcomes([true, false, false])),
    with(Kind::MagnitudeOrder, outcomes([false, false, true])),
    with(Kind::Class, outcomes([false, true, false])),
    with(Kind::Class, outcomes([false, false, true])),
    plain(Kind::Equal),
    plain(Kind::NotEqual),
    with(Kind::MagnitudeOrder, outcomes([false, true, true])),
    with(Kind::MagnitudeOrder, outcomes([true, true, false])),
    with(Kind::Class, FINITE),
    with(Kind::Class, outcomes([false, true, true])),
];

/// The predicate that always gives `answer`.
pub(super) fn constant(answer: bool) -> Formula {
    Formula { kind: Kind::Truth, parameter: outcomes([answer; 3]) }
}

impl Recipe {
    pub const NEARLY_EQUAL: Self = Self { eps: 1e-12, ..plain(Kind::Within) };

    pub fn with_eps(self, eps: f64) -> Self {
        Self { eps, ..self }
    }

    /// For a signed int against a `u64`: the exact form of a comparison, which runs in `i64`, and
    /// whether it takes the operands the other way round. `x` is the formula's first operand.
    pub fn across_signs(self, x_is_unsigned: bool) -> Option<(Formula, bool)> {
        let (Formula { kind, parameter }, eps) = (self.formula, self.eps);
        let order = |parameter: u64| {
            let parameter = parameter | if x_is_unsigned { X_IS_UNSIGNED } else { 0 };
            (Formula { kind: Kind::MixedOrder, parameter }, false)
        };
        let distance = |kind| (Formula { kind, parameter: distance_parameter(eps) }, x_is_unsigned);
        Some(match kind {
            Kind::Equal => order(outcomes([false, true, false])),
            Kind::NotEqual => order(outcomes([true, false, true])),
            Kind::Less => order(outcomes([true, false, false])),
            Kind::LessEqual => order(outcomes([true, true, false])),
            Kind::MagnitudeOrder => order(parameter | OF_MAGNITUDE),
            Kind::Within if eps >= 0.0 => distance(Kind::MixedWithin),
            Kind::Beyond if eps >= 0.0 => distance(Kind::MixedBeyond),
            _ => return None,
        })
    }

    /// The formula for operands that promote to `dtype`.
    pub fn formula_for(self, dtype: DType) -> Formula {
        let (Formula { kind, parameter }, eps) = (self.formula, self.eps);
        match kind {
            Kind::Within | Kind::Beyond if dtype.is_float() => {
                Formula { kind, parameter: float_bits(dtype, eps) }
            }
            _ if dtype.is_float() => self.formula,
            Kind::Within | Kind::Beyond if eps.is_nan() => constant(false),
            Kind::Within | Kind::Beyond if eps < 0.0 => constant(kind == Kind::Beyond),
            Kind::Within if eps < 1.0 => Formula::new(Kind::Equal),
            Kind::Within | Kind::Beyond => {
                let greatest_distance = u64::MAX >> (64 - 8 * dtype.size());
                Formula { kind, parameter: greatest_distance.min(eps as u64) }
            }
            Kind::Class => constant(parameter == FINITE),
            Kind::SafeDivide | Kind::TruncateDivide => Formula::new(Kind::Divide),
            _ => self.formula,
        }
    }
}
