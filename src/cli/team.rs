//! `token`, `access` and `remote`.

use std::io::IsTerminal;

use jiff::Timestamp;
use ratatui::text::Span;
use serde_json::{Value, json};

use super::Done;
use super::args::{AccessCommand, RemoteCommand, TokenCommand};
use super::output::Output;
use crate::connect::{Connection, EMBEDDED, Remote, Remotes, Target};
use crate::engine::Database;
use crate::model::{Error, Member, Result, Role, Secret, Token};
use crate::present::{describe, findings, theme};
use crate::registry::{NewToken, Registry};
use crate::workflow::resolve;

fn role_of(token: &Token) -> &'static str {
    token.role.map_or("link", Role::as_str)
}

fn token_json(token: &Token) -> Value {
    json!({
        "name": token.name,
        "principal": token.principal(),
        "role": role_of(token),
        "createTime": token.create_time,
        "expireTime": token.expire_time,
    })
}

pub async fn token(registry: &dyn Registry, command: TokenCommand, out: &Output) -> Done {
    let access = registry.access()?;
    Ok(match command {
        TokenCommand::Create { name, role, expires, .. } => {
            let (token, secret) =
                access.create_token(NewToken { name, role, expire_time: expires }).await?;
            out.say(|sheet| {
                sheet.push(format!(
                    "Made the {} token {}. It is shown only this once.",
                    role_of(&token),
                    token.principal()
                ));
                if token.role.is_none() {
                    findings::hint(
                        sheet,
                        &format!(
                            "use it as in: npx skills add https://SERVER/link/TOKEN/catalog/{}",
                            registry.about().scope
                        ),
                    );
                }
            });
            let as_json =
                || super::json::with(token_json(&token), json!({ "token": secret.reveal() }));
            match out.json {
                true => out.print_json(&as_json()),
                false => out.print_unwrapped(secret.reveal()),
            }
        }
        TokenCommand::List => out.many(
            &access.tokens().await?,
            token_json,
            ["NAME", "ROLE", "CREATED", "EXPIRES"],
            |token| {
                let expires = match token.expire_time {
                    Some(end) if end <= Timestamp::now() => Span::styled("expired", theme::BAD),
                    end => end.map_or("never".to_owned(), describe::time).into(),
                };
                [
                    token.name.as_str().into(),
                    role_of(token).into(),
                    describe::time(token.create_time).into(),
                    expires,
                ]
            },
        ),
        TokenCommand::Revoke { name } => {
            access.revoke_token(&name).await?;
            out.one(|| json!({ "name": name }), |sheet| sheet.push(format!("Revoked {name}")))
        }
    }?)
}

/// `NAME` is a token of this project, and `NAME@PROJECT` one of another.
fn member(registry: &dyn Registry, text: &str) -> Member {
    match text {
        _ if text.contains(':') => Member(text.to_owned()),
        _ if text.contains('@') => Member::user(text),
        _ => Member::user(&format!("{text}@{}", registry.about().scope.project)),
    }
}

pub async fn access(registry: &dyn Registry, command: AccessCommand, out: &Output) -> Done {
    let (AccessCommand::Grant { skill, .. }
    | AccessCommand::Revoke { skill, .. }
    | AccessCommand::List { skill }) = &command;
    let (access, id) = (registry.access()?, resolve(registry, skill).await?.id);
    let mut policy = access.policy(&id).await?;
    if let AccessCommand::Grant { who, .. } | AccessCommand::Revoke { who, .. } = &command {
        let (who, before) = (member(registry, who), policy.grants.0.len());
        let is_them = |it: &Member| {
            *it == who || it.principal().is_some_and(|it| Some(it) == who.principal())
        };
        policy.grants.0.retain(|(_, member)| !is_them(member));
        match &command {
            AccessCommand::Grant { role, .. } => drop(policy.grants.0.insert((*role, who))),
            _ if policy.grants.0.len() == before => {
                let error = Error::not_found(format!("the policy of {id} does not name {}", who.0));
                return Err(error
                    .with_hint("a role on the whole project ends with `skillreg token revoke`")
                    .into());
            }
            _ => {}
        }
        policy = access.set_policy(&id, policy).await?;
    }
    let grants = Vec::from_iter(policy.grants.0);
    Ok(out.many(
        &grants,
        |(role, member)| json!({ "member": member.0, "role": role }),
        ["MEMBER", "ROLE"],
        |(role, member)| [member.0.as_str().into(), role.as_str().into()],
    )?)
}

fn read_token() -> Result<Secret> {
    let text = match std::io::stdin().is_terminal() {
        true => rpassword::prompt_password("Token: "),
        false => std::io::stdin().lines().next().unwrap_or(Ok(String::new())),
    };
    let secret = Secret::new(
        text.map_err(|cause| Error::unable("read the token", cause))?
            .trim_start_matches('\u{feff}'),
    );
    if secret.reveal().is_empty() { Err(Error::invalid("no token was given")) } else { Ok(secret) }
}

fn new_remote(target: String, token: Option<String>, options: Connection) -> Result<Remote> {
    let target = match (Target::parse(&target)?, &token) {
        (Target::Server(_), _) => target,
        (_, Some(_)) => {
            return Err(Error::invalid(
                "--token is for a skillreg server, at an http:// or https:// URL",
            ));
        }
        (Target::Embedded(Database::Folder(folder)), None) => {
            crate::files::absolute(folder)?.to_string_lossy().into_owned()
        }
        (_, None) => target,
    };
    let token =
        token.map(|it| if it == "-" { read_token() } else { Ok(Secret::new(&it)) }).transpose()?;
    let Connection { project, location, endpoint, allow_http, ca_cert, .. } = options;
    Ok(Remote { target, token, project, location, endpoint, allow_http, ca_cert })
}

pub fn remote(command: RemoteCommand, options: Connection, out: &Output) -> Done {
    let (name, news) = match command {
        RemoteCommand::List => return Ok(list_remotes(out)?),
        RemoteCommand::Add { name, target, token } => {
            let remote = new_remote(target, token, options)?;
            Remotes::change(|all| all.add(&name, remote))?;
            out.say(|sheet| {
                findings::hint(
                    sheet,
                    &format!("to use it from now on, run: skillreg remote use {name}"),
                )
            });
            (name, "Saved")
        }
        RemoteCommand::Use { name } => {
            Remotes::change(|all| {
                all.default = if name == EMBEDDED {
                    None
                } else {
                    all.get(&name).map(|_| Some(name.clone()))?
                };
                Ok(())
            })?;
            (name, "Now using")
        }
        RemoteCommand::Remove { name } => {
            Remotes::change(|all| {
                all.get(&name)?;
                all.default.take_if(|default| *default == name);
                all.remotes.remove(&name);
                Ok(())
            })?;
            (name, "Removed")
        }
    };
    Ok(out.one(|| json!({ "name": name }), |sheet| sheet.push(format!("{news} {name}")))?)
}

fn list_remotes(out: &Output) -> Result<()> {
    let all = Remotes::load()?;
    let in_use = all.default.as_deref().unwrap_or(EMBEDDED);
    out.many(
        &all.listed(),
        |(name, place)| json!({ "name": name, "target": place, "default": name == in_use }),
        ["NAME", "", "TARGET"],
        |(name, place)| {
            [
                name.into(),
                Span::styled(if name == in_use { "in use" } else { "" }, theme::GOOD),
                place.into(),
            ]
        },
    )
}
