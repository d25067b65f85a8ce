//! Finds a place for the name of each point of a scatter plot.
//!
//! These rules are never bent. A label stays inside the plot, and clear of every marker, line and other label. It stands
//! beside its point only if every other point is clearly farther away. Otherwise a leader line ties it to its point, and passes
//! over no label, leader or other marker. If a name has no such place a number stands for it, and failing that, nothing does.

use std::cmp::Reverse;
use std::f64::consts::TAU;

use super::canvas::{MARKER_RADIUS, Point, Rect, STAR_RADIUS};
use super::label::{Label, SMALL, line_height};

/// How far from its marker a label with no leader stands.
const BESIDE: f64 = 3.0;
const LEADER_LENGTHS: [f64; 7] = [22.0, 36.0, 54.0, 78.0, 110.0, 150.0, 195.0];
const NUM_DIRECTIONS: u32 = 32;
/// How much farther than its own marker any other must be from a label with no leader.
const CLEARLY_FARTHER: f64 = 18.0;
/// The least distance from a label with a leader to any marker.
const CLEARANCE: f64 = 14.0;
/// How often a name, and then a number, may fail to find a place before it is given up.
const NUM_TRIES: usize = 4;

pub type Segment = [Point; 2];

/// A point of a scatter plot.
pub struct Dot {
    pub at: Point,
    pub name: Option<String>,
    /// Its two values in words, by which the key gives it if the plot has no room even for a number.
    pub coordinates: String,
    pub is_highlighted: bool,
}

/// Where a label goes.
#[derive(Clone, Copy)]
pub struct Place {
    pub rect: Rect,
    pub leader: Option<Segment>,
    /// Whether it has room only for a number.
    pub is_for_number: bool,
}

/// What labels keep away from.
pub struct Obstacles<'a> {
    pub plot: Rect,
    pub dots: &'a [Dot],
    pub lines: &'a [Segment],
}

/// A dot's search for a place.
struct Seeker {
    index: usize,
    is_highlighted: bool,
    /// The places that its name could have and those that a number could, the best first.
    places: [Vec<Place>; 2],
    num_failures: usize,
}

impl Obstacles<'_> {
    /// A place for each dot that has a name, unless there is no room.
    ///
    /// Each takes its best place that is still free. If any finds none, all start again, and those that failed choose earlier.
    pub fn places(&self) -> Vec<Option<Place>> {
        let mut seekers: Vec<Seeker> =
            (0..self.dots.len()).filter_map(|it| self.seeker(it)).collect();
        loop {
            seekers.retain(|it| it.num_failures < 2 * NUM_TRIES);
            seekers.sort_by_key(|it| {
                (!it.is_highlighted, Reverse(it.num_failures), it.choices().len(), it.index)
            });
            let mut places: Vec<Option<Place>> = vec![None; self.dots.len()];
            for seeker in &mut seekers {
                let is_free = |place: &Place| places.iter().flatten().all(|it| !place.clashes(it));
                let found = seeker.choices().iter().copied().find(is_free);
                if found.is_none() {
                    seeker.num_failures += 1;
                }
                places[seeker.index] = found;
            }
            if seekers.iter().all(|it| places[it.index].is_some()) {
                return places;
            }
        }
    }

    fn seeker(&self, index: usize) -> Option<Seeker> {
        let dot = &self.dots[index];
        let for_name = self.candidates(index, dot.name.as_deref()?);
        // Every digit is as wide as any other, and no number is above the count of dots.
        let mut for_number = self.candidates(index, &self.dots.len().to_string());
        for place in &mut for_number {
            place.is_for_number = true;
        }
        let places = [for_name, for_number];
        Some(Seeker { index, is_highlighted: dot.is_highlighted, places, num_failures: 0 })
    }

    /// The places that a text could have if no other dot had a label, the best first.
    fn candidates(&self, index: usize, text: &str) -> Vec<Place> {
        let dot = &self.dots[index];
        let width = Label::new(text, SMALL).width() + 8.0;
        let longest = (self.plot.right - self.plot.left) / 5.0;
        let lengths = LEADER_LENGTHS.into_iter().filter(|it| *it <= longest);
        let mut costed: Vec<(f64, Place)> = Vec::new();
        for gap in [BESIDE].into_iter().chain(lengths) {
            for direction in 0..NUM_DIRECTIONS {
                let rect = dot.label_rect(width, gap, direction);
                let leader = (gap > BESIDE).then(|| [dot.at, rect.nearest(dot.at)]);
                let place = Place { rect, leader, is_for_number: false };
                if let Some(cost) = self.cost(index, place) {
                    costed.push((cost, place));
                }
            }
        }
        costed.sort_by(|left, right| left.0.total_cmp(&right.0));
        costed.into_iter().map(|it| it.1).collect()
    }

    /// How bad a place is, or `None` if it breaks a rule.
    fn cost(&self, index: usize, Place { rect, leader, .. }: Place) -> Option<f64> {
        let room = self.plot.grown(-6.0, -6.0);
        let is_inside = room.holds((rect.left, rect.top)) && room.holds((rect.right, rect.bottom));
        if !is_inside || self.lines.iter().any(|line| crosses(*line, rect.grown(4.0, 4.0))) {
            return None;
        }
        let dot = &self.dots[index];
        let others = || self.dots[..index].iter().chain(&self.dots[index + 1..]);
        let gap = dot.gap_to(rect);
        let rivals_gap = others().map(|it| it.gap_to(rect)).fold(f64::MAX, f64::min);
        let cost = gap + distance(dot.at, rect.centre()) / 20.0;
        let Some(leader) = leader else {
            return (gap >= 1.0 && rivals_gap >= gap + CLEARLY_FARTHER).then_some(cost);
        };
        let middle = Rect::between(leader[0], leader[1]).centre();
        let runs_along_line =
            self.lines.iter().any(|line| distance_to_segment(middle, *line) < 5.0);
        let is_blocked = others().any(|other| other.blocks(leader, dot));
        if gap.min(rivals_gap) < CLEARANCE || runs_along_line || is_blocked {
            return None;
        }
        Some(if rivals_gap < 2.0 * CLEARANCE { cost + 30.0 } else { cost })
    }
}

impl Seeker {
    fn choices(&self) -> &[Place] {
        &self.places[usize::from(self.num_failures >= NUM_TRIES)]
    }
}

impl Dot {
    fn radius(&self) -> f64 {
        if self.is_highlighted { STAR_RADIUS } else { MARKER_RADIUS + 1.0 }
    }

    fn gap_to(&self, rect: Rect) -> f64 {
        distance(self.at, rect.nearest(self.at)) - self.radius()
    }

    /// A label's rectangle at a distance from the marker. It is centred above, below or beside it, and elsewhere turns a corner to it.
    fn label_rect(&self, width: f64, gap: f64, direction: u32) -> Rect {
        let (sin, cos) = (TAU * f64::from(direction) / f64::from(NUM_DIRECTIONS)).sin_cos();
        // Rounded, so that no machine's last digit can change the choice.
        let centre = |from: f64, heading: f64, size: f64| {
            let side = ((heading * 25.0).round() / 10.0).clamp(-1.0, 1.0);
            (from + (self.radius() + gap) * heading).round() + side * size / 2.0
        };
        let height = line_height(SMALL);
        Rect::around((centre(self.at.0, cos, width), centre(self.at.1, sin, height)), width, height)
    }

    /// Whether this marker is in the way of another's leader. Where the two touch, the leader must head away from this one.
    fn blocks(&self, leader: Segment, owner: &Dot) -> bool {
        let apart = distance(self.at, owner.at);
        let is_under_star = owner.radius() > self.radius() && apart < owner.radius();
        let least = (self.radius() + 3.0).min(apart - 0.01);
        !is_under_star && distance_to_segment(self.at, leader) < least
    }
}

impl Place {
    /// Labels side by side keep well apart, or they would read as one name.
    fn clashes(&self, other: &Place) -> bool {
        let strikes = |one: &Place, another: &Place| {
            one.leader.is_some_and(|it| crosses(it, another.rect.grown(7.0, 7.0)))
        };
        let leaders_cross = match (self.leader, other.leader) {
            (Some(one), Some(another)) => straddles(one, &another) && straddles(another, &one),
            _ => false,
        };
        self.rect.grown(22.0, 4.0).overlaps(other.rect)
            || strikes(self, other)
            || strikes(other, self)
            || leaders_cross
    }
}

fn distance(one: Point, other: Point) -> f64 {
    ((one.0 - other.0).powi(2) + (one.1 - other.1).powi(2)).sqrt()
}

fn distance_to_segment(point: Point, [from, to]: Segment) -> f64 {
    let across = to.0 - from.0;
    let down = to.1 - from.1;
    let along = (point.0 - from.0) * across + (point.1 - from.1) * down;
    let share = (along / (across * across + down * down).max(1e-9)).clamp(0.0, 1.0);
    distance(point, (from.0 + share * across, from.1 + share * down))
}

fn crosses(segment: Segment, rect: Rect) -> bool {
    let corners = [
        (rect.left, rect.top),
        (rect.right, rect.top),
        (rect.left, rect.bottom),
        (rect.right, rect.bottom),
    ];
    Rect::between(segment[0], segment[1]).overlaps(rect) && straddles(segment, &corners)
}

/// Whether there are points on both sides of the line through a segment.
fn straddles([from, to]: Segment, points: &[Point]) -> bool {
    let is_left = |(x, y): &Point| (to.0 - from.0) * (y - from.1) > (to.1 - from.1) * (x - from.0);
    points.iter().any(is_left) && !points.iter().all(is_left)
}
