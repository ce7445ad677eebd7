"""Putting a credential on the roster. Only one issue number ever opens, and no two cards are offered the same one."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from digitgate.access.roster import Denial, Mode
from digitgate.biometrics.template import pipeline_of
from digitgate.errors import DigitgateError
from digitgate_admin.site import Consent, Person, Site
from digitgate_admin.site.denying import highest_issue
from digitgate_admin.site.details import check_details


@dataclass(frozen=True)
class Credential:
    mode: Mode
    consent: Consent | None
    templates: tuple[bytes, ...] = field(default=(), repr=False)
    badge: bytes = b""
    in_store: bool = False
    key_version: int = 0


class Candidate:
    """Someone being enrolled. One who `is_new` joins the site only together with their credential."""

    def __init__(self, site: Site, person: Person, *, is_new: bool = False) -> None:
        self.site, self.person, self._is_new = site, person, is_new

    def reserve_issue(self) -> int:
        """Saved before a card sees it, since a write that seems to fail may have succeeded."""
        with self.site.change():
            person = self._current()
            self.person = replace(person, last_issue=highest_issue(self.site, person) + 1)
            if not self._is_new:
                self.site.people.put(self.person, for_doors=False)
        return self.person.last_issue

    def grant(self, credential: Credential, issue: int, reason: str) -> None:
        """This is the moment at which any earlier issue retires."""
        site, keys = self.site, self.site.unlock()
        with site.change():
            before = self._current()
            if issue <= before.standing.denial.issue or issue < before.holder.issue:
                raise DigitgateError(
                    f"another technician revoked or reissued {before.label} meanwhile, so this opens nothing"
                )
            waiver = before.holder.waiver_until if credential.mode is Mode.CARD else None
            person = replace(
                before.with_holder(issue=issue, mode=credential.mode, badge=credential.badge, waiver_until=waiver),
                consent=credential.consent,
                pipelines=tuple(map(pipeline_of, credential.templates)),
                in_store=credential.in_store,
                key_version=credential.key_version,
            )
            check_details(site, person)
            site.people.put(person)
            site.people.store_templates(person.id, credential.templates if credential.in_store else (), keys)
            if before.enrolled:
                site.people.deny([Denial(person.id, issue=issue - 1)])
            if credential.consent and credential.consent != before.consent:
                site.audit("consent-recorded", person.id)
            site.audit(reason, person.id, f"{credential.mode}, issue {issue}")
            self.person = site.people.again(person)
        self._is_new = False

    def _current(self) -> Person:
        return self.person if self._is_new else self.site.people.again(self.person)
