//! The OpenRPC document, generated from the wire types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::dispatch::{self, Table};
use crate::api::envelope::CCS_ERROR;
use crate::api::follow::{self, FollowEvent};
use crate::api::hello::{HelloParams, Progress};
use crate::api::ls::{AgentsParams, Row};
use crate::api::watch::NOTIFICATION;
use crate::api::{Done, ErrorData, MAX_LINE_BYTES, Method, Reply, Result};
use crate::host::context::Context;

// This is `api::watch::WatchEvent` with each kind's own field spelled out, so that a typed client can narrow on
// `event`. A test holds the two together.
/// The parameters of a `watch.event` notification.
#[derive(JsonSchema)]
#[serde(tag = "event", rename_all = "camelCase")]
#[allow(dead_code)]
enum WatchEvent {
    /// Every session.
    Snapshot { subscription: u64, sessions: Vec<Row> },
    /// A session that is new to the subscription.
    Added { subscription: u64, session: Row },
    /// A session as it is now.
    Changed { subscription: u64, session: Row },
    /// A session as it last was. Unless it has `ended`, it has only lost the labels that were asked for.
    Removed { subscription: u64, session: Row, ended: bool },
    /// Why the sessions cannot be listed. A snapshot follows once they can.
    Error { subscription: u64, message: String },
}

/// A field that may be left out of a request is still always there in a result, if only as null.
/// The two directions therefore have a generator each.
struct Description {
    inputs: SchemaGenerator,
    outputs: SchemaGenerator,
    methods: Vec<Value>,
}

impl Description {
    fn of_every_method() -> Self {
        let settings = SchemaSettings::draft07()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        let mut description = Self {
            inputs: settings.clone().for_deserialize().into_generator(),
            outputs: settings.for_serialize().into_generator(),
            methods: Vec::new(),
        };
        description.describe::<HelloParams>();
        dispatch::fill(&mut description);
        description
    }

    fn describe<M: Method>(&mut self) {
        let mut params = M::json_schema(&mut self.inputs);
        self.inputs.transforms_mut().for_each(|transform| transform.transform(&mut params));
        let params = params.to_value();
        let is_required = |name: &str| {
            params["required"].as_array().is_some_and(|names| names.iter().any(|other| other == name))
        };
        let descriptor = |(name, schema): (&String, &Value)| {
            let mut descriptor = json!({"name": name, "required": is_required(name), "schema": schema});
            if let Some(description) = schema.get("description") {
                descriptor["description"] = description.clone();
            }
            descriptor
        };
        let mut descriptors: Vec<_> =
            params["properties"].as_object().into_iter().flatten().map(descriptor).collect();
        // OpenRPC wants the required parameters first.
        descriptors.sort_by_key(|descriptor| descriptor["required"] != true);
        let result = self.result::<M>();
        self.methods.push(json!({
            "name": M::NAME,
            "description": params["description"],
            "paramStructure": "by-name",
            "params": descriptors,
            "result": result,
            "errors": [{"$ref": "#/components/errors/Failed"}],
            "x-effect": M::EFFECT,
        }));
    }

    /// Refers to the result's type, and gives that type the fields that [`Reply`] adds to every result.
    fn result<M: Method>(&mut self) -> Value {
        let envelope = Reply::<Done>::json_schema(&mut self.outputs).to_value();
        let reference = self.outputs.subschema_for::<M::Output>().to_value();
        let name = reference["$ref"].as_str().and_then(|path| path.rsplit('/').next()).expect("a named type");
        for (field, schema) in envelope["properties"].as_object().into_iter().flatten() {
            self.outputs.definitions_mut()[name]["properties"][field] = schema.clone();
        }
        json!({"name": name, "schema": reference})
    }

    /// A type that goes both ways is a plan's item. It is described as it comes out, which is also valid going in.
    fn schemas(&mut self) -> Map<String, Value> {
        let mut schemas = self.inputs.take_definitions(true);
        schemas.extend(self.outputs.take_definitions(true));
        schemas.sort_keys();
        schemas
    }
}

impl Table for Description {
    fn add<M: Method>(&mut self, _: fn(&Context, M) -> Result<M::Output>) {
        self.describe::<M>();
    }
}

/// Only `agents` lists claudes that ccs does not manage, so only its rows may lack a slug and a tmux session.
fn tell_rows_apart(methods: &mut [Value], schemas: &mut Map<String, Value>) {
    let reference = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let mut listing = schemas["Listing"].clone();
    listing["properties"]["sessions"]["items"] = reference("AgentRow");
    schemas.extend([("AgentListing".to_owned(), listing), ("AgentRow".to_owned(), schemas["Row"].clone())]);
    schemas.sort_keys();
    schemas["Row"]["properties"]["slug"] = json!({"type": "string"});
    schemas["Row"]["properties"]["tmux"]["type"] = "string".into();
    for method in methods.iter_mut().filter(|method| method["name"] == AgentsParams::NAME) {
        method["result"] = json!({"name": "AgentListing", "schema": reference("AgentListing")});
    }
}

pub fn document() -> Value {
    let mut description = Description::of_every_method();
    description.methods.push(json!({
        "name": "rpc.discover",
        "description": "Returns the OpenRPC document.",
        "paramStructure": "by-name",
        "params": [],
        "result": {"name": "Document", "schema": {"type": "object", "additionalProperties": true}},
    }));
    let outputs = &mut description.outputs;
    let error_data = outputs.subschema_for::<ErrorData>();
    let notifications = json!({
        "progress": outputs.subschema_for::<Progress>(),
        follow::NOTIFICATION: outputs.subschema_for::<FollowEvent>(),
        NOTIFICATION: outputs.subschema_for::<WatchEvent>(),
    });
    let mut schemas = description.schemas();
    tell_rows_apart(&mut description.methods, &mut schemas);
    json!({
        "openrpc": "1.3.2",
        "info": {
            "title": "ccs",
            "description": env!("CARGO_PKG_DESCRIPTION"),
            "version": env!("CARGO_PKG_VERSION"),
            "license": {"name": env!("CARGO_PKG_LICENSE")},
        },
        "methods": description.methods,
        "components": {
            "errors": {"Failed": {"code": CCS_ERROR, "message": "The call failed; `data.code` names the cause."}},
            "schemas": schemas,
        },
        "x-error-data": error_data,
        "x-notifications": notifications,
        "x-max-line-bytes": MAX_LINE_BYTES,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_described_watch_event_has_the_real_ones_kinds_and_fields() {
        let real = schemars::schema_for!(crate::api::watch::WatchEvent).to_value();
        let described = schemars::schema_for!(WatchEvent).to_value();
        let variants = || described["oneOf"].as_array().unwrap().iter().map(|variant| &variant["properties"]);
        let kinds: Value = variants().map(|fields| fields["event"]["const"].clone()).collect();
        assert_eq!(kinds, real["$defs"]["WatchEventKind"]["enum"]);
        let fields: BTreeSet<_> = variants().flat_map(|fields| fields.as_object().unwrap().keys()).collect();
        assert_eq!(fields, real["properties"].as_object().unwrap().keys().collect());
    }

    #[test]
    fn a_row_always_has_its_short_fields_and_may_have_its_long_ones() {
        let row = &document()["components"]["schemas"]["Row"];
        let is_required = |name: &str| row["required"].as_array().unwrap().contains(&json!(name));
        for name in ["slug", "status", "pid", "waitingFor", "worktree"] {
            assert!(is_required(name), "{name}");
        }
        for name in ["title", "rssMb", "closed", "failed"] {
            assert!(row["properties"].get(name).is_some() && !is_required(name), "{name}");
        }
    }

    /// The two generators name their types apart, so one could hide another of the same name.
    #[test]
    fn a_name_means_the_same_type_in_both_directions() {
        let description = Description::of_every_method();
        let shape = |schema: &Value| {
            let fields = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            json!([fields.collect::<Vec<_>>(), schema["enum"], schema["description"]])
        };
        for (name, input) in description.inputs.definitions() {
            if let Some(output) = description.outputs.definitions().get(name) {
                assert_eq!(shape(input), shape(output), "{name}");
            }
        }
    }
}
