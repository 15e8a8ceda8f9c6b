//! Medians of wall time.

use std::hint::black_box;
use std::time::{Duration, Instant};

const MIN_SAMPLES: usize = 11;
const MIN_TIME: Duration = Duration::from_millis(500);

/// One run of `work`, without the time it takes to drop the result.
pub fn once<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed()
}

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort_unstable();
    samples[samples.len() / 2]
}

/// The median time of `work`, each time on a new input that `prepare` makes off the clock.
pub fn time_from<I, T>(prepare: impl Fn() -> I, work: impl Fn(I) -> T) -> Duration {
    let start = Instant::now();
    let mut samples = Vec::new();
    while samples.len() < MIN_SAMPLES || start.elapsed() < MIN_TIME {
        let input = black_box(prepare());
        samples.push(once(|| work(input)));
    }
    median(samples)
}

pub fn time<T>(work: impl Fn() -> T) -> Duration {
    time_from(|| (), |()| work())
}
