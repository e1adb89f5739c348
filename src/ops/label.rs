use crate::api::label::{LabelParams, Labelled};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::{records, tmux};
use crate::rules::target::check_labels;
use crate::session::hold::Held;

pub fn run(context: &Context, params: LabelParams) -> Result<Labelled> {
    check_labels(&params.labels)?;
    if let Some(key) = params.remove.iter().find(|key| params.labels.contains_key(*key) || key.contains('='))
    {
        let hint = "give only the key, and do not also set it";
        return Err(Code::Usage.error(format!("cannot remove the label \"{key}\"")).hint(hint));
    }
    let Held { session, hold: _hold, .. } = Held::find(context, &params.slug)?;
    let mut labels = session.labels();
    labels.retain(|key, _| !params.remove.contains(key));
    labels.extend(params.labels);
    check_labels(&labels)?;
    if labels != session.labels() {
        // The record comes first: after a crash between the two, a repeat still finds something to change.
        records::update(context, |records| {
            let own = records.iter_mut().filter(|record| Some(&record.id) == session.id.as_ref());
            own.for_each(|record| record.options.labels.clone_from(&labels));
        })?;
        tmux::set_labels(context, &session.pane, &labels)?;
    }
    Ok(Labelled { slug: session.slug, labels })
}
