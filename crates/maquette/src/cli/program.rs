//! How this program starts itself again.

use std::ffi::OsString;
use std::sync::OnceLock;

use maquette::Error;

static PROGRAM: OnceLock<Vec<OsString>> = OnceLock::new();

pub fn set(program: Vec<OsString>) {
    let _ = PROGRAM.set(program);
}

/// The executable, and the arguments that come before the command's own.
pub fn get() -> Result<(OsString, &'static [OsString]), Error> {
    match PROGRAM.get().and_then(|program| program.split_first()) {
        Some((executable, arguments)) => Ok((executable.clone(), arguments)),
        None => match std::env::current_exe() {
            Ok(executable) => Ok((executable.into(), &[])),
            Err(cause) => Err(Error::new(format!("cannot find this program: {cause}"))),
        },
    }
}
