//! What the review says of one package: its findings, its files and what they change.

use std::sync::Arc;

use ratatui::text::Span;

use super::plan::Planned;
use crate::blocking;
use crate::model::{ChangeKind, Result, RevisionId, Severity};
use crate::package::{Comparison, Contents, Package, compare};
use crate::present::{Sheet, describe, diff, findings, search, source, theme};
use crate::registry::SharedRegistry;
use crate::text::{count, size};
use crate::workflow::publish::Item;
use crate::workflow::{drafts, inspect};

pub struct Described {
    pub sheet: Arc<Sheet>,
    /// It has been packed, so that what is sent is what was shown.
    pub sealed: Option<Package>,
}

pub async fn describe(
    planned: Planned,
    width: usize,
    registry: SharedRegistry,
) -> Result<Described> {
    let mut sealed = None;
    let mut changes = None;
    if let Some(mut package) = planned.item.report.package.clone() {
        let (archive, package) = blocking(move || (package.seal(), package)).await;
        sealed = Some(package);
        let archive = archive?;
        if let Some(skill) = &planned.item.skill
            && let Some(default) = &skill.default_revision
        {
            let comparison = async {
                let old = inspect(&*registry, &skill.id, default).await?;
                blocking(move || compare(&old, &Contents::open(archive)?)).await
            };
            changes = Some((default.clone(), comparison.await));
        }
    }
    let sheet = blocking(move || compose(&planned, changes, width)).await;
    Ok(Described { sheet: sheet.into(), sealed })
}

fn verdict(item: &Item) -> Span<'static> {
    let name = item.skill.as_ref().map(|it| it.summary().short_id().to_owned());
    let name = name.or(item.id.as_ref().map(|id| id.bare().to_owned())).unwrap_or_default();
    let (text, style) = match (item.effect, &item.revision) {
        (None, _) => (
            format!("Nothing can be sent: {}.", findings::tally(&item.report.findings)),
            theme::BAD,
        ),
        _ if item.repeats => (
            format!("Valid, and the same as another {name} here, which goes in its place."),
            theme::PLAIN,
        ),
        (Some(ChangeKind::Created), _) => {
            (format!("Valid. This makes the new skill {name}."), theme::GOOD)
        }
        (_, None) => (format!("Valid. This adds a revision to {name}."), theme::GOOD),
        (_, Some(newest)) => (
            format!("Valid, and the same as {name}@{}. No revision is added.", newest.id),
            theme::PLAIN,
        ),
    };
    Span::styled(text, style.bold())
}

fn compose(
    planned: &Planned,
    changes: Option<(RevisionId, Result<Comparison>)>,
    width: usize,
) -> Sheet {
    let Planned { item, new_findings, old_findings, .. } = planned;
    let report = &item.report;
    let mut sheet = Sheet::new(width);
    sheet.push(verdict(item));
    sheet.gap();
    item.failure.iter().for_each(|error| findings::error(&mut sheet, error));
    if item.skill.is_some() && !new_findings.is_empty() {
        sheet.heading(&count(new_findings.len(), "new finding"));
    }
    new_findings.iter().for_each(|finding| findings::finding(&mut sheet, finding, None));
    let notes = report.findings.iter().filter(|it| it.severity() == Severity::Note);
    notes.for_each(|finding| findings::finding(&mut sheet, finding, None));
    if !old_findings.is_empty() {
        sheet.heading(&format!("{} from before", count(old_findings.len(), "finding")));
        for finding in old_findings {
            let style = if finding.is_error() { theme::BAD } else { theme::QUIET };
            sheet.push_hanging("• ", Span::styled(findings::brief(finding), style));
        }
    }
    if item.effect.is_none() {
        return sheet;
    }
    match changes {
        Some((default, Ok(comparison))) => {
            sheet.heading(&format!("Changes from {default}, the default"));
            diff::render(&mut sheet, &comparison);
        }
        Some((default, Err(error))) => {
            sheet.gap();
            sheet.push_text(
                &format!("The changes from {default} cannot be shown: {error}"),
                theme::CAUTION,
            );
        }
        None => {
            sheet.gap();
            sheet.push_text(report.description.as_deref().unwrap_or_default(), theme::PLAIN);
        }
    }
    let bytes = report.files.iter().map(|file| file.size).sum();
    let files = count(report.files.len(), "file");
    sheet.heading(&format!(
        "{files}, {}, {}",
        size(bytes),
        describe::tokens_by_part(report.tokens)
    ));
    source::files(&mut sheet, &report.files);
    sheet
}

/// What to say of the skill that is most like a package, if one is close.
pub async fn closest(item: Item, registry: SharedRegistry) -> Result<Option<String>> {
    let Some(package) = item.report.package else { return Ok(None) };
    let text = blocking(move || package.skill_md()).await?;
    let found = registry.discovery()?.similar(&drafts::of_text(&text, item.id)).await?;
    Ok(found.first().filter(|it| it.is_close()).map(search::closest))
}
