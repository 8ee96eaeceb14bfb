"""What hosts, the relay and viewers say to each other. No I/O; `static/protocol/` is the browser's twin."""

VERSION = 1


class ProtocolError(Exception):
    """The other end broke the protocol, which ends that connection and nothing else."""
