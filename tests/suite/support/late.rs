//! A registry whose replies can be held back, and then delivered in the opposite order.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use skillreg::model::*;
use skillreg::registry::*;
use tokio::sync::oneshot;

pub struct Late {
    inner: SharedRegistry,
    /// Present while replies are held. Each has been worked out, and so may be stale when it comes.
    held: Mutex<Option<Vec<oneshot::Sender<()>>>>,
}

impl Late {
    pub fn new(inner: SharedRegistry) -> Arc<Self> {
        Arc::new(Self { inner, held: Mutex::default() })
    }

    pub fn hold(&self) {
        *self.held.lock().unwrap() = Some(Vec::new());
    }

    pub fn held(&self) -> Option<usize> {
        self.held.lock().unwrap().as_ref().map(Vec::len)
    }

    /// Holds no more, and gives those that were held, the last first.
    pub fn stop_holding(&self) -> impl Iterator<Item = oneshot::Sender<()>> + use<> {
        self.held.lock().unwrap().take().unwrap_or_default().into_iter().rev()
    }

    async fn late<T>(&self, reply: impl Future<Output = T>) -> T {
        let reply = reply.await;
        let (sender, released) = oneshot::channel();
        match &mut *self.held.lock().unwrap() {
            Some(held) => held.push(sender),
            None => drop(sender),
        }
        let _ = released.await;
        reply
    }
}

macro_rules! delayed {
    ($(fn $name:ident($($arguments:tt)*) -> $reply:ty = ($($argument:ident),*);)+) => {
        #[async_trait]
        impl Registry for Late {
            fn about(&self) -> &About {
                self.inner.about()
            }

            fn agents(&self) -> Result<&dyn Agents> {
                self.inner.agents()
            }

            fn access(&self) -> Result<&dyn Access> {
                self.inner.access()
            }

            fn discovery(&self) -> Result<&dyn Discovery> {
                Ok(self)
            }

            fn governance(&self) -> Result<&dyn Governance> {
                self.inner.governance().map(|_| self as _)
            }

            $(async fn $name(&self, $($arguments)*) -> Result<$reply> {
                self.late(self.inner.$name($($argument),*)).await
            })+
        }
    };
}

delayed! {
    fn publishers() -> Vec<Publisher> = ();
    fn skills(filter: &Filter, paging: &Paging) -> Page<Skill> = (filter, paging);
    fn summaries(paging: &Paging) -> Page<Summary> = (paging);
    fn skill(id: &SkillId) -> Skill = (id);
    fn revisions(skill: &SkillId, paging: &Paging) -> Page<Revision> = (skill, paging);
    fn revision(skill: &SkillId, id: &RevisionId) -> Revision = (skill, id);
    fn download(skill: &SkillId, revision: Option<&RevisionId>, purpose: Purpose) -> Download = (skill, revision, purpose);
    fn submit(request: Request) -> Operation = (request);
    fn rehearse(skill: &SkillId, upload: Upload) -> Outcome = (skill, upload);
    fn operation(id: &OperationId) -> Operation = (id);
    fn operations(paging: &Paging) -> Page<Operation> = (paging);
    fn history(skill: Option<&SkillId>, paging: &Paging) -> Page<HistoryEntry> = (skill, paging);
    fn changes(after: Option<i64>) -> Changes = (after);
    fn may_write() -> bool = ();
    fn search(query: &Query, paging: &Paging) -> Found = (query, paging);
}

#[async_trait]
impl Discovery for Late {
    async fn grep(&self, grep: &Grep, after: Option<&SkillId>) -> Result<Grepped> {
        self.late(self.inner.discovery()?.grep(grep, after)).await
    }

    async fn similar(&self, draft: &Draft) -> Result<Vec<Neighbour>> {
        self.late(self.inner.discovery()?.similar(draft)).await
    }

    async fn standings(&self, draft: &Draft, prompts: &[String]) -> Result<Standings> {
        self.late(self.inner.discovery()?.standings(draft, prompts)).await
    }
}

macro_rules! delayed_governance {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $reply:ty;)+) => {
        #[async_trait]
        impl Governance for Late {
            $(async fn $name(&self, $($argument: $kind),*) -> Result<$reply> {
                self.late(self.inner.governance()?.$name($($argument),*)).await
            })+
        }
    };
}

delayed_governance! {
    fn waiting(paging: &Paging) -> Page<Proposal>;
    fn requires_review() -> bool;
    fn require_review(is_required: bool) -> ();
    fn sources(paging: &Paging) -> Page<Source>;
    fn put_source(source: Source) -> ();
    fn remove_source(id: &Digest) -> ();
    fn bin(paging: &Paging) -> Page<Binned>;
    fn usage(skill: Option<&SkillId>, paging: &Paging) -> Page<Usage>;
    fn usage_totals(paging: &Paging) -> Page<UsageTotal>;
}
