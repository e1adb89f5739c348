use std::path::PathBuf;

use indexmap::IndexMap;

method! {
    "config" needs Nothing, Reads -> Config;
    /// Lists every setting with its value and where that came from.
    pub struct ConfigParams {}
}

wire! {
    pub struct Config {
        pub config_file: PathBuf,
        pub config_file_exists: bool,
        pub settings: IndexMap<String, Setting>,
        /// What is wrong with the values. Other methods fail until it is mended.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub invalid: Vec<String>,
    }

    pub struct Setting {
        pub value: String,
        pub source: Source,
    }

    #[derive(Copy)]
    pub enum Source {
        Env,
        Config,
        Default,
    }
}
