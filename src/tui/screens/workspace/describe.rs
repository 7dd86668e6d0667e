//! What the Workspace says of one skill.

use std::path::Path;

use ratatui::text::Span;

use super::rows::{Listed, shown_path};
use crate::package::{TextFile, Validator, skill_md_in, split_front_matter};
use crate::present::{Sheet, describe, findings, markdown, source, theme};
use crate::text::{count, masked};
use crate::workflow::install::Locked;
use crate::workflow::workspace::Local;

/// What is said above its findings, if it is installed.
pub fn facts(listed: &Listed, local: &Local, root: &Path) -> Vec<String> {
    let mut facts = Vec::new();
    if !listed.readers.is_empty() {
        let names: Vec<&str> = listed.readers.iter().map(|it| it.name()).collect();
        facts.push(format!("Loaded by {}.", names.join(", ")));
    }
    if let Some(managed) = &local.managed {
        let Locked { id, revision, registry, .. } = &managed.locked;
        let standing: Vec<&str> = listed.standing.iter().map(|it| it.as_str()).collect();
        facts.push(format!(
            "Installed as {id}@{revision} from {registry}: {}.",
            standing.join(", ")
        ));
        facts.extend(
            managed.locked.sets.iter().map(|set| format!("It is in the followed set {set}.")),
        );
    } else if let Some(lockfile) = local.other_lockfile {
        facts.push(format!("Another installer records it, in {lockfile}."));
    }
    if local.is_link {
        facts.push(format!("It is a link to {}.", shown_path(&local.real, root)));
    }
    facts.extend(listed.duplicates.iter().map(|it| {
        let how = if it.is_equal { "is an equal copy" } else { "has its name, and differs" };
        format!("{} {how}.", shown_path(&it.path, root))
    }));
    facts
}

/// This reads its files.
pub fn describe(path: &Path, facts: &[String], width: usize) -> Sheet {
    let mut sheet = Sheet::new(width);
    facts.iter().for_each(|fact| sheet.push_text(fact, theme::PLAIN));
    let report = Validator::default().path(path);
    let verdict = match (&report.package, findings::tally(&report.findings)) {
        (None, tally) => Span::styled(format!("Invalid: {tally}"), theme::BAD),
        (Some(_), tally) => {
            Span::styled(format!("Valid, {tally}").trim_end_matches(", ").to_owned(), theme::GOOD)
        }
    };
    let facts =
        format!(" · {} · {}", count(report.files.len(), "file"), describe::tokens(report.tokens));
    sheet.push(vec![verdict.patch_style(theme::STRONG), Span::styled(facts, theme::QUIET)]);
    report.findings.iter().for_each(|finding| findings::finding(&mut sheet, finding, None));
    sheet.gap();
    sheet.push_text(report.description.as_deref().unwrap_or_default(), theme::PLAIN);
    if report.files.len() > 1 {
        sheet.gap();
        source::files(&mut sheet, &report.files[..report.files.len().min(20)]);
    }
    let file = skill_md_in(path)
        .filter(|file| file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() < 4 << 20));
    if let Some(TextFile { text, .. }) =
        file.and_then(|file| TextFile::read(&std::fs::read(file).ok()?))
    {
        sheet.gap();
        markdown::render(
            &mut sheet,
            &masked(split_front_matter(&text).map_or(&text, |(_, body)| body)),
        );
    }
    sheet
}
