import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.channel import Channel, MessageRefused, Stranger
from digitgate.runtime.fleet.messages import MESSAGE_LIMIT, FromDoor, FromSite
from digitgate.sealing import encrypt

KEY = bytes(32)


def introduce(door, site):
    stranger = site.open(door.seal("hello"))
    assert isinstance(stranger, Stranger)
    assert door.open(site.greet(stranger)) is None
    assert site.open(door.seal("report")) == "report"


def pair():
    door, site = Channel(KEY, "door", str), Channel(KEY, "site", str)
    introduce(door, site)
    return door, site


def counts(channel, message):
    try:
        return isinstance(channel.open(message), str)
    except MessageRefused:
        return False


def test_a_message_counts_once():
    door, site = pair()
    answer = site.seal("answer")
    assert door.open(answer) == "answer"
    with pytest.raises(MessageRefused, match="replay"):
        door.open(answer)


def test_a_message_is_not_taken_by_its_sender_or_under_another_key():
    door, _ = pair()
    for end in (door, Channel(b"\1" * 32, "site", str)):
        with pytest.raises(MessageRefused, match="forged"):
            end.open(door.seal("report"))


def test_a_message_that_was_held_back_proves_only_the_time_before_it():
    door, site = pair()
    held = site.seal("answer")
    moment = time.monotonic()
    door.seal("a later report")
    door.open(held)
    assert door.proven < moment
    assert not door.answered


@given(st.lists(st.tuples(st.sampled_from(["send", "deliver", "restart"]), st.booleans(), st.integers(0, 50))))
def test_whatever_the_broker_does_nothing_counts_twice_out_of_order_or_across_a_restart(steps):
    ends = list(pair())
    sent, newest = [[], []], [-1, -1]
    for step, us, pick in steps:
        them = not us
        if step == "send":
            sent[them].append(ends[us].seal("words"))
        elif step == "restart":
            ends[us], newest[us] = Channel(KEY, "site" if us else "door", str), len(sent[us]) - 1
            if not us:
                introduce(*ends)
        elif sent[us] and counts(ends[us], sent[us][index := pick % len(sent[us])]):
            assert index > newest[us]
            newest[us] = index


def test_every_cut_and_every_flipped_byte_is_refused():
    door, site = pair()
    message = site.seal("answer")
    for n in range(len(message)):
        assert not counts(door, message[:n])
        assert not counts(door, message[:n] + bytes([message[n] ^ 1]) + message[n + 1 :])
    assert counts(door, message)


def test_an_oversized_message_is_refused_unread():
    with pytest.raises(MessageRefused, match="over the limit"):
        pair()[0].open(bytes(MESSAGE_LIMIT + 1))


@given(st.binary(), st.recursive(st.none() | st.integers(0, 9) | st.text() | st.binary(), st.lists))
def test_nonsense_under_the_right_key_is_an_error_with_a_message(envelope, body):
    door, site = Channel(KEY, "door", FromSite), Channel(KEY, "site", FromDoor)
    door.open(site.greet(site.open(door.greet())))
    for message in (encrypt(KEY, b"\1" + envelope, b"door"), door.seal(body)):
        with pytest.raises(DigitgateError, match="damaged"):
            site.open(message)
