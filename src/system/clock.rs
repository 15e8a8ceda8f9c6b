//! The clock that stamps files, which lags behind the one that tells the time.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

/// Waits, for at most `longest`, until a file that is written gets a time after this call's start.
pub(crate) fn await_file_clock(longest: Duration) {
    let (now, start) = (SystemTime::now(), Instant::now());
    while start.elapsed() < longest && file_clock().is_none_or(|time| time < now) {
        thread::sleep(longest / 20);
    }
}

#[cfg(target_os = "linux")]
fn file_clock() -> Option<SystemTime> {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    let age = Duration::new(time.tv_sec.try_into().ok()?, time.tv_nsec.try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(age)
}

#[cfg(not(target_os = "linux"))]
fn file_clock() -> Option<SystemTime> {
    None
}
