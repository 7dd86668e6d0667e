//! The commands that act on skills: whether each applies, and the flow that it starts.

use std::sync::Arc;

use ratatui::text::Span;

use super::layout::Pane;
use super::skills::Skills;
use crate::model::lifecycle::{permit, serve};
use crate::model::{
    Action, Edit, Error, Recipient, Release, Result, RevisionId, Ruling, Skill, Summary,
};
use crate::present::recipes::of_skill;
use crate::present::{change, theme};
use crate::registry::{Change, Feature};
use crate::text::count;
use crate::tui::context::{Context, Request};
use crate::tui::dialogs::{Choice, Menu, wait_for};
use crate::tui::events::Event;
use crate::tui::flows::install::{self, Place};
use crate::tui::flows::lifecycle::{self, Targets, offer};
use crate::tui::flows::{download, metadata, recipes, revise, similar};
use crate::tui::keys::{Command, Group, View};
use crate::tui::preview::Preview;
use crate::tui::tasks::World;

/// With more marks than this, the footer does not look whether an action applies to any.
const MOST_CHECKED: usize = 500;

/// What an action would be done to.
pub struct Selection<'a> {
    pub skills: &'a Skills,
    pub preview: &'a Preview,
    pub focus: Pane,
}

impl Selection<'_> {
    fn skill<'c>(&self, cx: &'c Context) -> Result<&'c Summary> {
        self.skills.selected(&cx.catalogue).ok_or_else(|| Error::refused("no skill is selected"))
    }

    fn revision(&self, cx: &Context) -> Result<RevisionId> {
        self.skill(cx)?;
        self.preview.revision_id().cloned().ok_or_else(|| Error::refused("no revision is selected"))
    }

    fn has_marks(&self) -> bool {
        !self.skills.marks.is_empty()
    }

    /// The change that `command` asks for. That of a form is not known yet, and is empty.
    fn change(&self, command: Command, cx: &Context) -> Result<Change> {
        Ok(match (command, self.focus) {
            (Command::MoveTo(state), _) => Change::Edit(Edit::move_to(state)),
            (Command::RollBack, _) => Change::RollBack,
            (Command::MakeDefault, _) => {
                let id = self.revision(cx)?;
                if self.skill(cx)?.default_revision.as_ref() == Some(&id) {
                    let error = Error::refused(format!("{id} is already the default"));
                    return Err(error.with_hint("select another one under Revisions"));
                }
                if let (Some(skill), Some(revision)) =
                    (self.preview.skill(), self.preview.revision())
                {
                    skill.require_usable(revision)?;
                }
                Change::Edit(Edit::make_default(id))
            }
            (Command::Withdraw | Command::Approve, _) => {
                let release = if command == Command::Approve {
                    Release::Released
                } else {
                    Release::Withdrawn
                };
                let id = self.revision(cx)?;
                if self.preview.revision().is_some_and(|it| it.release == release) {
                    return Err(Error::refused(format!("{id} is already {release}")));
                }
                Change::Decide(Ruling::new(id, release))
            }
            (Command::Delete | Command::Purge, Pane::Publishers) => {
                return Err(Error::refused("publishers cannot be changed"));
            }
            (Command::Purge, Pane::Skills) => Change::Purge(None),
            (Command::Purge, _) => Change::Purge(Some(self.revision(cx)?)),
            (Command::Delete, Pane::Skills) => Change::Delete,
            (Command::Delete, _) => Change::DeleteRevision(self.revision(cx)?),
            _ => Change::Edit(Edit::default()),
        })
    }

    /// A change to a revision is for the selected skill alone. Others go to all that are marked.
    fn is_for_marks(&self, change: &Change) -> bool {
        self.has_marks() && change.revision().is_none()
    }

    fn targets(&self, change: &Change, cx: &Context) -> Result<Targets> {
        let candidates = match self.is_for_marks(change) {
            true => self.skills.targets(&cx.catalogue),
            false => vec![self.skill(cx)?],
        };
        Targets::of(candidates, change.action())
    }

    fn check_change(&self, command: Command, cx: &Context) -> Result<()> {
        cx.require_writable()?;
        let change = self.change(command, cx)?;
        cx.about.permit(&change)?;
        let marks = self.skills.marks.keys();
        if !self.is_for_marks(&change) {
            return offer(self.skill(cx)?, change.action());
        }
        let applies =
            |id| cx.catalogue.get(id).is_some_and(|it| offer(it, change.action()).is_ok());
        match marks.len() > MOST_CHECKED || marks.iter().any(applies) {
            true => Ok(()),
            false => Err(Error::refused("it applies to none of the marked skills")),
        }
    }

    pub fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::Upload => cx.require_writable(),
            Command::EditText => {
                cx.require_writable()?;
                permit(self.skill(cx)?, Action::Edit)?;
                self.revision(cx).map(drop)
            }
            Command::JoinSet => {
                cx.about.service.require(Feature::Labels)?;
                self.check_change(command, cx)
            }
            Command::States => {
                cx.about.service.require(Feature::States)?;
                self.check_change(command, cx)
            }
            Command::MoveTo(_)
            | Command::RollBack
            | Command::MakeDefault
            | Command::Withdraw
            | Command::Approve
            | Command::Purge
            | Command::Delete
            | Command::Edit => self.check_change(command, cx),
            Command::Download | Command::Install | Command::InstallGlobally
                if !self.has_marks() =>
            {
                self.skill(cx)?;
                // Until the skill has come, it is left to the registry to refuse.
                self.preview.skill().map_or(Ok(()), |skill| {
                    serve(skill, self.preview.revision(), Recipient::Insider)
                })
            }
            Command::CopyInstall | Command::CopyRecipe => self.revision(cx).map(drop),
            Command::Similar => {
                cx.about.service.require(Feature::Discovery).and(self.revision(cx).map(drop))
            }
            Command::Grants => {
                cx.about.service.require(Feature::Access).and(self.skill(cx).map(drop))
            }
            Command::Copy | Command::Mark | Command::MarkRange => self.skill(cx).map(drop),
            _ => Ok(()),
        }
    }

    pub fn act(&self, command: Command, cx: &mut Context) -> Result<()> {
        match command {
            Command::States => cx.open(self.states(cx)),
            Command::Edit if self.has_marks() => {
                metadata::edit_many(self.targets(&self.change(command, cx)?, cx)?, cx)
            }
            Command::Edit => self.with_whole_skill(cx, metadata::edit_one)?,
            Command::JoinSet => {
                metadata::join_or_leave_set(self.targets(&self.change(command, cx)?, cx)?, cx)
            }
            Command::CopyRecipe => {
                let shown = self.preview.skill().zip(self.preview.revision());
                let (skill, revision) =
                    shown.ok_or_else(|| Error::refused("it is still being read"))?;
                recipes::offer(of_skill(skill, revision, &cx.about), cx);
            }
            Command::Similar => similar::list(self.skill(cx)?.id.clone(), self.revision(cx)?, cx),
            Command::EditText => revise::open(self.skill(cx)?.id.clone(), self.revision(cx)?, cx),
            Command::Download if self.has_marks() => download::ask_for_folder(&self.cloned(cx), cx),
            Command::Download => {
                download::ask_for_file(&self.skill(cx)?.clone(), self.revision(cx)?, cx)
            }
            Command::Install => self.install(Place::Project(cx.root.clone()), cx)?,
            Command::InstallGlobally => self.install(Place::User, cx)?,
            Command::Copy => {
                self.with_whole_skill(cx, |skill, cx| cx.copy(skill.urn(&cx.about.scope)))?
            }
            Command::CopyInstall => {
                let (skill, revision) = (&self.skill(cx)?.id, self.revision(cx)?);
                cx.copy(format!("skillreg install {skill}@{revision}{}", cx.about.options()));
            }
            Command::Grants => {
                cx.broadcast(Event::RevealGrants);
                cx.request(Request::Show(View::Access));
            }
            Command::MoveTo(_)
            | Command::RollBack
            | Command::MakeDefault
            | Command::Withdraw
            | Command::Approve
            | Command::Purge
            | Command::Delete => {
                let change = self.change(command, cx)?;
                lifecycle::ask(self.targets(&change, cx)?, change, cx);
            }
            _ => {}
        }
        Ok(())
    }

    fn cloned(&self, cx: &Context) -> Vec<Summary> {
        self.skills.targets(&cx.catalogue).into_iter().cloned().collect()
    }

    fn with_whole_skill(&self, cx: &mut Context, then: fn(Skill, &mut Context)) -> Result<()> {
        let id = self.skill(cx)?.id.clone();
        let fetch = |world: Arc<World>| async move { world.registry.skill(&id).await };
        match self.preview.skill() {
            Some(skill) => then(skill.clone(), cx),
            None => wait_for(cx, "Reading the skill", fetch, then),
        }
        Ok(())
    }

    fn install(&self, place: Place, cx: &mut Context) -> Result<()> {
        let mut pin = None;
        if !self.has_marks() {
            let default = self.skill(cx)?.default_revision.as_ref();
            pin = Some(self.revision(cx)?).filter(|id| Some(id) != default);
        }
        install::ask(&self.cloned(cx), pin, place, cx);
        Ok(())
    }

    fn states(&self, cx: &Context) -> Menu {
        let (title, current) = match self.skills.targets(&cx.catalogue)[..] {
            [skill] => (format!("{} is {}", change::name(skill), skill.state), Some(skill.state)),
            ref marked => (count(marked.len(), "marked skill"), None),
        };
        let bindings: Vec<_> = cx.keys.bindings(Group::Lifecycle).collect();
        let choices = bindings.iter().map(|binding| {
            let obstacle = self.check(binding.command, cx).err();
            let key = Span::styled(format!("{}  ", binding.first_key()), theme::HEADING);
            let note = match obstacle {
                _ if current.map(Command::MoveTo) == Some(binding.command) => "current",
                Some(_) => "unavailable",
                None => "",
            };
            let text = vec![key, binding.help.into()].into();
            Choice { text, note, shortcut: Some(binding.command), obstacle }
        });
        let choices: Vec<Choice> = choices.collect();
        let first = choices.iter().position(|it| it.obstacle.is_none()).unwrap_or(0);
        let commands: Vec<Command> = bindings.iter().map(|it| it.command).collect();
        Menu::new(title, choices, first, move |at, cx| cx.request(Request::Execute(commands[at])))
            .with_groups(&[Group::Menu, Group::Lifecycle, Group::Moving])
    }
}
