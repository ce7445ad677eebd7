"""A site, its collector and a real Mosquitto on loopback, set up by the commands that a technician would type."""

import json
import threading
from contextlib import ExitStack, closing

from click.testing import CliRunner

from digitgate.access.roster import Mode
from digitgate.audit import Query
from digitgate.runtime.fleet.connection import Connection
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate_admin.fleet.membership import fleet_of, in_memory
from digitgate_admin.fleet.serving import serve
from digitgate_admin.main import main
from digitgate_admin.site import Door, Person, Site
from digitgate_admin.site.delivery import deliver
from digitgate_sim.bare_door import BareDoor
from digitgate_sim.broker import LOOPBACK, LoopbackBroker, free_port
from tests.fleet.wire import Wire
from tests.testbed.servers import MOSQUITTO, server_env
from tests.testbed.waiting import wait_for

PASSPHRASE = "four unrelated words here"


class Rig(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.site = self.enter_context(Site.create(folder / "site", PASSPHRASE, cost=1))
        self.locked = self.enter_context(Site(self.site.folder))
        (folder / "passphrase").write_text(PASSPHRASE)
        self.env = {
            "DIGITGATE_SITE": str(self.site.folder),
            "DIGITGATE_PASSPHRASE_FILE": str(folder / "passphrase"),
            "DIGITGATE_BROKER_FOLDER": str(folder / "mosquitto"),
            "DIGITGATE_SOCKET": str(folder / "no door here"),
        }
        self.run("fleet", "init", LOOPBACK, "--port", self.port, "--listen", LOOPBACK)
        self.broker = self.enter_context(LoopbackBroker(MOSQUITTO, folder / "mosquitto", server_env()))
        self._collector = None
        self.callback(self.stop_collector)

    def run(self, *words, status=0):
        result = CliRunner().invoke(main, list(map(str, words)), env=self.env, catch_exceptions=False)
        assert status in (None, result.exit_code), result.output
        return result

    def start_collector(self):
        self._stop = threading.Event()
        started = threading.Event()
        self._collector = threading.Thread(target=serve, args=[self.site.folder, self._stop, lambda _: started.set()])
        self._collector.start()
        assert started.wait(60)

    def stop_collector(self):
        if self._collector:
            self._stop.set()
            self._collector.join()

    def join(self, name, folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not self.site.doors.get(name):
            self.site.doors.put(Door(name))
        self.run("fleet", "join", name, "--output", folder / "fleet.pem")

    def door(self, name, folder=None, **settings):
        """Joined, running, and up to date."""
        folder = self.folder / (folder or name)
        self.join(name, folder)
        settings = FleetSettings(LOOPBACK, **{"port": self.port, "heartbeat": 0.2} | settings)
        door = self.enter_context(BareDoor(folder, name, self.site.unlock().for_door(name), settings))
        wait_for(lambda: self.health(name)["lag"] == 0, f"{name} to take the roster")
        return door

    def wire(self):
        return self.enter_context(closing(Wire(self.port)))

    def add_person(self, templates=()):
        person = Person.new("Holder", mode=Mode.FINGERS if templates else Mode.CARD).with_holder(issue=1)
        with self.site.change():
            self.site.people.put(person)
            self.site.people.store_templates(person.id, templates, self.site.unlock())
        return person

    def problems(self, site, **options):
        """Deliver. What each door that has not confirmed lacks."""
        return {receipt.door: receipt.problem for receipt in deliver(site, **options) if receipt.problem}

    def health(self, name):
        report = json.loads(self.run("fleet", "status", "--json", status=None).stdout)
        return next(door for door in report["doors"] if door["door"] == name)

    def identity(self, name):
        return fleet_of(self.site).members[name].identity

    def collected(self, name):
        return [event for event in self.site.log.after(None, 1_000_000) if event.door == name]

    def logged(self, outcome):
        """By the collector."""
        return [event.detail for event in self.site.log.find(Query(outcomes=(outcome,))) if not event.door]

    def client(self, pem, identity, subscription):
        connection = self.enter_context(closing(Connection(LOOPBACK, self.port, pem, identity, subscription)))
        wait_for(lambda: connection.receive(0.05) or connection.sessions or connection.trouble, "the broker's word")
        return connection

    def tap(self):
        """A client that may read and write every topic, as whoever runs the broker can."""
        with (self.broker.folder / "digitgate/doors.acl").open("a") as rules:
            rules.write("\nuser tap\ntopic readwrite #\n")
        self.broker.reload()
        with in_memory(fleet_of(self.site).authority.issue("tap")) as pem:
            return self.client(pem, "tap", "#")


def events_of(door, outcome=None):
    return [event for event in door.log.after(None, 1_000_000) if outcome in (None, event.outcome)]


def listen(connection, until):
    """Every message up to the point at which `until(messages)` holds."""
    heard = []
    wait_for(lambda: heard.extend(connection.receive(0.05)) or until(heard), "messages")
    return heard
