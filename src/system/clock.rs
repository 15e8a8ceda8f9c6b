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
#[expect(unsafe_code, reason = "the standard library does not read the coarse clock")]
fn file_clock() -> Option<SystemTime> {
    let mut time = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is to room for one `timespec`, for which zeros are a valid value too.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, time.as_mut_ptr());
        time.assume_init()
    };
    let age = Duration::new(time.tv_sec.try_into().ok()?, time.tv_nsec.try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(age)
}

#[cfg(not(target_os = "linux"))]
fn file_clock() -> Option<SystemTime> {
    None
}
