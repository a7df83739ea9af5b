//! The tools, as a model is told of them. The words are few, for the sake of small models.

use muster_chat::Tool;
use muster_protocol::{
    browser::{Length, Viewport},
    prose,
};
use muster_transcript::WRAPPER;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Write,
    Read,
    Edit,
    Preview,
    Inspect,
    Exec,
    Search,
    Describe,
}

/// The tools that a turn has.
#[derive(Clone, Copy)]
pub struct Catalog {
    pub exec: bool,
    pub wrapped: bool,
    pub is_empty: bool,
}

impl Catalog {
    /// The ones that do work, as against finding out about tools.
    pub fn working(self) -> impl Iterator<Item = Kind> {
        let always = [Kind::Write, Kind::Read, Kind::Edit, Kind::Preview, Kind::Inspect];
        always.into_iter().chain(self.exec.then_some(Kind::Exec)).filter(move |_| !self.is_empty)
    }

    /// An id may have prefixes, as in `openclaw:core:write`.
    pub fn find(self, id: &str) -> Option<Kind> {
        self.working().find(|kind| id.rsplit(':').next() == Some(kind.name()))
    }

    pub fn names(self) -> String {
        prose::list(self.working().map(Kind::name))
    }

    /// Why there is no such tool.
    pub fn lacks(self, id: &str) -> String {
        let (id, names) = (prose::excerpt(id, 60), self.names());
        if id == Kind::Exec.name() {
            format!("commands are not allowed here; the tools are {names}")
        } else {
            format!("there is no tool `{id}`; the tools are {names}")
        }
    }

    pub fn offered(self) -> Vec<Tool> {
        if !self.wrapped {
            return self.working().map(Kind::tool).collect();
        }
        let wrapper = Tool {
            name: WRAPPER.to_owned(),
            description: format!("Call a tool. The ids are {}.", self.names()),
            parameters: object(
                json!({
                    "id": {"type": "string"},
                    "args": {"type": "object", "description": "That tool's arguments"},
                }),
                &["id", "args"],
            ),
        };
        vec![Kind::Search.tool(), Kind::Describe.tool(), wrapper]
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Read => "read",
            Self::Edit => "edit",
            Self::Preview => "preview",
            Self::Inspect => "inspect",
            Self::Exec => "exec",
            Self::Search => "tool_search",
            Self::Describe => "tool_describe",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Write => "Create or replace a file. Its folders are created too.",
            Self::Read => "Read a text file, or list a folder.",
            Self::Edit => "Replace text in a file. oldText must occur in it exactly once.",
            Self::Preview => "Publish a website: a folder with an index.html.",
            Self::Inspect => "Test the website that was published last, in a browser.",
            Self::Exec => "Run a shell command, and wait for it to end.",
            Self::Search => "Find tools by what they do.",
            Self::Describe => "Show a tool's arguments.",
        }
    }

    /// Shown to a model that got its arguments wrong.
    pub fn example(self) -> &'static str {
        match self {
            Self::Write => r#"{"path": "my-site/index.html", "content": "..."}"#,
            Self::Read => r#"{"path": "my-site/index.html"}"#,
            Self::Edit => r#"{"path": "my-site/index.html", "oldText": "...", "newText": "..."}"#,
            Self::Preview => r#"{"relativeDirectory": "my-site"}"#,
            Self::Inspect => {
                r#"{"viewport": {"width": 1280, "height": 720}, "steps": [{"action": "assert-visible", "locator": {"selector": "h1"}}]}"#
            }
            Self::Exec => r#"{"command": "ls"}"#,
            Self::Search => r#"{"query": "write a file"}"#,
            Self::Describe => r#"{"id": "write"}"#,
        }
    }

    pub fn tool(self) -> Tool {
        let (name, description) = (self.name().to_owned(), self.description().to_owned());
        Tool { name, description, parameters: self.parameters() }
    }

    fn parameters(self) -> Value {
        let text = json!({"type": "string"});
        let whole = |description: &str| json!({"type": "integer", "description": description});
        match self {
            Self::Write => object(json!({"path": text, "content": text}), &["path", "content"]),
            Self::Read => {
                object(json!({"path": text, "offset": whole("The byte to start at")}), &["path"])
            }
            Self::Edit => object(
                json!({"path": text, "oldText": text, "newText": text}),
                &["path", "oldText", "newText"],
            ),
            Self::Preview => object(json!({"relativeDirectory": text}), &["relativeDirectory"]),
            Self::Inspect => {
                let (least, most) = Viewport::SIDES.into_inner();
                let side = whole(&format!("{least} to {most}"));
                let viewport = object(json!({"width": side, "height": side}), &["width", "height"]);
                let most_steps = Length::Short.max_steps();
                let steps = json!({"type": "array", "items": step(), "maxItems": most_steps});
                object(
                    json!({"siteId": text, "sha256": text, "viewport": viewport, "steps": steps}),
                    &["viewport", "steps"],
                )
            }
            Self::Exec => object(
                json!({"command": text, "workdir": text, "timeout": whole("Seconds")}),
                &["command"],
            ),
            Self::Search => object(json!({"query": text}), &["query"]),
            Self::Describe => object(json!({"id": text}), &["id"]),
        }
    }
}

fn step() -> Value {
    let text = |description| json!({"type": "string", "description": description});
    let actions = [
        "assert-visible",
        "assert-hidden",
        "click",
        "assert-text",
        "assert-title",
        "fill",
        "select-option",
        "press",
        "reload",
        "assert-no-overflow",
    ];
    let properties = json!({
        "action": {"type": "string", "enum": actions},
        "locator": {
            "type": "object",
            "description": "One element: a selector alone, or role and name with exact: true",
            "properties": {
                "selector": text("CSS"),
                "role": text("Such as button, link or heading"),
                "name": {"type": "string"},
                "exact": {"type": "boolean"},
            },
        },
        "expectedText": text("For assert-text and assert-title"),
        "value": text("For fill and select-option"),
        "key": text("For press"),
    });
    object(properties, &["action"])
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}
