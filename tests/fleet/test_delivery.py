import os
import threading
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from digitgate.access.reports import Outcome, Report
from digitgate.access.roster import Denial
from digitgate.access.schedule import Rules
from digitgate.audit import LoggedEvent
from digitgate.runtime.fleet import messages
from digitgate.runtime.fleet.channel import Channel
from digitgate.runtime.protocol import ListDenials
from digitgate.store import StoreError
from digitgate.update import Activation, fingerprint, open_update, seal_update
from digitgate.vault import SiteKeys
from digitgate_admin.fleet import outbox
from digitgate_admin.fleet.collector import Collector
from digitgate_admin.fleet.locks import turn
from digitgate_admin.fleet.membership import fleet_of
from digitgate_admin.fleet.sightings import Sightings
from digitgate_admin.site import Person, Site
from digitgate_admin.site.denying import erase, revoke
from digitgate_admin.site.hearing import hear
from tests.fleet.rig import events_of, listen
from tests.system.rig import RealDoor
from tests.testbed.waiting import wait_for


def kept_updates(rig):
    keys = rig.site.unlock().for_door("any")
    return [open_update(path.read_bytes(), keys) for path in (rig.site.folder / "fleet").glob("*.update")]


def rotate(site):
    site.db.put("keyring", site.keyring.raised(site.keyring.newest + 1, 1))


def test_one_change_sends_a_small_update(rig):
    with rig.site.change():
        rig.site.people.put(*(Person.new("Holder").with_holder(issue=1) for _ in range(1000)))
    door = rig.door("front")
    person = rig.add_person()
    assert rig.problems(rig.site) == {}
    assert door.store.standing(person.id).holder == person.holder
    whole, change = door.update_sizes
    assert whole > 30_000
    assert change < 300


def test_a_model_and_its_activation_reach_a_door(rig):
    door, file = rig.door("front"), os.urandom(2000)
    with rig.site.change():
        rig.site.models.activate(Activation(rig.site.models.add(file)))
    assert rig.problems(rig.site) == {}
    assert rig.health("front")["model"] == fingerprint(file)
    assert door.store.model_file(fingerprint(file)) == file


def test_an_update_larger_than_a_message_arrives_whole(rig):
    door = rig.door("front")
    template = os.urandom(3 * messages.MESSAGE_LIMIT)
    person = rig.add_person([template])
    assert rig.problems(rig.site) == {}
    assert door.store.templates(person.id) == (template,)


def test_revoking_and_locking_down_need_no_passphrase_but_lifting_does(rig):
    person = rig.add_person()
    door = rig.door("front")
    with rig.locked.change():
        revoke(rig.locked, person)
        rig.locked.set_lockdown(True)
    assert rig.problems(rig.locked) == {}
    assert door.store.standing(person.id).revoked
    assert door.lockdown
    with rig.locked.change():
        rig.locked.set_lockdown(False)
    rig.problems(rig.locked)
    assert door.lockdown
    assert rig.problems(rig.site) == {}
    assert not door.lockdown


def test_more_denials_than_fit_in_a_message_all_arrive(rig):
    door = rig.door("front")
    denials = [Denial(f"{n:016x}", erased=True) for n in range(2 * messages.DENIALS_AT_ONCE + 1)]
    rig.locked.people.deny(denials)
    assert rig.problems(rig.locked) == {}
    assert door.denials() == denials


def test_a_door_that_was_off_catches_up_in_one_step_without_the_passphrase(rig, impatient):
    lost = rig.add_person()
    door = rig.door("front")
    door.stop()
    people = []
    for _ in range(12):
        people.append(rig.add_person())
        assert "front" in impatient(rig, rig.site)
    with rig.locked.change():
        revoke(rig.locked, lost)
    assert "not answered" in impatient(rig, rig.locked)["front"]
    assert rig.health("front")["revocations_pending"] == 1
    assert len(kept_updates(rig)) <= outbox.RECENT_BASES + 2
    rig.stop_collector()
    rig.start_collector()
    door.start()
    wait_for(lambda: not rig.health("front")["problems"])
    assert all(door.store.standing(person.id) for person in people)
    assert door.store.standing(lost.id).revoked
    assert len(door.update_sizes) == 2


def test_a_change_while_a_door_restarts_does_not_look_like_a_replay_to_it(rig):
    door, member = rig.door("front"), fleet_of(rig.site).members["front"]
    rig.stop_collector()
    collector = rig.enter_context(closing(Collector(rig.enter_context(Site(rig.site.folder)))))
    wait_for(lambda: collector.step() or collector._is_heard())
    door.stop()
    restarted = Channel(member.link_key, "door", messages.FromSite)
    line = rig.client(door.folder / "fleet.pem", member.identity, messages.topic(member.identity, "site"))
    hello = messages.topic(member.identity, "door"), restarted.greet()

    def be_greeted():
        line.send(*hello)
        while not any(restarted.open(message) is None for _, message in listen(line, lambda m: collector.step() or m)):
            pass

    be_greeted()
    with rig.locked.change():
        rig.locked.set_lockdown(True)
    collector.step()
    be_greeted()  # raises for any message that came between the two greetings and is meant for the door's last run
    line.close()
    door.start()
    wait_for(lambda: collector.step() or door.lockdown)
    assert not events_of(door, Outcome.REFUSED)


def test_a_door_that_was_off_for_a_month_raises_one_alarm_and_loses_nothing(rig, impatient):
    lost, gone = rig.add_person(), rig.add_person([b"template"])
    door = rig.door("front", heartbeat=30)
    door.stop()
    rig.stop_collector()
    long_ago, folder = time.time() - 31 * 86400, rig.site.folder / "fleet"
    door.log.add([LoggedEvent.stamp(Report(Outcome.GRANTED, "card", lost.id), "front", True, long_ago)])
    aged = {identity: replace(seen, heard=long_ago) for identity, seen in Sightings.read(folder).doors.items()}
    Sightings(aged).write(folder)
    with closing(Collector(rig.enter_context(Site(rig.site.folder)))) as collector:
        collector._started = long_ago
        wait_for(lambda: collector.step() or all(seen.alarmed for seen in Sightings.read(folder).doors.values()))
    rig.start_collector()
    new = rig.add_person()
    with rig.site.change():
        revoke(rig.site, lost)
        erase(rig.site, [gone.id], "asked")
    assert "not answered" in impatient(rig, rig.site)["front"]
    assert rig.health("front")["problems"] == ["out of contact", "revocations pending", "update pending"]
    door.start()
    wait_for(lambda: not rig.health("front")["problems"] and rig.logged(Outcome.CLEARED))
    assert door.store.standing(new.id)
    assert door.store.standing(lost.id).revoked
    assert door.store.templates(gone.id) == ()
    wait_for(lambda: rig.collected("front") == events_of(door))
    assert rig.logged(Outcome.ALARM) == rig.logged(Outcome.CLEARED) == ["door front"]


def test_a_broker_that_is_slower_than_the_heartbeat_loses_and_doubles_nothing(rig):
    wire = rig.wire()
    door = rig.door("front", port=wire.port, heartbeat=0.1)
    wire.delay = 0.15
    door.report(*(Report(Outcome.EXIT, f"press-{n}") for n in range(700)))
    template = os.urandom(messages.PART_BYTES + 1)
    person = rig.add_person([template])
    assert rig.problems(rig.site) == {}
    assert door.store.templates(person.id) == (template,)
    wait_for(lambda: rig.collected("front") == events_of(door))
    assert len(door.update_sizes) == 2
    assert not events_of(door, Outcome.REFUSED) + events_of(door, Outcome.WARNING) + rig.logged(Outcome.REFUSED)


@pytest.mark.parametrize(("swap", "why"), [("old", "already has"), ("foreign", "not signed"), ("cut", "cut short")])
def test_even_the_collector_cannot_pass_off_an_update_that_the_site_did_not_just_sign(rig, swap, why):
    old = seal_update(rig.site.update_since(0), rig.site.unlock())
    rig.add_person()
    door = rig.door("front", heartbeat=5)
    door.stop()
    person, serial = rig.add_person(), door.status().serial
    update = rig.site.update_since(0)
    sealed = {
        "old": old,
        "foreign": seal_update(update, SiteKeys.create()),
        "cut": seal_update(update, rig.site.unlock())[:-1],
    }[swap]
    with turn(rig.site.folder / "fleet/outbox.lock", wait=True), rig.site.change():
        rig.site.db.put(outbox.SETTING, [outbox.Kept("false.update", 0, update.serial, len(sealed), frozenset())])
        (rig.site.folder / "fleet/false.update").write_bytes(sealed)
    door.start()
    (refusal,) = wait_for(lambda: events_of(door, Outcome.REFUSED))
    assert why in refusal.detail
    assert (door.status().serial, door.store.standing(person.id)) == (serial, None)


def test_a_door_that_loses_its_store_gets_the_roster_and_every_later_denial_again(rig):
    kept, lost = rig.add_person(), rig.add_person()
    door = rig.door("front")
    with rig.locked.change():
        revoke(rig.locked, lost)
    assert rig.problems(rig.locked) == {}
    (door.folder / "store.db").unlink()
    wait_for(lambda: door.store.standing(kept.id))
    assert door.store.standing(lost.id).revoked


def test_an_erasure_reaches_every_door_and_leaves_no_template_in_a_kept_update(rig, impatient):
    front, back = rig.door("front"), rig.door("back")
    person = rig.add_person([b"template"])
    assert rig.problems(rig.site) == {}
    assert any(enrolment.templates for update in kept_updates(rig) for enrolment in update.enrolments)
    back.stop()
    with rig.locked.change():
        erase(rig.locked, [person.id], "asked")
    impatient(rig, rig.locked)
    assert not any(enrolment.templates for update in kept_updates(rig) for enrolment in update.enrolments)
    back.start()
    wait_for(lambda: front.store.templates(person.id) == back.store.templates(person.id) == ())


def test_the_collector_passes_on_an_erasure_that_no_command_delivered(rig):
    person = rig.add_person([b"template"])
    door = rig.door("front")
    with rig.locked.change():
        erase(rig.locked, [person.id], "by the retention limit")
    wait_for(lambda: door.store.standing(person.id) is None)
    assert kept_updates(rig) == []


def test_commands_reach_doors_with_no_collector_running(rig):
    door = rig.door("front", heartbeat=600)
    rig.stop_collector()
    with rig.site.change():
        rig.site.set_rules(Rules("Europe/Paris"))
    assert rig.problems(rig.site) == {}
    assert door.store.head().rules.time_zone == "Europe/Paris"
    assert "no collector is running" in rig.run("fleet", "status", status=1).stderr


def test_a_door_with_old_keys_is_named_and_still_takes_revocations(rig):
    person = rig.add_person()
    door = rig.door("front", heartbeat=5)
    rotate(rig.site)
    rig.add_person()
    assert "lacks the site's current keys" in rig.problems(rig.site)["front"]
    wait_for(lambda: events_of(door, Outcome.REFUSED))
    with rig.locked.change():
        revoke(rig.locked, person)
    assert rig.problems(rig.locked) == {}
    door.stop()
    door.keys = rig.site.unlock().for_door("front")
    hear(rig.site, "front", door.status())  # as the command that installs keys does
    threading.Timer(0.3, door.start).start()
    assert rig.problems(rig.site) == {}
    assert len(events_of(door, Outcome.REFUSED)) == 1


def test_a_denial_that_the_door_cannot_save_is_not_confirmed_until_it_can(rig, monkeypatch):
    person = rig.add_person()
    door = rig.door("front", heartbeat=0.1)
    attempts = []

    def full_disk():
        attempts.append(True)
        raise StoreError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(door.store, "save_denials", full_disk)
        with rig.locked.change():
            revoke(rig.locked, person)
        assert rig.problems(rig.locked) == {"front": "it answered: the disk is full"}
        wait_for(lambda: len(attempts) > 1)
    wait_for(lambda: not rig.health("front")["revocations_pending"])
    assert len(events_of(door, Outcome.REFUSED)) == 1


def test_the_whole_roster_can_be_sent_again(rig):
    rig.add_person()
    door = rig.door("front")
    assert rig.problems(rig.site, whole=True) == {}
    assert len(door.update_sizes) == 2


def test_with_the_broker_dead_a_door_is_reached_at_its_own_address(rig, impatient):
    person = rig.add_person()
    rig.join("front", rig.folder / "front/credentials")
    rig.broker.stop()
    door = rig.enter_context(RealDoor(rig.folder / "front", keys=rig.site.unlock(), real=False))
    rig.site.doors.update("front", socket=str(door.socket))
    with rig.locked.change():
        revoke(rig.locked, person)
    assert impatient(rig, rig.locked) == {}
    assert door.ask(ListDenials(), list[Denial]) == [Denial(person.id, issue=1)]
    door.stop()
    assert "at its own address: the daemon is not running" in impatient(rig, rig.locked)["front"]
