//! The readers of what a session is started with.

use std::path::Path;

use ccs::rules::chosen::BYPASS;
use ccs::rules::profile::Profile;
use ccs::rules::settings::Environment;
use ccs::rules::spec::Spec;
use ccs::rules::{environment, flags, habits, process, text};

fn arguments_of(spec: &Spec) -> Vec<String> {
    spec.arguments(&spec.chosen.directories, Path::to_owned)
}

fn spec_of(words: &[String]) -> Option<Spec> {
    let mut spec = Spec::default();
    spec.add(flags::checked(words, "--arg").ok()?);
    Some(spec)
}

/// Arguments that pass the check reach claude as flags that pass it too, and that mean the same.
pub fn arguments(text: &str) {
    let Ok(words) = flags::split(text, "a setting", str::to_owned) else { return };
    assert_eq!(flags::split(&text::shell_line(&words), "a setting", str::to_owned).unwrap(), words);
    let Some(spec) = spec_of(&words) else { return };
    let given = arguments_of(&spec);
    let again = spec_of(&given).unwrap_or_else(|| panic!("{words:?} became {given:?}"));
    assert_eq!(arguments_of(&again), given, "{words:?}");
    assert!(serde_json::from_str::<Spec>(&serde_json::to_string(&spec).unwrap()).unwrap() == spec);
}

/// A spec file is written back as it was read, and a mode alone never switches permissions off.
pub fn spec(text: &str) {
    let Ok(mut spec) = serde_json::from_str::<Spec>(text) else { return };
    // A number may lose its last digit on each trip.
    spec.unknown.values_mut().for_each(|value| *value = value.is_null().into());
    assert!(serde_json::from_str::<Spec>(&serde_json::to_string(&spec).unwrap()).unwrap() == spec);
    spec.flags.iter().for_each(|flag| _ = flag.breaks());
    let bare = Spec { flags: Vec::new(), ..spec };
    assert!(
        !bare.arguments(&[], Path::to_owned).windows(2).any(|pair| pair == ["--permission-mode", BYPASS])
    );
}

/// The way that an editor saves a profile changes nothing, and a value arrives whole.
pub fn profile(text: &str) {
    let read =
        |text: &str| Profile::parse(&Environment::new(), "profile", text).map_err(|error| error.message);
    let unix = text.replace(['\r', '\u{feff}'], "");
    let expected = read(&unix);
    for saved in [format!("\u{feff}{unix}"), unix.replace('\n', "\r\n"), unix.replace('\n', "\r")] {
        assert_eq!(read(&saved), expected, "{saved:?}");
    }
    for (name, value) in expected.iter().flat_map(|profile| &profile.variables) {
        assert!(environment::is_name(name) && !value.contains(['\0', '\n']));
    }

    let value = text.replace(['\'', '\0', '\r', '\n', '~', char::REPLACEMENT_CHARACTER], "");
    assert_eq!(read(&format!("KEY='{value}' # it's a key")).unwrap().variables["KEY"], value);
    let word = value.replace(|c: char| c.is_whitespace() || c == '"', "");
    assert_eq!(read(&format!("KEY=a{word}")).unwrap().variables["KEY"], format!("a{word}"));
}

/// What macOS says of a process is read back whole, and a session inherits nothing that is withheld.
pub fn variables(bytes: &[u8]) {
    let _ = process::arguments_and_environment(bytes);
    let text = String::from_utf8_lossy(bytes);
    let pairs = text.split(['\n', '\0']).filter_map(|line| line.split_once('='));
    let env: Environment = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let inherited = environment::inherited(&env);
    assert_eq!(environment::inherited(&inherited), inherited);
    assert!(inherited.iter().all(|(name, value)| env[name] == *value));
    assert!(environment::withheld().all(|name| !inherited.contains_key(name)));
    assert_eq!(serde_json::from_str::<Environment>(&text::ascii_json(&env)).unwrap(), env);

    let variables: String = env.iter().map(|(name, value)| format!("X{name}={value}\0")).collect();
    let record = [&2u32.to_ne_bytes()[..], b"/bin/claude\0\0claude\0\0", variables.as_bytes(), b"\0pfz=1\0"];
    let found = process::arguments_and_environment(&record.concat());
    assert_eq!(found, Some((b"claude\0\0".to_vec(), variables.into_bytes())));
}

/// An alias passes for plain words only if a shell would make nothing else of them.
pub fn alias(text: &str) {
    let answer =
        format!("ccs-asks-about-claude\nalias claude={}\nccs-asks-about-claude", text::shell_word(text));
    if let Some(habits::Shorthand::Plain(words)) = habits::shorthand(&answer) {
        assert!(!words.concat().contains(['$', '`', ';', '|', '\n']));
    }
    let _ = habits::shorthand(text);
}
