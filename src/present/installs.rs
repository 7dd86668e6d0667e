//! What an install did, and what the installed skills cost.

use ratatui::text::Span;

use super::{Sheet, findings, theme};
use crate::package::Tokens;
use crate::text::{count, number};
use crate::workflow::install::{InstallOutcome, InstallResult, InstallRoot, Installed};

pub fn line(sheet: &mut Sheet, (asked, end): &InstallResult) {
    let (word, style, text) = match end {
        Err(_) => ("refused", theme::BAD, asked.clone()),
        Ok(Installed { name, outcome, locked, .. }) => {
            let style = match outcome {
                InstallOutcome::Unchanged | InstallOutcome::Pinned | InstallOutcome::Kept => {
                    theme::PLAIN
                }
                InstallOutcome::Withdrawn => theme::BAD,
                _ => theme::GOOD,
            };
            let pin = if locked.pinned
                && !matches!(outcome, InstallOutcome::Pinned | InstallOutcome::Removed)
            {
                ", pinned"
            } else {
                ""
            };
            (outcome.as_str(), style, format!("{name}  {}@{}{pin}", locked.id, locked.revision))
        }
    };
    sheet.push_hanging(Span::styled(format!("{word:10}"), style.bold()), text);
}

/// Why it was refused, or what its user should know.
pub fn remarks(sheet: &mut Sheet, (asked, end): &InstallResult) {
    match end {
        Err(error) => findings::error(sheet, &error.clone().in_field(asked)),
        Ok(Installed {
            name, outcome, deprecation, withdrawal, waiting, findings, notes, ..
        }) => {
            notes.iter().for_each(|note| sheet.push_hanging("note: ", note.as_str()));
            for notice in withdrawal.iter().chain(waiting).chain(deprecation).cloned().chain(
                findings.iter().take(5).map(|it| {
                    let place = format!(
                        "{name}/{}:{}",
                        it.file.as_deref().unwrap_or_default(),
                        it.line().unwrap_or(1)
                    );
                    format!("{place}: {} ({})", it.message, it.rule)
                }),
            ) {
                sheet.push_hanging(Span::styled("warning: ", theme::CAUTION.bold()), notice);
            }
            if *outcome == InstallOutcome::Withdrawn {
                findings::hint(
                    sheet,
                    &format!(
                        "the lockfile still names it; install {name} again for what is served now, or uninstall it"
                    ),
                );
            }
        }
    }
}

pub fn cost(site: &InstallRoot, (skills, tokens): (usize, Tokens)) -> String {
    format!(
        "{} in {}: about {} tokens always in context, and {} more on use",
        count(skills, "skill"),
        site.skills.display(),
        number(tokens.description as u64),
        number(tokens.body as u64)
    )
}

pub const UNREACHABLE: &str = "colleagues cannot reach an embedded registry; they restore these skills with `skillreg sync --registry TARGET`, from a copy of it";
