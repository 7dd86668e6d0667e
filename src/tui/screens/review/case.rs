//! What a reviewer is shown of one revision.

use std::sync::Arc;

use ratatui::text::Span;

use crate::blocking;
use crate::model::{Caution, Etag, Result, Revision};
use crate::package::{Comparison, compare};
use crate::present::{Sheet, describe, diff, theme};
use crate::registry::{Proposal, Registry};
use crate::workflow::{inspect, released_default};

pub struct Case {
    pub sheet: Arc<Sheet>,
    /// That of the skill, as it was compared.
    pub etag: Etag,
    /// Serving it would go back on an earlier decision, so one key is not enough.
    pub is_a_reversal: bool,
}

pub async fn prepare(
    registry: &dyn Registry,
    Proposal { skill, revision }: Proposal,
    width: usize,
) -> Result<Case> {
    let (skill, new) =
        tokio::try_join!(registry.skill(&skill), inspect(registry, &skill, &revision.id))?;
    let base = released_default(registry, &skill, &revision.id).await?;
    let old = match &base {
        Some(base) => Some(inspect(registry, &skill.id, &base.id).await?),
        None => None,
    };
    blocking(move || {
        let mut sheet = Sheet::new(width);
        let cautions = skill.cautions(&revision, base.as_ref());
        compose(&mut sheet, &revision, &cautions, base.as_ref(), &compare(old.as_ref(), &new)?);
        let is_a_reversal = cautions.iter().any(|it| it.is_a_reversal);
        Ok(Case { sheet: sheet.into(), etag: skill.etag, is_a_reversal })
    })
    .await
}

fn compose(
    sheet: &mut Sheet,
    revision: &Revision,
    cautions: &[Caution],
    base: Option<&Revision>,
    comparison: &Comparison,
) {
    sheet
        .push_text(&describe::time_and_actor(revision.create_time, &revision.author), theme::QUIET);
    if let Some(origin) = &revision.origin {
        sheet.push_text(&format!("From {origin}"), theme::QUIET);
    }
    for caution in cautions {
        sheet.push_hanging(Span::styled("! ", theme::CAUTION.bold()), caution.text.as_str());
    }
    match base {
        Some(base) => sheet.heading(&format!("From {}, the default", base.id)),
        None => sheet.heading("All of it is new"),
    }
    diff::render(sheet, comparison);
}
