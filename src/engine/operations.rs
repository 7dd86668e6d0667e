//! Runs requests as operations. One that was acknowledged always ends, in this process or another.

use std::pin::pin;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::Engine;
use super::change::{Changer, Payload};
use super::store::Write;
use super::store::operations::{self, Pending};
use crate::blocking;
use crate::model::{Code, Error, Etag, Operation, OperationId, Outcome, Result, Scope};
use crate::registry::{Change, Request};

/// An upload that has brought down this many processes is given up.
const MAX_ATTEMPTS: i64 = 3;

impl Engine {
    pub(super) async fn submit(
        &self,
        scope: &Scope,
        actor: &str,
        request: Request,
    ) -> Result<Operation> {
        let Request { skill, change, if_match, request_id } = request;
        let mut operation = Operation {
            id: OperationId::random(),
            verb: change.verb(),
            skill,
            actor: actor.to_owned(),
            create_time: self.now(),
            end_time: None,
            result: None,
        };
        let (mut payload, mut still_validating) = (None, None);
        if let Change::Upload(upload) = &change {
            let archive = upload.archive.clone();
            let mut validation = blocking(move || Payload::validate(archive)).boxed();
            match tokio::time::timeout(self.timing.patience, pin!(&mut validation)).await {
                Ok(validated) => payload = Some(validated),
                Err(_) => still_validating = Some((validation, upload.clone())),
            }
        }

        let mut write = self.store.write().await?;
        if let Some(id) = &request_id
            && let Some(first) = operations::for_request(write.db(), scope, id).await?
        {
            return Ok(first);
        }
        if still_validating.is_none() {
            let result = match payload.transpose() {
                Ok(payload) => Ok(self
                    .change(&mut write, scope, &operation, &change, payload, if_match)
                    .await?),
                Err(invalid) => Err(invalid),
            };
            self.end(&mut operation, result);
        }
        operations::insert(&mut write, scope, &operation, request_id.as_ref()).await?;
        let Some((validation, upload)) = still_validating else {
            return write.commit().await.map(|()| operation);
        };

        let pending =
            Pending { scope: scope.clone(), operation: operation.clone(), upload, if_match };
        operations::park(write.db(), &pending, self.lease_end()).await?;
        write.commit().await?;
        let engine = self.clone();
        // Should this fail, the lease runs out and the upload is tried again.
        tokio::spawn(async move { engine.finish(pending, validation.await).await });
        Ok(operation)
    }

    /// Finishes the uploads of processes that died.
    pub(super) async fn take_up_abandoned(&self) -> Result<()> {
        loop {
            let abandoned =
                operations::abandoned(&mut *self.store.read().await?, self.now()).await?;
            let Some(id) = abandoned else { return Ok(()) };
            let mut write = self.store.write().await?;
            let claimed = operations::claim(write.db(), &id, self.now(), self.lease_end()).await?;
            write.commit().await?;
            let Some((pending, attempts)) = claimed else { continue };
            let archive = pending.upload.archive.clone();
            let payload = match attempts {
                ..=MAX_ATTEMPTS => blocking(move || Payload::validate(archive)).await,
                _ => Err(Error::new(Code::Internal, "the upload was interrupted again and again")
                    .with_hint("upload it again")),
            };
            self.finish(pending, payload).await?;
        }
    }

    async fn finish(&self, pending: Pending, payload: Result<Payload>) -> Result<()> {
        let Pending { scope, mut operation, upload, if_match } = pending;
        let mut write = self.store.write().await?;
        let result = match payload {
            Ok(payload) => {
                let change = Change::Upload(upload);
                self.change(&mut write, &scope, &operation, &change, Some(payload), if_match).await
            }
            Err(invalid) => Err(invalid),
        };
        match &result {
            Err(error) if error.code == Code::Unavailable => return result.map(drop),
            Err(_) => {
                // Undo whatever the change had written before it was refused.
                drop(write);
                write = self.store.write().await?;
            }
            Ok(_) => {}
        }
        if !operations::unpark(write.db(), &operation.id).await? {
            // Another process finished it first.
            return Ok(());
        }
        self.end(&mut operation, result);
        operations::finish(write.db(), &operation).await?;
        write.commit().await
    }

    async fn change(
        &self,
        write: &mut Write<'_>,
        scope: &Scope,
        operation: &Operation,
        change: &Change,
        payload: Option<Payload>,
        if_match: Option<Etag>,
    ) -> Result<Outcome> {
        let Operation { skill: id, actor, .. } = operation;
        Changer { write, scope, id, actor, now: self.now() }
            .apply(change, payload.as_ref(), if_match)
            .await
    }

    fn end(&self, operation: &mut Operation, result: Result<Outcome>) {
        (operation.end_time, operation.result) = (Some(self.now()), Some(result));
    }

    fn lease_end(&self) -> Timestamp {
        self.now().checked_add(self.timing.lease).unwrap_or(Timestamp::MAX)
    }
}
