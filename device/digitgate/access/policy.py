"""Whether the roster lets a holder through this door now."""

from datetime import datetime

from digitgate.access.events import Claim
from digitgate.access.reports import Refusal
from digitgate.access.roster import Holder, Mode, Standing
from digitgate.access.schedule import Rules
from digitgate.access.settings import DoorSettings


def refusal(
    claim: Claim, standing: Standing, door: DoorSettings, rules: Rules, wall: datetime | None
) -> Refusal | None:
    holder = standing.holder
    if holder.id != claim.holder:
        return Refusal.NOT_ON_ROSTER
    if standing.revoked:
        return Refusal.REVOKED
    if claim.issue != holder.issue:
        return Refusal.OLD_ISSUE
    if standing.suspended:
        return Refusal.SUSPENDED
    if claim.mode != holder.mode:
        return Refusal.WRONG_MODE
    if holder.mode not in door.modes:
        return Refusal.MODE_NOT_ALLOWED
    if door.panel_decides and (holder.number is None or holder.number >= door.panel_numbers):
        return Refusal.NO_NUMBER
    return _by_dates(holder, rules, wall) or _by_groups(holder, door.name, rules, wall)


def needs_fingers(holder: Holder, door: DoorSettings, rules: Rules, wall: datetime | None) -> bool:
    if holder.mode is Mode.CARD and holder.waiver_until and wall and Mode.CARD_ONLY in door.modes:
        return rules.local(wall).date() > holder.waiver_until
    return holder.mode is not Mode.CARD_ONLY


def _by_dates(holder: Holder, rules: Rules, wall: datetime | None) -> Refusal | None:
    if holder.valid_from is None and holder.valid_until is None:
        return None
    if wall is None:
        return Refusal.CLOCK_UNTRUSTED
    today = rules.local(wall).date()
    if holder.valid_from and today < holder.valid_from:
        return Refusal.NOT_YET_VALID
    return Refusal.EXPIRED if holder.valid_until and today > holder.valid_until else None


def _by_groups(holder: Holder, door: str, rules: Rules, wall: datetime | None) -> Refusal | None:
    groups = [rules.groups[name] for name in holder.groups if name in rules.groups]
    timetables = [group.hours for group in groups if group.doors is None or door in group.doors]
    if not timetables:
        return Refusal.NO_GROUP
    if any(hours is None or (wall and rules.within(hours, wall)) for hours in timetables):
        return None
    return Refusal.OUTSIDE_HOURS if wall else Refusal.CLOCK_UNTRUSTED
