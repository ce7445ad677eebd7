"""The control socket. The file's group decides who may connect, and the kernel says who did."""

import asyncio
import pwd
import socket
import struct
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec

from digitgate.audit import LoggedEvent
from digitgate.errors import DigitgateError
from digitgate.formats import pack, unpack
from digitgate.runtime.protocol import MESSAGE_LIMIT, Call, Reply, framed
from digitgate.runtime.session import Client, Session

CONNECTION_LIMIT = 32
UNREAD_LIMIT = 1_000_000  # bytes of events that a watcher may leave unread


@asynccontextmanager
async def control_socket(path: Path, session_for: Callable[[Client], Session]) -> AsyncIterator[None]:
    serving: set[asyncio.Task[None]] = set()

    def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(serving) >= CONNECTION_LIMIT:
            _reply(writer, None, f"the door has {CONNECTION_LIMIT} connections open already")
            writer.close()
            return
        task = asyncio.create_task(_serve(reader, writer, session_for))
        serving.add(task)
        task.add_done_callback(serving.discard)

    server = await asyncio.start_unix_server(connected, sock=_bind(path), limit=2**20)
    try:
        yield
    finally:
        server.close()
        for task in serving:
            task.cancel()
        await asyncio.gather(*serving, return_exceptions=True)


def _bind(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    try:
        path.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
        if path.is_socket():
            path.unlink()
        listener.bind(str(path))
        path.chmod(0o660)  # before it listens
    except OSError as error:
        listener.close()
        raise DigitgateError(f"cannot make the control socket {path}: {error.strerror or error}") from error
    return listener


async def _serve(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, session_for: Callable[[Client], Session]
) -> None:
    def push(event: LoggedEvent) -> None:
        if writer.transport.get_write_buffer_size() > UNREAD_LIMIT:
            writer.transport.abort()
        elif not writer.is_closing():
            _reply(writer, event)

    session = session_for(Client(_user(writer), push, lambda: reader.at_eof() or writer.is_closing()))
    try:
        while (length := int.from_bytes(await reader.readexactly(4))) <= MESSAGE_LIMIT:
            try:
                _reply(writer, await session.answer(unpack(await reader.readexactly(length), Call, "the request")))
            except DigitgateError as error:
                _reply(writer, None, str(error))
            await writer.drain()
        _reply(writer, None, f"the request is over the limit of {MESSAGE_LIMIT:,} bytes")
    except (asyncio.IncompleteReadError, ConnectionError):
        pass
    finally:
        writer.close()
        session.close()


def _reply(writer: asyncio.StreamWriter, value: object, error: str | None = None) -> None:
    writer.write(framed(pack(Reply(msgspec.Raw(msgspec.msgpack.encode(value)), error))))


def _user(writer: asyncio.StreamWriter) -> str:
    peer = struct.Struct("iII")
    _, uid, _ = peer.unpack(
        writer.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, peer.size)
    )
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid {uid}"
