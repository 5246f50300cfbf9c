//! The versions in `provides` and `requires`, which are not semver.

use std::cmp::Ordering;

use crate::model::kit::Comparison;

pub fn is_valid(version: &str) -> bool {
    let is_segment = |segment: &str| {
        !segment.is_empty()
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    version.split('.').next().is_some_and(is_number) && version.split('.').all(is_segment)
}

pub fn satisfies(version: &str, bounds: &[(Comparison, String)]) -> bool {
    bounds.iter().all(|(comparison, bound)| {
        let order = compare(version, bound);
        match comparison {
            Comparison::AtLeast => order.is_ge(),
            Comparison::AtMost => order.is_le(),
            Comparison::Above => order.is_gt(),
            Comparison::Below => order.is_lt(),
            Comparison::Exactly => order.is_eq(),
        }
    })
}

/// Whether any version lies within all the bounds.
pub fn is_possible(bounds: &[(Comparison, String)]) -> bool {
    let lower = bounds
        .iter()
        .filter(|(comparison, _)| !matches!(comparison, Comparison::AtMost | Comparison::Below));
    // The least version above `1.4` is `1.4.-`, so the highest lower bound or that one must fit.
    let highest = lower
        .map(|(_, version)| version.as_str())
        .max_by(|left, right| compare(left, right))
        .unwrap_or("0");
    satisfies(highest, bounds) || satisfies(&format!("{highest}.-"), bounds)
}

/// Segment by segment: two numbers by value, anything else as text, and a missing segment lowest.
fn compare(left: &str, right: &str) -> Ordering {
    let by_segment = |(left, right): (&str, &str)| {
        if !(is_number(left) && is_number(right)) {
            return left.cmp(right);
        }
        let (left, right) = (left.trim_start_matches('0'), right.trim_start_matches('0'));
        (left.len(), left).cmp(&(right.len(), right))
    };
    let first_difference =
        left.split('.').zip(right.split('.')).map(by_segment).find(|order| order.is_ne());
    first_difference.unwrap_or_else(|| left.split('.').count().cmp(&right.split('.').count()))
}

fn is_number(segment: &str) -> bool {
    !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit())
}
