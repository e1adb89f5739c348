//! Processes as libproc and sysctl show them.

use std::ffi::{CStr, OsStr, c_int};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use super::Process;
use crate::rules::process;

/// Asks for one of libproc's structures.
///
/// # Safety
/// `T` must be the plain C structure that belongs to `flavor`.
unsafe fn info<T>(pid: u32, flavor: c_int) -> Option<T> {
    let (mut value, size) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as c_int);
    // SAFETY: the buffer has `size` bytes, and is read only if the kernel filled all of them.
    unsafe {
        (libc::proc_pidinfo(pid as c_int, flavor, 0, value.as_mut_ptr().cast(), size) == size)
            .then(|| value.assume_init())
    }
}

fn bytes(text: &[libc::c_char]) -> Vec<u8> {
    text.iter().map(|c| *c as u8).take_while(|byte| *byte != 0).collect()
}

pub fn process(pid: u32) -> Option<Process> {
    // SAFETY: each type is the one that its flavor fills.
    let (bsd, task) = unsafe {
        (
            info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO),
            info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO),
        )
    };
    let Some(bsd) = bsd else { return of_another_user(pid) };
    (bsd.pbi_status != libc::SZOMB).then(|| Process {
        pid,
        parent: bsd.pbi_ppid,
        start: bsd.pbi_start_tvsec * 1_000_000 + bsd.pbi_start_tvusec,
        name: String::from_utf8_lossy(&bytes(&bsd.pbi_comm)).into_owned(),
        rss_kib: task.map_or(0, |task| task.pti_resident_size / 1024),
    })
}

/// The kernel keeps the full record of another user's process to itself. Unseen, a `sudo vim` would leave
/// its pane looking vacant. Its start is unknown, and counts as later than any registry entry's.
fn of_another_user(pid: u32) -> Option<Process> {
    // SAFETY: the type is the one that the flavor fills.
    let short = unsafe { info::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO)? };
    (short.pbsi_status != libc::SZOMB && short.pbsi_uid != rustix::process::geteuid().as_raw()).then(|| {
        Process {
            pid,
            parent: short.pbsi_ppid,
            start: u64::MAX,
            name: String::from_utf8_lossy(&bytes(&short.pbsi_comm)).into_owned(),
            rss_kib: 0,
        }
    })
}

pub fn pids() -> Vec<u32> {
    // SAFETY: with no buffer, the call only counts.
    let count = unsafe { libc::proc_listallpids(null_mut(), 0) };
    let mut pids = vec![0_u32; count.max(0) as usize + 256];
    // SAFETY: the size given is the buffer's.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(pids.as_slice()) as c_int) };
    pids.truncate(count.max(0) as usize);
    pids
}

pub fn arguments(pid: u32) -> Option<Vec<u8>> {
    Some(arguments_and_environment(pid)?.0)
}

pub fn environment(pid: u32) -> Option<Vec<u8>> {
    Some(arguments_and_environment(pid)?.1)
}

fn arguments_and_environment(pid: u32) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int];
    // The kernel refuses a larger buffer, and fills a smaller one with the record's end.
    let mut buffer = vec![0_u8; u32::from_ne_bytes(*sysctl(c"kern.argmax")?.first_chunk()?) as usize];
    let mut size = buffer.len();
    // SAFETY: `size` is the buffer's, and nothing is written to the kernel.
    let status =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer.as_mut_ptr().cast(), &mut size, null_mut(), 0) };
    process::arguments_and_environment(buffer.get(..size).filter(|_| status == 0)?)
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    // SAFETY: the type is the one that the flavor fills.
    let paths = unsafe { info::<libc::proc_vnodepathinfo>(pid, libc::PROC_PIDVNODEPATHINFO)? };
    Some(OsStr::from_bytes(&bytes(paths.pvi_cdir.vip_path.as_flattened())).into())
}

fn sysctl(name: &CStr) -> Option<Vec<u8>> {
    let mut buffer = vec![0_u8; 64];
    let mut size = buffer.len();
    // SAFETY: `size` is the buffer's, and nothing is written to the kernel.
    let status =
        unsafe { libc::sysctlbyname(name.as_ptr(), buffer.as_mut_ptr().cast(), &mut size, null_mut(), 0) };
    buffer.truncate(size);
    (status == 0).then_some(buffer)
}

pub fn boot_id() -> Option<String> {
    Some(CStr::from_bytes_until_nul(&sysctl(c"kern.bootsessionuuid")?).ok()?.to_str().ok()?.to_owned())
}

/// When the machine started, in epoch milliseconds.
pub fn boot_ms() -> Option<u64> {
    Some(u64::from_ne_bytes(*sysctl(c"kern.boottime")?.first_chunk()?) * 1000)
}

pub fn epoch_ms(start: u64) -> u64 {
    start / 1000
}
