//! The shapes that `--json` promises.

use std::path::Path;

use serde_json::{Value, json};

use crate::model::{
    Finding, HistoryEntry, Operation, Origin, Outcome, Publisher, Revision, Scope, Skill,
};
use crate::package::{FileInfo, Report};
use crate::present::recipes::Recipe;
use crate::workflow::publish::Item;

pub fn findings(findings: &[Finding]) -> Value {
    let one = |finding: &Finding| {
        json!({
            "rule": finding.rule,
            "severity": finding.severity(),
            "message": finding.message,
            "file": finding.file,
            "line": finding.line(),
            "column": finding.position.as_ref().map(|position| position.column),
            "hint": finding.hint,
        })
    };
    findings.iter().map(one).collect()
}

pub fn report(path: &Path, valid: bool, report: &Report) -> Value {
    json!({
        "path": path.to_string_lossy(),
        "valid": valid,
        "name": report.name,
        "description": report.description,
        "tokens": { "description": report.tokens.description, "body": report.tokens.body },
        "findings": findings(&report.findings),
    })
}

pub fn published(item: &Item) -> Value {
    json!({
        "path": item.path.to_string_lossy(),
        "outcome": item.outcome(),
        "id": item.id,
        "revision": item.revision.as_ref().map(|revision| &revision.id),
        "served": item.is_served(),
        "release": item.revision.as_ref().map(|revision| revision.release),
        "withheld": item.withheld.as_ref().map(|why| &why.message),
        "error": item.failure.as_ref().map(|error| &error.message),
        "findings": findings(&item.report.findings),
    })
}

pub fn skill(skill: &Skill, scope: &Scope) -> Value {
    json!({
        "id": skill.id,
        "name": skill.resource_name(scope),
        "urn": skill.urn(scope),
        "publisher": skill.publisher(),
        "state": skill.state,
        "deprecationReason": skill.deprecation_reason,
        "replacedBy": skill.replaced_by,
        "defaultRevision": skill.default_revision,
        "displayName": skill.display_name.text,
        "description": skill.description.text,
        "labels": skill.labels,
        "createTime": skill.create_time,
        "updateTime": skill.update_time,
        "updatedBy": skill.updated_by,
        "sizeBytes": skill.size_bytes,
        "tokens": skill.counts.tokens,
        "scripts": skill.counts.scripts,
        "warnings": skill.counts.warnings,
        "waiting": skill.waiting,
        "source": (!skill.source.is_empty()).then_some(&skill.source),
    })
}

/// `object` with the fields of `more` added.
pub fn with(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}

pub fn outcome(outcome: &Outcome, scope: &Scope) -> Value {
    with(
        skill(&outcome.skill, scope),
        json!({ "outcome": outcome.effect, "revision": outcome.revision.as_ref().map(revision) }),
    )
}

pub fn origin(origin: &Origin) -> Value {
    json!({ "url": origin.url, "ref": origin.reference, "commit": origin.commit, "path": origin.path })
}

pub fn revision(revision: &Revision) -> Value {
    json!({
        "id": revision.id,
        "state": revision.state,
        "release": revision.release,
        "decidedBy": revision.decision.as_ref().map(|it| &it.by),
        "decideTime": revision.decision.as_ref().map(|it| it.time),
        "reason": revision.decision.as_ref().and_then(|it| it.reason.as_ref()),
        "rolledBack": revision.rolled_back.is_some(),
        "objection": revision.objection,
        "sha256": revision.sha256,
        "sizeBytes": revision.size_bytes,
        "contentDigest": revision.content_digest,
        "author": revision.author,
        "origin": revision.origin.as_ref().map(origin),
        "createTime": revision.create_time,
        "frontMatter": revision.front_matter,
        "findings": findings(&revision.findings),
        "findingsAllowed": revision.findings_allowed,
    })
}

pub fn file(file: &FileInfo) -> Value {
    json!({ "path": file.path, "sizeBytes": file.size, "executable": file.executable })
}

pub fn publisher(publisher: &Publisher, scope: &Scope) -> Value {
    json!({
        "id": publisher.id,
        "name": scope.resource("publishers", &publisher.id),
        "tier": publisher.tier,
        "skills": publisher.skills,
    })
}

pub fn history(entry: &HistoryEntry) -> Value {
    json!({
        "sequence": entry.sequence,
        "time": entry.time,
        "actor": entry.actor,
        "action": entry.effect,
        "kind": entry.subject.parts().0,
        "subject": entry.subject.parts().1,
        "revision": entry.revision,
        "before": entry.before,
        "after": entry.after,
    })
}

pub fn operation(operation: &Operation, scope: &Scope) -> Value {
    let outcome = operation.result.as_ref().and_then(|result| result.as_ref().ok());
    let error = operation.result.as_ref().and_then(|result| result.as_ref().err());
    json!({
        "id": operation.id,
        "name": scope.resource("operations", &operation.id),
        "verb": operation.verb,
        "skill": operation.skill,
        "actor": operation.actor,
        "createTime": operation.create_time,
        "endTime": operation.end_time,
        "done": operation.result.is_some(),
        "outcome": outcome.map(|outcome| outcome.effect),
        "revision": outcome.and_then(|outcome| outcome.revision.as_ref()).map(|it| &it.id),
        "error": error.map(|error| {
            json!({ "code": error.code, "message": error.message, "findings": findings(&error.findings) })
        }),
    })
}

pub fn recipes(all: &[Recipe]) -> Value {
    all.iter().map(|it| json!({ "client": it.client, "lines": it.lines })).collect()
}
