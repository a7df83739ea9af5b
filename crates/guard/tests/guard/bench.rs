//! A live guard in front of tools that act on a list of names.

use muster_guard::{Decision, Guard, Limit, Listing, Outcome, Policy, Role, Workspace, unwrapped};
use serde_json::{Value, json};

pub const ROOT: &str = "/home/robin/Orchard/work";
pub const ROUTING: &str = "routing.enabled = true";
pub const LANES: &str = "[lanes]\nworkspace = ['write', 'inspect', 'process', 'tool_search']\n\
                         extension = ['install']\n";
pub const CORRECTABLE: Outcome = Outcome::Failed { correctable: true, exit_code: None };

#[derive(Clone)]
pub struct Bench {
    pub guard: Guard,
    pub disk: Listing,
    calls: usize,
}

impl Bench {
    pub fn new(policy: &str, prompt: &str) -> Self {
        let mut guard = Guard::live(Policy::parse(policy).unwrap());
        guard.begin_turn(prompt);
        Self { guard, disk: Listing::new(ROOT), calls: 0 }
    }

    /// With routing on, a project asked for, and these files there already.
    pub fn routed(files: &[&str]) -> Self {
        let mut bench = Self::new(ROUTING, "make me a snake game");
        files.iter().for_each(|file| bench.disk.add(file));
        bench
    }

    /// Makes a call that goes as told if it runs. Gives the arguments that ran, or the refusal.
    pub fn force(&mut self, tool: &str, arguments: Value, how: Outcome) -> Result<Value, String> {
        let ran = self.decide(tool, arguments);
        self.guard.after(how);
        ran
    }

    /// As [`Self::force`], with arguments that no call has had.
    pub fn fresh(&mut self, tool: &str, how: Outcome) -> Result<Value, String> {
        self.calls += 1;
        self.force(tool, json!({"number": self.calls}), how)
    }

    /// Makes a call that fails if it leaves the workspace, or needs a file that is not there.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let ran = self.decide(tool, arguments)?;
        let (tool, arguments) = unwrapped(tool, &ran);
        let role = Role::of(tool);
        let place = role.place(arguments).and_then(|(_, path)| self.disk.relative(path));
        let works = match (role, place) {
            (Role::Write, Some(path)) => {
                self.disk.add(&path);
                true
            }
            (Role::Read | Role::Edit, Some(path)) => self.disk.has(&path),
            (Role::Preview, Some(folder)) => self.disk.has(&format!("{folder}/index.html")),
            _ => matches!(role, Role::Exec | Role::Patch),
        };
        self.guard.after(if works { Outcome::Succeeded } else { Outcome::FAILED });
        Ok(ran)
    }

    /// Where a call with this path or folder acts, or its refusal.
    pub fn at(&mut self, tool: &str, place: &str) -> Result<String, String> {
        self.calls += 1;
        let (key, mut arguments) = match Role::of(tool) {
            Role::Preview => ("relativeDirectory", json!({})),
            Role::Exec => ("workdir", json!({"command": "node main.js"})),
            _ => ("path", json!({"content": self.calls.to_string()})),
        };
        arguments[key] = place.into();
        Ok(self.call(tool, arguments)?[key].as_str().unwrap().to_owned())
    }

    /// One round with one call for each mark. Gives the mark, counted from 1, at which it stopped.
    ///
    /// | Tool | Succeeds | Fails |
    /// |---|---|---|
    /// | `read` | `.`, or `=` with the same arguments | `x` |
    /// | `inspect` | `p` | `f`, or `c` correctably |
    /// | `write` | `w` | `W` |
    /// | `install` | `e` | `E` |
    /// | `tool_search` | `d` | `D` |
    /// | `exec` | `r`, left running | |
    pub fn play(&mut self, marks: &str) -> Option<(usize, Limit)> {
        (1..).zip(marks.chars()).find_map(|(number, mark)| {
            self.guard.begin_round();
            self.mark(mark).ok();
            self.guard.stopped().map(|limit| (number, limit))
        })
    }

    pub fn mark(&mut self, mark: char) -> Result<Value, String> {
        let how = match mark {
            'c' => CORRECTABLE,
            'x' | 'f' | 'W' | 'E' | 'D' => Outcome::FAILED,
            _ => Outcome::Succeeded,
        };
        match mark {
            '=' => self.force("read", json!({"path": "same"}), how),
            'r' => self.force("exec", json!({"command": "serve"}), Outcome::Running),
            'p' | 'f' | 'c' => self.fresh("inspect", how),
            'w' | 'W' => self.fresh("write", how),
            'e' | 'E' => self.fresh("install", how),
            'd' | 'D' => self.fresh("tool_search", how),
            _ => self.fresh("read", how),
        }
    }

    fn decide(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        match self.guard.before(tool, &arguments, &self.disk) {
            Decision::Run { routed } => Ok(routed.unwrap_or(arguments)),
            Decision::Refuse { reason } => Err(reason),
        }
    }
}
