"""Whatever the other end says under the right key, as a stolen door could, each end carries on."""

from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from digitgate.access.reports import Outcome
from digitgate.access.roster import Denial
from digitgate.audit import LoggedEvent
from digitgate.formats import FormatError, pack, unpack
from digitgate.runtime.fleet.follower import Follower
from digitgate.runtime.fleet.messages import Events, FromDoor, FromSite, Listing, Part
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate_admin.fleet.membership import Broker, admit, new_member, set_broker
from digitgate_admin.fleet.outbox import Outbox
from digitgate_admin.fleet.peer import Peer
from digitgate_admin.fleet.plan import Plan
from digitgate_admin.fleet.sightings import Sightings
from digitgate_admin.fleet.status import door_health
from digitgate_admin.site import Person, Site
from digitgate_admin.site.denying import revoke
from digitgate_sim.bare_door import BareDoor
from digitgate_sim.broker import LOOPBACK

numbers = st.integers(-2, 8) | st.sampled_from([-(2**63), 2**63 - 1, 2**64 - 1])
sizes, words = numbers.filter(lambda n: n >= 0), st.text(max_size=5)
marks = st.tuples(numbers, words)
denials = st.lists(st.builds(Denial, st.just("0" * 16), numbers, numbers, st.booleans()), max_size=2).map(tuple)
events = st.builds(LoggedEvent, words, st.floats(), st.booleans(), words, st.sampled_from(Outcome), words, words)
parts = st.builds(Part, words, numbers, numbers, st.integers(1, 100), st.just(0) | numbers, st.binary())
answers = st.builds(
    FromSite, st.none() | words, st.booleans(), denials, numbers, marks, st.none() | parts, st.none() | words
)
sharing_fixtures = settings(
    max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def reports(status):
    def changed(serial, key_versions, faults):
        return msgspec.structs.replace(status, serial=serial, key_versions=tuple(key_versions), faults=faults)

    return st.builds(
        FromDoor,
        status=st.builds(changed, numbers, st.lists(numbers, max_size=2), st.dictionaries(words, words, max_size=1)),
        heartbeat=st.floats(),
        alarm_after=st.floats(),
        denied_to=marks,
        fetched=sizes,
        refused=st.dictionaries(words, words, max_size=1),
        events=st.none() | st.builds(Events, st.none(), st.lists(events, max_size=3).map(tuple)),
        listing=st.none() | st.builds(Listing, st.just(""), denials),
    )


@pytest.fixture
def site(tmp_path):
    with Site.create(tmp_path / "site", "passphrase", cost=1) as site:
        yield site


@pytest.fixture
def door(site, tmp_path):
    door = BareDoor(tmp_path, "front", site.unlock().for_door("front"), FleetSettings(LOOPBACK))
    yield door
    door.log.close()


@pytest.mark.parametrize("floor", [0, 1], ids=["as usual", "after a restore"])
@sharing_fixtures
@given(data=st.data())
def test_no_report_stops_the_collector_or_the_status(site, door, floor, data):
    if not site.doors.all():
        set_broker(site, Broker(LOOPBACK, 1))
        admit(site, new_member(site, "front")[0])
        with site.change():
            site.db.put("floor", floor)
            site.people.put(person := Person.new("Holder").with_holder(issue=1))
            revoke(site, person)
        Outbox(site).seal()
    plan, report = Plan(site), unpack(pack(data.draw(reports(door.status()))), FromDoor, "a report")
    peer = Peer(site, plan.fleet.members["front"], None)
    taken = peer.take(report, plan.floor)
    site.log.add(taken)
    assert all(event.door == "front" and event.sentence.isprintable() for event in taken)
    answer = peer.answer(plan, Outbox(site), listen_only=False)
    assert unpack(pack(answer), FromSite, "an answer") == answer
    peer.record(plan, listen_only=False)
    assert site.doors.find("front").denied <= site.serial
    pack(Sightings({"front": peer.sighting}))
    assert door_health(site, Plan(site), "front", peer.sighting).door == "front"


@sharing_fixtures
@given(st.lists(answers, max_size=4))
def test_no_answer_without_the_sites_signature_changes_the_roster_or_lifts_a_lockdown(door, sent):
    follower, door.lockdown = Follower(door.settings, door), True
    for answer in sent:
        follower.follow(unpack(pack(answer), FromSite, "an answer"))
        assert unpack(pack(report := follower.report()), FromDoor, "a report") == report
    assert (door.store.head().serial, door.update_sizes, door.lockdown) == (0, [], True)


@sharing_fixtures
@given(data=st.data())
def test_a_message_with_any_bytes_changed_is_read_or_refused_with_a_reason(door, data):
    message = data.draw(answers | reports(door.status()))
    packed = bytearray(pack(message))
    start = data.draw(st.integers(0, len(packed) - 1))
    packed[start : start + data.draw(st.integers(0, 20))] = data.draw(st.binary(max_size=4))
    with suppress(FormatError):
        assert isinstance(unpack(bytes(packed), type(message), "a message"), type(message))
