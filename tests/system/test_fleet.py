"""Three daemons, a real Mosquitto and the collector's own process, run by the commands of the manual."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from digitgate.access.reports import Alarm, Outcome, Refusal
from digitgate.audit import LoggedEvent
from digitgate.runtime.protocol import EventsAfter
from digitgate_sim.broker import LOOPBACK
from digitgate_sim.card import VirtualCard
from tests.fleet.rig import Rig
from tests.system.hands import hand
from tests.system.rig import RealDoor
from tests.testbed.waiting import wait_for


def test_a_card_revoked_while_a_door_is_cut_off_is_refused_everywhere_and_no_event_is_lost(tmp_path):
    with Rig(tmp_path) as rig:
        collect = [Path(sys.executable).with_name("digitgate"), "fleet", "collect"]
        collector = rig.enter_context(subprocess.Popen(collect, env=rig.env))
        rig.callback(collector.terminate)
        wire, doors = rig.wire(), []
        for name in ("front", "side"):
            rig.join(name, tmp_path / name / "credentials")
            config = {"fleet": {"broker": LOOPBACK, "port": rig.port}}
            doors.append(rig.enter_context(RealDoor(tmp_path / name, name, rig.site.unlock(), config)))
        back = rig.enter_context(RealDoor(tmp_path / "back", "back", rig.site.unlock()))
        doors.append(back)
        rig.env["DIGITGATE_SOCKET"] = str(back.socket)
        rig.run("site", "door", "add", "back")
        back.configure({"fleet": {"broker": LOOPBACK, "port": wire.port, "heartbeat": 0.2, "alarm_after": 3}})
        rig.join("back", back.credentials)
        back.restart()
        wait_for(lambda: all(rig.health(door.name)["in_contact"] for door in doors))

        card = VirtualCard("2K")
        rig.run("people", "add", "Holder")
        back.glass.lay(hand(1, 0), hand(1, 1))
        back.pad.present(card)
        rig.run("card", "issue", "Holder", "--consent", "--scans", 2, "--no-test")
        back.pad.remove()
        back.until(lambda: not back.status().lent)
        rig.broker.process.send_signal(signal.SIGSTOP)  # no holder waits for the broker
        assert [door.enter(card, hand(1, 2)).outcome for door in doors] == [Outcome.GRANTED] * 3
        rig.broker.process.send_signal(signal.SIGCONT)
        wait_for(lambda: not back.status().alarms)

        wire.plugged = False
        rig.site.doors.update("back", socket="")  # nor is there another way to it
        back.until(lambda: Alarm.OUT_OF_CONTACT in back.status().alarms)
        said = rig.run("card", "revoke", "Holder", status=1).stderr
        assert "Confirmed by front, side." in said
        assert "Door back has NOT confirmed" in said
        assert [rig.health(door.name)["revocations_pending"] for door in doors] == [0, 0, 1]
        assert back.enter(card, hand(1, 2)).outcome is Outcome.GRANTED  # it decides alone, on what it knows

        wire.plugged = True
        back.until(lambda: not back.status().alarms)
        wait_for(lambda: not rig.health("back")["revocations_pending"])
        for door in doors:
            door.until(lambda door=door: door.is_locked)
            pulses = door.pulses
            assert door.enter(card, hand(1, 2)).reason == Refusal.REVOKED
            assert door.pulses == pulses

        with rig.locked.change():
            rig.locked.set_lockdown(True)
        wait_for(lambda: all(door.status().lockdown for door in doors))

        for door in doors:
            wait_for(lambda door=door: rig.collected(door.name) == door.ask(EventsAfter(None), list[LoggedEvent]))
        grants = json.loads(rig.run("log", "--person", "Holder", "--outcome", "granted", "--json").stdout)
        assert [event["door"] for event in grants] == ["front", "side", "back", "back"]
        assert not any(event.outcome is Outcome.REFUSED for event in rig.site.log.after(None, 10_000))
    assert collector.returncode == 0
    assert not any("Traceback" in door.output.read_text() for door in doors)
