//! Finds each point's label a place that covers no marker and no other label.

use std::f64::consts::TAU;

use super::canvas::{Label, MARKER_RADIUS, Point, Rect};

const DISTANCES: [f64; 9] = [0.0, 14.0, 35.0, 60.0, 90.0, 130.0, 180.0, 250.0, 340.0];
const NUM_DIRECTIONS: u32 = 24;
const ROUNDS: usize = 4;

/// Where a label goes, and the line that ties it to its point if that could be in doubt.
#[derive(Clone, Copy)]
pub struct Place {
    pub rect: Rect,
    pub leader: Option<[Point; 2]>,
}

/// What labels keep away from.
pub struct Obstacles<'a> {
    pub plot: Rect,
    pub markers: &'a [Point],
    pub line: &'a [Point],
}

impl Obstacles<'_> {
    /// Finds a place for each label. Earlier labels choose first, and one gets no place only if the plot is full.
    pub fn place(&self, labels: &[(Point, Label)]) -> Vec<Option<Place>> {
        let mut places: Vec<Option<Place>> = vec![None; labels.len()];
        for (at, (point, label)) in (0..ROUNDS).flat_map(|_| labels.iter().enumerate()) {
            places[at] = None;
            let others: Vec<_> = places.iter().flatten().copied().collect();
            let costed = self
                .candidates(*point, label)
                .filter_map(|it| Some((self.cost(*point, it, &others)?, it)));
            places[at] = costed.min_by(|left, right| left.0.total_cmp(&right.0)).map(|it| it.1);
        }
        places
    }

    fn candidates(&self, point: Point, label: &Label) -> impl Iterator<Item = Place> {
        let width = label.width() + 6.0;
        let height = label.height() + 2.0;
        let around = move |distance: f64| {
            (0..NUM_DIRECTIONS).map(move |direction| {
                let (sin, cos) = (TAU * f64::from(direction) / f64::from(NUM_DIRECTIONS)).sin_cos();
                let reach = MARKER_RADIUS + 5.0 + distance;
                let side = cos.abs().max(sin.abs());
                let offset =
                    ((reach + width / 2.0) * cos / side, (reach + height / 2.0) * sin / side);
                // Rounded, so that no machine's last digit can change the choice.
                let rect = Rect::around(
                    ((point.0 + offset.0).round(), (point.1 + offset.1).round()),
                    width,
                    height,
                );
                let gap = distance_between(point, rect.nearest(point));
                let is_rival = |other: &Point| {
                    *other != point && distance_between(*other, rect.nearest(*other)) < gap + 10.0
                };
                let is_in_doubt = distance > 0.0 || self.markers.iter().any(is_rival);
                Place { rect, leader: is_in_doubt.then(|| [point, rect.nearest(point)]) }
            })
        };
        DISTANCES.into_iter().flat_map(around)
    }

    /// How bad a place is. `None` if it leaves the plot, or covers a marker or a label.
    fn cost(&self, point: Point, Place { rect, leader }: Place, others: &[Place]) -> Option<f64> {
        let marker =
            |at: &Point| Rect::around(*at, 2.0 * MARKER_RADIUS + 6.0, 2.0 * MARKER_RADIUS + 6.0);
        let is_inside =
            self.plot.holds((rect.left, rect.top)) && self.plot.holds((rect.right, rect.bottom));
        let other_labels = || others.iter().map(|it| it.rect);
        let other_leaders = || others.iter().filter_map(|it| it.leader);
        let mut taken = self.markers.iter().map(marker).chain(other_labels());
        if !is_inside || taken.any(|it| it.overlaps(rect)) {
            return None;
        }
        let gap = distance_between(point, rect.nearest(point));
        let mut cost = gap + distance_between(point, rect.centre()) / 20.0;
        cost +=
            90.0 * self.line.windows(2).filter(|it| crosses([it[0], it[1]], rect)).count() as f64;
        cost += 400.0 * other_leaders().filter(|it| crosses(*it, rect)).count() as f64;
        let is_beside = |other: &&Point| {
            **other != point
                && distance_between(**other, rect.nearest(**other)) < 3.0 * MARKER_RADIUS
        };
        cost += 40.0 * self.markers.iter().filter(is_beside).count() as f64;
        if let Some(leader) = leader {
            let crossed_leaders =
                other_leaders().filter(|it| straddles(leader, it) && straddles(*it, &leader));
            cost += 200.0 * crossed_leaders.count() as f64;
            let markers = self.markers.iter().map(marker).filter(|it| !it.holds(point));
            let crossed = markers.chain(other_labels()).filter(|it| crosses(leader, *it));
            cost += 400.0 * crossed.count() as f64;
            // A leader too short to see settles no doubt.
            cost += if gap < MARKER_RADIUS + 15.0 { 60.0 } else { 10.0 };
        }
        Some(cost)
    }
}

fn distance_between(one: Point, other: Point) -> f64 {
    ((one.0 - other.0).powi(2) + (one.1 - other.1).powi(2)).sqrt()
}

fn crosses(segment: [Point; 2], rect: Rect) -> bool {
    let corners = [
        (rect.left, rect.top),
        (rect.right, rect.top),
        (rect.left, rect.bottom),
        (rect.right, rect.bottom),
    ];
    Rect::between(segment[0], segment[1]).overlaps(rect) && straddles(segment, &corners)
}

/// Whether there are points on both sides of the line through a segment.
fn straddles([from, to]: [Point; 2], points: &[Point]) -> bool {
    let is_left = |(x, y): &Point| (to.0 - from.0) * (y - from.1) > (to.1 - from.1) * (x - from.0);
    points.iter().any(is_left) && !points.iter().all(is_left)
}
