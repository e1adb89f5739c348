use crate::api::Result;
use crate::api::config::{Config, ConfigParams};
use crate::host::context::Context;

pub fn run(context: &Context, _: ConfigParams) -> Result<Config> {
    Ok(Config {
        config_file: context.config_file.clone(),
        config_file_exists: context.config_file.exists(),
        settings: context.settings.all().map(|(name, setting)| (name.to_owned(), setting.clone())).collect(),
        invalid: context.settings.invalid(),
    })
}
