//! Fetches the revisions that the workspace's skills are compared with.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};

use crate::model::{Etag, Result, SkillId};
use crate::tui::catalogue::Catalogue;
use crate::tui::context::Context;
use crate::tui::tasks::{Pending, Retries};
use crate::workflow::workspace::{Content, Counterpart, Local, SyncStatus, standing};

const AT_ONCE: usize = 256;
const IN_FLIGHT: usize = 4;

struct Fetched {
    etag: Etag,
    /// Newest first.
    revisions: Vec<Content>,
}

#[derive(Default)]
pub struct Statuses {
    known: HashMap<SkillId, Fetched>,
    fetching: Pending<Vec<(SkillId, Result<Fetched>)>>,
    /// Present after a failure. Nothing more is fetched until the registry has answered again.
    failed_at: Option<Retries>,
}

impl Statuses {
    pub fn of(&self, local: &Local, catalogue: &Catalogue) -> Vec<SyncStatus> {
        standing(local, self.counterpart(local, catalogue).unwrap_or(Counterpart::Unknown))
    }

    fn counterpart<'a>(
        &'a self,
        local: &Local,
        catalogue: &'a Catalogue,
    ) -> Option<Counterpart<'a>> {
        let id = local.counterpart_id()?;
        let Some(skill) = catalogue.get(id) else {
            return catalogue.is_complete.then_some(Counterpart::Absent);
        };
        let fetched = self.known.get(id).filter(|it| it.etag == skill.etag)?;
        Some(Counterpart::Skill(skill, &fetched.revisions))
    }

    /// It says whether the statuses should be looked at again.
    pub fn receive(&mut self, cx: &Context) -> bool {
        let Some(fetched) = self.fetching.take() else {
            return self.failed_at.take_if(|then| *then != cx.tasks.retries).is_some();
        };
        for (id, result) in fetched.unwrap_or_default() {
            match result {
                Ok(fetched) => drop(self.known.insert(id, fetched)),
                Err(_) => self.failed_at = Some(cx.tasks.retries),
            }
        }
        true
    }

    pub fn fetch_missing<'a>(&mut self, skills: impl Iterator<Item = &'a Local>, cx: &mut Context) {
        if self.fetching.is_running() || self.failed_at.is_some() {
            return;
        }
        let listed = skills.filter_map(|local| cx.catalogue.get(local.counterpart_id()?));
        let missing =
            listed.filter(|it| self.known.get(&it.id).is_none_or(|known| known.etag != it.etag));
        let wanted: Vec<_> = missing.take(AT_ONCE).map(|it| (it.id.clone(), it.etag)).collect();
        if wanted.is_empty() {
            return;
        }
        self.fetching = cx.tasks.spawn(|world| async move {
            let registry = &*world.registry;
            let fetch = |(id, etag): (SkillId, Etag)| async move {
                let all = registry.all_revisions(&id).await;
                (
                    id,
                    all.map(|all| Fetched {
                        etag,
                        revisions: all.into_iter().map(Content::of).collect(),
                    }),
                )
            };
            Ok(stream::iter(wanted).map(fetch).buffer_unordered(IN_FLIGHT).boxed().collect().await)
        });
    }
}
