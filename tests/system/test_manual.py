"""The manual's own commands, read from its pages and typed at a terminal, from an empty machine to the last erasure."""

import os
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from digitgate_sim.card import VirtualCard
from digitgate_sim.door import VirtualDoor
from digitgate_sim.workbench import Workbench
from tests.site.conftest import _no_real_root_or_hosts  # noqa: F401
from tests.site.machines import InstalledDoor, SshServer, sitting
from tests.system.hands import hand
from tests.technician.conftest import PASSPHRASE, _private_machine, attach  # noqa: F401
from tests.technician.terminal import Terminal

DOCS = Path(__file__).parents[2] / "docs"
ADA, OTHER_HAND, STRANGER = 1, 2, 3


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def commands(*pages):
    lines = [line for page in pages for block in blocks(page, "sh") for line in block.splitlines()]
    return [shlex.join(shlex.split(line.removeprefix("sudo "), comments=True)) for line in lines]


class Technician:
    """Types only what the manual prints, and agrees to whatever is asked."""

    def __init__(self, door):
        self.door, self.typed = door, set()
        self.answers = {
            r"(passphrase|same again): ": PASSPHRASE,
            r"door's name.*: |GPIO number.*: |when ready\. ": "",
            r"Which level unlocks.*: ": "high",
            r"Which card reader.*: ": "1",
            r"\[y/N\]: ": "y",
        }

    def __call__(self, start, card=None, hands=(), status=0, who="Ada Lovelace"):
        """Run the first command in the manual that starts so. Returns what the terminal showed."""
        manual = commands("operation.md", "keys.md", "install.md")
        line = next(line for line in manual if f"{line} ".startswith(f"digitgate {start} "))
        self.typed.add(line)
        words = shlex.split(line.replace("Ada Lovelace", who))[1:]
        with sitting(self.door, card, hands), Terminal(*words) as terminal:
            assert terminal.converse(self.answers) == status, terminal.shown
        return terminal.shown


class FrontDoor(InstalledDoor):
    """On real SANE and pcscd, but with a clock that is vouched for, which a test machine's may not be."""

    def _workbench(self):
        return Workbench(str(self._short / "clock"), pins=None, scanner=None, reader=None)

    def _command(self):
        return VirtualDoor._command(self)


def touch(door, card, person=ADA):
    door.until(lambda: door.is_locked)
    pulses, decision = door.pulses, door.enter(card, hand(person, 2))
    assert door.pulses - pulses == (decision.outcome == "granted")
    return decision.reason


@pytest.mark.timeout(900)
def test_the_manual_runs_a_site_from_an_empty_machine(tmp_path, monkeypatch, attach):  # noqa: F811
    for folder in ("front", "back", "home"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "home")
    monkeypatch.delenv("DIGITGATE_PASSPHRASE_FILE")
    back = attach(InstalledDoor(tmp_path / "back", "back", real=False))
    sshd = attach(SshServer(tmp_path / "ssh", back, "back-door"))
    front = attach(FrontDoor(tmp_path / "front"))
    do, card, new_card = Technician(front), VirtualCard(), VirtualCard()

    # Set up.
    do("site setup")
    written = tomllib.loads(Path(os.environ["DIGITGATE_CONFIG"]).read_text())
    front.configure(
        {"scanner": written["scanner"], "reader": written["reader"], "pins": {"strike": written["pins"]["strike"]}}
    )
    do("site init")
    do("site door add front")
    assert "locked" in do("door status")

    # Import.
    Path("staff.csv").write_text(blocks("staff-lists.md", "csv")[0])
    for start in ("site group add staff", "site group add cleaners", "site holiday", "people check", "people import"):
        do(start)
    do("people add")
    do("people change")
    assert do("people list").count("not-enrolled") == 3

    # Enrol and enter.
    assert "Test entry passed" in do("people enrol", card, [ADA] * 4)
    assert (touch(front, card), touch(front, card, STRANGER)) == ("card", "no-match")
    do("people add-hand", card, [ADA, *[OTHER_HAND] * 4])
    assert touch(front, card, OTHER_HAND) == "card"
    assert "on the card" in do("people show")
    do("people waive 'Ada Lovelace' --until")
    do("people waive 'Ada Lovelace' --end")
    assert "Example Guest" in do("people visitor", VirtualCard())
    assert "Ada Lovelace" in do("log --on")
    assert "no-match" in do("log --person")
    do("door unlock")
    assert not front.is_locked
    do("door lock")
    do("site lockdown on")
    assert touch(front, card) == "lockdown"
    do("site lockdown off")

    # A second door, which is off when the card is lost, and then loses its SD card.
    do("site door add back")
    assert touch(back, card) == "card"
    sshd.stop()
    assert "Door back has NOT confirmed" in do("card revoke", status=1)
    assert touch(front, card) == "revoked"
    assert "denials" in do("site door list")
    sshd.start()
    do("site push")
    do("site status")
    assert touch(back, card) == "revoked"
    do("card reissue", new_card, [ADA] * 4)
    back.stop()
    shutil.rmtree(back.state)
    (back.credentials / "door.keys").unlink()
    back.start()
    do("site door replace")
    assert [touch(door, each) for door in (front, back) for each in (card, new_card)] == ["old-issue", "card"] * 2
    assert "revoked" in do("card show", card)
    do("card wipe", card)

    # Upgrade the model, and roll back.
    for person, who in enumerate(("Ada Lovelace", "Example One", "Example Two"), ADA):
        do("model collect", hands=[person] * 4, who=who)
    daemon = front.process.pid
    for start in ("calibrate", "model sign", "model install", "model activate"):
        do(start)
    assert front.status().model == back.status().model != "crease"
    assert "site-crease" in do("model list")
    do("card upgrade", new_card)
    assert touch(front, new_card) == "card"
    do("model rollback")
    do("model retire")
    assert (front.status().model, front.process.pid, touch(front, new_card)) == ("crease", daemon, "card")

    # Rotate keys: as a routine, then after a theft.
    do("site rotate")
    assert touch(back, new_card) == "card"
    do("card rekey", new_card)
    assert "Example Guest" in do("site keys")
    do("site retire-keys")
    assert (touch(back, new_card), back.status().key_versions) == ("card", (2,))
    do("site door remove")
    do("site rotate --now")
    assert (touch(front, new_card), back.status().key_versions) == ("bad-card", (2,))
    do("card rekey", new_card)
    assert touch(front, new_card) == "card"

    # Back up, and restore elsewhere.
    do("site passphrase")
    do("site retention")
    do("site backup")
    do("people suspend")
    shutil.rmtree(os.environ["DIGITGATE_SITE"])
    monkeypatch.setenv("DIGITGATE_SITE", str(tmp_path / "elsewhere"))
    assert "Door front answered" in do("site restore")
    do("site push")
    assert touch(front, new_card) == "suspended"
    do("people resume")
    assert touch(front, new_card) == "card"

    # Erase.
    do("people export")
    assert "consent_statement" in Path("ada.json").read_text()
    assert "calibration scans" in do("people erase")
    assert touch(front, new_card) == "not-on-roster"
    assert b"Lovelace" not in b"".join(file.read_bytes() for file in (tmp_path / "elsewhere").glob("*.db*"))

    assert set(commands("operation.md", "keys.md")) - do.typed == set()
