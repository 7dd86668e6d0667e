//! The messages of `:grep`, `:similar` and `:rank`.

use super::status::Status;
use super::{Open, message, required, unless_default};
use crate::model::{Error, Result, SkillId};
use crate::registry::{self, Draft, Method, Neighbour, Ranking, Standing};

message! {
    Grep {
        text: String,
        ignore_case: bool,
        filter: String,
        limit: usize,
        after: SkillId,
    }
}

impl Grep {
    const USUAL_LINES: usize = 200;

    pub fn of(grep: &registry::Grep, after: Option<&SkillId>) -> Self {
        Self {
            text: Some(grep.text.clone()),
            ignore_case: unless_default(grep.ignores_case),
            filter: unless_default(grep.filter.to_string()),
            limit: Some(grep.limit),
            after: after.cloned(),
        }
    }

    pub fn read(self) -> Result<(registry::Grep, Option<SkillId>)> {
        let filter = self.filter.unwrap_or_default().parse();
        let grep = registry::Grep {
            text: required(self.text, "text")?,
            ignores_case: self.ignore_case.unwrap_or_default(),
            filter: filter.map_err(|it: Error| it.in_field("filter"))?,
            limit: self.limit.unwrap_or(Self::USUAL_LINES),
        };
        Ok((grep, self.after))
    }
}

message!(Similar { draft: Draft });
message!(Neighbours { neighbours: Vec<Neighbour> });
message!(Rank { draft: Draft, prompts: Vec<String> });

message! {
    Standings {
        standings: Vec<Standing>,
        ranking: Open<Ranking>,
        ranking_error: Status,
        not_embedded: usize,
    }
}

pub fn read_method(
    ranking: Option<Open<Ranking>>,
    error: Option<Status>,
    not_embedded: Option<usize>,
) -> Method {
    Method {
        ranking: ranking.map_or(Ranking::Meaning, |it| it.or(Ranking::Meaning)),
        trouble: error.map(Status::read),
        not_embedded: not_embedded.unwrap_or_default(),
    }
}

impl Standings {
    pub fn of(registry::Standings { standings, method }: registry::Standings) -> Self {
        Self {
            standings: Some(standings),
            ranking: Some(method.ranking.into()),
            ranking_error: method.trouble.as_ref().map(Status::of),
            not_embedded: unless_default(method.not_embedded),
        }
    }

    pub fn read(self) -> Result<registry::Standings> {
        Ok(registry::Standings {
            standings: required(self.standings, "standings")?,
            method: read_method(self.ranking, self.ranking_error, self.not_embedded),
        })
    }
}
