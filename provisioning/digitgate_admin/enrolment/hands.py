"""From several scans that agree to one template."""

from contextlib import suppress
from itertools import combinations

from digitgate.biometrics.model import Model, Probe
from digitgate.biometrics.template import TemplateError
from digitgate.errors import DigitgateError
from digitgate_admin.cli.output import say
from digitgate_admin.site import Person, Site
from digitgate_admin.station.coaching import capture
from digitgate_admin.station.devices import Station

SPARE_SCANS = 2


class ScansDisagree(DigitgateError):
    pass


def agreeing_scans(station: Station, model: Model, wanted: int, hand: str) -> list[Probe]:
    """Scans of which every two match each other. An odd one out is dropped and taken again, even the first."""
    probes: list[Probe] = []
    alike: set[tuple[int, int]] = set()
    for number in range(wanted + SPARE_SCANS):
        title = f"scan {number + 1} of {wanted}" if number < wanted else "one more scan"
        probe = capture(station, model, f"{hand}, {title}" if hand else title.capitalize()).probe
        matches = [i for i, earlier in enumerate(probes) if model.verify(model.enrol([earlier]), probe).accepted]
        alike |= {(earlier, number) for earlier in matches}
        probes.append(probe)
        for others in combinations(matches, wanted - 1):
            if alike.issuperset(combinations(others, 2)):
                return [probes[i] for i in (*others, number)]
        if len(matches) < number:
            say("That scan does not agree with every one before it: use the same hand, laid flat.")
    raise ScansDisagree(
        f"no {wanted} of {len(probes)} scans agree, so nothing was enrolled: use one hand throughout, wipe the glass, "
        "and run 'digitgate doctor' if it happens to others too"
    )


class HandScanner:
    """Make it before borrowing a door's scanner: loading a large store takes a while."""

    def __init__(self, site: Site, scans: int) -> None:
        self._site, self._scans, self.model = site, scans, site.models.load()
        self._stored = self.model.gallery()
        for holder, templates in site.people.stored(site.unlock()):
            for number, template in enumerate(templates):
                with suppress(TemplateError):  # another model's
                    self._stored.add(f"{holder}/{number}", template)

    def templates(self, station: Station, person: Person, hands: int) -> tuple[bytes, ...]:
        first = self._enrol(person, self._scan(station, "First hand" if hands > 1 else ""))
        return (first, self.other_hand(station, person, (first,))) if hands > 1 else (first,)

    def other_hand(self, station: Station, person: Person, first: tuple[bytes, ...]) -> bytes:
        probes = self._scan(station, "Other hand")
        with suppress(TemplateError):
            if any(self.model.verify(template, probes[0]).accepted for template in first):
                raise DigitgateError("that is the hand which is enrolled already; nothing was changed")
        return self._enrol(person, probes)

    def _scan(self, station: Station, hand: str) -> list[Probe]:
        return agreeing_scans(station, self.model, self._scans, hand)

    def _enrol(self, person: Person, probes: list[Probe]) -> bytes:
        for number in range(len(person.pipelines)):
            self._stored.remove(f"{person.id}/{number}")
        found = self._stored.identify(probes[0])
        names = [found.name, found.rival] if found.accepted or found.ambiguous else []
        for holder in dict.fromkeys(name.partition("/")[0] for name in names if name):
            if twin := self._site.people.get(holder):
                say(
                    f"Warning: this hand is in the store already, as {twin.label}. If they are one person, erase one "
                    "entry: a door that takes fingers alone refuses a hand that matches two."
                )
        return self.model.enrol(probes)
