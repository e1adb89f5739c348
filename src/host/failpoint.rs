//! Named steps at which a test can kill or pause the server. Without the `failpoints` feature they do nothing.
//!
//! `CCS_FAILPOINT=<name>` in a caller's environment kills the server there. `<name>:<file>` adds a
//! byte to `<file>.reached` and waits until `<file>` exists. Commas part several.
//! `#:<file>` takes a byte off the file at every step, and kills the server when it takes the last.

#[cfg(feature = "failpoints")]
mod armed {
    use std::collections::BTreeSet;
    use std::fs::File;
    use std::io::Write;
    use std::sync::Mutex;
    use std::time::Duration;

    use rustix::process::{Signal, getpid, kill_process};

    /// Those of the requests under way. Any thread may reach them, as a request has many.
    static ARMED: Mutex<Vec<String>> = Mutex::new(Vec::new());

    pub struct Armed(String);

    pub fn arm(value: Option<&str>) -> Option<Armed> {
        ARMED.lock().unwrap().push(value?.to_owned());
        value.map(|value| Armed(value.to_owned()))
    }

    impl Drop for Armed {
        fn drop(&mut self) {
            let mut armed = ARMED.lock().unwrap();
            if let Some(at) = armed.iter().position(|value| *value == self.0) {
                armed.remove(at);
            }
        }
    }

    pub fn reach(name: &str) {
        let armed = ARMED.lock().unwrap().clone();
        for value in armed.iter().flat_map(|values| values.split(',')).collect::<BTreeSet<_>>() {
            match value.split_once(':') {
                Some(("#", file)) => {
                    let countdown = File::options().write(true).open(file).expect("the test's file");
                    let left = countdown.metadata().expect("the test's file").len();
                    countdown.set_len(left.saturating_sub(1)).expect("the test's file");
                    if left == 1 {
                        kill_process(getpid(), Signal::KILL).expect("own process");
                    }
                }
                Some((step, file)) if step == name => {
                    let mark = File::options().append(true).create(true).open(format!("{file}.reached"));
                    mark.and_then(|mut mark| mark.write_all(b".")).expect("the test's directory");
                    crate::host::clock::until(Duration::from_secs(120), || {
                        std::path::Path::new(file).exists()
                    });
                }
                None if value == name => kill_process(getpid(), Signal::KILL).expect("own process"),
                _ => {}
            }
        }
    }
}

#[cfg(feature = "failpoints")]
pub use armed::{arm, reach};

#[cfg(not(feature = "failpoints"))]
pub fn arm(_value: Option<&str>) -> Option<()> {
    None
}

#[cfg(not(feature = "failpoints"))]
pub fn reach(_name: &str) {}
