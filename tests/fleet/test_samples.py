"""What each release stored and sent, with keys that belong to no site. Later releases must still read all of it."""

from pathlib import Path

import pytest
from cryptography import x509

from digitgate.access.roster import Denial
from digitgate.formats import unpack
from digitgate.runtime.fleet.channel import Channel, Stranger
from digitgate.runtime.fleet.connection import tls_context
from digitgate.runtime.fleet.credential import Credential, door_of
from digitgate.runtime.fleet.messages import FromDoor, FromSite, Part
from digitgate.vault import read_door_keys
from digitgate_admin.fleet.membership import Broker, Fleet
from digitgate_admin.fleet.outbox import Kept
from digitgate_admin.fleet.sightings import Sightings

HOLDER = "0123456789abcdef"
pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("samples").iterdir()), ids=lambda p: p.name
)


def read(path, kind):
    return unpack(path.read_bytes(), kind, path.name)


def test_a_door_that_joined_still_shares_its_key_with_the_site(release):
    fleet, credential = read(release / "fleet", Fleet), Credential.read(release / "fleet.pem")
    key = credential.link_key(read_door_keys(release / "door.keys"))
    assert (fleet.members["front"].identity, fleet.members["front"].link_key) == (credential.identity, key)
    assert (fleet.broker, list(map(door_of, fleet.retired))) == (Broker("broker.example", 8883), ["back"])
    assert isinstance(Channel(key, "door", FromSite).open((release / "greeting").read_bytes()), Stranger)


def test_a_door_that_joined_still_trusts_a_broker_that_is_certified_now(release):
    authority = x509.load_pem_x509_certificates((release / "fleet.pem").read_bytes())[-1]
    broker = read(release / "fleet", Fleet).authority.issue("broker", server=True)
    x509.load_pem_x509_certificate(broker).verify_directly_issued_by(authority)
    assert tls_context(release / "fleet.pem").cert_store_stats()["x509_ca"] == 1


def test_the_collectors_notes_are_read(release):
    assert read(release / "updates", list[Kept]) == [Kept("b.update", 2, 3, 8, {HOLDER}, {"front"})]
    (seen,) = Sightings.read(release).doors.values()
    assert (seen.report.status.name, seen.heard, seen.alarmed) == ("front", 1.8e9, True)


def test_a_door_or_site_that_has_not_been_upgraded_is_understood(release):
    report, answer = read(release / "report", FromDoor), read(release / "answer", FromSite)
    assert (report.denied_to, report.fetching, report.fetched) == ((3, HOLDER), "b.update", 4)
    assert [(event.id, event.holder) for event in report.events.events] == [(answer.collected, HOLDER)]
    assert answer.denials == report.listing.denials == (Denial(HOLDER, issue=1),)
    assert (answer.lockdown, answer.denied_to, answer.part) == (3, (3, "~"), Part("b.update", 2, 3, 8, 4, b"half"))
