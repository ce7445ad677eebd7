"""What the stored samples hold. The keys are made up, and the templates and the model are arbitrary bytes."""

from datetime import UTC, date, datetime, time

from digitgate.access.lockout import Memory
from digitgate.access.reports import Outcome
from digitgate.access.roster import Denial, Holder, Mode
from digitgate.access.schedule import Group, Rules, Span
from digitgate.audit import LoggedEvent
from digitgate.card.record import Record
from digitgate.update import Activation, Enrolment, Lockdown, Update, fingerprint
from digitgate.vault import SiteKeys
from digitgate_admin.site import Consent, Door, Person
from digitgate_admin.site.retention import Retention

PASSPHRASE = "a passphrase for the sämples"
KEYS = SiteKeys(b"a sample", bytes(range(32)), bytes(range(32, 64)), newest=3, oldest=2)
UID = bytes.fromhex("04112233445566")
TEMPLATES, MODEL = (b"one hand " * 20, b"the other hand " * 10), b"a model file"

ON_CARD = Holder("00000000000000a1", Mode.CARD, 3, 2, ("night",), date(2030, 1, 1), date(2090, 2, 3), date(2030, 4, 5))
BY_BADGE = Holder("00000000000000b2", Mode.BADGE, long_unlock=True, badge=bytes.fromhex("04A1B2C3"), number=4711)
DENIALS = (Denial(ON_CARD.id, issue=2, term=1), Denial("00000000000000c3", erased=True))
RECORD = Record(ON_CARD.id, 3, Mode.CARD, TEMPLATES)

NIGHTS = (Span(frozenset({0, 4}), time(22), time(6, 30), on_holidays=True),)
GROUPS = {"everyone": Group(), "night": Group(frozenset({"front"}), NIGHTS)}
RULES = Rules("Europe/Paris", GROUPS, frozenset({date(2030, 12, 25)}), {"back": NIGHTS})
UPDATE = Update(
    serial=2,
    enrolments=(Enrolment(ON_CARD), Enrolment(BY_BADGE, TEMPLATES)),
    denials=DENIALS,
    rules=RULES,
    activation=Activation(fingerprint(MODEL), kept=("crease",)),
    models=(MODEL,),
    lockdown=Lockdown(2, on=True),
)
MEMORY = Memory(True, 2, {ON_CARD.id: 5}, frozenset({ON_CARD.id}))

CONSENT = Consent(datetime(2030, 1, 1, 9, tzinfo=UTC), "tech", "I agree.")
PEOPLE = [
    Person(ON_CARD, "Example Öne", "17", False, CONSENT, ("0a0b0c0d",) * 2, False, 2, 4, DENIALS[0]),
    Person(BY_BADGE, "Example Two", visitor=True, consent=CONSENT, pipelines=("0a0b0c0d",) * 2, in_store=True),
]
DOORS = [Door("back", "admin@back-door", "", True, 1, 2, 0, (3, 2), 1.9e9), Door("front", socket="/run/control")]
RETENTION = Retention(100, 10, 400)
EVENTS = [
    LoggedEvent("0" * 20, 1.9e9, True, "front", Outcome.GRANTED, "card", ON_CARD.id),
    LoggedEvent("1" * 20, 1.9e9 + 0.5, False, "", Outcome.CHANGED, "group-added", "", "tech", "night"),
]
