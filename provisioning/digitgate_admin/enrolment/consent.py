"""What a person agrees to before their fingers are scanned."""

from datetime import UTC, datetime

from digitgate.access.roster import Mode
from digitgate_admin.cli.output import say
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.site import Consent, Person, Site

_KEPT = {
    Mode.CARD: "on my card or, only if it does not fit there, encrypted at the site and its doors",
    Mode.BADGE: "encrypted at the site and its doors",
    Mode.FINGERS: "encrypted at the site and its doors, where it is searched to identify me",
}


def obtain_consent(site: Site, person: Person, mode: Mode, given: bool) -> Consent | None:
    """Someone who has agreed to these very words is not asked again."""
    if mode is Mode.CARD_ONLY:
        return None
    statement = (
        f"A template of my fingers may be made to open this site's doors, and kept {_KEPT[mode]}. No image is kept. "
        "I may have it erased at any time, and may use a card without fingers instead."
    )
    if person.consent and person.consent.statement == statement:
        return person.consent
    say(f'Read to {person.label}:\n  "{statement}"')
    confirm("Do they agree?", given, "--consent")
    return Consent(datetime.now(UTC).replace(microsecond=0), site.user, statement)
