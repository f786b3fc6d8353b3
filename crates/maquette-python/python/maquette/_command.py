"""The `maquette` command, whose code is in the extension module."""

import os
import signal
import sys

from maquette import _native


def program() -> list[str]:
    """The executable and the arguments that start this copy of the command, whatever the working directory holds."""
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    script = "import sys; sys.path.append(sys.argv.pop(1)); from maquette._command import main; main()"
    return [sys.executable, "-I", "-S", "-c", script, packages]


def quieten_drivers() -> None:
    """Keeps Mesa from printing an error where there is no display."""
    if variable := _native.quiet_driver_variable():
        os.environ[variable[0]] = variable[1]


def main() -> None:
    # Python's own handler would only set a flag, which nothing looks at until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    quieten_drivers()
    sys.exit(_native.command(program(), sys.argv[1:]))
