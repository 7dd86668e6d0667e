//! Lays out each tab of the preview. This runs in the background.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use crate::blocking;
use crate::model::{
    Error, Etag, HistoryEntry, Release, Result, Revision, RevisionId, Skill, SkillId, spelled,
};
use crate::package::{self, Contents, SKILL_MD, split_front_matter};
use crate::present::{Sheet, describe, diff, findings, markdown, recipes, source, theme, usage};
use crate::registry::{About, Registry, every_page};
use crate::text::count;
use crate::workflow::inspect;

const HISTORY_SHOWN: usize = 500;

spelled! {
    Tab {
        Skill = "SKILL.md",
        Files = "Files",
        Diff = "Diff",
        Details = "Details",
        History = "History",
Usage = "Usage",
    }
}

impl Tab {
    /// Details, history and usage can be shown to someone who may not read the files.
    pub fn needs_contents(self) -> bool {
        !matches!(self, Self::Details | Self::History | Self::Usage)
    }
}

/// The selected skill in full.
#[derive(Debug)]
pub struct Detail {
    pub skill: Skill,
    /// Newest first.
    pub revisions: Vec<Revision>,
}

impl Detail {
    pub async fn fetch(registry: &dyn Registry, id: &SkillId) -> Result<Arc<Self>> {
        let skill = registry.skill(id).await?;
        Ok(Arc::new(Self { skill, revisions: registry.all_revisions(id).await? }))
    }

    pub fn position(&self, id: &RevisionId) -> Option<usize> {
        self.revisions.iter().position(|revision| revision.id == *id)
    }

    /// What a revision is compared with, and what that is to it.
    fn base_of<'a>(
        &'a self,
        id: &RevisionId,
        base: &'a Base,
    ) -> Option<(&'a RevisionId, &'static str)> {
        match (base, &self.skill.default_revision) {
            (Base::Revision(other), _) if self.position(other).is_some() => {
                Some((other, "the default then"))
            }
            (Base::Default, Some(default)) if default != id => Some((default, "the default")),
            _ => Some((&self.revisions.get(self.position(id)? + 1)?.id, "the one before")),
        }
    }
}

/// What the Diff tab compares a revision with.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Base {
    /// For the default itself, the one before it.
    #[default]
    Default,
    Previous,
    Revision(RevisionId),
}

/// Which text is shown. While this is the same, it stays scrolled to where it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub skill: SkillId,
    pub revision: Option<RevisionId>,
    pub base: Base,
    pub tab: Tab,
    pub is_raw: bool,
    /// In the Files tab. That of a folder ends with `/`.
    pub path: Option<String>,
}

/// Everything that a laid-out text depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct PageKey {
    pub subject: Subject,
    pub etag: Etag,
    pub width: usize,
    /// For usage, which changes without the skill.
    pub refreshes: u64,
}

/// `contents` is absent if the skill has no revision, or its files cannot be read.
pub async fn lay_out(
    registry: &dyn Registry,
    key: PageKey,
    detail: Arc<Detail>,
    contents: Option<Arc<Contents>>,
) -> Result<Arc<Sheet>> {
    let Subject { skill: id, revision, base, tab, .. } = &key.subject;
    let mut history = Vec::new();
    if *tab == Tab::History {
        let fetch = |paging| async move { registry.history(Some(id), &paging).await };
        history = every_page(Some(HISTORY_SHOWN), fetch).await?;
    }
    let base = match revision.as_ref().and_then(|revision| detail.base_of(revision, base)) {
        Some((base, _)) if *tab == Tab::Diff => Some(inspect(registry, id, base).await?),
        _ => None,
    };
    let fetches = if *tab == Tab::Usage {
        registry.governance()?.all_usage(Some(id)).await?
    } else {
        Vec::new()
    };
    let about = registry.about().clone();
    blocking(move || {
        let mut sheet = Sheet::new(key.width);
        let page = PageData { detail: &detail, contents: contents.as_deref(), base: base.as_ref() };
        match key.subject.tab {
            Tab::History => history_page(&mut sheet, &history),
            Tab::Usage => usage::page(&mut sheet, &fetches),
            Tab::Details => page.details(&mut sheet, &key.subject, &about),
            _ => page.files(&mut sheet, &key.subject)?,
        }
        Ok(Arc::new(sheet))
    })
    .await
}

struct PageData<'a> {
    detail: &'a Detail,
    contents: Option<&'a Contents>,
    base: Option<&'a Contents>,
}

impl PageData<'_> {
    fn revision(&self, subject: &Subject) -> Option<&Revision> {
        self.detail.revisions.get(self.detail.position(subject.revision.as_ref()?)?)
    }

    fn details(&self, sheet: &mut Sheet, subject: &Subject, about: &About) {
        let found = self.contents.map(Contents::all_findings).unwrap_or_default();
        let found: Vec<_> = found.iter().filter(|it| !it.rule.is_of_scan()).collect();
        describe::skill(sheet, &self.detail.skill, &about.scope);
        if let Some(revision) = self.revision(subject) {
            describe::revision(sheet, revision, self.contents.map(|it| it.document.tokens));
        }
        found.into_iter().for_each(|it| findings::finding(sheet, it, None));
        if let Some(revision) = self.revision(subject) {
            recipes::page(sheet, &recipes::of_skill(&self.detail.skill, revision, about), about);
        }
    }

    /// The tabs that show what a revision holds.
    fn files(&self, sheet: &mut Sheet, subject: &Subject) -> Result<()> {
        let (Some(revision), Some(contents)) = (self.revision(subject), self.contents) else {
            sheet.push(Span::styled("This skill has no revisions.", theme::QUIET));
            return Ok(());
        };
        let path = subject.path.as_deref().unwrap_or(SKILL_MD);
        match subject.tab {
            Tab::Skill if !subject.is_raw => {
                skill_page(sheet, &self.detail.skill, revision, contents)
            }
            Tab::Diff => match (self.base, self.detail.base_of(&revision.id, &subject.base)) {
                (Some(base), Some((id, role))) => {
                    sheet.heading(&format!("From {id}, {role}, to {}", revision.id));
                    sheet.gap();
                    diff::render(sheet, &package::compare(base, contents)?);
                }
                _ => sheet.push_text("There is no other revision to compare with.", theme::QUIET),
            },
            _ if path.ends_with('/') => {
                let within = contents.files.iter().filter(|file| file.path.starts_with(path));
                sheet.push_text(
                    &format!("A folder of {}.", count(within.count(), "file")),
                    theme::QUIET,
                );
            }
            _ => {
                let body = contents.body(path)?;
                let file = contents.file(path).ok_or_else(|| Error::not_found(path))?;
                source::numbered(sheet, file, &body);
            }
        }
        Ok(())
    }
}

fn skill_page(sheet: &mut Sheet, skill: &Skill, revision: &Revision, contents: &Contents) {
    if let Some(notice) = skill.deprecation_notice() {
        sheet.push_text(&notice, theme::CAUTION.bold());
        sheet.gap();
    }
    if revision.release != Release::Released {
        sheet.push_text(
            &format!("{} is {}", revision.id, revision.release_in_words()),
            theme::CAUTION.bold(),
        );
        sheet.gap();
    }
    let front = &revision.front_matter;
    sheet.push_text(&front.description, theme::PLAIN);
    let facts = [
        front.license.clone().unwrap_or_default(),
        count(contents.files.len(), "file"),
        describe::tokens(contents.document.tokens),
    ];
    let facts: Vec<String> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    sheet.push_text(&facts.join(" · "), theme::QUIET);
    // Google's services give no count.
    let seen = contents.findings.iter().filter(|it| !it.rule.is_of_scan()).count()
        + revision.findings.len();
    let warnings = seen.max(revision.counts.warnings as usize);
    if warnings > 0 {
        sheet.push_text(&format!("{}, under Details", count(warnings, "warning")), theme::CAUTION);
    }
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
        sheet.push(Span::styled(
            "The Activity view and `skillreg history` show earlier changes.",
            theme::QUIET,
        ));
    }
}
