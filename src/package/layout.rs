//! Brings entries into the stored layout: forward slashes, no litter, SKILL.md at the root.

use std::collections::BTreeSet;

use super::listing::{Entry, Kind, Listing};
use super::paths;
use super::skill_md::{SKILL_MD, is_skill_md};
use crate::model::{Finding, Rule};
use crate::text::some_of;

/// Checks and repairs the names in `listing`. It returns the entries that are not kept.
pub(super) fn arrange(listing: &mut Listing, findings: &mut Vec<Finding>) -> Vec<Entry> {
    let entries = &mut listing.entries;
    findings.extend(entries.iter().filter_map(paths::link));
    let mut discarded = take_unsafe(entries, findings);
    tidy_separators(entries, findings);
    findings.extend(paths::duplicates(entries));
    discarded.extend(take_litter(entries, findings));
    if listing.received.is_some() {
        listing.folder_name = strip_wrappers(entries, findings);
    }
    discarded.extend(entries.extract_if(.., |entry| entry.info.path.is_empty()));
    // A repair can bring a drive letter to the front of a name.
    discarded.extend(take_unsafe(entries, findings));
    findings.extend(paths::too_deep(entries));
    discarded.extend(entries.extract_if(.., |entry| entry.kind != Kind::File));
    rename_skill_md(entries, findings);
    entries.sort_by(|a, b| a.info.path.cmp(&b.info.path));
    discarded
}

fn take_unsafe(entries: &mut Vec<Entry>, findings: &mut Vec<Finding>) -> Vec<Entry> {
    let is_unsafe = |entry: &mut Entry| {
        paths::unsafe_path(&entry.info.path).map(|finding| findings.push(finding)).is_some()
    };
    entries.extract_if(.., is_unsafe).collect()
}

fn tidy_separators(entries: &mut [Entry], findings: &mut Vec<Finding>) {
    let mut repairs = BTreeSet::new();
    for Entry { info, .. } in entries {
        let parts = info.path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let tidy = parts.collect::<Vec<_>>().join("/");
        if info.path.contains('\\') {
            repairs.insert("`\\` in names became `/`");
        } else if tidy != info.path.strip_suffix('/').unwrap_or(&info.path) {
            repairs.insert("`./` and doubled slashes were removed from names");
        }
        info.path = tidy;
    }
    findings.extend(repairs.into_iter().map(|repair| Finding::new(Rule::Repaired, repair)));
}

fn take_litter(entries: &mut Vec<Entry>, findings: &mut Vec<Finding>) -> Vec<Entry> {
    let mut roots = BTreeSet::new();
    let is_litter = |entry: &mut Entry| {
        let parts = entry.info.path.split_inclusive('/');
        let found = parts.clone().position(|part| paths::is_litter(part.trim_end_matches('/')));
        roots.extend(found.map(|at| parts.take(at + 1).collect::<String>()));
        found.is_some()
    };
    let litter = entries.extract_if(.., is_litter).collect();
    let named_once = roots.iter().filter(|root| !roots.contains(&format!("{root}/")));
    findings.extend(named_once.map(|root| paths::dropped_as_litter(root)));
    litter
}

/// Strips the folders around SKILL.md if they hold nothing else, and names the innermost.
fn strip_wrappers(entries: &mut [Entry], findings: &mut Vec<Finding>) -> Option<String> {
    let files = entries.iter().filter(|entry| entry.kind != Kind::Folder);
    let paths = files.map(|entry| entry.info.path.as_str());
    let outermost = paths.filter(ends_in_skill_md).min_by_key(|path| path.matches('/').count())?;
    let wrapper = format!("{}/", outermost.rsplit_once('/')?.0);
    let inside = |entry: &Entry| entry.info.path.strip_prefix(&wrapper).map(str::to_owned);
    if entries.iter().any(|entry| entry.kind != Kind::Folder && inside(entry).is_none()) {
        return None;
    }
    for entry in entries {
        entry.info.path = inside(entry).unwrap_or_default();
    }
    findings
        .push(Finding::new(Rule::Repaired, format!("the wrapper folder {wrapper} was removed")));
    wrapper.rsplit('/').nth(1).map(str::to_owned)
}

fn ends_in_skill_md(path: &&str) -> bool {
    is_skill_md(path.rsplit('/').next().unwrap_or_default())
}

fn rename_skill_md(entries: &mut [Entry], findings: &mut Vec<Finding>) {
    if entries.iter().any(|entry| entry.info.path == SKILL_MD) {
        return;
    }
    if let Some(Entry { info, .. }) = entries.iter_mut().find(|it| is_skill_md(&it.info.path)) {
        let note = Finding::new(Rule::Repaired, format!("renamed to {SKILL_MD}"));
        findings.push(note.in_file(&info.path));
        info.path = SKILL_MD.to_owned();
    }
}

/// Says that there is no SKILL.md at the root, and what is there in its place.
pub(super) fn skill_md_missing(files: &[&str]) -> Finding {
    let nested = files.iter().copied().filter(ends_in_skill_md);
    let skills: Vec<&str> = nested.filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    let is_misnamed = |path: &&&str| {
        let path = path.to_lowercase();
        path.starts_with("skill.md") || matches!(&*path, "skills.md" | "skill.txt" | "skill")
    };
    let (message, hint) = match (&skills[..], files.iter().find(is_misnamed)) {
        ([], Some(misnamed)) => (
            format!("there is no {SKILL_MD} at the root, only {misnamed}"),
            "rename it to SKILL.md",
        ),
        ([], _)
            if let Some(archive) =
                files.iter().find(|it| it.ends_with(".zip") || it.ends_with(".skill")) =>
        {
            (
                format!("there is no {SKILL_MD} at the root, but there is the archive {archive}"),
                "give each archive by its own path",
            )
        }
        ([], _) => (
            format!("there is no {SKILL_MD} at the root"),
            "add a SKILL.md that starts with a name and a description between two `---` lines",
        ),
        ([skill], _) => (
            format!("{SKILL_MD} is in {skill}/, and there are other files outside that folder"),
            "make the archive from that folder alone",
        ),
        _ => (
            format!("the archive holds {} skills: {}", skills.len(), some_of(&skills, 20)),
            "unpack it and give the folder; each skill in it is then taken by itself",
        ),
    };
    Finding::new(Rule::SkillMdMissing, message).hint(hint)
}
