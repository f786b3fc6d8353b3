//! The `HIERARCHY` section: the joints, their offsets and their channels.

use maquette_scene::{Id, Node, SceneData};

use crate::context::Context;
use crate::formats::mesh::text::{Fault, Words, name, quoted};
use crate::limits::exceeded;

/// One column of the motion.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub node: Id<Node>,
    pub axis: usize,
    pub is_rotation: bool,
}

pub(super) fn unexpected(word: &[u8], expected: &str) -> Fault {
    let found = if word.is_empty() { "the end of the file".to_owned() } else { quoted(word) };
    Fault::at(word, format!("expected {expected}, and found {found}"))
}

/// Takes `keyword` in any letter case. Another word may follow it directly, as after a brace or a colon.
pub(super) fn take(words: &mut Words, keyword: &str) -> bool {
    let text = words.rest();
    let is_next = text.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()));
    words.0 = &text[if is_next { keyword.len() } else { 0 }..];
    is_next
}

pub(super) fn expect(words: &mut Words, keyword: &str) -> Result<(), Fault> {
    if take(words, keyword) { Ok(()) } else { Err(unexpected(words.word(), keyword)) }
}

/// A number that a 32-bit float can hold.
pub(super) fn finite(words: &mut Words) -> Result<f32, Fault> {
    let mut before = *words;
    let number = if before.rest().is_empty() { f32::NAN } else { words.number()? as f32 };
    if number.is_finite() { Ok(number) } else { Err(unexpected(before.word(), "a finite number")) }
}

/// The rest of the line up to any brace, since a name may have spaces.
fn joint_name(words: &mut Words) -> String {
    let end = words.0.iter().position(|byte| b"{\r\n".contains(byte)).unwrap_or(words.0.len());
    name(words.0.split_off(..end).unwrap_or_default().trim_ascii())
}

fn column(word: &[u8], node: Id<Node>) -> Option<Column> {
    let (axis, kind) = word.split_first()?;
    let is_rotation = kind.eq_ignore_ascii_case(b"rotation");
    let axis = b"xyz".iter().position(|known| known.eq_ignore_ascii_case(axis))?;
    (is_rotation || kind.eq_ignore_ascii_case(b"position")).then_some(Column { node, axis, is_rotation })
}

/// Reads up to and including the word `MOTION`, and returns the columns of the frames.
pub(super) fn read(words: &mut Words, data: &mut SceneData, context: &Context) -> Result<Vec<Column>, Fault> {
    let (mut open, mut columns) = (None::<Id<Node>>, Vec::new());
    expect(words, "HIERARCHY")?;
    loop {
        let mut node = Node::default();
        match open {
            None if !data.nodes.is_empty() && take(words, "MOTION") => return Ok(columns),
            None if take(words, "ROOT") => node.name = Some(joint_name(words)),
            None => {
                return Err(unexpected(words.word(), if data.nodes.is_empty() { "ROOT" } else { "ROOT or MOTION" }));
            }
            Some(_) if take(words, "JOINT") => node.name = Some(joint_name(words)),
            Some(parent) if take(words, "End") => {
                joint_name(words);
                node.name =
                    data[parent].name.as_ref().map(|name| format!("{}_End", &name[..name.floor_char_boundary(200)]));
            }
            Some(joint) if take(words, "OFFSET") => {
                data[joint].transform.translation = [finite(words)?, finite(words)?, finite(words)?];
                continue;
            }
            Some(joint) if take(words, "CHANNELS") => {
                let count = match words.word() {
                    &[digit @ b'0'..=b'6'] if columns.last().is_none_or(|last: &Column| last.node < joint) => {
                        digit - b'0'
                    }
                    word => return Err(unexpected(word, "0 to 6 channels, once for a joint and before its children")),
                };
                for word in (0..count).map(|_| words.word()) {
                    columns.push(
                        column(word, joint)
                            .ok_or_else(|| unexpected(word, "a channel such as Xposition or Zrotation"))?,
                    );
                }
                continue;
            }
            Some(joint) if take(words, "}") => {
                open = data[joint].parent;
                continue;
            }
            Some(_) => return Err(unexpected(words.word(), "OFFSET, CHANNELS, JOINT, End Site or }")),
        }
        expect(words, "{")?;
        if data.nodes.len() >= context.limits.items {
            return Err(exceeded("joints", data.nodes.len() as u64 + 1, "items", context.limits.items as u64).into());
        }
        context.budget.spend(size_of::<Node>() as u64 + 256)?;
        node.parent = open;
        open = Some(data.add(node));
    }
}
