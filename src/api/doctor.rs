method! {
    "doctor" needs Nothing, Reads -> Diagnosis;
    /// Checks what ccs depends on, and changes nothing.
    pub struct DoctorParams {}
}

wire! {
    pub struct Diagnosis {
        /// No finding is a problem.
        pub ok: bool,
        pub findings: Vec<Finding>,
    }

    pub struct Finding {
        /// What was looked at, such as `tmux` or `login`. A check may have several findings.
        pub check: String,
        pub level: Level,
        pub detail: String,
        /// The shell command that mends it. Every problem has one.
        pub remedy: Option<String>,
    }

    #[derive(Copy)]
    pub enum Level {
        Ok,
        /// Worth knowing, but nothing is broken.
        Note,
        Problem,
    }
}
