//! A SKILL.md as it is read and judged: its encoding, its front matter and its body.

use std::borrow::Cow;
use std::io::Read;

use bytes::Bytes;

use super::audience::{self, Audience};
use super::front_matter::{self, Fields, Reading};
use super::limits::{self, count_over};
use super::listing::{Entry, FileInfo, Origin, Source};
use super::scan::{self, Scanner};
use super::skill_md::{SKILL_MD, is_fence, split_front_matter, unify_line_ends};
use super::{advice, repair};
use crate::model::{Finding, FrontMatter, Rule};
use crate::text::{masked, number, size};

/// An estimate of what a skill costs in an agent's context.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Always loaded.
    pub description: usize,
    /// Loaded when the skill is used.
    pub body: usize,
}

impl Tokens {
    /// Those of a SKILL.md, without validating it.
    pub fn of(text: &str) -> Self {
        let (front, body) = split_front_matter(text).unwrap_or_default();
        Self::of_parts(&front_matter::field_text(front, "description"), body)
    }

    fn of_parts(description: &str, body: &str) -> Self {
        Self {
            description: estimate_tokens(description.trim()),
            body: estimate_tokens(body.trim()),
        }
    }
}

/// What an agent reads of a SKILL.md to list it.
#[derive(Clone, Debug, Default)]
pub struct Brief {
    pub name: String,
    pub description: String,
    /// Only a person can call it, so Claude Code does not list it.
    pub is_for_people: bool,
}

impl Brief {
    /// Without validating it.
    pub fn of(file: impl Read) -> Option<Self> {
        let mut start = Vec::with_capacity(8 << 10);
        file.take(4 * limits::FRONT_MATTER_BYTES as u64).read_to_end(&mut start).ok()?;
        let text = encoding_rs::UTF_8.decode(&start).0;
        let text = unify_line_ends(&text);
        let fields = Fields::parse(split_front_matter(&text)?.0).ok()?;
        Some(Self::of_fields(&fields))
    }

    fn of_fields(fields: &Fields) -> Self {
        let field = |key| fields.text_of(key).trim().to_owned();
        let is_for_people = field("disable-model-invocation") == "true";
        Self { name: field("name"), description: field("description"), is_for_people }
    }
}

/// Four ASCII characters make about one token, and so does each other character.
fn estimate_tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(4) + text.chars().count() - ascii
}

/// A SKILL.md, as far as it could be read.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// With `\n` for every kind of line end, and with secrets masked.
    pub text: String,
    /// As written, even if that breaks a rule.
    pub name: Option<String>,
    pub description: Option<String>,
    pub front_matter: Option<FrontMatter>,
    pub brief: Brief,
    pub tokens: Tokens,
}

/// What a SKILL.md is judged with.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting<'a> {
    pub files: &'a [FileInfo],
    pub folder_name: Option<&'a str>,
    pub audience: Audience,
    /// Its front matter stays as it is.
    pub is_stored: bool,
}

/// The name that a SKILL.md gives, without validating it.
pub(super) fn name_in(file: impl Read) -> Option<String> {
    Some(Brief::of(file)?.name).filter(|name| !name.is_empty())
}

impl Document {
    /// Reads and checks SKILL.md. If it needs repair, `entry` gets the repaired bytes.
    pub(super) fn load(
        source: &mut Source,
        entry: &mut Entry,
        setting: Setting,
    ) -> std::io::Result<(Self, Vec<Finding>)> {
        let bytes = source.read(entry, limits::SKILL_MD_BYTES + 1)?;
        let mut findings = Vec::new();
        let document = match decode(&bytes) {
            Ok(mut text) => {
                if text.as_bytes() != bytes {
                    let message = "it had a byte order mark, and became plain UTF-8";
                    findings.push(Finding::new(Rule::Repaired, message));
                }
                if !setting.is_stored
                    && let Some((repaired, notes)) = repair::repaired(&text)
                {
                    let note = |it: &String| Finding::new(Rule::Repaired, masked(it));
                    findings.extend(notes.iter().map(note));
                    text = repaired.into();
                }
                if !findings.is_empty() {
                    entry.info.size = text.len() as u64;
                    entry.origin = Origin::Memory(Bytes::copy_from_slice(text.as_bytes()));
                }
                Self::check(&unify_line_ends(&text), setting, &mut findings)
            }
            Err(finding) => {
                findings.push(finding);
                Self::default()
            }
        };
        findings.sort_by_key(Finding::line);
        Ok((document, findings.into_iter().map(|finding| finding.in_file(SKILL_MD)).collect()))
    }

    /// Judges a text that is being typed, as it would be judged in a package with these files.
    pub fn typed(
        text: &str,
        files: &[FileInfo],
        folder_name: Option<&str>,
    ) -> (Self, Vec<Finding>) {
        let mut scanner = Scanner::new(SKILL_MD, false);
        // The scanner takes every byte.
        let _ = std::io::Write::write_all(&mut scanner, text.as_bytes());
        let mut findings = scanner.finish();
        let document =
            Self::check(text, Setting { files, folder_name, ..Setting::default() }, &mut findings);
        findings.sort_by_key(|finding| (finding.severity(), finding.line()));
        (document, findings)
    }

    fn check(
        text: &str,
        Setting { files, folder_name, audience, .. }: Setting,
        findings: &mut Vec<Finding>,
    ) -> Self {
        // Everything that is shown or stored of the text comes from this, so none of it has a secret.
        let text = masked(text).into_owned();
        let Some((front, body)) = split_front_matter(&text) else {
            findings.push(no_front_matter(&text));
            return Self { text, ..Self::default() };
        };
        let (reading, brief) = match Fields::parse(front) {
            Ok(fields) => {
                let reading = fields.read(findings);
                findings.extend(advice::on_fields(&fields, &reading, folder_name));
                findings
                    .extend(audience::trips(&fields, audience).into_iter().map(|it| it.finding));
                findings.extend(scan::privileges(&fields));
                (reading, Brief::of_fields(&fields))
            }
            Err(finding) => {
                findings.push(finding);
                Default::default()
            }
        };
        findings.extend(check_body(&text, front.len(), body));
        findings.extend(advice::on_body(&text, body, files));
        let Reading { name, description, complete: front_matter } = reading;
        let tokens = Tokens::of_parts(description.as_deref().unwrap_or_default(), body);
        Self { text, name, description, front_matter, brief, tokens }
    }
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Finding> {
    if bytes.len() as u64 > limits::SKILL_MD_BYTES {
        return Err(body_too_long(format!(
            "the file is over {}, and the body's limit is {} characters",
            size(limits::SKILL_MD_BYTES),
            number(limits::BODY as u64)
        )));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let (stray, message) = match text.contains('\0') {
        true => ('\0', "the file has NUL bytes: it is binary, or UTF-16 with no byte order mark"),
        false if malformed => {
            ('\u{fffd}', "the file is not UTF-8; it may be in a Windows code page")
        }
        false => return Ok(text),
    };
    let at = text.find(stray).unwrap_or(0);
    Err(Finding::new(Rule::SkillMdEncoding, message)
        .hint("save it as UTF-8")
        .at(&masked(&text), at..at + 1))
}

fn no_front_matter(text: &str) -> Finding {
    let first_line = text.lines().next().unwrap_or_default();
    let finding = if is_fence(first_line) {
        front_matter::invalid("is never closed").hint("end it with a line that has only `---`")
    } else {
        let comes_later = text.lines().any(is_fence) && text.contains("\nname:");
        Finding::new(Rule::FrontMatterMissing, "the file does not start with front matter").hint(
            match comes_later {
                true => "the very first line must be `---`, with nothing before it",
                false => "start with `---`, then `name:` and `description:` lines, then `---`",
            },
        )
    };
    finding.at(text, 0..first_line.len())
}

fn body_too_long(message: String) -> Finding {
    Finding::new(Rule::BodyTooLong, message).hint(advice::MOVE_TO_REFERENCES)
}

fn check_body(text: &str, fence_at: usize, body: &str) -> Option<Finding> {
    let finding = match body.trim().chars().count() {
        0 => Finding::new(Rule::BodyMissing, "there are no instructions after the front matter")
            .hint("write what the agent should do, in Markdown, below this line"),
        length if length > limits::BODY => body_too_long(format!(
            "the body has {}",
            count_over(length, "characters", limits::BODY)
        )),
        _ => return None,
    };
    Some(finding.at(text, fence_at..fence_at + 3))
}
