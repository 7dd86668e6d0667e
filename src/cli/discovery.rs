//! `grep`, `similar` and `triggers`.

use std::time::Duration;

use ratatui::text::{Line, Span};
use serde_json::json;

use super::output::Output;
use super::search::{explain_method, filter_of};
use super::{Done, Failure, args};
use crate::model::Error;
use crate::package::{Needle, Prompt, Prompts};
use crate::present::{Sheet, describe, search, theme};
use crate::registry::{FoundLine, Grep, Neighbour, Registry, Standing};
use crate::text::{clip, one_line};
use crate::workflow::{self, drafts};

const GREP_PATIENCE: Duration = Duration::from_secs(30);

/// It ends with 1 if there is no such line, and with 3 if it could not look everywhere and found none.
pub async fn grep(registry: &dyn Registry, args: args::Grep, out: &Output) -> Done {
    let filter = filter_of(args.conditions, registry)?;
    let grep =
        Grep { text: args.pattern, ignores_case: args.ignore_case, filter, limit: args.limit };
    grep.check().map_err(Failure::Usage)?;
    let progress = out.progress("Searching", 1);
    let found = workflow::grep::grep(registry, &grep, GREP_PATIENCE).await?;
    progress.finish_and_clear();
    let needle = Needle::new(&grep.text, grep.ignores_case)?;
    let row = |sheet: &mut Sheet, FoundLine { skill, file, line, text, .. }: &FoundLine| {
        let place = Span::styled(format!(":{file}:{line}: "), theme::QUIET);
        let mut row = Line::from(vec![Span::styled(skill.to_string(), theme::ACCENT), place]);
        row.extend(search::with_text_marked(text, &needle));
        sheet.push_unbroken(row);
    };
    out.one(|| json!(found.lines), |sheet| found.lines.iter().for_each(|it| row(sheet, it)))?;
    search::omissions(&found).iter().for_each(|it| out.warn(it));
    match found.lines.is_empty() {
        false => Ok(()),
        true if found.next.is_some() || !found.skipped.is_empty() => Err(Failure::Unable),
        true => {
            out.say(|sheet| sheet.push("No file has that text."));
            Err(Failure::Reported)
        }
    }
}

pub async fn similar(registry: &dyn Registry, skill: String, out: &Output) -> Done {
    let discovery = registry.discovery()?;
    let (draft, _) = drafts::open(registry, skill).await?;
    let progress = out.progress("Comparing", 1);
    let found = discovery.similar(&draft).await?;
    progress.finish_and_clear();
    let header = ["ID", "STATE", "LIKENESS", "TEXT", "WORDS", "DESCRIPTION"];
    Ok(out.many(
        &found,
        |it| json!(it),
        header,
        |it: &Neighbour| {
            [
                it.id.as_str().into(),
                describe::state(it.state),
                search::likeness(it),
                format!("{}%", it.text_percent).into(),
                format!("{}%", it.description_percent).into(),
                one_line(&it.description).into(),
            ]
        },
    )?)
}

pub async fn triggers(
    registry: &dyn Registry,
    skill: String,
    given: Vec<String>,
    out: &Output,
) -> Done {
    registry.discovery()?;
    let (draft, contents) = drafts::open(registry, skill).await?;
    let Prompts { all, unread } = match given.is_empty() {
        true => drafts::prompts_in(&draft.name, &contents),
        false => Prompts {
            all: given.iter().map(|it| Prompt::new(it, true)).collect(),
            ..Prompts::default()
        },
    };
    unread.iter().for_each(|it| out.warn(it));
    if all.is_empty() {
        let error = Error::invalid(format!("{} has no evals file with prompts", draft.name));
        return Err(error.with_hint("give prompts after the path, each in quotes").into());
    }
    let progress = out.progress("Ranking", 1);
    let ranks = drafts::rank(registry, &draft, &all).await?;
    progress.finish_and_clear();
    let as_json = || {
        let one = |(prompt, standing): &(Prompt, Standing)| {
            json!({
                "prompt": prompt.text,
                "shouldTrigger": prompt.should_trigger,
                "rank": standing.rank,
                "outrankedBy": standing.above,
            })
        };
        ranks.all.iter().map(one).collect()
    };
    out.one(as_json, |sheet| {
        for (prompt, standing) in &ranks.all {
            let rank = search::rank(prompt, standing);
            let lead = Span::styled(format!("{:>3}  ", rank.content), rank.style);
            sheet.push_hanging(lead, clip(&search::prompt(prompt), 200));
            if let Some(above) = search::outranked(standing).filter(|_| prompt.should_trigger) {
                sheet.push_hanging("     ", Span::styled(above, theme::QUIET));
            }
        }
    })?;
    out.say(|sheet| {
        sheet.push(search::tally(&ranks));
        sheet.push(Span::styled(search::ONLY_RANKING, theme::QUIET));
    });
    explain_method(&ranks.method, registry, out);
    Ok(())
}
