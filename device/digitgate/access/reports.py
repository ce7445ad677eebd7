"""What a door writes down: every decision, alarm, fault and change."""

from enum import StrEnum

from msgspec import Struct


class Outcome(StrEnum):
    GRANTED = "granted"
    DENIED = "denied"
    RETRY = "retry"
    FORWARDED = "forwarded"  # the fingers matched, and the access panel decides
    EXIT = "exit"
    UNLOCKED = "unlocked"
    RELOCKED = "relocked"
    LOCKDOWN = "lockdown"
    ALARM = "alarm"
    CLEARED = "cleared"
    FAULT = "fault"
    RECOVERED = "recovered"
    WARNING = "warning"
    CHANGED = "changed"
    REFUSED = "refused"  # an update, a config or an admin's request
    STARTED = "started"
    STOPPED = "stopped"


class Refusal(StrEnum):
    """Why a holder was denied."""

    NO_MATCH = "no-match"
    AMBIGUOUS = "ambiguous"
    UNKNOWN_CARD = "unknown-card"
    BAD_CARD = "bad-card"
    NOT_ON_ROSTER = "not-on-roster"
    OLD_ISSUE = "old-issue"
    REVOKED = "revoked"
    SUSPENDED = "suspended"
    WRONG_MODE = "wrong-mode"
    MODE_NOT_ALLOWED = "mode-not-allowed"
    NOT_YET_VALID = "not-yet-valid"
    EXPIRED = "expired"
    NO_GROUP = "no-group"
    OUTSIDE_HOURS = "outside-hours"
    CLOCK_UNTRUSTED = "clock-untrusted"
    LOCKED_OUT = "locked-out"
    LOCKDOWN = "lockdown"
    NO_TEMPLATE = "no-template"
    MODEL_MISSING = "model-missing"
    NO_NUMBER = "no-number"
    TIMED_OUT = "timed-out"
    FAULT = "fault"


class Alarm(StrEnum):
    FORCED = "forced-open"
    HELD = "held-open"
    TAMPER = "tamper"
    LOCKOUT = "lockout"
    OUT_OF_CONTACT = "out-of-contact"


class Report(Struct, frozen=True, omit_defaults=True):
    """It never holds a name, an image, a template, a score or a key."""

    outcome: Outcome
    reason: str  # a short, stable word to filter by
    holder: str = ""
    user: str = ""  # the admin who asked for it
    detail: str = ""
