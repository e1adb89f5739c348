//! Making a result small enough for a model's context. Whatever is left out is said.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// About 15,000 tokens of JSON. Claude Code takes 25,000 from one tool.
pub const BUDGET: usize = 40_000;

/// What a model seldom needs of a row, and what makes up half of it.
const BULKY: [&str; 4] = ["transcript", "tmux", "pid", "startedAt"];

/// A request is answered on the strength of what was shown of it, so no part of one is cut. One that
/// would crowd out the other sessions of a list is left out whole, with its id.
const WHOLE: &str = "asks";

/// A text is cut no shorter than this. From there on, items go.
const SHORTEST_TEXT: usize = 2000;

/// One field of a result. Its JSON stays text, since taking all of it apart would cost more than the call.
struct Field<'a> {
    name: &'a str,
    is_list: bool,
    /// The items of a list, or else the one value.
    parts: Vec<Cow<'a, str>>,
}

impl<'a> Field<'a> {
    fn of((name, value): (&'a str, &'a RawValue)) -> Self {
        let items: Option<Vec<&RawValue>> = serde_json::from_str(value.get()).ok();
        let is_list = items.is_some();
        let parts = items.unwrap_or(vec![value]).into_iter().map(|part| part.get().into()).collect();
        Self { name, is_list, parts }
    }

    /// With its name and punctuation.
    fn size(&self) -> usize {
        self.name.len() + 7 + self.parts.iter().map(|part| part.len() + 1).sum::<usize>()
    }

    fn json(&self) -> String {
        let (open, close) = if self.is_list { ("[", "]") } else { ("", "") };
        format!(r#""{}":{open}{}{close}"#, self.name, self.parts.join(","))
    }

    fn with_texts_cut(&self, longest: usize) -> Field<'_> {
        let cut = |part: &str| {
            let mut value = serde_json::from_str(part).ok()?;
            cut_texts(&mut value, longest);
            if let Some(asks) = value.get_mut(WHOLE).filter(|asks| asks.to_string().len() > longest) {
                *asks = json!({"kind": asks["kind"], "leftOut": "[ccs left out this request; `read` gives it whole]"});
            }
            Some(value.to_string().into())
        };
        let parts = self.parts.iter().map(|part| {
            (part.len() > longest && self.name != WHOLE)
                .then(|| cut(part))
                .flatten()
                .unwrap_or(Cow::Borrowed(part.as_ref()))
        });
        Field { parts: parts.collect(), ..*self }
    }
}

fn size(fields: &[Field]) -> usize {
    fields.iter().map(Field::size).sum()
}

fn members(object: &str) -> Option<IndexMap<&str, &RawValue>> {
    serde_json::from_str(object).ok()
}

/// The result as JSON, and a sentence for each kind of thing that was left out of it.
pub fn fit(result: &str) -> (String, Vec<String>) {
    let mut notes = Vec::new();
    let Some(whole) = (result.len() > BUDGET).then(|| members(result)).flatten() else {
        return (result.to_owned(), notes);
    };
    let mut whole: Vec<_> = whole.into_iter().map(Field::of).collect();
    if let Some(rows) = whole.iter_mut().find(|field| field.name == "sessions")
        && let Some(slim) = rows.parts.iter().map(|row| without_bulk(row)).collect()
    {
        rows.parts = slim;
        notes.push(format!("To save room, the rows are without null fields, {}.", BULKY.join(", ")));
    }
    let halve = |longest: &usize| (*longest > SHORTEST_TEXT).then(|| (longest / 2).max(SHORTEST_TEXT));
    let cut = |longest| whole.iter().map(|field| field.with_texts_cut(longest)).collect::<Vec<_>>();
    let lengths =
        std::iter::once(usize::MAX).chain(std::iter::successors(Some(BUDGET - SHORTEST_TEXT), halve));
    let shown = lengths.map(cut).find(|fields| size(fields) <= BUDGET).unwrap_or_else(|| {
        let mut shortest = cut(SHORTEST_TEXT);
        notes.extend(drop_items(&mut shortest));
        shortest
    });
    (format!("{{{}}}", shown.iter().map(Field::json).collect::<Vec<_>>().join(",")), notes)
}

/// None if it is no row of a listing.
fn without_bulk(row: &str) -> Option<Cow<'static, str>> {
    let mut fields = members(row).filter(|fields| fields.contains_key(BULKY[0]))?;
    fields.retain(|name, value| !BULKY.contains(name) && value.get() != "null");
    serde_json::to_string(&fields).ok().map(Cow::Owned)
}

/// Keeps both ends of each long text, as a reply has its conclusion last.
fn cut_texts(value: &mut Value, longest: usize) {
    match value {
        Value::String(text) if text.len() > longest => {
            let (start, end) =
                (text.floor_char_boundary(longest / 2), text.ceil_char_boundary(text.len() - longest / 2));
            text.replace_range(start..end, &format!("\n[ccs left out {} bytes here]\n", end - start));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| cut_texts(item, longest)),
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(name, _)| *name != WHOLE)
            .for_each(|(_, field)| cut_texts(field, longest)),
        _ => {}
    }
}

/// Shortens the largest lists until the result fits. Each keeps one item at least.
fn drop_items(fields: &mut [Field]) -> Vec<String> {
    let (mut excess, mut notes) = (size(fields).saturating_sub(BUDGET), Vec::new());
    let mut lists: Vec<_> = fields.iter_mut().collect();
    lists.sort_by_cached_key(|list| std::cmp::Reverse(list.size()));
    for Field { name, parts, .. } in lists {
        // Turns come oldest first, and the latest matter most.
        let (count, keeps_last) = (parts.len(), *name == "turns");
        while excess > 0 && parts.len() > 1 {
            let gone = parts.remove(if keeps_last { 0 } else { parts.len() - 1 });
            excess = excess.saturating_sub(gone.len() + 1);
        }
        if parts.len() < count {
            let end = if keeps_last { "last" } else { "first" };
            notes.push(format!(
                "Only the {end} {} of {count} {name} fit; narrow the call for the rest.",
                parts.len()
            ));
        }
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(result: Value) -> (Value, Vec<String>) {
        let (text, notes) = fit(&result.to_string());
        assert!(text.len() <= BUDGET);
        (serde_json::from_str(&text).unwrap(), notes)
    }

    #[test]
    fn a_long_text_keeps_both_ends_and_a_request_stays_whole() {
        let (text, command) = (format!("first{}last", "日".repeat(90_000)), "x".repeat(20_000));
        let (shown, _) = fitted(json!({"reply": text, "asks": {"input": {"command": command}}}));
        let reply = shown["reply"].as_str().unwrap();
        assert!(reply.starts_with("first") && reply.ends_with("last") && reply.contains("ccs left out"));
        assert!(shown["asks"]["input"]["command"] == command);
    }

    #[test]
    fn rows_lose_their_bulk_before_any_goes() {
        let row =
            |number| json!({"slug": format!("s{number}"), "transcript": "t".repeat(200), "worktree": null});
        let (shown, notes) = fitted(json!({"sessions": (0..200).map(row).collect::<Value>()}));
        assert_eq!((&shown["sessions"][199], notes.len()), (&json!({"slug": "s199"}), 1));
        let (shown, notes) = fitted(json!({"sessions": (0..9000).map(row).collect::<Value>()}));
        assert!(shown["sessions"][0]["slug"] == "s0");
        assert!(notes[1].contains("of 9000 sessions"));
    }

    #[test]
    fn a_long_request_crowds_out_no_session() {
        let asks = |length| json!({"id": "1", "kind": "permission", "input": "x".repeat(length)});
        let rows = [42_000, 10].map(|length| json!({"asks": asks(length)}));
        let (shown, _) = fitted(json!({"sessions": rows}));
        let [long, short] = [0, 1].map(|row| &shown["sessions"][row]["asks"]);
        assert!(long["kind"] == "permission" && long["id"].is_null() && *short == asks(10));
    }

    #[test]
    fn the_latest_turns_stay() {
        let turns: Value =
            (0..100).map(|number| json!({"prompt": number, "reply": "r".repeat(1500)})).collect();
        let (shown, notes) = fitted(json!({"turns": turns}));
        assert_eq!(shown["turns"].as_array().unwrap().last().unwrap()["prompt"], 99);
        assert!(notes[0].starts_with("Only the last"));
    }
}
