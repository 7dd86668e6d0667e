//! The skills on this machine, kept up to date by surveys of whatever has changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use crate::blocking;
use crate::tui::context::{Context, Request};
use crate::tui::events::Effect;
use crate::tui::tasks::Pending;
use crate::workflow::workspace::{Local, Survey, survey};

struct RunningSurvey {
    number: u64,
    batches: Receiver<Survey>,
    /// It ends with the paths that it has covered.
    end: Pending<Vec<PathBuf>>,
}

/// A skill, and the number of the survey that last saw it.
pub struct Seen {
    pub local: Local,
    pub survey: u64,
}

#[derive(Default)]
pub struct Folders {
    skills: BTreeMap<PathBuf, Seen>,
    surveys: u64,
    running: Vec<RunningSurvey>,
    changed: BTreeSet<PathBuf>,
    /// The next survey covers everything, the agents' folders too, since there may be new ones.
    wants_all: bool,
}

impl Folders {
    pub fn get(&self, path: &Path) -> Option<&Seen> {
        self.skills.get(path)
    }

    pub fn all(&self) -> impl Iterator<Item = &Local> {
        self.skills.values().map(|seen| &seen.local)
    }

    pub fn is_first_survey_running(&self) -> bool {
        self.surveys == 0 || self.running.iter().any(|survey| survey.number == 1)
    }

    pub fn surveys(&self) -> u64 {
        self.surveys
    }

    pub fn is_surveying(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn look_at_all(&mut self) {
        self.wants_all = true;
    }

    pub fn look_at(&mut self, path: &Path) {
        // Until the view has been opened, it knows nothing to correct.
        if self.surveys == 0 {
            return;
        }
        let skill = path.ancestors().find(|it| self.skills.contains_key(*it));
        // A new SKILL.md makes a skill of its folder.
        let is_marker = path.file_name().is_some_and(|it| it.eq_ignore_ascii_case("SKILL.md"));
        let new = if is_marker { path.parent() } else { None };
        self.changed.insert(skill.or(new).unwrap_or(path).to_owned());
    }

    /// It says whether the skills have changed.
    pub fn update(&mut self, cx: &mut Context) -> bool {
        let mut has_changed = false;
        for mut survey in std::mem::take(&mut self.running) {
            // Its end is looked for first, so that no batch can come after it unseen.
            let end = survey.end.take();
            for batch in survey.batches.try_iter() {
                has_changed |= !batch.skills.is_empty();
                self.take(batch, survey.number, cx);
            }
            has_changed |= end.is_some();
            match end {
                Some(Ok(covered)) => self.forget_unseen(&covered, survey.number),
                Some(Err(error)) => cx.show_errors("Not all was read", vec![error]),
                None => self.running.push(survey),
            }
        }
        let is_due = self.surveys == 0 || self.wants_all || !self.changed.is_empty();
        // The first survey may take long, and one more can run beside it.
        if is_due && self.running.iter().all(|survey| survey.number == 1) {
            self.start(cx);
        }
        has_changed
    }

    fn take(&mut self, Survey { skills, folders }: Survey, survey: u64, cx: &mut Context) {
        for local in skills {
            if self.skills.get(&local.path).is_none_or(|seen| seen.survey <= survey) {
                self.skills.insert(local.path.clone(), Seen { local, survey });
            }
        }
        cx.request(Request::Effect(Effect::Watch(folders)));
    }

    /// What was under `covered` and has not been seen again is gone.
    fn forget_unseen(&mut self, covered: &[PathBuf], survey: u64) {
        let covered: HashSet<&Path> = covered.iter().map(PathBuf::as_path).collect();
        self.skills.retain(|path, seen| {
            seen.survey >= survey || !path.ancestors().any(|it| covered.contains(it))
        });
    }

    fn start(&mut self, cx: &mut Context) {
        self.surveys += 1;
        let changed = std::mem::take(&mut self.changed);
        let is_whole = std::mem::take(&mut self.wants_all) || self.surveys == 1;
        let within = if is_whole { None } else { Some(changed) };
        let (root, bell) = (cx.root.clone(), cx.tasks.bell.clone());
        let (sender, batches) = channel();
        let report = move |batch| {
            let _ = sender.send(batch);
            bell.ring();
        };
        let end = cx.tasks.spawn(|world| async move {
            let look = move || {
                survey(
                    &root,
                    world.home.as_deref(),
                    world.registry.about(),
                    within.as_ref(),
                    report,
                )
            };
            Ok(blocking(look).await)
        });
        self.running.push(RunningSurvey { number: self.surveys, batches, end });
    }
}
