//! The parsers of lines and names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ccs::api::{Labels, SessionId};
use ccs::host::git::numstat;
use ccs::rules::gc::installed;
use ccs::rules::record::{self, Record};
use ccs::rules::settings::{Environment, Key, Settings};
use ccs::rules::{pane, slug, target, text};

const ID: &str = "11111111-1111-4111-8111-111111111111";

/// The way that an editor saves a file changes nothing, and no line reaches into the next.
pub fn config(text: &str) {
    let read = |text: &str| Settings::new(&Environment::new(), Path::new("config"), text);
    let unix = text.replace(['\r', '\u{feff}'], "");
    let expected = read(&unix);
    for saved in [format!("\u{feff}{unix}"), unix.replace('\n', "\r\n"), unix.replace('\n', "\r")] {
        assert_eq!(read(&saved), expected, "{saved:?}");
    }

    let note = text.replace(['"', '\r', char::REPLACEMENT_CHARACTER, '\n', '~'], "");
    let (settings, _) = read(&format!("{text}\nCCS_DONE_NOTE=\"{note}\" # it's a \"note\""));
    assert_eq!(settings.text(Key::DoneNote), note);
    if settings.invalid().is_empty() {
        let slots: f64 = settings.text(Key::ScratchSlots).parse().unwrap();
        assert_eq!(settings.number(Key::ScratchSlots), (slots as u64).min(1 << 40));
    }
}

/// No listing gives a pid that would signal a group or init, and no start command alters its pane.
pub fn panes(text: &str) {
    for pane in pane::parse(text) {
        assert!(pane.id.starts_with('%') && pane.pid.is_none_or(|pid| pid > 1));
        if let Some((start, id)) = pane.launch {
            assert_eq!(target::session_id(&id).unwrap(), id);
            assert!(text.contains(start.flag()) && text.to_ascii_lowercase().contains(&*id));
        }
    }

    let labels = Labels::from_iter([("key".to_owned(), text.to_owned())]);
    let (json, rest) = (text::ascii_json(&labels), text.replace('\n', " "));
    assert!(json.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'$'));
    let panes = pane::parse(&format!("%1\t20\t0\t0\t\tcc/a\t{json}\tclaude --resume {ID} {rest}\n"));
    let [pane] = &panes[..] else { panic!("{panes:?}") };
    assert_eq!((pane.pid, pane.session.as_str()), (Some(20), "cc/a"));
    assert_eq!(pane.launch, Some((pane::Start::Resumed, SessionId::new(ID))));
    assert_eq!(serde_json::from_str::<Labels>(&pane.labels).unwrap(), labels);
}

/// Writing the file again loses nothing, and any path and label come back as they were stored.
pub fn record(text: &str) {
    let records = record::parse(text);
    assert_eq!(record::parse(&records.iter().map(Record::line).collect::<String>()), records);

    let bare = Record::new(&SessionId::new(ID), text);
    let mut labelled = bare.clone();
    labelled.options.labels.insert("key".into(), text.into());
    for stored in [bare, labelled] {
        assert_eq!(record::parse(&format!("{text}\n{}", stored.line())).last(), Some(&stored));
    }
}

/// A target splits into itself, a slug is plain, and each name that is offered picks its own repository.
pub fn target(text: &str) {
    match target::split_branch(text) {
        Ok(Some((repo, branch))) => {
            assert_eq!(format!("{repo}@{branch}"), text);
            assert!(!repo.is_empty() && !branch.is_empty() && !branch.contains('@'));
        }
        Ok(None) => assert!(!text.contains('@')),
        Err(_) => assert!(text.starts_with('@') || text.ends_with('@')),
    }
    if let Ok(id) = target::session_id(text) {
        assert_eq!(id.replace(|c| matches!(c, '0'..='9' | 'a'..='f'), "1"), ID.replace(['4', '8'], "1"));
    }

    let canonical = |line: &str| -> PathBuf {
        ["/root"].into_iter().chain(line.split('/').filter(|part| !["", ".", ".."].contains(part))).collect()
    };
    let repositories = Vec::from_iter(text.lines().take(8).map(canonical).collect::<BTreeSet<_>>());
    for repository in &repositories {
        for shared in [false, true] {
            let slug = slug::of_directory(repository, shared, "hub");
            assert!(!slug.is_empty() && slug != "hub" && slug::sanitise(&slug) == *slug, "{slug}");
        }
        let found = target::matching(&repositories, slug::base_name(repository));
        assert!(found.contains(&repository.as_path()));
        for (name, path) in target::short_names(&found).iter().zip(found) {
            if target::is_explicit_path(name) {
                assert_eq!(Path::new(name), path);
            } else {
                assert_eq!(target::matching(&repositories, name), [path]);
            }
        }
    }
}

/// The readers of what git and installers write take any bytes, and a file's name comes back whole.
pub fn listings(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    assert!(bytes.ends_with(numstat::split(bytes).1));
    let _ = (installed::recorded(Path::new("/site"), &text).count(), installed::has_install_script(&text));
    let file = Path::new(&*text);
    assert!(installed::packages(file).all(|package| file.starts_with(package)));

    let name = format!("a{}", text.replace('\0', ""));
    let printed = format!("1\t2\t{name}\0-\t-\t\0{name}\0b\0\0diff");
    let (files, rest) = numstat::split(printed.as_bytes());
    let names: Vec<_> = files.iter().map(|file| (file.from.as_deref(), file.path.as_str())).collect();
    assert_eq!((names, rest), (vec![(None, &*name), (Some(&*name), "b")], &b"diff"[..]));
}
