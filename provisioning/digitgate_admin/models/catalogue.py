"""The models that a site has installed, and who depends on each."""

from msgspec import Struct

from digitgate.audit import printable
from digitgate.biometrics.method import BUILT_IN
from digitgate.biometrics.model import Model
from digitgate.errors import DigitgateError
from digitgate_admin.door.status import short_name
from digitgate_admin.models.vetting import is_proven
from digitgate_admin.site import Site
from digitgate_admin.site.models import running
from digitgate_admin.site.person import Person

SETTING = "installed models"
SHORTEST_ID = 4


class Installed(Struct, frozen=True):
    key: str  # as an `Activation` names it
    name: str
    method: str
    pipeline: str
    proven: bool
    overridden_by: str = ""
    rolled_back: bool = False  # so that a second rollback does not return to it

    @classmethod
    def of(cls, key: str, model: Model, overridden_by: str = "") -> "Installed":
        return cls(key, printable(model.name), model.method, model.pipeline, is_proven(model), overridden_by)

    @property
    def label(self) -> str:
        return self.key if self.key in BUILT_IN else f"{self.name} ({short_name(self.key)})"


def installed(site: Site) -> dict[str, Installed]:
    """Whatever doors run is installed, as the default model is from the start."""
    entries = {entry.key: entry for entry in site.db.get(SETTING, list[Installed], list[Installed]())}
    unlisted = [key for key in running(site.models.activation) if key not in entries]
    return {key: Installed.of(key, site.models.load(key)) for key in unlisted} | entries


def save(site: Site, entries: dict[str, Installed]) -> None:
    site.db.put(SETTING, list(entries.values()))


def find(entries: dict[str, Installed], wanted: str) -> Installed:
    if wanted in entries:
        return entries[wanted]
    text = printable(wanted.strip()).casefold()
    found = [
        entry
        for entry in entries.values()
        if entry.name.casefold() == text or (len(text) >= SHORTEST_ID and entry.key.startswith(text))
    ]
    if len(found) == 1:
        return found[0]
    labels = ", ".join(entry.label for entry in found or entries.values())
    if found:
        raise DigitgateError(f"'{text}' is {len(found)} models; give the id of one: {labels}")
    raise DigitgateError(
        f"no model '{text}' is installed (the site has {labels}): see 'digitgate model install --help'"
    )


def dependants(site: Site, entries: dict[str, Installed]) -> dict[str, list[Person]]:
    """By model: those who have a template that it judges. Of two that read the same templates, the first does."""
    judges = {entries[key].pipeline: key for key in reversed(running(site.models.activation))}
    found: dict[str, list[Person]] = {key: [] for key in entries}
    for person in site.people.all():
        for pipeline in judges.keys() & set(person.pipelines) if person.has_credential else ():
            found[judges[pipeline]].append(person)
    return found
