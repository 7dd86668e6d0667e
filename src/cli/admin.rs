//! `admin`: the commands that need the registry's own data.

use std::sync::Arc;

use super::args::Admin;
use super::output::Output;
use super::{Done, publish, search};
use crate::connect::Connection;
use crate::engine::Options;
use crate::model::Provenance;

pub async fn admin(command: Admin, connection: &Connection, out: &Output) -> Done {
    let (engine, session) = connection.embedded(Options::default()).await?;
    let done = match command {
        Admin::Import { paths, publisher, namespace, allow_findings } => {
            publish::import(
                Arc::new(session),
                &paths,
                Provenance { publisher, namespace },
                allow_findings,
                out,
            )
            .await
        }
        Admin::Reindex => search::reindex(&engine, out).await,
    };
    engine.close().await;
    done
}
