//! What adopting would do, or did.

use ratatui::text::Span;

use super::{Sheet, diff, findings, installs, theme};
use crate::registry::About;
use crate::text::{count, some_of};
use crate::workflow::adopt::{Difference, Plan, Planned, Way};
use crate::workflow::install::InstallRoot;

const MOST_NAMED: usize = 2000;

pub fn outcome(planned: &Planned) -> &'static str {
    if planned.way.refusal().is_some() { "left" } else { "adopted" }
}

/// One line, without the outcome.
pub fn summary(planned: &Planned, site: &InstallRoot) -> Vec<Span<'static>> {
    let fate = match &planned.way {
        Way::Upload(item) if item.skill.is_some() => "a new revision".to_owned(),
        Way::Upload(_) => "a new skill".to_owned(),
        Way::Record(holder) => format!("{}@{}", holder.id, holder.revision),
        Way::Merge => "the same as the installed one".to_owned(),
        Way::Adopted(it) if it.locked.pinned => {
            format!("{}@{}, pinned", it.locked.id, it.locked.revision)
        }
        Way::Adopted(it) => format!("{}@{}", it.locked.id, it.locked.revision),
        Way::Left(why, _) => why.message.clone(),
    };
    let folders = planned.strays.iter().filter(|it| it.content.is_some());
    let mut places: Vec<String> = folders.map(|it| site.shown(&it.path)).collect();
    places.extend(planned.origin.as_ref().map(|it| format!("from {it}")));
    let places =
        if places.is_empty() { String::new() } else { format!("  ({})", places.join(", ")) };
    let places = Span::styled(places, theme::QUIET);
    vec![format!("{}  {fate}", planned.name).into(), places]
}

pub fn line(sheet: &mut Sheet, planned: &Planned, site: &InstallRoot) {
    let style = if planned.way.refusal().is_some() { theme::CAUTION } else { theme::GOOD };
    let is_planned = matches!(planned.way, Way::Upload(_) | Way::Record(_) | Way::Merge);
    let word = if is_planned { "to adopt" } else { outcome(planned) };
    let word = Span::styled(format!("{word:10}"), style.bold());
    sheet.push_hanging(word, summary(planned, site));
}

/// What lies behind its line.
pub fn details(sheet: &mut Sheet, planned: &Planned) {
    match &planned.way {
        Way::Adopted(it) => installs::remarks(sheet, &(planned.name.clone(), Ok((**it).clone()))),
        Way::Left(why, differences) => {
            why.findings.iter().for_each(|it| findings::finding(sheet, it, None));
            for Difference { from, to, comparison } in differences {
                sheet.push_text(&format!("From {from} to {to}:"), theme::STRONG);
                match comparison {
                    Ok(comparison) => diff::render(sheet, comparison),
                    Err(error) => findings::error(sheet, error),
                }
            }
            why.hint.iter().for_each(|hint| findings::hint(sheet, hint));
            sheet.gap();
        }
        Way::Upload(_) | Way::Record(_) | Way::Merge => {}
    }
}

pub fn passed(sheet: &mut Sheet, plan: &Plan) {
    for (path, why) in &plan.passed {
        sheet.push_hanging("note: ", format!("passed over {}: {why}", plan.wish.site.shown(path)));
    }
}

pub fn how_to_follow(sheet: &mut Sheet, plan: &Plan) {
    for ((url, reference), names) in plan.upstreams() {
        let source = reference.map_or(url.to_owned(), |it| format!("{url}#{it}"));
        let source = shlex::try_quote(&source).unwrap_or_default();
        let skills = names.join(" --skill ");
        findings::hint(
            sheet,
            &format!("to follow upstream, run: skillreg import {source} --skill {skills}"),
        );
    }
}

/// The question and its consequence, for skills from the home folder.
pub fn consent(plan: &Plan, registry: &About) -> (String, String) {
    let names: Vec<&str> = plan.uploads().map(|it| &*it.name).collect();
    let question = format!(
        "Send {} from your home folder to {}?",
        count(names.len(), "skill"),
        registry.label
    );
    (question, format!("Others there can then read {}.", some_of(&names, MOST_NAMED)))
}
