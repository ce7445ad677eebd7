"""The machine's transitions for one attempt to enter: touch, card, scan, match, decision."""

from dataclasses import replace

from digitgate.access import events, lockout, policy
from digitgate.access.events import Claim
from digitgate.access.reports import Alarm, Outcome, Refusal
from digitgate.access.roster import Holder, Mode, Standing
from digitgate.access.signals import Input, Signal
from digitgate.access.state import Entry, Phase
from digitgate.access.turn import Turn

VERDICT_TIME = 2.0  # seconds for which the LEDs show a decision
FAILED_MATCHES = (Refusal.NO_MATCH, Refusal.AMBIGUOUS)


def card_arrived(turn: Turn) -> None:
    _begin(turn, with_card=True)


def hand_arrived(turn: Turn) -> None:
    state = turn.state
    if state.entry or Mode.FINGERS not in state.settings.modes:
        return
    _begin(turn, with_card=False)
    if state.entry and (reason := _barred(turn, lockout.NO_CARD)):
        _deny(turn, reason, holder="")


def result(turn: Turn, event: events.EntryResult) -> None:
    entry = turn.state.entry
    if entry is None or entry.touch != event.touch:
        return  # another card came meanwhile, or time ran out
    holder = entry.claim.holder if entry.claim else ""
    match event:
        case events.CardRead(claim=claim, standing=standing) if entry.with_card and entry.claim is None:
            _card_read(turn, entry, claim, standing)
        case events.CardTorn():
            turn.report(Outcome.RETRY, "card-pulled")
            _end(turn, Signal.AGAIN)
        case events.Scanned() if entry.phase is Phase.SCANNING:
            turn.state.entry = replace(entry, phase=Phase.SCANNED)
        case events.ScanUnusable(reason=reason) if entry.phase is Phase.JUDGING:
            turn.report(Outcome.RETRY, reason, holder)
            _scan_again(turn, entry)
        case events.Matched(standing=standing) if entry.phase is Phase.JUDGING:
            _matched(turn, entry, standing)
        case events.Refused(reason=reason, detail=detail):
            _deny(turn, reason, holder, detail)
            if reason in FAILED_MATCHES:
                _count_failure(turn, holder)


def expire(turn: Turn) -> None:
    state, now = turn.state, turn.now.ticks
    state.delayed_until = {who: until for who, until in state.delayed_until.items() if until > now}
    if state.entry and now >= state.entry.void_at:
        _deny(turn, Refusal.TIMED_OUT, state.entry.claim.holder if state.entry.claim else "")


def advance(turn: Turn) -> None:
    """Start the scan once the hand has settled, and judge it once the card has been read as well."""
    entry = turn.state.entry
    if entry is None:
        return
    if entry.phase is Phase.SETTLING and turn.now.ticks >= entry.scan_at:
        turn.state.entry = replace(entry, phase=Phase.SCANNING, scans=entry.scans + 1)
        turn.actions.append(events.Scan(entry.touch))
    elif entry.phase is Phase.SCANNED and (entry.claim or not entry.with_card):
        turn.state.entry = replace(entry, phase=Phase.JUDGING)
        turn.actions.append(events.Judge(entry.touch, entry.claim))


def _begin(turn: Turn, with_card: bool) -> None:
    state, timing = turn.state, turn.state.settings.timing
    state.touches += 1
    if not state.lent:
        state.entry = Entry(state.touches, with_card, turn.after(timing.settle), turn.after(timing.entry))


def _card_read(turn: Turn, entry: Entry, claim: Claim, standing: Standing | None) -> None:
    state = turn.state
    turn.actions.append(events.Beep())
    holder = _permitted(turn, claim, standing)
    if holder is None:
        return
    if not policy.needs_fingers(holder, state.settings, state.rules, turn.now.wall):
        _grant(turn, holder, "waiver" if holder.mode is Mode.CARD else holder.mode)
    elif reason := _barred(turn, holder.id):
        _deny(turn, reason, holder.id)
    else:
        state.entry = replace(entry, claim=claim)


def _matched(turn: Turn, entry: Entry, standing: Standing | None) -> None:
    counted = entry.claim.holder if entry.claim else lockout.NO_CARD
    found = Claim(standing.holder.id, Mode.FINGERS, standing.holder.issue) if standing else None
    claim = entry.claim or found
    if claim is None:
        _deny(turn, Refusal.NOT_ON_ROSTER, holder="")
    elif holder := _permitted(turn, claim, standing):
        turn.state.failures = {who: count for who, count in turn.state.failures.items() if who != counted}
        _grant(turn, holder, holder.mode)


def _permitted(turn: Turn, claim: Claim, standing: Standing | None) -> Holder | None:
    """The holder, if policy lets them in. Otherwise the entry has ended in a denial."""
    state = turn.state
    if state.lockdown:
        _deny(turn, Refusal.LOCKDOWN, claim.holder)
    elif standing is None:
        _deny(turn, Refusal.NOT_ON_ROSTER, claim.holder)
    elif reason := policy.refusal(claim, standing, state.settings, state.rules, turn.now.wall):
        _deny(turn, reason, claim.holder)
    else:
        return standing.holder
    return None


def _barred(turn: Turn, who: str) -> Refusal | None:
    if turn.state.lockdown:
        return Refusal.LOCKDOWN
    return Refusal.LOCKED_OUT if who in turn.state.delayed_until else None


def _scan_again(turn: Turn, entry: Entry) -> None:
    state, timing = turn.state, turn.state.settings.timing
    _end(turn, Signal.AGAIN)
    if entry.scans < timing.scans_per_touch and (entry.with_card or Input.PRESENCE in state.inputs):
        state.entry = replace(entry, phase=Phase.SETTLING, scan_at=turn.after(timing.again))


def _count_failure(turn: Turn, holder: str) -> None:
    state, who = turn.state, holder or lockout.NO_CARD
    count = state.failures.get(who, 0) + 1
    state.failures = {**state.failures, who: count}
    if seconds := lockout.delay(count):
        state.delayed_until = {**state.delayed_until, who: turn.after(seconds)}
        detail = f"{count} failed matches in a row: wait {seconds} s"
        turn.raise_alarm(Alarm.LOCKOUT, turn.after(state.settings.timing.alarm), holder, detail)


def _grant(turn: Turn, holder: Holder, by: str) -> None:
    state, timing = turn.state, turn.state.settings.timing
    if trouble := state.faults.get("panel"):
        _deny(turn, Refusal.FAULT, holder.id, trouble)
        return
    if state.settings.panel_decides and holder.number is not None:
        turn.actions.append(events.TellPanel(holder.number))
        turn.report(Outcome.FORWARDED, by, holder.id)
        state.entry = None
        state.verdict_until = turn.now.ticks  # the panel shows its own verdict
        return
    seconds = max(timing.unlock, timing.long_unlock) if holder.long_unlock else timing.unlock
    state.granted_until = max(state.granted_until, turn.after(seconds))
    state.pulsed_while_open = Input.DOOR_CONTACT in state.inputs
    turn.report(Outcome.GRANTED, by, holder.id)
    _end(turn, Signal.GRANTED, min(seconds, VERDICT_TIME))


def _deny(turn: Turn, reason: Refusal, holder: str, detail: str = "") -> None:
    turn.report(Outcome.DENIED, reason, holder, detail=detail)
    _end(turn, Signal.FAULT if reason is Refusal.FAULT else Signal.DENIED)


def _end(turn: Turn, verdict: Signal, seconds: float = VERDICT_TIME) -> None:
    turn.state.entry = None
    turn.state.verdict, turn.state.verdict_until = verdict, turn.after(seconds)
