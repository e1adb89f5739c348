//! The tools, made from the OpenRPC document, so that a new method is a new tool.

use rmcp::model::{JsonObject, MetaObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

/// Results that are of no use without a connection that stays open, or without a terminal.
const UNUSABLE_RESULTS: [&str; 2] = ["Subscribed", "Attachment"];

/// What belongs to a connection or to Claude Code's hooks, and what is refused to every agent.
const LEFT_OUT: [&str; 5] = ["hello", "unwatch", "rpc.", "hook", "scripts.approve"];

/// With these, an agent could give a session more permission than it has itself.
const WITHHELD: [&str; 2] = ["args", "env"];

/// These speak for the user, so Claude Code is told to ask each time, whatever its rules allow.
const CONSENTS: [&str; 1] = ["trust"];

const SCHEMAS: &str = "#/components/schemas/";

pub struct Offered {
    pub method: String,
    pub tool: Tool,
}

impl Offered {
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.tool.input_schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }
}

pub fn all() -> Vec<Offered> {
    let document = ccs::server::document();
    let is_offered = |method: &&Value| {
        !LEFT_OUT.iter().any(|start| text(&method["name"]).starts_with(start))
            && !UNUSABLE_RESULTS.contains(&text(&method["result"]["name"]))
    };
    list(&document["methods"])
        .filter(is_offered)
        .map(|method| offer(method, &document["components"]["schemas"]))
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn object(value: Value) -> JsonObject {
    serde_json::from_value(value).expect("an object")
}

fn offer(method: &Value, schemas: &Value) -> Offered {
    let name = text(&method["name"]);
    let params = || list(&method["params"]).filter(|param| !WITHHELD.contains(&text(&param["name"])));
    let properties: JsonObject =
        params().map(|param| (text(&param["name"]).to_owned(), inlined(&param["schema"], schemas))).collect();
    let required: Vec<_> =
        params().filter(|param| param["required"] == true).map(|param| &param["name"]).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let annotations = ToolAnnotations::new()
        .read_only(method["x-effect"] == "reads")
        .destructive(method["x-effect"] == "destroys")
        .open_world(false);
    // The Messages API takes no dot in a tool's name.
    let mut tool =
        Tool::new(name.replace('.', "_"), text(&method["description"]).replace('\n', " "), object(schema))
            .with_annotations(annotations);
    if CONSENTS.contains(&name) {
        tool = tool.with_meta(MetaObject(object(json!({"anthropic/requiresUserInteraction": true}))));
    }
    Offered { method: name.to_owned(), tool }
}

/// A schema with each reference spelled out, since many clients follow none. No parameter's type holds itself.
fn inlined(schema: &Value, schemas: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(|item| inlined(item, schemas)).collect(),
        Value::Object(fields) => match text(&schema["$ref"]).strip_prefix(SCHEMAS) {
            Some(name) => inlined(&schemas[name], schemas),
            // Formats such as `uint64` are Rust's own, and strict validators refuse them.
            None => fields
                .iter()
                .filter(|(key, value)| *key != "format" || !value.is_string())
                .map(|(key, value)| (key.clone(), inlined(value, schemas)))
                .collect(),
        },
        other => other.clone(),
    }
}
