use super::Page;
use crate::model::{Error, Filter, Result, Skill, spelled};

const MAX_QUERY: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub text: String,
    /// `text` is in Google's keyword syntax. Otherwise it describes a task, and all of it is words.
    pub keyword: bool,
    /// Unless it asks about states, only served skills are found.
    pub filter: Filter,
}

impl Query {
    pub fn intent(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn check(&self) -> Result<()> {
        match self.text.chars().nth(MAX_QUERY) {
            Some(_) => Err(Error::invalid(format!("a query is at most {MAX_QUERY} characters"))),
            None => Ok(()),
        }
    }

    /// All that a result must satisfy.
    pub fn condition(&self) -> Filter {
        match self.filter.asks_about_state() {
            true => self.filter.clone(),
            false => Filter::All(vec![Filter::served(), self.filter.clone()]),
        }
    }
}

spelled! {
    /// What a search went by.
    Ranking {
        Keywords = "keywords",
        /// The words of the query, because there is no model that can read it.
        Words = "words",
        Meaning = "meaning",
    }
}

/// How results were ranked.
#[derive(Clone, Debug)]
pub struct Method {
    pub ranking: Ranking,
    /// Why the model could not be used.
    pub trouble: Option<Error>,
    /// How many of the skills the model has yet to read.
    pub not_embedded: usize,
}

impl Method {
    pub fn of(ranking: Ranking) -> Self {
        Self { ranking, trouble: None, not_embedded: 0 }
    }

    /// Makes this the method of one more query too. It is by meaning if any was.
    pub fn join(&mut self, later: Self) {
        if later.ranking == Ranking::Meaning {
            (self.ranking, self.not_embedded) = (later.ranking, later.not_embedded);
        }
        self.trouble = self.trouble.take().or(later.trouble);
    }
}

#[derive(Clone, Debug)]
pub struct Found {
    /// Best first.
    pub page: Page<Skill>,
    pub method: Method,
    /// Even the best are not much like what was asked for.
    pub fits_poorly: bool,
}

impl Found {
    pub fn new(page: Page<Skill>, ranking: Ranking) -> Self {
        Self { page, method: Method::of(ranking), fits_poorly: false }
    }

    /// What to say above results that fit poorly.
    pub fn caution(&self) -> Option<&'static str> {
        (self.fits_poorly && !self.page.items.is_empty())
            .then_some("Nothing fits well. These are only the nearest.")
    }
}
