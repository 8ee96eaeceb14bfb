"""A person's terminal window, with the real CLI running in it."""

import os
import re
import select
import subprocess
import termios

from shellboard.protocol.messages import Size
from shellboard.screen.emulator import Emulator
from shellboard.screen.rows import paint_rows
from tests.rig.stack import wait_for

WINDOW = Size(25, 120)


class Console:
    def __init__(self, machine, *arguments, size=WINDOW):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.master, size)
        self.settings_before = termios.tcgetattr(self.slave)
        self.screen = Emulator(size, 10_000)
        self.screen.on_reply(self.type)
        self.raw = b""
        self.process = subprocess.Popen(
            [machine.program, *arguments],
            env=machine.environment,
            cwd=machine.home,
            stdin=self.slave,
            preexec_fn=lambda: os.login_tty(0),
        )

    def text(self):
        while select.select([self.master], [], [], 0.002)[0]:
            data = os.read(self.master, 65536)
            self.raw += data
            self.screen.feed(data)
        return self.screen.text()

    def lines(self):
        """Scrollback and screen."""
        return [row.text.rstrip() for row in paint_rows(self.screen, 10_000)]

    def sees(self, pattern):
        return wait_for(lambda: re.search(pattern, self.text(), re.MULTILINE), self.text)

    def type(self, keys):
        os.write(self.master, keys.encode() if isinstance(keys, str) else keys)

    def resize(self, size):
        self.screen.resize(size)
        termios.tcsetwinsize(self.master, size)

    def exit_status(self):
        wait_for(lambda: self.text() is not None and self.process.poll() is not None, self.text)
        self.text()
        return self.process.returncode

    def close(self):
        self.process.kill()
        os.close(self.master)
        os.close(self.slave)
        self.process.wait()
