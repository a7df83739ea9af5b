//! The `DOM` and `DOMSnapshot` domains: what the browser knows of a document, and no script does.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{Command, runtime::World};

pub(crate) fn list_nodes() -> Command<NodeList> {
    Command::new("DOMSnapshot.captureSnapshot", json!({"computedStyles": []}))
}

/// Every node of every frame, in columns. A text is an index into `strings`.
#[derive(Deserialize)]
pub(crate) struct NodeList {
    documents: Vec<Document>,
    /// Unparsed, since a page's text may hold half a surrogate pair.
    strings: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Document {
    nodes: Nodes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nodes {
    /// -1 for the document itself.
    parent_index: Vec<isize>,
    backend_node_id: Vec<u64>,
    /// For each node that is in a shadow root, that root's mode.
    shadow_root_type: SparseColumn,
}

#[derive(Deserialize)]
struct SparseColumn {
    index: Vec<usize>,
    value: Vec<usize>,
}

impl NodeList {
    /// The elements whose shadow root is closed, and has anything in it.
    pub fn closed_hosts(&self) -> BTreeSet<u64> {
        let closed = self.strings.iter().position(|text| text.get() == r#""closed""#);
        let mut hosts = BTreeSet::new();
        for Document { nodes } in &self.documents {
            let SparseColumn { index, value } = &nodes.shadow_root_type;
            let modes = index.iter().zip(value).filter(|&(_, &mode)| Some(mode) == closed);
            let inside: BTreeSet<usize> = modes.map(|(&node, _)| node).collect();
            let parents = inside
                .iter()
                .filter_map(|&node| usize::try_from(*nodes.parent_index.get(node)?).ok());
            let outside = parents.filter(|parent| !inside.contains(parent));
            hosts.extend(outside.filter_map(|host| nodes.backend_node_id.get(host)));
        }
        hosts
    }
}

/// The node as an object of this world.
pub(crate) fn resolve(node: u64, world: &World) -> Command<Resolved> {
    Command::new("DOM.resolveNode", json!({"backendNodeId": node, "executionContextId": world.id}))
}

#[derive(Deserialize)]
pub(crate) struct Resolved {
    pub object: Handle,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Handle {
    pub object_id: String,
}
