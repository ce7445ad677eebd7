"""After a format has changed, add a folder of today's samples: `python -m tests.formats.write_samples NAME`.

Earlier folders are never rewritten.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import msgspec

from digitgate.runtime.memory import MemoryFile
from digitgate.store import Store
from digitgate.update import seal_update
from digitgate_admin.issuing import issue
from digitgate_admin.models.vetting import write_signature
from digitgate_admin.site import Site
from digitgate_admin.site.backups import back_up
from digitgate_sim.card import VirtualCard
from tests.formats import contents as c

SAMPLES = Path(__file__).with_name("samples")


def write_door(folder):
    keys = c.KEYS.for_door("front")
    (folder / "door.keys").write_bytes(keys.to_bytes())
    (folder / "update").write_bytes(seal_update(c.UPDATE, c.KEYS))
    Store(folder / "store.db", keys.store).apply(c.UPDATE)
    MemoryFile(folder / "memory", None).save(c.MEMORY)


def write_card(folder):
    issue(card := VirtualCard("2K", uid=c.UID), c.KEYS, c.RECORD)
    memory = (card.memory.card_level, card.memory.applications)
    (folder / "card.json").write_bytes(msgspec.json.encode(memory) + b"\n")


def write_site(folder, scratch):
    with Site.create(scratch, c.PASSPHRASE, keys=c.KEYS, cost=4) as site:
        with site.change():
            site.people.put(*c.PEOPLE)
            site.people.store_templates(c.BY_BADGE.id, c.TEMPLATES, c.KEYS)
            site.people.deny(c.DENIALS)
            site.set_rules(c.RULES)
            site.set_lockdown(True)
            site.models.add(c.MODEL)
            site.models.activate(c.UPDATE.activation)
            site.db.put("retention", c.RETENTION)
            for door in c.DOORS:
                site.doors.put(door)
        site.log.prune(0, None)
        site.log.add(c.EVENTS)
        site.log.close()
        for name in ("site.db", "events.db"):
            shutil.copyfile(scratch / name, folder / name)
        (folder / "site.keys").write_bytes(site.keyring.locked)
        back_up(site, folder / "site.backup")
    (folder / "model").write_bytes(c.MODEL)
    write_signature(folder / "model", c.MODEL, c.KEYS)


if __name__ == "__main__":
    (new := SAMPLES / sys.argv[1]).mkdir(parents=True)
    write_door(new)
    write_card(new)
    with tempfile.TemporaryDirectory() as temporary:
        write_site(new, Path(temporary))
