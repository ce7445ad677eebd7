"""One TLS connection to the broker, made again whenever it breaks. Its owner's thread drives it: nothing queues up."""

import random
import select
import ssl
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from digitgate.runtime.fleet.credential import CredentialError
from digitgate.runtime.fleet.messages import MESSAGE_LIMIT

PACKET_LIMIT = MESSAGE_LIMIT + 1000  # with its topic and header
KEEPALIVE, HANDSHAKE = 60, 10  # seconds
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0  # between attempts to connect
READS_AT_ONCE = 250
IDLE_READ_PAUSE = 0.002  # after traffic that held no message, so that a flood of it cannot fill a core


class Oversized(Exception):
    pass


class _BoundedSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        """paho would wait for a stalled broker as long as the keepalive."""
        self.settimeout(HANDSHAKE)
        super().do_handshake(block)

    def recv(self, buflen: int = 1024, flags: int = 0) -> bytes:
        """paho asks for the whole rest of a packet at once, and would gather the 256 MB that a broker can announce."""
        if buflen > PACKET_LIMIT:
            raise Oversized(f"it sent a message over the limit of {MESSAGE_LIMIT:,} bytes")
        return super().recv(buflen, flags)


def tls_context(credential: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    # The site's own authority is the only one trusted, and it certifies no server but the broker. So the certificate
    # names no address, and the broker can move.
    context.check_hostname = False
    context.sslsocket_class = _BoundedSocket
    try:
        context.load_cert_chain(credential)
        context.load_verify_locations(credential)
    except OSError as error:
        raise CredentialError(f"cannot use {credential}: {error}") from error
    return context


class Connection:
    def __init__(self, broker: str, port: int, credential: Path, identity: str, subscription: str) -> None:
        self.sessions = 0  # how many times it has come up
        self.trouble: str | None = None  # why it is down, once an attempt has failed
        self._address, self._identity, self._subscription = (broker, port), identity, subscription
        self._context = tls_context(credential)
        self._client: Client | None = None
        self._inbox: list[tuple[str, bytes]] = []
        self.longest_pause = LONGEST_PAUSE
        self._pause, self._next_attempt, self._since = FIRST_PAUSE, 0.0, 0.0

    @property
    def is_up(self) -> bool:
        return self._client is not None and self._client.is_connected()

    @property
    def is_congested(self) -> bool:
        return self._client is not None and self._client.want_write()

    def send(self, topic: str, message: bytes) -> None:
        if self._client and self.is_up:
            self._client.publish(topic, message)

    def receive(self, timeout: float, bell: int | None = None, most: int = READS_AT_ONCE) -> list[tuple[str, bytes]]:
        """Topics and messages. It returns early when there are some, or when the descriptor `bell` is readable."""
        try:
            if self._client is None and time.monotonic() >= self._next_attempt:
                self._connect()
            if self._client:
                self._exchange(self._client, timeout, bell, most)
            else:
                _wait({bell: select.POLLIN}, min(timeout, self._next_attempt - time.monotonic()))
        except Exception as error:  # paho raises all kinds at a malformed packet
            self.close()
            self.trouble = "no connection to the broker at {}, port {}: {}".format(*self._address, error)
            lasted = self._since and time.monotonic() - self._since > LONGEST_PAUSE
            self._pause, self._since = FIRST_PAUSE if lasted else min(2 * self._pause, self.longest_pause), 0.0
            self._next_attempt = time.monotonic() + self._pause * random.uniform(0.5, 1)
        received, self._inbox = self._inbox, []
        return received

    def close(self) -> None:
        client, self._client = self._client, None
        if client and (stream := client.socket()):
            with suppress(OSError):
                client.disconnect()
                stream.close()

    def _connect(self) -> None:
        client = Client(CallbackAPIVersion.VERSION2, self._identity, protocol=MQTTProtocolVersion.MQTTv5)
        client.tls_set_context(self._context)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.connect(*self._address, KEEPALIVE, clean_start=True)
        self._client = client

    def _exchange(self, client: Client, timeout: float, bell: int | None, most: int) -> None:
        for read in range(most):
            stream = client.socket()
            if not isinstance(stream, ssl.SSLSocket):
                break
            wanted = select.POLLIN | select.POLLOUT * client.want_write()
            ready = _wait({stream.fileno(): wanted, bell: select.POLLIN}, 0 if read or stream.pending() else timeout)
            readable = stream.pending() or ready.get(stream.fileno(), 0) & ~select.POLLOUT
            client.loop_write()
            if not readable:
                break
            before = len(self._inbox)
            client.loop_read()
            if len(self._inbox) == before:
                time.sleep(IDLE_READ_PAUSE)
        client.loop_misc()
        if client.socket() is None:
            raise ConnectionError("it hung up" if self._since else "it did not accept this certificate, or hung up")

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            raise ConnectionRefusedError(f"it answered '{reason}'")
        client.subscribe(self._subscription)
        self.sessions += 1
        self.trouble, self._since = None, time.monotonic()

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._inbox.append((message.topic, bytes(message.payload)))


def _wait(descriptors: dict[int | None, int], timeout: float) -> dict[int, int]:
    poll = select.poll()
    for descriptor, wanted in descriptors.items():
        if descriptor is not None:
            poll.register(descriptor, wanted)
    return dict(poll.poll(max(timeout, 0) * 1000))
