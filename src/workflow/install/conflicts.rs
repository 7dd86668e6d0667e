//! Reading a lockfile, in which a merge may have left conflict markers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};

use super::lockfile::{FollowedSet, Locked, Lockfile, parse};
use crate::files;
use crate::model::{Error, Result};

/// Absent if there is no such file. A conflict is settled, unless both sides changed one thing differently.
pub fn read(path: &Path) -> Result<Option<Lockfile>> {
    let Some(text) = files::read_text(path)? else { return Ok(None) };
    if !text.contains("<<<<<<<") {
        return parse(path, &text).map(Some);
    }
    let [ours, theirs] = sides(&text);
    let (ours, theirs) = (parse(path, &ours)?, parse(path, &theirs)?);
    let base = base_of_merge(path).unwrap_or_default();
    let conflict = |about: String| {
        Error::invalid(format!("{} has a merge conflict about {about}", path.display()))
            .with_hint("make its lines the same on both sides of the markers, and run this again")
    };
    let sets = merged([base.sets, ours.sets, theirs.sets], merged_set);
    let skills = merged([base.skills, ours.skills, theirs.skills], merged_skill);
    Ok(Some(Lockfile {
        sets: sets.map_err(|name| conflict(format!("the set {name}")))?,
        skills: skills.map_err(|name| conflict(name.to_string()))?,
    }))
}

/// The two sides of a text with git's conflict markers. Without any, both are the text.
fn sides(text: &str) -> [String; 2] {
    let mut sides = [String::new(), String::new()];
    let mut belongs = [true, true];
    for line in text.split_inclusive('\n') {
        let marker = line.get(..7).filter(|it| it.starts_with(['<', '|', '=', '>']));
        match marker {
            Some("<<<<<<<") => belongs = [true, false],
            Some("|||||||") => belongs = [false, false],
            Some("=======") => belongs = [false, true],
            Some(">>>>>>>") => belongs = [true, true],
            _ => {}
        }
        // Blank lines stand in for the rest, so that an error has the right line number.
        for (side, belongs) in sides.iter_mut().zip(belongs) {
            side.push_str(if belongs && marker.is_none() { line } else { "\n" });
        }
    }
    sides
}

/// Only with this can a removal on one side be told from an addition on the other.
fn base_of_merge(path: &Path) -> Option<Lockfile> {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false", "cat-file", "blob"])
        .arg(format!(":1:./{}", path.file_name()?.to_str()?));
    let output = git.current_dir(path.parent()?).stdin(Stdio::null()).output().ok()?;
    parse(path, str::from_utf8(&output.stdout).ok()?).ok()
}

/// Each triple is of the base, our side and theirs. The error is the key that cannot be settled.
fn merged<K: Ord + Clone, V: Clone + PartialEq>(
    [base, ours, theirs]: [BTreeMap<K, V>; 3],
    both_changed: fn(Option<&V>, &V, &V) -> Option<V>,
) -> Result<BTreeMap<K, V>, K> {
    let mut all = BTreeMap::new();
    for key in ours.keys().chain(theirs.keys()) {
        let was = base.get(key);
        let settled = match (ours.get(key), theirs.get(key)) {
            (one, other) | (other, one) if one == other || other == was => one.cloned(),
            (Some(one), Some(other)) => {
                Some(both_changed(was, one, other).ok_or_else(|| key.clone())?)
            }
            (one, other) => one.or(other).cloned(),
        };
        all.extend(settled.map(|it| (key.clone(), it)));
    }
    Ok(all)
}

/// What either side added, and neither removed.
fn merged_members<T: Ord + Clone>(
    base: Option<&BTreeSet<T>>,
    ours: &BTreeSet<T>,
    theirs: &BTreeSet<T>,
) -> BTreeSet<T> {
    let was_removed = |it: &&T| {
        base.is_some_and(|base| base.contains(it)) && ours.contains(it) != theirs.contains(it)
    };
    ours.union(theirs).filter(|it| !was_removed(it)).cloned().collect()
}

fn merged_set(
    base: Option<&FollowedSet>,
    ours: &FollowedSet,
    theirs: &FollowedSet,
) -> Option<FollowedSet> {
    let except = merged_members(base.map(|it| &it.except), &ours.except, &theirs.except);
    let [ours, theirs] =
        [ours, theirs].map(|it| FollowedSet { except: except.clone(), ..it.clone() });
    (ours == theirs).then_some(ours)
}

fn merged_skill(base: Option<&Locked>, ours: &Locked, theirs: &Locked) -> Option<Locked> {
    let sets = merged_members(base.map(|it| &it.sets), &ours.sets, &theirs.sets);
    let by_itself =
        !sets.is_empty() && (ours.is_wanted_by_itself() || theirs.is_wanted_by_itself());
    let settled = |it: &Locked| Locked { sets: sets.clone(), by_itself, ..it.clone() };
    let (base, ours, theirs) = (base.map(settled), settled(ours), settled(theirs));
    match base {
        Some(base) if base == ours => Some(theirs),
        _ => (ours == theirs || base == Some(theirs)).then_some(ours),
    }
}
