//! Conditions on the website's traffic, worked out from the analytics tools.

use std::ops::RangeInclusive;

use super::Solver;
use crate::action::Action;
use crate::generate::clock::{self, Day, YESTERDAY};
use crate::generate::company::visits::Metric;
use crate::generate::writes;

impl Solver<'_> {
    /// Charts each named metric from the request's `start` to its `end`.
    pub fn chart(&mut self, metrics: &[&str], kind: &str) -> Option<()> {
        metrics.iter().try_for_each(|name| self.chart_value(self.metric(name)?.plotted(), kind))
    }

    pub fn chart_value(&mut self, value: &str, kind: &str) -> Option<()> {
        self.act(writes::plot(self.date("start")?, self.date("end")?, value, kind))
    }

    /// Whether the request's `metric` was on its `side` of its `threshold` on any of these days.
    pub fn crossed_threshold(&mut self, days: RangeInclusive<Day>) -> Option<bool> {
        let threshold = f64::from(self.number("threshold")?);
        let is_above = self.text("side")? == "above";
        let values = self.daily_metric("metric", days)?;
        Some(
            values
                .into_iter()
                .any(|value| if is_above { value > threshold } else { value < threshold }),
        )
    }

    pub fn crossed_since(&mut self) -> Option<bool> {
        self.crossed_threshold(self.reading.since(self.date("start")?))
    }

    /// Whether the request's `metric` went in its `direction` by more than its `percent` between two days.
    pub fn changed_by_percent(&mut self, from: Day, to: Day) -> Option<bool> {
        let growth = self.growth("metric", from, to)?;
        let margin = f64::from(self.number("percent")?) / 100.0;
        Some(if self.text("direction")? == "higher" { growth > margin } else { growth < -margin })
    }

    /// Whether the request's `metric` grew faster than its `other_metric` from its `weekday` to yesterday.
    pub fn grew_faster(&mut self) -> Option<bool> {
        let day = self.recent_weekday()?;
        Some(self.growth("metric", day, YESTERDAY)? > self.growth("other_metric", day, YESTERDAY)?)
    }

    pub fn recent_weekday(&self) -> Option<Day> {
        self.weekday_among(-6..=YESTERDAY)
    }

    pub fn visits_from(&mut self, source: &str, days: RangeInclusive<Day>) -> Option<u64> {
        let counts =
            self.daily("analytics.traffic_source_count", days, &[("traffic_source", source)])?;
        Some(counts.iter().sum::<f64>() as u64)
    }

    pub fn metric(&self, name: &str) -> Option<Metric> {
        Metric::ALL.into_iter().find(|metric| Some(metric.phrase()) == self.text(name))
    }

    fn growth(&mut self, name: &str, from: Day, to: Day) -> Option<f64> {
        let values = self.daily_metric(name, from..=to)?;
        Some(values.last()? / values.first()? - 1.0)
    }

    fn daily_metric(&mut self, name: &str, days: RangeInclusive<Day>) -> Option<Vec<f64>> {
        let tool = match self.metric(name)? {
            Metric::Visits => "analytics.total_visits_count",
            Metric::SessionLength => "analytics.get_average_session_duration",
            Metric::Engagement => "analytics.engaged_users_count",
        };
        self.daily(tool, days, &[])
    }

    fn daily(
        &mut self,
        tool: &str,
        days: RangeInclusive<Day>,
        more: &[(&str, &str)],
    ) -> Option<Vec<f64>> {
        let (first, last) = (clock::iso(*days.start()), clock::iso(*days.end()));
        let by_day = self.call(Action::new(
            tool,
            &[&[("time_min", &*first), ("time_max", &last)], more].concat(),
        ))?;
        by_day.as_object()?.values().map(serde_json::Value::as_f64).collect()
    }
}
