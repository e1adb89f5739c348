//! The files in a `node_modules` or a venv that its installer did not put there as they are.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::api::Result;
use crate::host::files;
use crate::rules::gc::disposable::{self, Built};
use crate::rules::gc::installed as rules;
use crate::worktree::walk::{self, Step, Time};

/// How far apart a venv's activation scripts may have been written, in milliseconds.
const ONE_GO: i64 = 500;

fn ms((seconds, nanoseconds): Time) -> i64 {
    seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000)
}

fn modified(file: &Metadata) -> i64 {
    ms(walk::modified(file))
}

/// A file that is moved in keeps its time of modification. But the time of a shared file's last change
/// also moves whenever an installer links it into another project.
fn written(file: &Metadata) -> i64 {
    if file.nlink() > 1 { modified(file) } else { modified(file).max(ms(walk::changed(file))) }
}

/// `top` is the worktree's.
pub fn not_by_the_installer(top: &Path, directory: &Path, kind: Built) -> Result<Vec<PathBuf>> {
    match kind {
        Built::Cache => Ok(Vec::new()),
        Built::NodeModules => in_node_modules(top, directory),
        Built::Venv => in_venv(directory),
    }
}

/// The regular files outside caches.
fn contents(directory: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let mut found = Vec::new();
    walk::find::<()>(directory, |entry| {
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() && disposable::kind(&path, |_| None) == Some(Built::Cache) {
            return Ok(Step::Skip);
        }
        if kind.is_file() && !disposable::is_litter(&entry.file_name().to_string_lossy()) {
            found.push((path, entry.metadata()?));
        }
        Ok(Step::Enter)
    })?;
    Ok(found)
}

fn in_node_modules(top: &Path, directory: &Path) -> Result<Vec<PathBuf>> {
    let project = directory.parent().unwrap_or(top);
    let stamp_of = |project: &Path| {
        let stamps = rules::NODE_STAMPS.iter().map(|stamp| project.join("node_modules").join(stamp));
        stamps.filter_map(|stamp| stamp.metadata().ok()).map(|stamp| modified(&stamp)).max()
    };
    // The packages of a workspace share the stamp at its top.
    let stamp = project.ancestors().take_while(|above| above.starts_with(top)).find_map(stamp_of);
    let mut manifests = HashMap::new();
    let mut is_installed = |file: &Path, metadata: &Metadata| {
        let file = file.strip_prefix(project).unwrap_or(file);
        let with_manifest = |package: &Path| {
            let time = || {
                project.join(package).join("package.json").metadata().ok().map(|manifest| written(&manifest))
            };
            Some((project.join(package), (*manifests.entry(package.to_owned()).or_insert_with(time))?))
        };
        rules::is_node_bookkeeping(file)
            || rules::packages(file).find_map(with_manifest).is_some_and(|(package, manifest)| {
                let builds = || {
                    package.join("binding.gyp").exists()
                        || rules::has_install_script(
                            &files::read_lines(&package.join("package.json")).unwrap_or_default(),
                        )
                };
                written(metadata) <= rules::latest_by_installer(stamp, manifest, builds, written(metadata))
            })
    };
    let others = contents(directory)?.into_iter().filter(|(file, metadata)| !is_installed(file, metadata));
    Ok(others.map(|(file, _)| file).collect())
}

fn in_venv(directory: &Path) -> Result<Vec<PathBuf>> {
    let all = contents(directory)?;
    let within = |file: &Path| file.strip_prefix(directory).unwrap_or(file).to_owned();
    // Each package's list is written after its files. Two packages may share one of those.
    let mut listed: HashMap<_, Vec<_>> = HashMap::new();
    for (record, metadata) in all.iter().filter(|(file, _)| file.ends_with("RECORD")) {
        let holder =
            record.parent().filter(|holder| holder.extension().is_some_and(|end| end == "dist-info"));
        let Some(site) = holder.and_then(Path::parent) else { continue };
        for (file, size) in rules::recorded(site, &files::read_lines(record)?) {
            listed.entry(file).or_default().push((size, modified(metadata)));
        }
    }
    let scripts = all.iter().filter(|(file, _)| rules::is_activation_script(&within(file)));
    let made = scripts.map(|(_, script)| modified(script)).min().unwrap_or_default();
    let is_installed = |file: &Path, metadata: &Metadata| {
        let fits = |(size, time): &(Option<u64>, i64)| {
            size.is_none_or(|size| size == metadata.len()) && modified(metadata) <= *time
        };
        listed.get(file).is_some_and(|entries| entries.iter().any(fits))
            || rules::is_venv_bookkeeping(&within(file))
            || (rules::is_activation_script(&within(file)) && modified(metadata) <= made + ONE_GO)
    };
    Ok(all
        .iter()
        .filter(|(file, metadata)| !is_installed(file, metadata))
        .map(|(file, _)| file.clone())
        .collect())
}
