"""Three daemons, a real Mosquitto and the collector's own process, run by the commands of the manual."""

import json
import select
import socket
import subprocess
import sys
import threading
from contextlib import suppress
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


class Cable(threading.Thread):
    """Carries one door's connection to the broker, while it is plugged in."""

    def __init__(self, broker_port):
        super().__init__(daemon=True)
        self.listener, self.broker_port, self.plugged = socket.create_server((LOOPBACK, 0)), broker_port, True
        self.port = self.listener.getsockname()[1]
        self.start()

    def run(self):
        while self.listener.fileno() >= 0:
            with suppress(OSError), self.listener.accept()[0] as door:
                if self.plugged:
                    self._carry(door)

    def _carry(self, door):
        with socket.create_connection((LOOPBACK, self.broker_port)) as broker:
            while True:
                ready = select.select([door, broker], [], [], 0.05)[0]
                for end in ready:
                    if not (data := end.recv(65536)) or not self.plugged:
                        return
                    (broker if end is door else door).sendall(data)


def test_a_card_revoked_while_a_door_is_cut_off_is_refused_everywhere_and_no_event_is_lost(tmp_path):
    with Rig(tmp_path) as rig:
        collect = [Path(sys.executable).with_name("digitgate"), "fleet", "collect"]
        collector = rig.enter_context(subprocess.Popen(collect, env=rig.env))
        rig.callback(collector.terminate)
        cable = Cable(rig.port)
        rig.callback(cable.listener.close)
        doors = []
        for name, port in (("front", rig.port), ("side", rig.port), ("back", cable.port)):
            door = rig.enter_context(RealDoor(tmp_path / name, name, rig.site.unlock()))
            rig.env["DIGITGATE_SOCKET"] = str(door.socket)
            rig.run("site", "door", "add", name)
            door.configure({"fleet": {"broker": LOOPBACK, "port": port, "heartbeat": 0.5, "alarm_after": 5}})
            rig.join(name, door.credentials)
            door.restart()
            doors.append(door)
        front, side, back = doors
        wait_for(lambda: all(rig.health(door.name)["in_contact"] for door in doors))

        card = VirtualCard("2K")
        rig.run("people", "add", "Holder")
        back.glass.lay(hand(1, 0), hand(1, 1))
        back.pad.present(card)
        rig.run("card", "issue", "Holder", "--consent", "--scans", 2, "--no-test")
        back.pad.remove()
        back.until(lambda: not back.status().lent)
        assert [door.enter(card, hand(1, 2)).outcome for door in doors] == [Outcome.GRANTED] * 3

        cable.plugged = False
        back.wait_for(Outcome.ALARM, Alarm.OUT_OF_CONTACT)
        said = rig.run("card", "revoke", "Holder", status=1).stderr
        assert "Confirmed by front, side." in said
        assert "Door back has NOT confirmed" in said
        assert [rig.health(door.name)["revocations_pending"] for door in doors] == [0, 0, 1]
        assert back.enter(card, hand(1, 2)).outcome is Outcome.GRANTED  # it decides alone, on what it knows

        cable.plugged = True
        back.wait_for(Outcome.CLEARED, Alarm.OUT_OF_CONTACT)
        wait_for(lambda: not rig.health("back")["revocations_pending"])
        for door in (front, side, back):
            door.until(lambda door=door: door.is_locked)
            pulses = door.pulses
            assert door.enter(card, hand(1, 2)).reason == Refusal.REVOKED
            assert door.pulses == pulses

        for door in doors:
            wait_for(lambda door=door: rig.collected(door.name) == door.ask(EventsAfter(None), list[LoggedEvent]))
        grants = json.loads(rig.run("log", "--person", "Holder", "--outcome", "granted", "--json").stdout)
        assert [event["door"] for event in grants] == ["front", "side", "back", "back"]
        assert not any(event.outcome is Outcome.REFUSED for event in rig.site.log.after(None, 10_000))
    assert collector.returncode == 0
    assert not any("Traceback" in door.output.read_text() for door in doors)
