//! The syntax of what a caller names: targets, conversation ids and labels.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::api::{Code, Labels, MAX_TEXT_BYTES, Result, SessionId};

/// The most that a session's labels may take as JSON.
pub const MAX_LABEL_BYTES: usize = 64 * 1024;

/// Splits `repo@branch` at the last `@`. Without a repository, it is the one here.
pub fn split_branch(target: &str) -> Result<Option<(&str, &str)>> {
    match target.rsplit_once('@') {
        Some((_, "")) => {
            Err(Code::Usage.error(format!("\"{target}\" lacks a branch")).hint("write repo@branch"))
        }
        Some(("", branch)) => Ok(Some((".", branch))),
        halves => Ok(halves),
    }
}

/// Where a session is wanted, such a word is a whole slug and nothing else, whatever directories there are.
pub fn is_bare_word(name: &str) -> bool {
    !name.contains(['/', '@']) && !matches!(name, "." | ".." | "~")
}

pub fn is_explicit_path(target: &str) -> bool {
    ["/", "./", "../"].iter().any(|start| target.starts_with(start))
}

/// The repositories whose path ends in `/<name>`, or else the bare ones that end in `/<name>.git`.
pub fn matching<'a>(repositories: &'a [PathBuf], name: &str) -> Vec<&'a Path> {
    let with = |suffix: &str| -> Vec<_> {
        // A keyboard joins an accent to its letter, and Finder does not.
        let ending: String = format!("/{}{suffix}", name.trim_end_matches('/')).nfc().collect();
        let matches = |path: &&Path| match path.to_string_lossy() {
            text if text.is_ascii() => text.ends_with(&ending),
            text => text.nfc().collect::<String>().ends_with(&ending),
        };
        repositories.iter().map(PathBuf::as_path).filter(matches).collect()
    };
    Some(with("")).filter(|found| !found.is_empty()).unwrap_or_else(|| with(".git"))
}

/// Each path's shortest ending, from `owner/repo` up, that tells it from the others.
pub fn short_names(paths: &[&Path]) -> Vec<String> {
    let ending = |path: &Path, parts: usize| -> PathBuf {
        path.components().skip(path.components().count().saturating_sub(parts)).collect()
    };
    let name = |path: &&Path| {
        let unique = |name: &PathBuf| paths.iter().filter(|other| other.ends_with(name)).count() == 1;
        (2..=3).map(|parts| ending(path, parts)).find(unique).unwrap_or(path.into()).display().to_string()
    };
    paths.iter().map(name).collect()
}

pub fn is_session_id(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

pub fn session_id(text: &str) -> Result<SessionId> {
    if !is_session_id(text) {
        let message = format!("\"{}\" is not a session id", super::text::cut(text, 60));
        return Err(Code::Usage.error(message).hint("give a UUID: 8-4-4-4-12 hex digits"));
    }
    Ok(SessionId::new(text.to_ascii_lowercase()))
}

pub fn has_labels(labels: &Labels, wanted: &Labels) -> bool {
    wanted.iter().all(|(key, value)| labels.get(key) == Some(value))
}

pub fn check_labels(labels: &Labels) -> Result<()> {
    if let Some((key, _)) =
        labels.iter().find(|(k, v)| k.is_empty() || k.contains(['=', '\n']) || v.contains('\n'))
    {
        let hint = "a label is key=value, with a key that is not empty, on one line";
        return Err(Code::Usage.error(format!("bad label \"{key}\"")).hint(hint));
    }
    if serde_json::to_vec(labels).map_or(0, |json| json.len()) > MAX_LABEL_BYTES {
        let message = format!("the labels take more than {MAX_LABEL_BYTES} bytes");
        return Err(Code::Usage.error(message).hint("keep long text in a file, and put its path in a label"));
    }
    Ok(())
}

/// Refuses text that cannot be one argument of a program.
pub fn check_argument(what: &str, text: &str) -> Result<()> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the {what} is longer than the limit of {MAX_TEXT_BYTES} bytes");
        return Err(Code::Usage.error(message).hint("put it in a file, and name the file in its place"));
    }
    if text.contains('\0') {
        return Err(Code::Usage
            .error(format!("the {what} holds a NUL byte"))
            .hint("give it as plain UTF-8 text"));
    }
    Ok(())
}

/// A first message as claude is to get it. None if it is blank.
pub fn prompt(text: Option<&str>) -> Result<Option<String>> {
    text.map(|text| check_argument("prompt", text)).transpose()?;
    let message = text.filter(|text| !text.trim().is_empty()).map(super::message::first_message).transpose();
    message.map_err(|refusal| Code::Usage.error(refusal.to_string()).hint("put it in a sentence"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches() {
        assert_eq!(split_branch("a@b@feat/x").unwrap(), Some(("a@b", "feat/x")));
        assert_eq!(split_branch("a").unwrap(), None);
        assert_eq!(split_branch("@b").unwrap(), Some((".", "b")));
        assert!(split_branch("@").is_err() && split_branch("a@").is_err());
    }

    #[test]
    fn names_match_whole_components() {
        let all = ["/g/h/rust-lang/rust", "/g/h/a/api", "/g/h/b/api", "/g/i/b/api", "/g/h/a/trust"]
            .map(PathBuf::from);
        assert_eq!(matching(&all, "rust"), [&all[0]]);
        assert_eq!(matching(&all, "a.i"), [&all[0]; 0]);
        assert_eq!(short_names(&matching(&all, "api")), ["a/api", "h/b/api", "i/b/api"]);
    }

    #[test]
    fn session_ids() {
        let id = "ABCDEF01-0000-0000-0000-000000000000";
        assert_eq!(session_id(id).unwrap(), *id.to_lowercase());
        for bad in ["", "../x", &id.replace('-', ""), &format!("{{{id}}}")] {
            assert!(session_id(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn any_target_splits_back_into_itself_and_gives_a_plain_slug() {
        let mut random = fastrand::Rng::with_seed(2);
        let alphabet: Vec<char> = "a@/.~-#; \n日😀".chars().collect();
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..10)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            if let Ok(Some((repo, branch))) = split_branch(&text) {
                assert!([format!("{repo}@{branch}"), format!("@{branch}")].contains(&text));
            }
            let slug = crate::rules::slug::of_directory(&Path::new("/").join(&text), random.bool(), "a");
            assert!(
                !slug.is_empty() && slug != "a" && crate::rules::slug::sanitise(&slug) == *slug,
                "{text:?}"
            );
        }
    }
}
