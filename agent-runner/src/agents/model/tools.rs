//! Takes a call past the guard to its tool.

mod discovery;
mod exec;
mod files;
mod outcome;
mod request;
mod site;

use muster_guard::{Decision, Guard, Role, unwrapped};
use muster_protocol::{prose, requirement::Forecast};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use self::outcome::{Done, ToolError};
pub use self::{outcome::Outcome, request::Request, site::Sites};
use super::{
    catalog::{Catalog, Kind},
    folder::Folder,
};
use crate::{abort::Abort, client::Client, runtime::blocking, scope::Scope, workspace::Workspace};

pub struct Toolbox<'a> {
    pub catalog: Catalog,
    pub folder: Folder,
    pub client: &'a Client,
    pub scope: &'a Scope,
    pub workspace: &'a Workspace,
}

impl Toolbox<'_> {
    /// The `deadline` moves by the time that an inspection takes, which is not the model's.
    pub async fn serve(
        &self,
        request: &Request<'_>,
        guard: &mut Guard,
        sites: &mut Sites,
        deadline: &mut Instant,
    ) -> Result<Outcome, Abort> {
        let (name, tool) = (&request.call.name, request.tool());
        let routed = match guard.before(name, &request.arguments, &self.folder) {
            Decision::Run { routed } => routed,
            Decision::Refuse { reason } => return Ok(Outcome::refusal(reason)),
        };
        let (_, arguments) = unwrapped(name, routed.as_ref().unwrap_or(&request.arguments));

        let done = async {
            match request.kind.clone()? {
                Kind::Write => self.on_disk(shaped(arguments)?, files::Write::run).await,
                Kind::Read => self.on_disk(shaped(arguments)?, files::Read::run).await,
                Kind::Edit => self.on_disk(shaped(arguments)?, files::Edit::run).await,
                Kind::Preview => self.preview(shaped(arguments)?, sites).await,
                Kind::Inspect => {
                    let forecast = Forecast {
                        correctable: guard.failure_ends(tool, true),
                        other: guard.failure_ends(tool, false),
                    };
                    let start = Instant::now();
                    let done = self.inspect(&request.as_written(), forecast, sites).await;
                    *deadline += start.elapsed();
                    done
                }
                Kind::Exec => self.exec(shaped(arguments)?, *deadline).await,
                Kind::Search => discovery::search(shaped(arguments)?, self.catalog),
                Kind::Describe => discovery::describe(shaped(arguments)?, self.catalog),
            }
        };
        let outcome = done.await.or_else(|tool_error| explain(request, tool_error))?;
        guard.after(outcome.booked);
        Ok(outcome)
    }

    async fn on_disk<T: Send + 'static>(&self, call: T, run: fn(T, &Folder) -> Done) -> Done {
        let folder = self.folder.clone();
        blocking(move || run(call, &folder)).await
    }
}

fn shaped<T: DeserializeOwned>(arguments: &Value) -> Result<T, ToolError> {
    if !arguments.is_object() {
        return Err(ToolError::Arguments("they are not a JSON object".to_owned()));
    }
    // The error quotes a value of the wrong type, however long that is.
    T::deserialize(arguments)
        .map_err(|error| ToolError::Arguments(prose::excerpt(&error.to_string(), 120)))
}

fn explain(request: &Request, tool_error: ToolError) -> Result<Outcome, Abort> {
    let clause = match tool_error {
        ToolError::Abort(abort) => return Err(abort),
        ToolError::Mistake(clause) => clause,
        ToolError::Arguments(problem) => {
            let example = request.kind.as_ref().map_or("{}", |kind| kind.example());
            format!("the arguments are wrong ({problem}); they should be like {example}")
        }
    };
    // A model that is not told so goes on as if the file were there.
    let verdict = if Role::of(request.tool()).changes_files() { "Not written" } else { "Failed" };
    Ok(Outcome::failure(format!("{verdict}: {clause}.")))
}
