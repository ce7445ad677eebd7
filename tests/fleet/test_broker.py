"""What the broker's own rules keep out, and what holds even if they do not."""

import signal

import pytest

from digitgate.access.reports import Outcome, Report
from digitgate.runtime.fleet import connection
from digitgate.runtime.fleet.messages import MESSAGE_LIMIT, topic
from digitgate_admin.fleet.authority import Authority, new_authority_key
from digitgate_admin.fleet.broker import CONFIG
from digitgate_admin.fleet.membership import fleet_of, in_memory
from digitgate_admin.site.denying import revoke
from digitgate_sim.bare_door import BareDoor
from tests.fleet.rig import events_of, listen
from tests.testbed.waiting import wait_for


def test_the_broker_sees_no_template_holder_or_event(rig):
    door = rig.door("front")
    tap = rig.tap()
    person = rig.add_person([b"a stored template"])
    assert rig.problems(rig.site) == {}
    with rig.locked.change():
        revoke(rig.locked, person)
    door.report(Report(Outcome.GRANTED, "fingers", person.id))
    wait_for(lambda: any(event.holder for event in rig.collected("front")))
    assert rig.problems(rig.locked) == {}
    tap.send("end", b"")
    traffic = b"".join(message for _, message in listen(tap, lambda heard: ("end", b"") in heard))
    assert len(traffic) > 1000
    for secret in (b"a stored template", person.id.encode(), bytes.fromhex(person.id), b"granted"):
        assert secret not in traffic


def test_forged_cut_and_replayed_messages_change_nothing_and_are_logged_once(rig):
    door = rig.door("front")
    tap = rig.tap()
    recorded = listen(tap, lambda heard: len(heard) >= 6)
    for _ in range(2):
        for name, message in recorded:
            for bad in (message, message[:-1], bytes(200), b""):
                tap.send(name, bad)
    tap.send("end", b"")
    listen(tap, lambda heard: ("end", b"") in heard)
    rig.add_person()
    assert rig.problems(rig.site) == {}
    for refusals in ([event.detail for event in events_of(door, Outcome.REFUSED)], rig.logged(Outcome.REFUSED)):
        assert sorted("replay" in refusal for refusal in refusals) == [False, True]


def test_a_recorded_roster_or_lockdown_is_not_obeyed_again_even_by_a_door_that_has_forgotten_everything(rig):
    door = rig.door("front")
    tap = rig.tap()
    person = rig.add_person()
    assert rig.problems(rig.site, whole=True) == {}
    with rig.locked.change():
        rig.locked.set_lockdown(True)
    assert rig.problems(rig.locked) == {}
    tap.send("end", b"")
    recorded = [pair for pair in listen(tap, lambda heard: ("end", b"") in heard) if pair[0].endswith("site")]
    assert door.lockdown
    assert door.store.standing(person.id)
    rig.stop_collector()
    door.stop()
    (door.folder / "store.db").unlink()
    own = topic(rig.identity("front"), "door")
    tap = rig.tap()
    with BareDoor(door.folder, "front", door.keys, door.settings) as fresh:
        listen(tap, lambda heard: own in dict(heard))
        for name, message in (*recorded, (recorded[0][0], b"the last one")):
            tap.send(name, message)
        listen(tap, lambda _: events_of(fresh, Outcome.REFUSED))
        assert (fresh.lockdown, fresh.update_sizes, fresh.store.standing(person.id)) == (False, [], None)


def test_recorded_answers_do_not_silence_the_alarm_even_after_the_door_restarts(rig):
    door = rig.door("front", alarm_after=1)
    tap = rig.tap()
    recorded = [pair for pair in listen(tap, lambda heard: len(heard) >= 4) if pair[0].endswith("site")]
    rig.stop_collector()

    def alarmed_during_replay():
        for name, message in recorded:
            tap.send(name, message)
        tap.receive(0.05)
        return door.out_of_contact

    wait_for(alarmed_during_replay)
    door.stop()
    door.out_of_contact = False
    door.start()
    wait_for(alarmed_during_replay)


def test_a_door_cannot_read_or_write_another_doors_topics(rig):
    front = rig.door("front")
    rig.join("back", rig.folder / "back")
    tap, own = rig.tap(), topic(rig.identity("back"), "door")
    back = rig.client(rig.folder / "back/fleet.pem", rig.identity("front"), "#")
    for name in (topic(rig.identity("front"), "door"), topic(rig.identity("front"), "site"), own):
        back.send(name, b"words")
    heard = listen(tap, lambda heard: (own, b"words") in heard and len(heard) > 4)
    assert [name for name, message in heard if message == b"words"] == [own]
    assert all("front" not in name for name, _ in back.receive(0.1))
    assert not events_of(front, Outcome.WARNING)  # asking for its client id did not disconnect it


def test_a_report_moved_to_another_doors_topic_is_refused(rig):
    rig.door("front")
    rig.join("back", rig.folder / "back")
    tap, front = rig.tap(), topic(rig.identity("front"), "door")
    report = dict(listen(tap, lambda heard: front in dict(heard)))[front]
    wait_for(
        lambda: tap.send(topic(rig.identity("back"), "door"), report) or "door back" in str(rig.logged(Outcome.REFUSED))
    )
    assert rig.health("back")["problems"] == ["has not reported yet"]


def test_a_door_hangs_up_on_an_oversized_message_and_comes_back(rig):
    config = rig.broker.folder / CONFIG
    config.write_text(config.read_text().replace("max_packet_size", "# max_packet_size"))
    rig.broker.stop()
    rig.broker.start()
    door = rig.door("front")
    tap = rig.tap()
    tap.send(topic(rig.identity("front"), "site"), bytes(4 * MESSAGE_LIMIT))
    listen(tap, lambda _: events_of(door, Outcome.RECOVERED))
    (warning,) = events_of(door, Outcome.WARNING)
    assert "over the limit" in warning.detail


def test_a_certificate_from_another_site_gets_no_connection(rig):
    ours = fleet_of(rig.site).authority.certificate()
    with in_memory(Authority(new_authority_key()).issue("site") + ours) as pem:
        assert rig.client(pem, "site", "#").sessions == 0


@pytest.mark.parametrize("stranger", [True, False], ids=["another site's broker", "a door's certificate"])
def test_only_the_brokers_own_certificate_passes_for_the_broker(rig, stranger):
    rig.join("front", rig.folder / "front")
    pem = rig.folder / "front/fleet.pem"
    false = Authority(new_authority_key()).issue("broker", server=True) if stranger else pem.read_bytes()
    rig.broker.stop()
    (rig.broker.folder / "digitgate/broker.pem").write_bytes(false)
    rig.broker.start()
    assert "certificate verify failed" in rig.client(pem, "front", "#").trouble


def test_a_stalled_broker_does_not_hold_up_a_connection_for_long(rig, monkeypatch):
    rig.join("front", rig.folder / "front")
    rig.broker.process.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(connection, "HANDSHAKE", 0.1)
    monkeypatch.setattr(connection, "KEEPALIVE", 60_000)
    assert "timed out" in rig.client(rig.folder / "front/fleet.pem", "front", "#").trouble
