//! Making a result small enough for a model's context. Whatever is left out is said.

use serde_json::Value;

/// About 15,000 tokens of JSON. Claude Code takes 25,000 from one tool.
pub const BUDGET: usize = 40_000;

/// What a model seldom needs of a row, and what makes up half of it.
const BULKY: [&str; 4] = ["transcript", "tmux", "pid", "startedAt"];

/// A request is answered on the strength of what was shown of it, so no part of one is cut.
const WHOLE: &str = "asks";

/// A text is cut no shorter than this. From there on, items go.
const SHORTEST_TEXT: usize = 2000;

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// The result as JSON, and a sentence for each kind of thing that was left out of it.
pub fn fit(mut result: Value) -> (String, Vec<String>) {
    let (whole, mut notes) = (result.to_string(), Vec::new());
    if whole.len() <= BUDGET {
        return (whole, notes);
    }
    if let Some(Value::Array(rows)) =
        result.get_mut("sessions").filter(|rows| rows[0].get(BULKY[0]).is_some())
    {
        for row in rows.iter_mut().filter_map(Value::as_object_mut) {
            row.retain(|field, value| !BULKY.contains(&field.as_str()) && !value.is_null());
        }
        notes.push(format!("To save room, the rows are without null fields, {}.", BULKY.join(", ")));
    }
    let (mut shown, mut longest) = (result.to_string(), BUDGET - SHORTEST_TEXT);
    while shown.len() > BUDGET {
        let mut shorter = result.clone();
        cut_texts(&mut shorter, longest);
        if longest == SHORTEST_TEXT {
            notes.extend(drop_items(&mut shorter));
            return (shorter.to_string(), notes);
        }
        (shown, longest) = (shorter.to_string(), (longest / 2).max(SHORTEST_TEXT));
    }
    (shown, notes)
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
fn drop_items(result: &mut Value) -> Vec<String> {
    let (mut excess, mut notes) = (size(result).saturating_sub(BUDGET), Vec::new());
    let fields = result.as_object_mut().into_iter().flatten();
    let mut lists: Vec<_> = fields.filter_map(|(name, field)| Some((name, field.as_array_mut()?))).collect();
    lists.sort_by_cached_key(|(_, items)| std::cmp::Reverse(items.iter().map(size).sum::<usize>()));
    for (name, items) in lists {
        // Turns come oldest first, and the latest matter most.
        let (count, keeps_last) = (items.len(), name == "turns");
        while excess > 0 && items.len() > 1 {
            let gone = items.remove(if keeps_last { 0 } else { items.len() - 1 });
            excess = excess.saturating_sub(size(&gone) + 1);
        }
        if items.len() < count {
            let end = if keeps_last { "last" } else { "first" };
            notes.push(format!(
                "Only the {end} {} of {count} {name} fit; narrow the call for the rest.",
                items.len()
            ));
        }
    }
    notes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fitted(result: Value) -> (Value, Vec<String>) {
        let (text, notes) = fit(result);
        (serde_json::from_str(&text).unwrap(), notes)
    }

    #[test]
    fn a_long_text_keeps_both_ends_and_a_request_stays_whole() {
        let (text, command) = (format!("first{}last", "日".repeat(90_000)), "x".repeat(20_000));
        let (shown, _) = fitted(json!({"reply": text, "asks": {"input": {"command": command}}}));
        let reply = shown["reply"].as_str().unwrap();
        assert!(reply.starts_with("first") && reply.ends_with("last") && reply.contains("ccs left out"));
        assert!(size(&shown) <= BUDGET && shown["asks"]["input"]["command"] == command);
    }

    #[test]
    fn rows_lose_their_bulk_before_any_goes() {
        let row =
            |number| json!({"slug": format!("s{number}"), "transcript": "t".repeat(200), "worktree": null});
        let (shown, notes) = fitted(json!({"sessions": (0..200).map(row).collect::<Value>()}));
        assert_eq!((&shown["sessions"][199], notes.len()), (&json!({"slug": "s199"}), 1));
        let (shown, notes) = fitted(json!({"sessions": (0..9000).map(row).collect::<Value>()}));
        assert!(size(&shown) <= BUDGET && shown["sessions"][0]["slug"] == "s0");
        assert!(notes[1].contains("of 9000 sessions"));
    }

    #[test]
    fn the_latest_turns_stay() {
        let turns: Value =
            (0..100).map(|number| json!({"prompt": number, "reply": "r".repeat(1500)})).collect();
        let (shown, notes) = fitted(json!({"turns": turns}));
        assert_eq!(shown["turns"].as_array().unwrap().last().unwrap()["prompt"], 99);
        assert!(size(&shown) <= BUDGET && notes[0].starts_with("Only the last"));
    }
}
