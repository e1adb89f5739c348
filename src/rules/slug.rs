//! The names that sessions are shown under.

use std::path::Path;

use crate::api::Slug;
use sha2::{Digest, Sha256};

pub fn sanitise(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' }).collect()
}

/// The first `bytes` bytes of the SHA-256, in hex.
pub fn hash(data: &[u8], bytes: usize) -> String {
    Sha256::digest(data).iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

/// The slug for a directory whose plain one is taken.
pub fn with_hash(slug: &str, path: &Path) -> Slug {
    Slug::new(format!("{slug}-{}", hash(path.as_os_str().as_encoded_bytes(), 3)))
}

pub fn base_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// The slug of a canonical directory. `shared` says that ghq has several repositories of its name.
pub fn of_directory(path: &Path, shared: bool, hub_slug: &str) -> Slug {
    let name = base_name(path);
    let mut slug = sanitise(name);
    if shared || slug == hub_slug {
        slug = format!("{}-{slug}", sanitise(path.parent().map_or("", base_name)));
    }
    if !name.is_ascii() || name.is_empty() {
        let kept = slug.trim_matches('-');
        slug = with_hash(if kept.is_empty() { "dir" } else { kept }, path).into();
    }
    if slug == hub_slug { with_hash(&slug, path) } else { Slug::new(slug) }
}

pub fn of_worktree(repo_slug: &str, branch: &str) -> Slug {
    Slug::new(format!("{repo_slug}--{}", sanitise(branch)))
}

pub fn of_scratch(path: &Path) -> Slug {
    Slug::new(format!("tmp-{}", sanitise(base_name(path))))
}

/// The next step for someone who asked for a slug that no session has.
pub fn suggestion(wanted: &str, slugs: &[&str]) -> String {
    if slugs.is_empty() {
        return "there are no sessions; `ccs new` starts one, and `ccs restore` finds earlier ones".into();
    }
    let guess = nearest(wanted, slugs).map(|slug| format!("did you mean {slug}? "));
    format!("{}The sessions are: {}", guess.unwrap_or_default(), slugs.join(", "))
}

/// The slug that was most likely meant.
pub fn nearest<'a>(wanted: &str, slugs: &[&'a str]) -> Option<&'a str> {
    let wanted = super::text::cut(wanted, 200).to_lowercase();
    let likeness = |slug: &str| {
        let slug = slug.to_lowercase();
        strsim::jaro_winkler(&wanted, &slug) + if slug.contains(&wanted) { 1.0 } else { 0.0 }
    };
    let best = slugs.iter().map(|slug| (likeness(slug), *slug)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(likeness, _)| *likeness > 0.8).map(|(_, slug)| slug)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directories() {
        for (path, shared, slug) in [
            ("/a/my.app", false, "my-app".to_owned()),
            ("/a/.dot", false, "-dot".into()),
            ("/owner/api", true, "owner-api".into()),
            ("/owner/hub", false, "owner-hub".into()),
            ("/a/日本", false, with_hash("dir", Path::new("/a/日本")).into()),
            ("/a/日x本", false, with_hash("x", Path::new("/a/日x本")).into()),
            ("/", false, "dir-8a5eda".into()),
        ] {
            assert_eq!(of_directory(Path::new(path), shared, "hub"), *slug);
        }
    }

    #[test]
    fn suggestions() {
        assert!(suggestion("api", &["web", "api-2"]).starts_with("did you mean api-2? "));
        assert!(suggestion("wbe-app", &["web-app", "api"]).starts_with("did you mean web-app? "));
        assert_eq!(suggestion("zzz", &["web", "api"]), "The sessions are: web, api");
    }
}
