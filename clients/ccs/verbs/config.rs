use ccs::api::config::{ConfigParams, Setting, Source};
use ccs::api::{Code, Result};
use ccs::rules::text::cut;

use crate::{client, output};

/// Show every setting, and where its value comes from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs config")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let mut config = client::call(ConfigParams {})?;
    let invalid = std::mem::take(&mut config.invalid);
    if args.json {
        output::json(&config);
    } else {
        output::table(["KEY", "VALUE", "SOURCE"], config.settings.into_iter().map(cells));
        let absent = if config.config_file_exists { "" } else { " (there is none)" };
        output::line(format!("\nConfig file: {}{absent}", output::path(&config.config_file)));
    }
    if invalid.is_empty() {
        return Ok(0);
    }
    // The settings are the one value on stdout, so this failure is told in words alone.
    output::failure(invalid.join("; "));
    Ok(Code::InvalidSetting.exit())
}

fn cells((name, Setting { value, source }): (String, Setting)) -> [String; 3] {
    let shown = match value.as_str() {
        "" => "-".to_owned(),
        note if name.ends_with("_NOTE") => cut(note, 50),
        path => output::path(path.as_ref()),
    };
    let source = match source {
        Source::Env => "env",
        Source::Config => "config",
        Source::Default => "default",
    };
    [name, shown, source.to_owned()]
}
