//! The time, and waiting for a condition.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub fn now_ms() -> u64 {
    epoch_ms(SystemTime::now())
}

/// Now, as `YYYY-MM-DDTHH:MM:SSZ`.
pub fn now_iso() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// Asks until there is an answer or `limit` has passed: often at first, then every 20 ms.
pub fn poll<T>(limit: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        let waited = began.elapsed();
        match ask() {
            None if waited < limit => {
                std::thread::sleep((waited / 8).min(Duration::from_millis(20)) + Duration::from_micros(10))
            }
            answer => return answer,
        }
    }
}

/// Whether `holds` came true within `limit`.
pub fn until(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    poll(limit, || holds().then_some(())).is_some()
}
