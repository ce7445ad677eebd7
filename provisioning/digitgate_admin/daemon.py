"""The daemon on this machine, for commands that also work without one."""

from digitgate_admin.control import DoorConnection, DoorUnreachable


def running_daemon() -> DoorConnection | None:
    """A daemon that runs but is closed to this user is an error, not an absence."""
    try:
        return DoorConnection.local()
    except DoorUnreachable as error:
        if isinstance(error.__cause__, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
