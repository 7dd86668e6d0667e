//! The text beside the list: what a skill is, or how it differs.

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::text::Span;

use super::describe::{describe, facts};
use super::rows::{Listed, shown_path};
use crate::blocking;
use crate::model::{Result, RevisionId, SkillId};
use crate::package::compare;
use crate::present::{Sheet, diff, theme};
use crate::registry::Registry;
use crate::tui::context::Context;
use crate::tui::widgets::Strip;
use crate::workflow::workspace::Local;
use crate::workflow::{compare_with_folder, contents_of, inspect};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Skill,
    Diff,
}

impl Tab {
    pub fn strip(self) -> Strip<Self> {
        let mut tabs = Strip::default();
        tabs.push(Span::styled("Skill", theme::tab(self == Self::Skill)), Self::Skill);
        tabs.push_text("  ");
        tabs.push(Span::styled("Diff", theme::tab(self == Self::Diff)), Self::Diff);
        tabs
    }
}

/// What a folder is compared with.
#[derive(Clone, PartialEq)]
pub enum Base {
    Revision(SkillId, RevisionId),
    /// With its path as it is shown.
    Folder(PathBuf, String),
}

impl Base {
    /// An edit to what was installed matters most, then a duplicate that differs, then the default revision.
    pub fn of(listed: &Listed, local: &Local, cx: &Context) -> Option<Self> {
        let id = local.counterpart_id();
        let edited = local.managed.as_ref().filter(|it| it.is_edited);
        let installed =
            id.zip(edited).map(|(id, it)| Self::Revision(id.clone(), it.locked.revision.clone()));
        let duplicate = || {
            let other = listed.duplicates.iter().find(|it| !it.is_equal)?;
            Some(Self::Folder(other.path.clone(), shown_path(&other.path, &cx.root)))
        };
        let default =
            || Some(Self::Revision(id?.clone(), cx.catalogue.get(id?)?.default_revision.clone()?));
        installed.or_else(duplicate).or_else(default)
    }
}

/// All that a text is made of, so that it is made again when any of that changes.
#[derive(Clone, PartialEq)]
pub struct Page {
    path: PathBuf,
    content: Content,
    survey: u64,
    width: usize,
}

#[derive(Clone, PartialEq)]
enum Content {
    Skill(Vec<String>),
    Diff(Base),
}

impl Page {
    /// Without a base it describes the skill.
    pub fn new(
        listed: &Listed,
        (local, survey): (&Local, u64),
        base: Option<Base>,
        width: usize,
        cx: &Context,
    ) -> Self {
        let content =
            base.map_or_else(|| Content::Skill(facts(listed, local, &cx.root)), Content::Diff);
        Self { path: local.path.clone(), content, survey, width }
    }

    pub async fn compose(self, registry: &dyn Registry) -> Result<Arc<Sheet>> {
        let Self { path, content, width, .. } = self;
        let (from, comparison) = match content {
            Content::Skill(facts) => {
                return Ok(blocking(move || describe(&path, &facts, width)).await.into());
            }
            Content::Diff(Base::Folder(other, shown)) => (
                shown,
                blocking(move || compare(&contents_of(&other)?, &contents_of(&path)?)).await?,
            ),
            Content::Diff(Base::Revision(id, revision)) => {
                let old = inspect(registry, &id, &revision).await?;
                (
                    format!("{}@{revision}", id.bare()),
                    blocking(move || compare_with_folder(&old, &path)).await?,
                )
            }
        };
        let render = move || {
            let mut sheet = Sheet::new(width);
            sheet.heading(&format!("From {from} to this folder"));
            diff::render(&mut sheet, &comparison);
            sheet
        };
        Ok(blocking(render).await.into())
    }
}
