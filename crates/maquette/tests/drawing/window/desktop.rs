//! An X server of the test's own, with one viewer on it, a hand to work it and an eye to see it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{self, AtomEnum, ClientMessageEvent, ConnectionExt, EventMask, PropMode};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::commands::command;

/// Only a failure takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

struct Process(Child);

impl Process {
    fn signal(&self, name: &str) {
        let _ = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asked to end, Xvfb takes its socket away.
        if matches!(self.0.try_wait(), Ok(None)) {
            self.signal("TERM");
            self.signal("CONT");
            let _ = self.0.wait();
        }
    }
}

pub struct Desktop {
    viewer: Process,
    x: RustConnection,
    _server: Process,
    display: String,
    window: u32,
}

pub struct Screenshot {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Screenshot {
    /// The places of the pixels that have `color`, give or take rounding.
    pub fn find(&self, color: [u8; 3]) -> impl Iterator<Item = [u32; 2]> {
        let matching =
            (0..).zip(&self.pixels).filter(move |(_, pixel)| (0..3).all(|c| pixel[c].abs_diff(color[c]) < 4));
        matching.map(|(index, _)| [index % self.size[0], index / self.size[0]])
    }

    pub fn count(&self, color: [u8; 3]) -> usize {
        self.find(color).count()
    }

    /// The left, top, right and bottom of those pixels.
    pub fn extent(&self, color: [u8; 3]) -> Option<[u32; 4]> {
        let each = self.find(color).map(|[x, y]| [x, y, x + 1, y + 1]);
        each.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    }
}

/// Tries `attempt` until it gives something.
fn patiently<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            None if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(40)),
            outcome => return outcome,
        }
    }
}

impl Desktop {
    /// Runs the command `line` in `folder`, and waits for its window. With no window manager, that lies at 0, 0.
    pub fn open(folder: &Path, line: &str) -> Self {
        Self::run(command(folder, line))
    }

    /// As [`Desktop::open`], for a command that has been prepared.
    pub fn run(viewer: Command) -> Self {
        let mut desktop = Self::start(viewer);
        let shown = patiently(|| {
            desktop.assert_running();
            let windows = desktop.x.query_tree(desktop.root()).unwrap().reply().unwrap().children;
            windows.into_iter().find(|&window| {
                let state = desktop.x.get_window_attributes(window).unwrap().reply();
                state.is_ok_and(|state| state.map_state == xproto::MapState::VIEWABLE)
            })
        });
        desktop.window = shown.expect("a window");
        desktop.act("windowfocus WINDOW");
        desktop
    }

    /// Starts the viewer, and does not wait for its window.
    pub fn start(mut viewer: Command) -> Self {
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -screen 0 1100x700x24 -nolisten tcp -noreset".split(' ')).stdout(Stdio::piped());
        let mut server = Process(server.stderr(Stdio::null()).spawn().expect("Xvfb, which scripts/test installs"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        let display = format!(":{}", number.trim());
        let (x, _) = RustConnection::connect(Some(&display)).unwrap();

        viewer.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1").env_remove("WAYLAND_DISPLAY");
        let viewer = Process(viewer.spawn().unwrap());
        Self { viewer, x, _server: server, display, window: 0 }
    }

    fn root(&self) -> u32 {
        self.x.setup().roots[0].root
    }

    fn atom(&self, name: &str) -> u32 {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    fn assert_running(&mut self) {
        assert_eq!(self.viewer.0.try_wait().unwrap(), None, "the viewer has ended");
    }

    /// Runs xdotool's commands, in which `WINDOW` is the viewer's.
    pub fn act(&self, commands: &str) {
        let commands = commands.replace("WINDOW", &self.window.to_string());
        let status = Command::new("xdotool").args(commands.split(' ')).env("DISPLAY", &self.display).status();
        assert!(status.expect("xdotool, which scripts/test installs").success(), "{commands}");
    }

    /// [`Desktop::act`] while the viewer stands still, so that it all falls within one frame, as on a busy machine.
    pub fn act_at_once(&self, commands: &str) {
        self.viewer.signal("STOP");
        self.act(commands);
        self.viewer.signal("CONT");
    }

    pub fn click(&self, [x, y]: [u32; 2]) {
        self.act_at_once(&format!("mousemove {x} {y} click 1"));
    }

    fn screenshot(&self) -> Option<Screenshot> {
        let shape = self.x.get_geometry(self.window).unwrap().reply().ok()?;
        let image = self.x.get_image(xproto::ImageFormat::Z_PIXMAP, self.window, 0, 0, shape.width, shape.height, !0);
        let pixels = image.unwrap().reply().ok()?.data.as_chunks().0.iter().map(|&[b, g, r, _]| [r, g, b]).collect();
        Some(Screenshot { size: [shape.width.into(), shape.height.into()], pixels })
    }

    /// The first screenshot that `shows` what is expected. If none does, the last is saved.
    #[track_caller]
    pub fn expect(&mut self, what: &str, shows: impl Fn(&Screenshot) -> bool) -> Screenshot {
        let seen = patiently(|| {
            self.assert_running();
            self.screenshot().filter(&shows)
        });
        seen.unwrap_or_else(|| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{what}.png"));
            if let Some(Screenshot { size: [width, height], pixels }) = self.screenshot() {
                image::save_buffer(&path, pixels.as_flattened(), width, height, image::ColorType::Rgb8).unwrap();
            }
            panic!("the window never showed {what}; see {}", path.display())
        })
    }

    /// Waits until the thread that draws has slept for a while without waking, and gives what it left on the screen.
    #[track_caller]
    pub fn expect_idle(&mut self) -> Screenshot {
        let status = format!("/proc/{0}/task/{0}/status", self.viewer.0.id());
        let activity = || {
            let status = std::fs::read_to_string(&status).unwrap();
            let counts = status.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>();
            // Asleep in `epoll` is waiting for an event, and not for the rasteriser's threads.
            let waits_in = std::fs::read_to_string(format!("/proc/{}/wchan", self.viewer.0.id())).unwrap_or_default();
            (status.contains("State:\tS") && !waits_in.contains("futex")).then_some(counts)
        };
        let idle = patiently(|| {
            let (before, picture) = (activity()?, self.screenshot()?);
            std::thread::sleep(Duration::from_millis(400));
            self.screenshot().filter(|now| now.pixels == picture.pixels && activity() == Some(before))
        });
        idle.expect("the viewer keeps drawing, though nothing changes")
    }

    fn send(&self, kind: &str, data: [u32; 5]) {
        let message = ClientMessageEvent::new(32, self.window, self.atom(kind), data);
        self.x.send_event(false, self.window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }

    /// Drags a file onto the window as a file manager does, by the XDND protocol.
    pub fn drop_file(&self, path: &Path) {
        let (source, list, class) = (self.x.generate_id().unwrap(), self.atom("text/uri-list"), Default::default());
        self.x.create_window(0, source, self.root(), 0, 0, 1, 1, 0, class, 0, &Default::default()).unwrap();
        self.x.set_selection_owner(source, self.atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        self.send("XdndEnter", [source, 5 << 24, list, 0, 0]);
        self.send("XdndPosition", [source, 0, 100 << 16 | 100, 0, self.atom("XdndActionCopy")]);
        let request = patiently(|| match self.x.poll_for_event().unwrap()? {
            Event::SelectionRequest(request) => Some(request),
            _ => None,
        });
        let xproto::SelectionRequestEvent { time, requestor, selection, target, property, .. } =
            request.expect("the viewer to ask what is dragged");
        let uri = format!("file://{}\r\n", path.display());
        self.x.change_property8(PropMode::REPLACE, requestor, property, list, uri.as_bytes()).unwrap();
        let (response_type, sequence) = (xproto::SELECTION_NOTIFY_EVENT, 0);
        let answer =
            xproto::SelectionNotifyEvent { response_type, sequence, time, requestor, selection, target, property };
        self.x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
        self.send("XdndDrop", [source, 0, 0, 0, 0]);
    }

    pub fn title(&self) -> String {
        let name = self.x.get_property(false, self.window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 256).unwrap();
        String::from_utf8_lossy(&name.reply().unwrap().value).into_owned()
    }

    /// Closes the window as a window manager does, and gives the exit code.
    pub fn close(self) -> Option<i32> {
        self.send("WM_PROTOCOLS", [self.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
        self.exit_code()
    }

    pub fn exit_code(self) -> Option<i32> {
        self.exit_code_while(|| {})
    }

    /// Does `meanwhile` over and over until the viewer ends.
    pub fn exit_code_while(mut self, meanwhile: impl Fn()) -> Option<i32> {
        let attempt = || {
            meanwhile();
            self.viewer.0.try_wait().unwrap()
        };
        patiently(attempt).expect("the viewer to end").code()
    }
}
