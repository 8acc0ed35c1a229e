//! Time and memory over the passes of a repeated run, in a fixed number of points however many passes there are.

use crate::text::{Elapsed, Size};
use std::fmt::Write;
use teebox_core::event::PassFinished;

const MOST_POINTS: usize = 240;
/// The plots' coordinates, which the stylesheet stretches.
const WIDTH: u64 = 960;
const HEIGHT: u64 = 200;

#[derive(Clone, Copy, Default)]
pub struct Range {
    pub least: u64,
    pub most: u64,
    sum: u64,
}

impl Range {
    fn of(value: u64) -> Self {
        Range { least: value, most: value, sum: value }
    }

    fn join(self, next: Range) -> Range {
        let sum = self.sum.saturating_add(next.sum);
        Range { least: self.least.min(next.least), most: self.most.max(next.most), sum }
    }
}

/// Passes that follow each other.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub first: u32,
    pub last: u32,
    pub passes: u64,
    /// How many of the passes had a failure or an error.
    pub red: u64,
    time: Range,
    pub memory: Range,
    pub files: Range,
}

impl Point {
    fn join(self, next: Point) -> Point {
        Point {
            first: self.first,
            last: next.last,
            passes: self.passes + next.passes,
            red: self.red + next.red,
            time: self.time.join(next.time),
            memory: self.memory.join(next.memory),
            files: self.files.join(next.files),
        }
    }

    pub fn mean_time(&self) -> Elapsed {
        Elapsed(self.time.sum / self.passes.max(1))
    }
}

#[derive(Default)]
pub struct Soak {
    pub points: Vec<Point>,
    /// Whether the pass under way has had a failure or an error.
    pub is_red: bool,
}

pub struct Plot {
    pub title: &'static str,
    pub least: String,
    pub mean: String,
    pub most: String,
    /// SVG points: the line of the means, and the outline from least to most.
    pub line: String,
    pub band: String,
}

impl Soak {
    pub fn add(&mut self, pass: &PassFinished) {
        let point = Point {
            first: pass.pass,
            last: pass.pass,
            passes: 1,
            red: u64::from(std::mem::take(&mut self.is_red)),
            time: Range::of(pass.elapsed_us),
            memory: Range::of(pass.host_memory),
            files: Range::of(pass.open_files),
        };
        match &mut self.points[..] {
            [first, .., last] if last.passes < first.passes => *last = last.join(point),
            points => {
                if points.len() == MOST_POINTS {
                    self.points = points.chunks(2).map(|pair| pair[0].join(pair[1])).collect();
                }
                self.points.push(point);
            }
        }
    }

    pub fn whole(&self) -> Point {
        self.points.iter().copied().reduce(Point::join).unwrap_or_default()
    }

    /// The left edge and width of each point that has red passes.
    pub fn red_spans(&self) -> Vec<(u64, u64)> {
        let red = self.points.iter().enumerate().filter(|(_, point)| point.red > 0);
        red.map(|(index, _)| (self.edge(index), self.edge(index + 1) - self.edge(index))).collect()
    }

    fn edge(&self, index: usize) -> u64 {
        index as u64 * WIDTH / self.points.len() as u64
    }

    pub fn plots(&self) -> Vec<Plot> {
        let time = self.plot("Time of a pass", |point| point.time, |us| Elapsed(us).to_string());
        let memory = self.plot("Memory of the host", |point| point.memory, |bytes| Size(bytes).to_string());
        let files = self.plot("Open files", |point| point.files, |files| files.to_string());
        [time, memory, files].into_iter().flatten().collect()
    }

    /// None for a measure that the system does not tell.
    fn plot(&self, title: &'static str, measure: fn(&Point) -> Range, show: fn(u64) -> String) -> Option<Plot> {
        let whole = self.whole();
        let Range { least, most, sum } = Some(measure(&whole)).filter(|range| range.most > 0)?;
        let y = |value: u64| HEIGHT - (value as f64 / most as f64 * (HEIGHT - 10) as f64) as u64;
        let (mut line, mut top, mut bottom) = (String::new(), String::new(), String::new());
        for (index, point) in self.points.iter().enumerate() {
            let (range, left, right) = (measure(point), self.edge(index), self.edge(index + 1));
            let _ = write!(line, "{left},{0} {right},{0} ", y(range.sum / point.passes));
            let _ = write!(top, "{left},{0} {right},{0} ", y(range.most));
            bottom.insert_str(0, &format!("{right},{0} {left},{0} ", y(range.least)));
        }
        let (least, mean, most) = (show(least), show(sum / whole.passes), show(most));
        Some(Plot { title, least, mean, most, line, band: top + &bottom })
    }
}
