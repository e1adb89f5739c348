//! The OpenRPC document, generated from the wire types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::dispatch::{self, Table};
use crate::api::hello::{HelloParams, Progress};
use crate::api::watch::WatchEvent;
use crate::api::{ErrorData, Method, Reply, Result};
use crate::host::context::Context;

struct Description {
    generator: SchemaGenerator,
    methods: Vec<Value>,
}

impl Description {
    fn describe<M: Method>(&mut self) {
        let params = M::json_schema(&mut self.generator).to_value();
        let is_required = |name: &str| {
            params["required"].as_array().is_some_and(|names| names.iter().any(|other| other == name))
        };
        let descriptor = |(name, schema): (&String, &Value)| json!({"name": name, "required": is_required(name), "schema": schema});
        let mut descriptors: Vec<_> =
            params["properties"].as_object().into_iter().flatten().map(descriptor).collect();
        descriptors.sort_by_key(|descriptor| descriptor["required"] != true);
        let result = Reply::<M::Output>::json_schema(&mut self.generator);
        self.methods.push(json!({
            "name": M::NAME,
            "description": params["description"],
            "paramStructure": "by-name",
            "params": descriptors,
            "result": {"name": M::Output::schema_name(), "schema": result},
        }));
    }
}

impl Table for Description {
    fn add<M: Method>(&mut self, _: fn(&Context, M) -> Result<M::Output>) {
        self.describe::<M>();
    }
}

pub fn document() -> Value {
    let settings =
        SchemaSettings::draft07().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut description = Description { generator: settings.into_generator(), methods: Vec::new() };
    description.describe::<HelloParams>();
    dispatch::fill(&mut description);
    let Description { mut generator, methods } = description;
    generator.subschema_for::<ErrorData>();
    generator.subschema_for::<Progress>();
    generator.subschema_for::<WatchEvent>();
    json!({
        "openrpc": "1.3.2",
        "info": {"title": "ccs", "version": env!("CARGO_PKG_VERSION")},
        "methods": methods,
        "components": {"schemas": generator.take_definitions(true)},
    })
}
