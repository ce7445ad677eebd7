"""Seeded random messages at the control socket of a running daemon."""

import socket
from typing import get_args

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from digitgate.access.reports import Outcome
from digitgate.formats import FormatError, pack, unpack
from digitgate.runtime import protocol
from digitgate.runtime.protocol import Apply, Call, Reply, framed
from digitgate_sim.door import VirtualDoor
from digitgate_sim.site import PracticeSite
from tests.system.hands import assert_gets_in, hand

EDGES = st.sampled_from([0, -1, 2**63, 2**64 - 1, -(2**63), float("nan"), float("inf"), 1e-320, "", "\n", "0" * 16])
SCALARS = EDGES | st.none() | st.booleans() | st.integers(-9, 999) | st.floats() | st.text() | st.binary()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2)
)


def shaped(kind):
    """Values of the right shape, which get past the parser far more often than random ones do."""
    match kind:
        case msgspec.inspect.StructType(fields=fields, array_like=True):
            return st.tuples(*(shaped(field.type) for field in fields))
        case msgspec.inspect.StructType(fields=fields):
            tag = {kind.tag_field: st.just(kind.tag)} if kind.tag else {}
            required = {field.name: shaped(field.type) for field in fields if field.required}
            optional = {field.name: shaped(field.type) for field in fields if not field.required}
            return st.fixed_dictionaries(tag | required, optional=optional)
        case msgspec.inspect.UnionType(types=types):
            return st.one_of(*map(shaped, types))
        case msgspec.inspect.VarTupleType(item_type=item):
            return st.lists(shaped(item), max_size=3)
        case msgspec.inspect.EnumType():
            return st.sampled_from(Outcome)
        case msgspec.inspect.LiteralType(values=values):
            return st.sampled_from(values)
        case msgspec.inspect.IntType() | msgspec.inspect.FloatType():
            return st.integers(0, 9) | EDGES
        case msgspec.inspect.StrType():
            return st.text() | st.just("0" * 16)
    return st.booleans() | st.binary() | VALUES


def calls(*requests):
    kinds = [shaped(msgspec.inspect.type_info(request)) for request in requests]
    return st.fixed_dictionaries({"request": st.one_of(kinds)}, optional={"acting_for": st.text()}).map(pack)


@st.composite
def damaged(draw, messages):
    message = draw(messages)
    place = draw(st.integers(0, len(message)))
    return message[:place] + draw(st.binary(max_size=3)) + message[place + draw(st.integers(0, 3)) :]


HARMLESS = calls(*(request for request in get_args(protocol.Request) if request is not protocol.Unlock))


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    site = PracticeSite()
    holder = site.enrol([hand(1, 0), hand(1, 1)])
    with VirtualDoor(tmp_path_factory.mktemp("door"), keys=site.keys) as door:
        door.tell(Apply(site.update()))
        yield door
        door.tell(protocol.SetLockdown(False))
        door.until(lambda: not door.status().lent)
        assert_gets_in(door, holder)
        assert door.status().faults == {}
    assert "Traceback" not in door.output.read_text()


@settings(max_examples=400)
@given(message=st.one_of(HARMLESS, HARMLESS, damaged(HARMLESS), VALUES.map(pack), st.binary()))
@example(message=pack({"request": {"type": "FindEvents", "query": {"limit": 2**64 - 1}}}))
@example(message=pack({"request": {"type": "FindEvents", "query": {"holders": [""] * 300_000}}}))
@example(message=pack({"request": {"type": "Apply", "update": b""}}))
def test_any_message_but_an_unlock_gets_an_answer_and_leaves_the_door_locked(door, message):
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
        client.connect(str(door.socket))
        client.sendall(framed(message))
        reply = unpack(replies.read(int.from_bytes(replies.read(4))), Reply, "the answer")
    assert str(door.state) not in (reply.error or ""), "a bad request was blamed on the door's files"
    assert door.pulses == 0
    assert all(event.sentence.isprintable() for event in door.events()[-3:])


@given(calls(protocol.Unlock) | damaged(calls(protocol.Unlock)))
@example(pack({"request": {"type": "Unlock", "seconds": float("nan")}}))
def test_an_unlock_that_parses_is_for_a_bounded_time(message):
    try:
        seconds = unpack(message, Call, "the request").request.seconds
    except FormatError:
        return
    assert seconds is None or 0 <= seconds <= protocol.LONGEST_UNLOCK
