//! The option that helps with an error or a finding. The library's own messages name none.

use maquette::codes;

pub const MISSING_IMAGE: &str =
    "--root DIR lets a model use files in a wider folder, and --textures DIR adds a folder to search";

/// Each row is a code, a phrase that the message must hold, and the advice. The first row that matches counts.
const ADVICE: &[(&str, &str, &str)] = &[
    (codes::IMAGE_MISSING, "Also searched", MISSING_IMAGE),
    (codes::IMAGE_MISSING, "outside the model's folder", MISSING_IMAGE),
    (codes::IO_ERROR, "outside the model's folder", "--root DIR lets a model use files in a wider folder"),
    (codes::IO_ERROR, "an absolute path", "make the path relative, with --root DIR if it leaves the model's folder"),
    (codes::FILE_MISSING, "outside the model's folder", "--root DIR lets a model use files in a wider folder"),
    (codes::LINK_OUTSIDE, "", "--root DIR lets links lead anywhere in a wider folder"),
    (codes::ARCHIVE_MODEL_UNCLEAR, "must be chosen", "--entry PATH chooses one"),
    (codes::LIMIT_EXCEEDED, "file-bytes", "--limit file-bytes=N raises it"),
    (codes::LIMIT_EXCEEDED, "decoded-bytes", "--limit decoded-bytes=N raises it"),
    (codes::LIMIT_EXCEEDED, "image-pixels", "--limit image-pixels=N raises it"),
    (codes::LIMIT_EXCEEDED, "placed-primitives", "--limit placed-primitives=N raises it"),
    (codes::LIMIT_EXCEEDED, "placed-elements", "--limit placed-elements=N raises it"),
    (codes::LIMIT_EXCEEDED, "nesting", "--limit nesting=N raises it"),
    (codes::LIMIT_EXCEEDED, "items", "--limit items=N raises it"),
    (codes::TIME_LIMIT, "", "--time-limit SECONDS raises it"),
    (codes::OUTPUT_REFUSED, "no earlier run into this folder", "--overwrite allows that"),
    (codes::OUTPUT_REFUSED, "a model that this run lacks", "--overwrite allows that"),
    (codes::OUTPUT_REFUSED, "or which was changed since", "--overwrite allows that"),
    (codes::BUDGET_NOT_REACHED, "", "raise the budget, or leave things out with --drop-clip or --drop-node"),
    (codes::EXTENSION_BLOCKS_CHANGE, "", "`convert --drop-unknown-extensions` removes such extensions first"),
    (codes::ADAPTER_NOT_FOUND, "", "give --adapter one of those, or leave it out"),
    (codes::PICTURE_SIZE_UNSUPPORTED, "", "choose a smaller --size"),
    (codes::INVALID_OPTIONS, "the width and height", "give them as in --size 1280x720"),
    (codes::INVALID_OPTIONS, "a number of frames needs", "add --animate or --turntable"),
    (codes::INVALID_OPTIONS, "the format is not what", "leave --format out, or change the name"),
    (codes::NOTHING_IN_VIEW, "has no meshes", "--scene chooses it"),
    (codes::LIGHTS_METERED, "", "--exposure and --lights set these yourself"),
    (codes::SKELETONS_UNMATCHED, "do not match", "`maquette bones` prints a map to complete, and --bone-map takes it"),
    (codes::INVALID_OPTIONS, "choose the clip to edit", "--edit-clip does that"),
    (codes::CLIP_EMPTY, "", "`convert --drop-clip` leaves it out"),
    (codes::TOO_MANY_DRAWS, "", "`convert --optimize` shares equal meshes"),
    (codes::VERTICES_UNWELDED, "", "`convert --optimize` welds them"),
];

pub fn of(code: &str, message: &str) -> Option<&'static str> {
    ADVICE.iter().find(|(known, phrase, _)| *known == code && message.contains(phrase)).map(|(.., advice)| *advice)
}

/// `message` followed by its advice.
pub fn appended(code: &str, message: &str) -> String {
    of(code, message).map_or_else(|| message.to_owned(), |advice| format!("{message}; {advice}"))
}
