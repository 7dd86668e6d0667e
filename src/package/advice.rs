//! Warnings: things that leave a package valid, and that its author would want to know.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser, Tag};

use super::front_matter::{Fields, Reading};
use super::limits;
use super::listing::FileInfo;
use super::paths;
use crate::model::{Finding, Rule};
use crate::text::{clip, count, number, size};

pub(super) const MOVE_TO_REFERENCES: &str =
    "move detail into files under references/, which agents load only when needed";

const MAX_BROKEN_LINKS: usize = 100;

/// The keys of the specification, then those that particular agents read.
const KNOWN_KEYS: [&str; 23] = [
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
    "when_to_use",
    "argument-hint",
    "model",
    "agent",
    "effort",
    "context",
    "shell",
    "disable-model-invocation",
    "user-invocable",
    "background",
    "arguments",
    "paths",
    "disallowed-tools",
    "hooks",
    "icon",
    "color",
    "version",
];

pub(super) fn on_files(files: &[FileInfo]) -> Vec<Finding> {
    let mut findings: Vec<_> =
        files.iter().filter_map(|it| paths::not_portable(&it.path)).collect();
    let bytes = files.iter().fold(0, |total, file| file.size.saturating_add(total));
    if files.len() > limits::MCP_FILES || bytes > limits::MCP_BYTES {
        let message = format!(
            "the package has {} in {}; MCP hosts need not load more than {} files or {}",
            size(bytes),
            count(files.len(), "file"),
            limits::MCP_FILES,
            size(limits::MCP_BYTES)
        );
        findings
            .push(Finding::new(Rule::OverMcpLimits, message).hint("split the skill or trim it"));
    }
    findings
}

pub(super) fn on_fields(fields: &Fields, reading: &Reading, folder: Option<&str>) -> Vec<Finding> {
    let mut findings: Vec<_> =
        fields.pairs.iter().filter_map(|(key, _)| misspelt(fields, key)).collect();
    findings.extend(cut_description(fields));
    if let (Some(front), Some(folder)) = (&reading.complete, folder)
        && front.name.as_str() != folder
    {
        let message = format!("the name is {}, but the folder is {}", front.name, clip(folder, 80));
        let hint = "rename one of them: some agents load a skill only when the two are equal";
        findings
            .push(fields.about("name", Finding::new(Rule::NameUnlikeFolder, message).hint(hint)));
    }
    findings
}

pub(super) fn is_known_key(key: &str) -> bool {
    KNOWN_KEYS.contains(&key)
}

/// The known key that `key` is a slip of.
pub(super) fn meant_key(fields: &Fields, key: &str) -> Option<&'static str> {
    if is_known_key(key) || key.len() > 32 {
        return None;
    }
    let plain = |key: &str| key.to_lowercase().replace(['-', '_', ' '], "");
    let written = plain(key);
    let is_slip_of = |known: &&str| {
        // Short words one letter apart, such as `mode` and `model`, are usually both meant.
        let is_needed = *known == "name" && fields.pairs.iter().all(|(key, _)| key != known);
        strsim::osa_distance(&written, &plain(known)) <= usize::from(known.len() > 5 || is_needed)
    };
    KNOWN_KEYS.into_iter().find(is_slip_of)
}

fn misspelt(fields: &Fields, key: &str) -> Option<Finding> {
    let meant = meant_key(fields, key)?;
    let finding = Finding::new(Rule::KeyMisspelt, format!("agents ignore the key `{key}`"));
    Some(finding.hint(format!("did you mean `{meant}`?")).at(fields.source, fields.locate(key).0))
}

pub(super) fn cut_description(fields: &Fields) -> Option<Finding> {
    let (key, _) = fields.locate("description");
    let after_key = fields.source[key.end..].strip_prefix(':')?;
    let value = after_key.trim_start();
    let mut lines = after_key.split_inclusive('\n');
    let first = lines.next()?.len();
    let length = first + lines.take_while(|it| it.starts_with(' ')).map(str::len).sum::<usize>();
    if value.starts_with(['"', '\'', '|', '>', '#']) {
        return None;
    }
    let written = &after_key[..length];
    let is_mid_line = |at: &usize| !written[..*at].trim_end_matches(' ').ends_with('\n');
    let at = key.end + 2 + written.match_indices(" #").map(|(at, _)| at).find(is_mid_line)?;
    let finding =
        Finding::new(Rule::DescriptionCut, "` #` starts a comment, so the description ends here");
    Some(finding.hint("put the description in double quotes").at(fields.source, at..usize::MAX))
}

/// `body` is the end of `text`.
pub(super) fn on_body(text: &str, body: &str, files: &[FileInfo]) -> Vec<Finding> {
    let start = text.len() - body.len();
    let mut findings = broken_links(text, start, files);
    let lines = body.trim().lines().count();
    if lines > limits::ADVISED_BODY_LINES {
        let (lines, advised) = (number(lines as u64), limits::ADVISED_BODY_LINES);
        let message = format!("the body has {lines} lines, and at most {advised} are advised");
        findings.push(Finding::new(Rule::BodyManyLines, message).hint(MOVE_TO_REFERENCES));
    }
    findings
}

fn broken_links(text: &str, start: usize, files: &[FileInfo]) -> Vec<Finding> {
    let body = &text[start..];
    let is_missing = |path: &String| {
        let from = files.partition_point(|file| file.path < *path);
        let mut below = files[from..].iter().map_while(|file| file.path.strip_prefix(path));
        !below.any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    // Most bodies link to nothing in the package, and parsing them would be most of the work.
    let may_link = memchr::memchr_iter(b']', body.as_bytes()).any(|at| {
        let after = &body[at + 1..];
        after.starts_with(['(', ':'])
            && !after[1..].starts_with('#')
            && !after[1..].starts_with("https://")
    });
    if !may_link || body.len() > 4 * limits::BODY {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let links = Parser::new(body).into_offset_iter().filter_map(|(event, span)| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            return None;
        };
        let path = local_path(&dest_url).filter(is_missing).filter(|it| seen.insert(it.clone()))?;
        let message =
            format!("the link leads to {}, which is not in the package", clip(&path, 120));
        let finding =
            Finding::new(Rule::LinkBroken, message).hint("add the file, or mend the link");
        Some(finding.at(text, start + span.start..start + span.end))
    });
    links.take(MAX_BROKEN_LINKS).collect()
}

/// The file that a link means, unless it is an address, an anchor or a placeholder.
fn local_path(link: &str) -> Option<String> {
    let link = link.split(['#', '?']).next()?;
    if link.starts_with(['/', '~'])
        || link.contains([':', '@', '{', '$', '<'])
        || !link.contains(['.', '/'])
    {
        return None;
    }
    let link = percent_encoding::percent_decode_str(link).decode_utf8_lossy();
    let mut parts = Vec::new();
    for part in link.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    Some(parts.join("/")).filter(|path| !path.trim_matches('.').is_empty())
}
