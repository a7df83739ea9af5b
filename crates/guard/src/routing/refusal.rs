//! What a model is told when routing does not let a call run.

const EXAMPLE: &str = "Playground/tide-chart/index.html";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(
        "A new project needs a folder of its own. Send the same content again with the path {0}."
    )]
    BelongsAt(String),
    #[error(
        "A new project needs a folder of its own, named for what it is. Send the same content \
         again with a relative path of the form Playground/<name>/<file>, such as {EXAMPLE}."
    )]
    Misplaced,
    #[error(
        "Playground has no folder left for the name {0}. Send the same content again under \
         another project name."
    )]
    NameTaken(String),
    #[error(
        "A patch cannot begin a new project. Use write for its first file, with a path such as \
         {EXAMPLE}; patches work after that."
    )]
    PatchBeforeWrite,
    #[error(
        "Commands wait until the new project has its first file. Use write with a path such as \
         {EXAMPLE}, which makes the folders too, and then run this command."
    )]
    CommandBeforeWrite,
}
