//! A clip's markers are stored in its extras, as `{"markers": [{"name": "step", "time": 0.25}]}`.

use maquette_scene::{Clip, Marker, SceneData, codes, cold_path};

use super::report::Report;
use crate::Limits;
use crate::json::{Reader, Value};

const KEY: &str = "markers";

/// The markers in the extras of `clip`. A member of that name in another form belongs to someone else, and gives `None`.
fn stored(clip: &Clip) -> Option<Vec<Marker>> {
    let Some(extras) = clip.metadata.extras() else { return Some(Vec::new()) };
    let marker = |item: &Value| Some(Marker::new(item.get("name").str()?, item.get("time").float()?));
    match Reader::new(extras.as_bytes(), &Limits::default()).value().ok()?.get(KEY) {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => items.iter().map(marker).collect(),
        _ => None,
    }
}

/// Gives a clip that was just read the markers in its extras.
pub(crate) fn load(clip: &mut Clip) {
    if clip.metadata.extras().is_some() {
        clip.markers = cold_path(|| stored(clip)).unwrap_or_default();
    }
}

/// Puts the markers of each clip into its extras, unless those have them already.
pub(crate) fn store(data: &mut SceneData, report: &mut Report) {
    for (index, clip) in data.clips.iter_mut().enumerate() {
        let before = stored(clip);
        if before.as_deref().unwrap_or_default() == clip.markers {
            continue;
        }
        let extras = before.and_then(|_| serde_json::from_str(clip.metadata.extras().unwrap_or("{}")).ok());
        let Some(serde_json::Value::Object(mut extras)) = extras else {
            let message = "left out its markers, since its extras have no place for them";
            report.warn(codes::METADATA_NOT_KEPT, format!("animations[{index}]"), message);
            continue;
        };
        let markers = clip.markers.iter().map(|marker| serde_json::json!({ "name": marker.name, "time": marker.time }));
        extras.insert(KEY.into(), markers.collect());
        clip.metadata.set_extras(serde_json::Value::Object(extras).to_string());
    }
}
