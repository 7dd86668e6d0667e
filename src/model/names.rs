//! The IDs of many skills, end to end. A filter reads these several times as fast as each skill's own.

use super::skill::Summary;

#[derive(Default)]
pub struct Names {
    text: String,
    /// Where each ID starts, where its short form starts, and where both end.
    spans: Vec<[u32; 3]>,
}

#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub id: &'a str,
    pub short: &'a str,
}

impl Names {
    pub fn of(skills: &[Summary]) -> Self {
        let mut names = Self { text: String::new(), spans: Vec::with_capacity(skills.len()) };
        for skill in skills {
            let start = names.text.len();
            names.text.push_str(skill.id.as_str());
            let end = names.text.len();
            names.spans.push([start, end - skill.short_id().len(), end].map(|at| at as u32));
        }
        names
    }

    pub(super) fn get(&self, index: usize) -> Name<'_> {
        let [start, short, end] = self.spans[index].map(|at| at as usize);
        Name { id: &self.text[start..end], short: &self.text[short..end] }
    }
}
