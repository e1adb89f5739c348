use super::Done;

method! {
    "doctor" needs Tmux -> Done;
    /// Not built yet.
    pub struct DoctorParams {}
}
