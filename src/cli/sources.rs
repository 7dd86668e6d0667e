//! `import`, `pull` and `sources`.

use jiff::Timestamp;
use ratatui::text::Span;
use serde_json::{Value, json};

use super::args::{Import, Pull, SourcesCommand};
use super::failure::interruptible;
use super::lifecycle::ask;
use super::output::Output;
use super::publish::{conclude, describe_item, send};
use super::{Done, Failure, json};
use crate::connect::Home;
use crate::model::{Adaptation, Error, Result, Source};
use crate::present::{self, Sheet, findings, theme};
use crate::registry::{About, Registry, SharedRegistry};
use crate::text::{ago, count, number, some_of};
use crate::workflow::publish::{Options, Publisher};
use crate::workflow::sources::{self, Pulled};
use crate::workflow::upstream::Address;

pub async fn import(registry: SharedRegistry, args: Import, out: &Output) -> Done {
    registry.about().require_writable()?;
    let data = Home::find()?.data;
    interruptible(async {
        let adaptation = Adaptation { prefix: args.prefix, fixes: args.fix };
        let snapshot = sources::snapshot_of(&Address::parse(&args.source)?, adaptation).await?;
        let options = Options {
            serve: args.activate,
            dry_run: args.dry_run,
            ..Options::importing(snapshot.clone())
        };
        let publisher = Publisher::new(registry.clone(), options);
        let _unless_wanted = publisher.stop_on_drop();
        let mut selection = publisher.select(vec![snapshot.start()]).await;
        let found = selection.packages.iter().map(|(path, _)| snapshot.path_of(path)).collect();
        sources::pick(&mut selection, &args.skills, &publisher, &snapshot)?;
        let done = send(&publisher, selection, out).await?;
        if !args.dry_run
            && let Err(error) = sources::follow(&*registry, &snapshot, found, &done, &data).await
        {
            let warning = error.in_field("the source is not followed");
            out.say(|sheet| findings::explain(sheet, "warning: ", &warning));
        }
        conclude(&publisher, done, out)
    })
    .await
}

pub async fn pull(registry: &SharedRegistry, args: Pull, out: &Output) -> Done {
    let mut chosen = registry.governance()?.all_sources().await?;
    if let Some(name) = &args.source {
        chosen = sources::named(chosen, name)?;
    } else if chosen.is_empty() {
        out.say(|sheet| sheet.push("There are no sources. `skillreg import SOURCE` adds one."));
    }
    // Every question comes before the first fetch, so that nobody has to wait for the next.
    let agreed: Vec<_> = chosen
        .into_iter()
        .map(|source| (consent(&source, registry.about(), &args, out), source))
        .collect();
    let (mut results, mut errors, mut lacks_consent) = (Vec::new(), Vec::new(), false);
    interruptible(async {
        for (consent, source) in agreed {
            lacks_consent |= matches!(consent, Err(Failure::Usage(_)));
            let pulled = match consent {
                Err(Failure::Usage(error) | Failure::Error(error)) => Err(error),
                _ => sources::pull(registry.clone(), source.clone(), args.dry_run).await,
            };
            match pulled {
                Ok(pulled) => {
                    let unsent = pulled.changed.iter().filter(|it| it.effect.is_none());
                    errors.extend(
                        unsent.map(|it| {
                            it.failure.clone().unwrap_or(Error::refused("it was refused"))
                        }),
                    );
                    let changed: Vec<_> = pulled.changed.iter().map(json::published).collect();
                    results
                        .push(json::with(as_json(&pulled.source), json!({ "changed": changed })));
                    if !out.json {
                        out.print(|sheet| describe(sheet, &pulled, args.dry_run))?;
                    }
                }
                Err(error) => {
                    out.error(&error);
                    results.push(json::with(as_json(&source), json!({ "error": error.message })));
                    errors.push(error);
                }
            }
        }
        Ok(())
    })
    .await?;
    if out.json {
        out.print_json(&results.into())?;
    }
    if args.dry_run {
        out.say(|sheet| sheet.push("This was a dry run: nothing was changed."));
    }
    if lacks_consent {
        return Err(Failure::Usage(Error::invalid("some sources were not fetched")));
    }
    Failure::of_batch(errors.iter())
}

fn consent(source: &Source, registry: &About, args: &Pull, out: &Output) -> Done {
    let data = Home::find()?.data;
    if sources::is_agreed(source, registry, &data)? {
        return Ok(());
    }
    if !args.yes {
        let (question, consequence) = present::sources::consent(source, registry);
        ask(&question, &consequence, &[], out)?;
    }
    if !args.dry_run {
        sources::agree_to(source, registry, &data)?;
    }
    Ok(())
}

fn describe(sheet: &mut Sheet, Pulled { source, changed }: &Pulled, dry_run: bool) {
    let verdict = match changed.len() {
        0 => "nothing to review".to_owned(),
        many => format!("{} changed", count(many, "skill")),
    };
    sheet.push(Span::styled(format!("{source}: {verdict}"), theme::STRONG));
    for item in changed.iter().filter(|it| it.effect.is_some() || it.failure.is_some()) {
        describe_item(sheet, item, &item.path, dry_run);
        item.failure.iter().for_each(|error| findings::error(sheet, error));
        item.warning().iter().for_each(|warning| findings::explain(sheet, "warning: ", warning));
    }
    present::sources::news(sheet, source);
}

fn as_json(source: &Source) -> Value {
    let rest = json!({
        "id": source.id(),
        "name": source.to_string(),
        "prefix": source.adaptation.prefix,
        "skills": source.skills.keys().collect::<Vec<_>>(),
        "news": source.news,
        "addedBy": source.added_by,
        "pullTime": source.pull_time,
    });
    json::with(json::origin(&source.origin), rest)
}

pub async fn sources(
    registry: &dyn Registry,
    command: Option<SourcesCommand>,
    out: &Output,
) -> Done {
    let all = registry.governance()?.all_sources().await?;
    if let Some(SourcesCommand::Remove { source }) = command {
        return Ok(remove(registry, sources::named(all, &source)?, out).await?);
    }
    let mut listed = Vec::new();
    for source in all {
        listed.push(sources::with_divergence(registry, source).await?);
    }
    let row = |it: &Source| {
        [
            it.to_string().into(),
            number(it.skills.len() as u64).into(),
            ago(it.pull_time, Timestamp::now()).into(),
            it.added_by.clone().into(),
            Span::styled(present::sources::tally(&it.news), theme::CAUTION),
        ]
    };
    Ok(out.many(&listed, as_json, ["SOURCE", "SKILLS", "PULLED", "ADDED BY", "NEWS"], row)?)
}

async fn remove(registry: &dyn Registry, named: Vec<Source>, out: &Output) -> Result<()> {
    let [source] = &named[..] else {
        let names: Vec<String> = named.iter().map(|it| format!("'{it}'")).collect();
        return Err(Error::invalid(format!("that could be {}", some_of(&names, 5)))
            .with_hint("give one of those"));
    };
    registry.governance()?.remove_source(&source.id()).await?;
    out.one(
        || as_json(source),
        |sheet| sheet.push(format!("{source} is no longer followed. Its skills stay.")),
    )
}
