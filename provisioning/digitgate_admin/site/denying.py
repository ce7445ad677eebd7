"""Changes that only take access away. None needs the passphrase. Call them inside `Site.change`."""

from collections.abc import Iterable

from digitgate.access.roster import Denial
from digitgate_admin.site.person import Person
from digitgate_admin.site.site import Site


def highest_issue(site: Site, person: Person) -> int:
    """That any card of this person's may bear."""
    return max(person.holder.issue, person.last_issue, person.standing.denial.issue, site.number_floor)


def revoke(site: Site, person: Person, why: str = "") -> None:
    issue = highest_issue(site, site.people.again(person))
    site.people.deny([Denial(person.id, issue=issue)])
    site.audit("card-revoked", person.id, why)


def suspend(site: Site, person: Person) -> None:
    term = max(site.people.again(person).holder.term, site.number_floor)
    site.people.deny([Denial(person.id, term=term)])
    site.audit("person-suspended", person.id)


def erase(site: Site, holders: Iterable[str], why: str) -> None:
    for denial in site.people.deny([Denial(holder, erased=True) for holder in holders]):
        site.audit("person-erased", denial.holder, why)
