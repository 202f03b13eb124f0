//! Curves and the areas under them.

/// The area under a curve. The bounds equal the value if that is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Area {
    /// With any scores that could not be told apart taken as ties.
    pub value: f64,
    /// The exact area is at least this.
    pub lower: f64,
    /// The exact area is at most this.
    pub upper: f64,
}

impl Area {
    pub(super) fn exact(value: f64) -> Self {
        Self { value, lower: value, upper: value }
    }

    /// Bounds that are not the value leave room for the rounding of their sums.
    fn between([lower, value, upper]: [f64; 3]) -> Self {
        let margin = if lower < upper { 1e-12 } else { 0.0 };
        Self {
            value,
            lower: (lower - margin).clamp(0.0, 1.0),
            upper: (upper + margin).clamp(0.0, 1.0),
        }
    }
}

/// The areas of one class, or a mean of several.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Areas {
    /// The chance that a positive has a higher score than a negative, with ties as half. It is NaN unless
    /// there are both.
    pub roc_auc: Area,
    /// The mean precision at the positives' scores, or 0 if there are none.
    pub average_precision: Area,
    /// The samples that belong to the class.
    pub positives: u64,
}

impl Areas {
    /// The mean of the classes. NaNs are left out.
    pub fn mean(classes: &[Self]) -> Self {
        Self::average(classes, false)
    }

    /// The same, with each class weighted by its positives.
    pub fn weighted_mean(classes: &[Self]) -> Self {
        Self::average(classes, true)
    }

    pub(super) fn average(classes: &[Self], is_weighted: bool) -> Self {
        // A lone class is its own mean, even with no positives.
        let is_weighted = is_weighted && classes.len() > 1;
        let mean = |area: fn(&Self) -> Area| {
            let weight = |class: &Self| if is_weighted { class.positives as f64 } else { 1.0 };
            let defined = || classes.iter().filter(|class| !area(class).value.is_nan());
            let mean = |part: fn(Area) -> f64| {
                defined().map(|class| weight(class) * part(area(class))).sum::<f64>()
                    / defined().map(weight).sum::<f64>()
            };
            Area {
                value: mean(|area| area.value),
                lower: mean(|area| area.lower),
                upper: mean(|area| area.upper),
            }
        };
        Self {
            roc_auc: mean(|class| class.roc_auc),
            average_precision: mean(|class| class.average_precision),
            positives: classes.iter().map(|class| class.positives).sum(),
        }
    }
}

/// How many samples reach each threshold. The ROC and precision-recall curves are ratios of these.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// In falling order. Every sample reaches the last.
    pub thresholds: Vec<f64>,
    /// The positives whose score is at least each threshold.
    pub true_positives: Vec<u64>,
    /// Likewise, the negatives.
    pub false_positives: Vec<u64>,
}

/// The samples from one threshold up to the one before.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub threshold: f64,
    pub positives: u64,
    pub negatives: u64,
    /// Otherwise their order is unknown.
    pub are_tied: bool,
}

impl Curve {
    pub(super) fn of(steps: impl Iterator<Item = Step>) -> Self {
        let (mut curve, mut hits, mut false_alarms) = (Self::default(), 0, 0);
        for step in steps {
            (hits, false_alarms) = (hits + step.positives, false_alarms + step.negatives);
            curve.thresholds.push(step.threshold);
            curve.true_positives.push(hits);
            curve.false_positives.push(false_alarms);
        }
        curve
    }
}

impl Areas {
    /// The steps fall.
    pub(super) fn of(steps: impl Iterator<Item = Step>) -> Self {
        let (mut hits, mut false_alarms, mut twice_wins, mut doubt, mut precisions) =
            (0, 0, 0u128, 0u128, [0.0; 3]);
        for Step { positives, negatives, are_tied, .. } in steps {
            twice_wins += u128::from(negatives) * (2 * u128::from(hits) + u128::from(positives));
            doubt += if are_tied { 0 } else { u128::from(positives) * u128::from(negatives) };
            if positives > 0 {
                let precision = |more: u64, others: u64| {
                    (hits + more) as f64 / (hits + more + false_alarms + others) as f64
                };
                let tied = precision(positives, negatives);
                // At worst the negatives come first, and then the positives one by one. Their precisions
                // are concave, so their mean is at least that of the two ends.
                let bounds = if are_tied {
                    [tied; 3]
                } else {
                    [(precision(1, negatives) + tied) / 2.0, tied, precision(positives, 0)]
                };
                (0..3).for_each(|k| precisions[k] += positives as f64 * bounds[k]);
            }
            (hits, false_alarms) = (hits + positives, false_alarms + negatives);
        }
        let wins = [twice_wins - doubt, twice_wins, twice_wins + doubt];
        Self {
            roc_auc: Area::between(
                wins.map(|wins| wins as f64 / (2.0 * hits as f64 * false_alarms as f64)),
            ),
            average_precision: Area::between(precisions.map(|sum| sum / hits.max(1) as f64)),
            positives: hits,
        }
    }
}
