//! The spec: all that it takes to start a session's claude again as it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::chosen::{BYPASS, Chosen, MANUAL};
use super::flags::{ALLOW_SKIPPING, Flag, SKIP_PERMISSIONS};
use super::settings::Environment;
use crate::api::SessionId;

/// The options of `new` that shape a session, as the caller gave them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Given {
    pub permission_mode: Option<String>,
    pub effort: Option<String>,
    pub args: Vec<String>,
    pub env: Environment,
    pub profile: Option<String>,
}

impl Given {
    /// The options that are given here, and that `other` has otherwise.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let is_other = |ours: &Option<String>, theirs: &Option<String>| ours.is_some() && ours != theirs;
        let options = [
            ("--permission-mode", is_other(&self.permission_mode, &other.permission_mode)),
            ("--effort", is_other(&self.effort, &other.effort)),
            ("--arg", !self.args.is_empty() && self.args != other.args),
            ("--env", self.env.iter().any(|(name, value)| other.env.get(name) != Some(value))),
            ("--profile", is_other(&self.profile, &other.profile)),
        ];
        options.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect()
    }

    /// These options, and for each that is not given the earlier one. Variables count one by one.
    pub fn over(&self, earlier: &Self) -> Self {
        Self {
            permission_mode: self.permission_mode.clone().or(earlier.permission_mode.clone()),
            effort: self.effort.clone().or(earlier.effort.clone()),
            args: if self.args.is_empty() { &earlier.args } else { &self.args }.clone(),
            env: earlier.env.clone().into_iter().chain(self.env.clone()).collect(),
            profile: self.profile.clone().or(earlier.profile.clone()),
        }
    }
}

/// It holds secrets, and so has no `Debug`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub given: Given,
    /// The program as it was named, and where that was found.
    pub program_name: String,
    pub program: PathBuf,
    /// From the config, the profile and `--arg`, less those that `chosen` stands for.
    pub flags: Vec<Flag>,
    pub chosen: Chosen,
    /// How many bytes of the transcript `chosen` has taken in.
    pub read_to: u64,
    /// The directory that the flags' relative paths start from.
    pub began_in: PathBuf,
    /// From the profile and `--env`.
    pub variables: Environment,
    /// A keyed hash of each inherited variable, by its name.
    pub inherited: BTreeMap<String, String>,
    pub umask: Option<u32>,
    /// The value of `CLAUDE_CONFIG_DIR`.
    pub account: Option<String>,
    /// The conversation that it began as a copy of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<SessionId>,
    /// Fields of a later release.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

impl Spec {
    /// Lays flags over those that it has.
    pub fn add(&mut self, flags: impl IntoIterator<Item = Flag>) {
        for mut flag in flags {
            match flag.name.as_str() {
                "--model" => self.chosen.model = flag.values.pop(),
                "--effort" => self.chosen.effort = flag.values.pop(),
                "--permission-mode" => {
                    // Plan mode runs commands unasked for as long as bypassing is among the choices.
                    if self.chosen.mode.as_deref() == Some(BYPASS) {
                        self.forbid_bypass();
                    }
                    self.set_mode(flag.values.last().map_or(MANUAL, String::as_str))
                }
                "--add-dir" => self.chosen.directories.extend(flag.values.iter().map(PathBuf::from)),
                SKIP_PERMISSIONS => self.set_mode(BYPASS),
                _ if self.flags.contains(&flag) => {}
                _ => self.flags.push(flag),
            }
        }
    }

    pub fn set_mode(&mut self, mode: &str) {
        // A session that may bypass permissions keeps that among its choices while it is in another mode.
        if mode == BYPASS && !self.may_bypass() {
            self.flags.push(Flag { name: ALLOW_SKIPPING.into(), values: Vec::new() });
        }
        self.chosen.mode = Some(if mode == "manual" { MANUAL } else { mode }.to_owned());
    }

    pub fn forbid_bypass(&mut self) {
        self.flags.retain(|flag| flag.name != ALLOW_SKIPPING);
    }

    pub fn may_bypass(&self) -> bool {
        self.flags.iter().any(|flag| flag.name == ALLOW_SKIPPING)
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    /// claude's arguments. `locate` gives the path that a relative one stands for now.
    pub fn arguments(&self, directories: &[PathBuf], locate: impl Fn(&Path) -> PathBuf) -> Vec<String> {
        let located = |value: &str| locate(value.as_ref()).to_string_lossy().into_owned();
        let Chosen { model, effort, mode, .. } = &self.chosen;
        // A transcript alone does not switch permissions off: whoever did that must do it again.
        let mode = mode.as_deref().filter(|mode| *mode != BYPASS || self.may_bypass());
        let chosen =
            [("--model", model.as_deref()), ("--effort", effort.as_deref()), ("--permission-mode", mode)];

        let mut flags = self.flags.clone();
        for value in flags.iter_mut().filter(|flag| flag.takes_paths()).flat_map(|flag| &mut flag.values) {
            *value = located(value);
        }
        flags.extend(chosen.into_iter().filter_map(|(name, value)| Some(Flag::new(name, value?))));
        flags.extend(directories.iter().map(|path| Flag::new("--add-dir", &path.to_string_lossy())));
        flags.iter().flat_map(Flag::words).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::chosen::Change;
    use crate::rules::flags;

    #[test]
    fn the_mode_comes_back_as_recorded_and_never_wider() {
        for (given, recorded, arguments) in [
            ("", None, ""),
            ("--permission-mode manual", None, "--permission-mode default"),
            ("--permission-mode acceptEdits", Some("plan"), "--permission-mode plan"),
            ("", Some(BYPASS), ""),
            ("--permission-mode bypassPermissions --permission-mode plan", None, "--permission-mode plan"),
            ("--dangerously-skip-permissions --permission-mode plan", None, "--permission-mode plan"),
            (
                SKIP_PERMISSIONS,
                Some(BYPASS),
                "--allow-dangerously-skip-permissions --permission-mode bypassPermissions",
            ),
            (SKIP_PERMISSIONS, Some("plan"), "--allow-dangerously-skip-permissions --permission-mode plan"),
        ] {
            let mut spec = Spec::default();
            spec.add(flags::parse(&shlex::split(given).unwrap()).0);
            spec.chosen.apply(recorded.map(|mode| Change::Mode(mode.into())));
            assert_eq!(spec.arguments(&[], Path::to_owned).join(" "), arguments);
        }
    }
}
