"""What is measured. Each module has one subclass of `base.Peer`."""

from benchmarks.peers.bare_pty import BarePty
from benchmarks.peers.base import Peer
from benchmarks.peers.shellboard import Shellboard
from benchmarks.peers.terminado import Terminado
from benchmarks.peers.ttyd import Ttyd
from benchmarks.peers.ttyd_tmux import TtydTmux

__all__ = ["PEERS", "BarePty", "Shellboard"]

PEERS: tuple[type[Peer], ...] = (Shellboard, Ttyd, TtydTmux, Terminado, BarePty)
