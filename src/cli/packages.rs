//! The commands that need no registry: `validate` and `pack`.

use std::path::{Path, PathBuf};

use ratatui::text::Span;
use rayon::prelude::*;
use serde_json::json;

use super::args::{Service, Validate};
use super::output::Output;
use super::{Done, Failure, json};
use crate::model::{Digest, Error, Severity};
use crate::package::{Limits, Report, Validator, discover};
use crate::present::{Sheet, describe, findings, theme};
use crate::text::{count, number};

struct Verdict {
    path: PathBuf,
    valid: bool,
    report: Report,
}

pub fn validate(Validate { paths, strict, service }: Validate, out: &Output) -> Done {
    let validator = Validator::new(match service {
        Some(Service::AgentRegistry) => Limits::AGENT_REGISTRY,
        Some(Service::SkillRegistry) | None => Limits::STANDARD,
    });
    let packages: Vec<PathBuf> = paths.iter().flat_map(|path| discover(path)).collect();
    let progress = out.progress("Validating", packages.len());
    let judge = |path: PathBuf| {
        let mut report = validator.path(&path);
        progress.inc(1);
        // Letting go of the package frees its archive.
        let valid =
            report.package.take().is_some() && !(strict && report.count(Severity::Warning) > 0);
        Verdict { path, valid, report }
    };
    let verdicts: Vec<Verdict> = packages.into_par_iter().map(judge).collect();
    progress.finish_and_clear();
    out.one(
        || verdicts.iter().map(|it| json::report(&it.path, it.valid, &it.report)).collect(),
        |sheet| {
            verdicts.iter().for_each(|verdict| describe_verdict(sheet, verdict));
            if verdicts.len() > 1 {
                summarise(sheet, &verdicts);
            }
        },
    )?;
    if verdicts.iter().all(|verdict| verdict.valid) { Ok(()) } else { Err(Failure::Reported) }
}

pub fn describe_findings(sheet: &mut Sheet, path: &Path, report: &Report) {
    report.findings.iter().for_each(|finding| findings::finding(sheet, finding, Some(path)));
}

fn describe_verdict(sheet: &mut Sheet, Verdict { path, valid, report }: &Verdict) {
    describe_findings(sheet, path, report);
    let (word, style) = if *valid { ("valid   ", theme::GOOD) } else { ("invalid ", theme::BAD) };
    let mut facts = vec![findings::tally(&report.findings)];
    if *valid {
        facts.extend([count(report.files.len(), "file"), describe::tokens_by_part(report.tokens)]);
    }
    facts.retain(|fact| !fact.is_empty());
    let facts = Span::styled(format!(" ({})", facts.join(", ")), theme::QUIET);
    sheet
        .push_hanging(Span::styled(word, style.bold()), vec![path.to_string_lossy().into(), facts]);
}

fn summarise(sheet: &mut Sheet, verdicts: &[Verdict]) {
    let valid = verdicts.iter().filter(|verdict| verdict.valid).count();
    let tally = findings::tally(verdicts.iter().flat_map(|verdict| &verdict.report.findings));
    let summary =
        format!("{} of {} valid; {tally}", number(valid as u64), count(verdicts.len(), "skill"));
    sheet.gap();
    sheet.push(Span::styled(summary.trim_end_matches("; "), theme::STRONG));
}

pub fn pack(path: &Path, output: &Path, out: &Output) -> Done {
    let skills = discover(path);
    let [path] = &skills[..] else {
        let message = format!(
            "{} holds {}, and an archive holds one",
            path.display(),
            count(skills.len(), "skill")
        );
        return Err(Error::invalid(message)
            .with_hint(format!("give one, such as {}", skills[0].display()))
            .into());
    };
    let inside = |folder: PathBuf| {
        let parent = std::path::absolute(output).ok()?.parent()?.canonicalize().ok()?;
        Some(
            parent
                .strip_prefix(folder)
                .ok()?
                .join(output.file_name()?)
                .to_string_lossy()
                .replace('\\', "/"),
        )
    };
    let progress = out.progress("Packing", 1);
    let own_output = path.canonicalize().ok().and_then(inside);
    let report = Validator::default().leaving_out(own_output).path(path);
    let archive =
        report.package.as_ref().map(|package| Ok::<_, Error>((package, package.archive()?)));
    progress.finish_and_clear();
    out.say(|sheet| describe_findings(sheet, path, &report));
    let Some((package, archive)) = archive.transpose()? else {
        if out.json {
            out.print_json(&json::report(path, false, &report))?;
        }
        return Err(Failure::Reported);
    };
    let facts = json!({
        "output": output.to_string_lossy(),
        "sha256": Digest::of(&archive),
        "sizeBytes": archive.len(),
        "contentDigest": package.content_digest(),
    });
    let summary = format!("{}, {}", package.front_matter().name, count(report.files.len(), "file"));
    Ok(out.archive(
        output,
        &archive,
        json::with(json::report(path, true, &report), facts),
        &summary,
    )?)
}
