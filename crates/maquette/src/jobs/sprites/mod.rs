//! Sprite sheets: clips from several directions, at one scale and on one ground line.

mod draw;
mod file;
mod layout;
mod options;
mod sheet;

pub use draw::render_sprites;
pub use file::render_sprites_file;
pub use options::SpriteOptions;
pub use sheet::{Sprite, SpriteSheet};
