//! Processes as `/proc` shows them.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::time::{ClockId, clock_gettime};

use super::Process;
use crate::host::{clock, files};

pub fn process(pid: u32) -> Option<Process> {
    let mut buffer = [0; 1024];
    let stat = files::read_start(format!("/proc/{pid}/stat"), &mut buffer)?;
    // The name may hold anything, parentheses too.
    let (open, close) = (memchr::memchr(b'(', stat)?, memchr::memrchr(b')', stat)?);
    let mut fields = std::str::from_utf8(&stat[close + 1..]).ok()?.split_ascii_whitespace();
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    Some(Process {
        pid,
        parent: fields.next()?.parse().ok()?,
        start: fields.nth(17)?.parse().ok()?,
        rss_kib: fields.nth(1)?.parse::<u64>().ok()? * (rustix::param::page_size() as u64 / 1024),
        name: String::from_utf8_lossy(&stat[open + 1..close]).into_owned(),
    })
}

pub fn pids() -> Vec<u32> {
    files::entries(Path::new("/proc")).filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub fn arguments(pid: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{pid}/cmdline")).ok()
}

pub fn environment(pid: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{pid}/environ")).ok()
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    let link = format!("/proc/{pid}/cwd");
    let path = fs::read_link(&link).ok()?;
    let removed = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).filter(|_| !path.exists());
    Some(removed.map(PathBuf::from).unwrap_or(path))
}

pub fn boot_id() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}

/// When the machine started, in epoch milliseconds.
pub fn boot_ms() -> Option<u64> {
    let uptime = clock_gettime(ClockId::Boottime);
    clock::now_ms().checked_sub(uptime.tv_sec as u64 * 1000 + uptime.tv_nsec as u64 / 1_000_000)
}

pub fn epoch_ms(start: u64) -> u64 {
    boot_ms().unwrap_or(0) + start * 1000 / rustix::param::clock_ticks_per_second()
}
