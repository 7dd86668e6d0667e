//! Looking for text in the skills' files, over as many calls as the time allows.

use std::time::{Duration, Instant};

use crate::model::Result;
use crate::registry::{Grep, Grepped, Registry};

/// No further call is made after `patience`. The answer then has a `next`.
pub async fn grep(registry: &dyn Registry, grep: &Grep, patience: Duration) -> Result<Grepped> {
    grep.check()?;
    let (discovery, start) = (registry.discovery()?, Instant::now());
    let mut all = discovery.grep(grep, None).await?;
    while start.elapsed() < patience
        && all.lines.len() < grep.limit
        && let Some(after) = all.next.take()
    {
        let rest = Grep { limit: grep.limit - all.lines.len(), ..grep.clone() };
        all.go_on_with(discovery.grep(&rest, Some(&after)).await?);
    }
    Ok(all)
}
