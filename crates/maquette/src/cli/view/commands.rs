//! What the user can ask for with a key, a menu or a button, and the keys for it.

use egui::{Event, Key};

use super::camera::Side;

#[derive(Clone, Copy)]
pub enum Command {
    TogglePlayback,
    StepFrames(i32),
    SkipClips(isize),
    StepFiles(isize),
    Frame,
    LookFrom { side: Side, is_opposite: bool },
    TogglePerspective,
    ToggleGrid,
    ToggleAxes,
    ToggleDimensions,
    ClearSelection,
    Hide,
    ToggleIsolation,
    ShowAll,
    ToggleWeights,
    Screenshot,
    Reload,
    TogglePanels,
}

/// What the Controls menu lists.
pub const CONTROLS: [(&str, &str); 22] = [
    ("Drag", "Orbit"),
    ("Right or Shift drag", "Pan"),
    ("Scroll", "Zoom to the pointer"),
    ("F or double click", "Frame the selection, or everything"),
    ("1, 3, 7", "Front, side, top. With Ctrl, the opposite"),
    ("5", "Perspective or orthographic"),
    ("G, X, D", "Grid, axes, dimensions"),
    ("Click", "Select"),
    ("Esc", "Clear the selection"),
    ("H", "Hide the selection"),
    ("I", "Isolate the selection, or end that"),
    ("U", "Unhide everything"),
    ("W", "Skin weights, of the selected joint or of all"),
    ("Space", "Play or pause"),
    ("Left, Right", "Previous or next frame. With Shift, ten"),
    ("Up, Down", "Previous or next clip"),
    ("Page Up, Page Down", "Previous or next file of the folder"),
    ("S or F12", "Save a screenshot"),
    ("R", "Reload"),
    ("P", "Hide or show the panels"),
    ("Drop a model or folder", "Open it"),
    ("Drop a motion or HDR", "Retarget it, or light with it"),
];

impl Command {
    fn of_key(key: Key, modifiers: egui::Modifiers) -> Option<Self> {
        let (frames, is_opposite) = (if modifiers.shift { 10 } else { 1 }, modifiers.command);
        Some(match key {
            _ if modifiers.alt => return None,
            Key::Num1 => Self::LookFrom { side: Side::Front, is_opposite },
            Key::Num3 => Self::LookFrom { side: Side::Right, is_opposite },
            Key::Num7 => Self::LookFrom { side: Side::Top, is_opposite },
            _ if modifiers.command => return None,
            Key::Num5 => Self::TogglePerspective,
            Key::Space => Self::TogglePlayback,
            Key::ArrowLeft | Key::Comma => Self::StepFrames(-frames),
            Key::ArrowRight | Key::Period => Self::StepFrames(frames),
            Key::ArrowUp => Self::SkipClips(-1),
            Key::ArrowDown => Self::SkipClips(1),
            Key::PageUp => Self::StepFiles(-1),
            Key::PageDown => Self::StepFiles(1),
            Key::F => Self::Frame,
            Key::G => Self::ToggleGrid,
            Key::X => Self::ToggleAxes,
            Key::D => Self::ToggleDimensions,
            Key::Escape => Self::ClearSelection,
            Key::H => Self::Hide,
            Key::I => Self::ToggleIsolation,
            Key::U => Self::ShowAll,
            Key::W => Self::ToggleWeights,
            Key::S | Key::F12 => Self::Screenshot,
            Key::R => Self::Reload,
            Key::P => Self::TogglePanels,
            _ => return None,
        })
    }

    /// Whether holding its key down repeats it.
    fn repeats(self) -> bool {
        matches!(self, Self::StepFrames(_) | Self::SkipClips(_) | Self::StepFiles(_))
    }

    /// The commands of the keys that were pressed, which the panels then do not get. There are none while the user types.
    pub fn take_keys(ui: &egui::Ui) -> Vec<Self> {
        let mut commands = Vec::new();
        if ui.ctx().egui_wants_keyboard_input() {
            return commands;
        }
        ui.input_mut(|input| {
            input.events.retain(|event| {
                let &Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { return true };
                let command = Self::of_key(key, modifiers);
                commands.extend(command.filter(|command| !repeat || command.repeats()));
                // Escape also closes menus.
                command.is_none() || key == Key::Escape
            });
        });
        commands
    }
}
