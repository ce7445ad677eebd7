"""Mosquitto's config, certificates and access rules."""

import os
import shutil
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from digitgate.errors import DigitgateError
from digitgate.files import replacing
from digitgate.runtime.fleet.connection import PACKET_LIMIT, Connection
from digitgate.runtime.fleet.messages import topic
from digitgate_admin.fleet.membership import COLLECTOR, Fleet, certificate_number, fleet_of, in_memory
from digitgate_admin.site import Site

SYSTEM_FOLDER = Path("/etc/mosquitto")
CONFIG = "conf.d/digitgate.conf"
PATIENCE = 5.0  # seconds
PROBES = 4


def write_broker_files(site: Site, folder: Path) -> None:
    folder = folder.absolute()
    if not str(folder).isprintable():
        raise DigitgateError(f"Mosquitto's config cannot name the folder {str(folder)!r}")
    own = folder / "digitgate"
    with site.db.transaction():  # of two technicians, the later one writes last
        fleet = fleet_of(site)
        authority = fleet.authority
        try:
            for needed in (own, (folder / CONFIG).parent):
                if not needed.is_dir():
                    needed.mkdir(parents=True)
                    needed.chmod(0o755)
            _write(own / "authority.pem", authority.certificate())
            _write(own / "broker.pem", authority.issue("broker", server=True), 0o640)
            _write(own / "retired.pem", authority.revocation_list([certificate_number(i) for i in fleet.retired]))
            _write(own / "doors.acl", _access_rules(fleet).encode())
            _write(folder / CONFIG, _config(fleet, own).encode())
        except OSError as error:
            advice = "use sudo, or name another folder with --broker-folder"
            raise DigitgateError(f"cannot write the broker's files in {folder} ({error.strerror}): {advice}") from error


def tell_system_broker(folder: Path, verb: str) -> bool:
    """Whether this machine's own Mosquitto service uses that folder, and did as told."""
    if folder != SYSTEM_FOLDER or not shutil.which("systemctl"):
        return False
    return subprocess.run(["systemctl", verb, "mosquitto"], capture_output=True).returncode == 0


def admits(fleet: Fleet, identity: str, number: int | None = None) -> bool:
    """Whether the running broker lets in a certificate with that number."""
    with in_memory(fleet.authority.issue(identity, number)) as pem:
        connection = Connection(fleet.broker.host, fleet.broker.port, pem, identity, topic(identity, "site"))
    deadline = time.monotonic() + PATIENCE
    with closing(connection):
        while not (connection.sessions or connection.trouble):
            if time.monotonic() > deadline:
                raise DigitgateError(f"the broker at {fleet.broker.host} is too slow to answer")
            connection.receive(0.1)
        return connection.sessions > 0


def has_cut_off(fleet: Fleet, identity: str) -> bool:
    """A broker that is down refuses everyone, so a good certificate must get in where the retired one does not."""
    for _ in range(PROBES):
        if not admits(fleet, identity, certificate_number(identity)):
            return admits(fleet, "probe")
        time.sleep(0.25)  # it reloads a moment after it is told to
    return False


def _write(path: Path, content: bytes, mode: int = 0o644) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(content)
        if os.geteuid() == 0:
            with suppress(LookupError):  # Mosquitto reads these after it has given up root
                shutil.chown(draft, group="mosquitto")


def _access_rules(fleet: Fleet) -> str:
    """%u is the name in a door's certificate, so a door joins without a change here."""
    rules = [
        f"pattern write {topic('%u', 'door')}\npattern read {topic('%u', 'site')}\n",
        f"user {COLLECTOR}\ntopic write {topic('+', 'site')}\ntopic read {topic('+', 'door')}\n",
        # The revocation list stops new connections only.
        *(f"user {identity}\ntopic deny #\n" for identity in fleet.retired),
    ]
    return "\n".join(rules)


def _config(fleet: Fleet, own: Path) -> str:
    listener = f"{fleet.broker.port} {fleet.broker.listen}".strip()
    return f"""\
# Written by 'digitgate fleet', which overwrites any change.
listener {listener}
tls_version tlsv1.3
cafile {own}/authority.pem
crlfile {own}/retired.pem
certfile {own}/broker.pem
keyfile {own}/broker.pem
require_certificate true
use_identity_as_username true
# Otherwise one door could take another's client id, and so disconnect it.
use_username_as_clientid true
allow_anonymous false
acl_file {own}/doors.acl

# The broker keeps nothing: doors ask again for whatever they missed.
persistence false
retain_available false
max_qos 0
max_packet_size {PACKET_LIMIT}
max_queued_messages 10000
set_tcp_nodelay true
"""
