//! What the benchmarks share: timing, peak memory, and Markdown tables.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

/// A time that prints in the unit that suits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Took(pub Duration);

impl Display for Took {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs_f64() {
            ..0.001 => write!(f, "{} µs", self.0.as_micros()),
            seconds @ ..0.1 => write!(f, "{:.1} ms", seconds * 1000.0),
            ..1.0 => write!(f, "{} ms", self.0.as_millis()),
            seconds => write!(f, "{seconds:.1} s"),
        }
    }
}

/// Includes dropping what `work` returns.
pub fn time<T>(work: impl FnOnce() -> T) -> Took {
    let began = Instant::now();
    drop(std::hint::black_box(work()));
    Took(began.elapsed())
}

pub fn median<T: Ord>(samples: impl IntoIterator<Item = T>) -> T {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort();
    samples.swap_remove(samples.len() / 2)
}

pub fn median_time<T>(samples: usize, mut work: impl FnMut() -> T) -> Took {
    median((0..samples).map(|_| time(&mut work)))
}

/// Six random digits, which keep a call from being a duplicate of an earlier one.
pub fn digits() -> String {
    (u32::from_le_bytes(fuin_sdk::build::random()) % 900_000 + 100_000).to_string()
}

/// The most that the process has had resident. Only Linux tells.
pub fn peak_memory(pid: u32) -> String {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kilobytes = field.and_then(|field| field.trim().parse::<u32>().ok());
    kilobytes.map_or("unknown".into(), |it| format!("{:.1} MB", f64::from(it) / 1024.0))
}

/// Starts a table of names and then figures. `titles` are separated by `|`.
pub fn table(titles: impl Display) {
    let titles = titles.to_string();
    println!("\n| {titles} |\n|---|{}", "--:|".repeat(titles.matches('|').count()));
}

pub fn row(name: impl Display, figures: impl IntoIterator<Item = impl Display>) {
    let figures: String = figures.into_iter().map(|figure| format!(" {figure} |")).collect();
    println!("| {name} |{figures}");
}
