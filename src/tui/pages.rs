//! Lays out each tab of the preview. This runs in the background.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use super::preview::{Page, Tab};
use crate::blocking;
use crate::model::{Error, HistoryEntry, Result, Revision, RevisionId, Scope, Skill};
use crate::package::{self, Contents, SKILL_MD, split_front_matter};
use crate::present::{Sheet, describe, diff, findings, markdown, source, theme};
use crate::registry::{Registry, every_page};
use crate::text::count;
use crate::workflow::inspect;

const HISTORY_SHOWN: usize = 500;

/// The selected skill in full.
#[derive(Debug)]
pub struct Detail {
    pub skill: Skill,
    /// Newest first.
    pub revisions: Vec<Revision>,
}

impl Detail {
    pub fn position(&self, id: &RevisionId) -> Option<usize> {
        self.revisions.iter().position(|revision| revision.id == *id)
    }

    /// What a revision is compared with: the default or, for the default, the one before it.
    fn base_of(&self, id: &RevisionId) -> Option<(&RevisionId, &'static str)> {
        match self.skill.default_revision.as_ref().filter(|default| *default != id) {
            Some(default) => Some((default, "the default")),
            None => Some((&self.revisions.get(self.position(id)? + 1)?.id, "the one before")),
        }
    }
}

/// All that one page is made from.
#[derive(Clone, Debug)]
pub struct Order {
    pub page: Page,
    pub detail: Arc<Detail>,
    /// Absent if the skill has no revision.
    pub contents: Option<Arc<Contents>>,
}

pub async fn lay_out(registry: &dyn Registry, order: Order) -> Result<Sheet> {
    let (id, tab) = (&order.detail.skill.id, order.page.view.tab);
    let history = match tab {
        Tab::History => {
            every_page(Some(HISTORY_SHOWN), |paging| async move {
                registry.history(Some(id), &paging).await
            })
            .await?
        }
        _ => Vec::new(),
    };
    let base =
        match order.page.revision.as_ref().and_then(|revision| order.detail.base_of(revision)) {
            Some((base, _)) if tab == Tab::Diff => Some(inspect(registry, id, base).await?),
            _ => None,
        };
    let scope = registry.about().scope.clone();
    blocking(move || compose(&order, &scope, &history, base.as_ref())).await
}

fn compose(
    order: &Order,
    scope: &Scope,
    history: &[HistoryEntry],
    base: Option<&Contents>,
) -> Result<Sheet> {
    let Order { page, detail, contents } = order;
    let mut sheet = Sheet::new(page.width);
    let revision =
        page.revision.as_ref().and_then(|id| detail.position(id)).map(|at| &detail.revisions[at]);
    match (page.view.tab, revision.zip(contents.as_deref())) {
        (Tab::History, _) => history_page(&mut sheet, history),
        (Tab::Details, shown) => {
            describe::skill(&mut sheet, &detail.skill, scope);
            let contents = shown.map(|(_, contents)| contents);
            revision.inspect(|it| {
                describe::revision(&mut sheet, it, contents.map(|it| it.document.tokens))
            });
            contents
                .iter()
                .flat_map(|it| &it.findings)
                .filter(|it| !it.rule.is_of_scan())
                .for_each(|it| findings::finding(&mut sheet, it, None));
        }
        (_, None) => sheet.push(Span::styled("This skill has no revisions.", theme::QUIET)),
        (Tab::Skill, Some((revision, contents))) if !page.view.raw => {
            skill_page(&mut sheet, &detail.skill, revision, contents);
        }
        (Tab::Skill | Tab::Files, Some((_, contents))) => {
            let path = page.view.file.as_deref().unwrap_or(SKILL_MD);
            let body = contents.body(path)?;
            let file = contents.file(path).ok_or_else(|| Error::not_found(path))?;
            source::numbered(&mut sheet, file, &body);
        }
        (Tab::Diff, Some((revision, contents))) => match base.zip(detail.base_of(&revision.id)) {
            Some((base, (id, role))) => {
                sheet.heading(&format!("From {id}, {role}, to {}", revision.id));
                sheet.gap();
                diff::render(&mut sheet, &package::compare(base, contents)?);
            }
            None => sheet
                .push(Span::styled("There is no other revision to compare with.", theme::QUIET)),
        },
    }
    Ok(sheet)
}

fn skill_page(sheet: &mut Sheet, skill: &Skill, revision: &Revision, contents: &Contents) {
    if let Some(notice) = skill.deprecation_notice() {
        sheet.push_text(&notice, theme::CAUTION.bold());
        sheet.gap();
    }
    let front = &revision.front_matter;
    sheet.push_text(&front.description, theme::PLAIN);
    let facts = [
        front.license.clone().unwrap_or_default(),
        count(contents.files.len(), "file"),
        describe::tokens(contents.document.tokens),
        findings::tally(
            contents.findings.iter().filter(|it| !it.rule.is_of_scan()).chain(&revision.findings),
        ),
    ];
    let facts: Vec<String> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    sheet.push_text(&facts.join(" · "), theme::QUIET);
    let text = &contents.document.text;
    let (front_source, body) = split_front_matter(text).unwrap_or(("", text));
    other_fields(front_source).for_each(|line| sheet.push(Span::styled(line, theme::QUIET)));
    sheet.gap();
    markdown::render(sheet, body);
}

/// The front matter that is not shown above. Keys such as `hooks` matter to a reviewer.
fn other_fields(source: &str) -> impl Iterator<Item = &str> {
    let mut is_shown = false;
    source.lines().skip(1).filter(move |line| {
        if !line.is_empty() && !line.starts_with([' ', '\t']) {
            is_shown =
                ["name:", "description:", "license:"].iter().any(|key| line.starts_with(key));
        }
        !is_shown && !line.trim().is_empty()
    })
}

fn history_page(sheet: &mut Sheet, history: &[HistoryEntry]) {
    for entry in history {
        let when = Span::styled(format!("{}  ", describe::time(entry.time)), theme::QUIET);
        sheet.push(Line::from(vec![when, Span::styled(&entry.actor, theme::ACCENT)]));
        sheet.push_hanging("  ", entry.what());
    }
    if history.len() == HISTORY_SHOWN {
        sheet.gap();
        sheet.push(Span::styled("`skillreg history` shows earlier changes.", theme::QUIET));
    }
}
