"""The door's state machine: `step(state, event, now) -> (state, actions)`.

Fire outranks lockdown, which outranks holders, schedules and timed unlocks. The exit button always works.
The transitions of an attempt to enter are in `entries`.
"""

from copy import copy
from math import inf

from digitgate.access import entries, events, lockout
from digitgate.access.events import Action, Event, Now
from digitgate.access.lockout import Memory
from digitgate.access.reports import Alarm, Outcome
from digitgate.access.settings import DoorSettings
from digitgate.access.signals import Input, Signal
from digitgate.access.state import NEVER, Phase, State
from digitgate.access.turn import Turn

TICK = 1.0  # seconds: the longest gap between two steps
LEASE = 3.0  # a long unlock is granted this much at a time
LATCH_TIME = 1.0  # a door pulled as the strike relocks is not a forced door


def start(settings: DoorSettings, memory: Memory, inputs: frozenset[Input], now: Now) -> tuple[State, list[Action]]:
    """`inputs` are those found active. A button that is stuck down, or a door that stands open, is no news."""
    delays = {who: now.ticks + lockout.delay(memory.failures.get(who, 0)) for who in memory.delayed}
    state = State(settings, inputs=inputs, failures=memory.failures, delayed_until=delays, opened_at=now.ticks)
    state.lockdown, state.lockdown_serial = memory.lockdown, memory.lockdown_serial
    state.lockdown_is_local = memory.lockdown_is_local
    turn = Turn(state, now)
    for urgent in inputs & {Input.FIRE, Input.TAMPER}:
        _input_changed(turn, urgent, active=True)
    _settle(turn)
    return state, [events.SetAlarm(bool(state.alarms)), *turn.actions]


def step(state: State, event: Event, now: Now) -> tuple[State, list[Action]]:
    turn = Turn(copy(state), now)
    entries.expire(turn)
    _handle(turn, event)
    entries.advance(turn)
    _settle(turn)
    if bool(turn.state.alarms) != bool(state.alarms):
        turn.actions.append(events.SetAlarm(bool(turn.state.alarms)))
    if turn.state.memory != state.memory:
        turn.actions.append(events.Remember(turn.state.memory))
    return turn.state, turn.actions


def next_step(state: State, ticks: float) -> float:
    """When a `Tick` is due, if nothing else happens."""
    due = [state.verdict_until, state.released_until, *state.alarms.values()]
    if state.entry:
        due += [state.entry.scan_at, state.entry.void_at]
    return min([ticks + TICK, *(moment for moment in due if moment > ticks)])


def _handle(turn: Turn, event: Event) -> None:
    state = turn.state
    match event:
        case events.Tick():
            pass
        case events.Touched():
            entries.card_arrived(turn)
        case events.InputChanged(source, active):
            if active != (source in state.inputs):
                state.inputs ^= {source}
                _input_changed(turn, source, active)
        case events.UnlockOrdered(seconds, user):
            _unlock_ordered(turn, seconds, user)
        case events.LockdownOrdered():
            _lockdown_ordered(turn, event)
        case events.ClearOrdered(holder, user):
            _clear_ordered(turn, holder, user)
        case events.AlarmChanged(alarm, on):
            if not on:
                turn.end_alarm(alarm)
            elif alarm not in state.alarms:
                turn.raise_alarm(alarm, inf)
        case events.FaultChanged(part, cause):
            _fault_changed(turn, part, cause)
        case events.Lent(on):
            state.lent, state.entry = on, None
        case events.Reconfigured(settings):
            state.settings = settings
        case events.RulesChanged(rules):
            state.rules = rules
        case _:
            entries.result(turn, event)


def _input_changed(turn: Turn, source: Input, active: bool) -> None:
    state = turn.state
    match source, active:
        case Input.EXIT_BUTTON, True:
            state.exit_until = turn.after(state.settings.timing.unlock)
            state.pulsed_while_open = Input.DOOR_CONTACT in state.inputs
            turn.report(Outcome.EXIT, "button")
        case Input.DOOR_CONTACT, True:
            state.opened_at, state.pulsed_while_open = turn.now.ticks, False
            if turn.now.ticks > state.released_until + LATCH_TIME and not state.settings.panel_decides:
                turn.raise_alarm(Alarm.FORCED, turn.after(state.settings.timing.alarm))
        case Input.DOOR_CONTACT, False:
            if not state.pulsed_while_open:  # whoever was let in behind the last person keeps their time
                state.granted_until = state.exit_until = NEVER
            state.held_open = False
            turn.end_alarm(Alarm.HELD)
        case Input.TAMPER, True:
            turn.raise_alarm(Alarm.TAMPER, inf)
        case Input.TAMPER, False:
            turn.end_alarm(Alarm.TAMPER)
        case Input.FIRE, _:
            turn.report(Outcome.UNLOCKED if active else Outcome.RELOCKED, "fire")
        case Input.PRESENCE, True:
            entries.hand_arrived(turn)


def _unlock_ordered(turn: Turn, seconds: float, user: str) -> None:
    if seconds and turn.state.lockdown:
        turn.report(Outcome.REFUSED, "lockdown", user=user, detail="an unlock was asked for")
    elif seconds:
        turn.state.ordered_until = turn.after(seconds)
        turn.report(Outcome.UNLOCKED, "admin", user=user, detail=f"for {seconds:g} s")
    else:
        turn.state.ordered_until = NEVER
        turn.report(Outcome.RELOCKED, "admin", user=user)


def _lockdown_ordered(turn: Turn, order: events.LockdownOrdered) -> None:
    state = turn.state
    if order.serial is not None:
        if order.serial <= state.lockdown_serial:
            return
        state.lockdown_serial = order.serial
        if state.lockdown_is_local and not order.on:
            turn.report(Outcome.REFUSED, "lockdown", user=order.user, detail="it can be lifted only at this door")
            return
    elif not (order.relayed and order.on):
        state.lockdown_is_local = order.on
    state.lockdown = order.on
    if order.on:
        state.granted_until = state.ordered_until = NEVER
    turn.report(Outcome.LOCKDOWN, "on" if order.on else "off", user=order.user)


def _clear_ordered(turn: Turn, holder: str | None, user: str) -> None:
    state = turn.state
    state.failures = {who: count for who, count in state.failures.items() if holder not in (None, who)}
    state.delayed_until = {who: until for who, until in state.delayed_until.items() if who in state.failures}
    for alarm in [Alarm.LOCKOUT] if holder else list(state.alarms):
        turn.end_alarm(alarm, user)
    turn.report(Outcome.CLEARED, "failures", holder or "", user)


def _fault_changed(turn: Turn, part: str, cause: str | None) -> None:
    state = turn.state
    if cause is not None:
        if part not in state.faults:
            turn.report(Outcome.FAULT, part, detail=cause)
        state.faults = {**state.faults, part: cause}
    elif part in state.faults:
        state.faults = {other: text for other, text in state.faults.items() if other != part}
        turn.report(Outcome.RECOVERED, part)


def _settle(turn: Turn) -> None:
    """Bring the strike, the alarms and the LEDs into line with the state and the time."""
    _follow_schedule(turn)
    _drive_strike(turn)
    _watch_alarms(turn)
    signal = _signal(turn.state, turn.now.ticks)
    if signal is not turn.state.showing:
        turn.state.showing = signal
        turn.actions.append(events.Show(signal))


def _follow_schedule(turn: Turn) -> None:
    state, wall = turn.state, turn.now.wall
    hours = state.rules.unlocked.get(state.settings.name)
    scheduled = bool(hours and wall and not state.lockdown and state.rules.within(hours, wall))
    if scheduled != state.scheduled:
        state.scheduled = scheduled
        turn.report(Outcome.UNLOCKED if scheduled else Outcome.RELOCKED, "schedule")


def _drive_strike(turn: Turn) -> None:
    state, now = turn.state, turn.now.ticks
    held_until = inf if state.scheduled or Input.FIRE in state.inputs else state.ordered_until
    until = max(now, state.granted_until, state.exit_until, min(held_until, now + LEASE))
    if until != state.released_until and max(until, state.released_until) > now:
        state.released_until = until
        turn.actions.insert(0, events.UnlockFor(until - now))  # before anything that could keep a holder waiting


def _watch_alarms(turn: Turn) -> None:
    state, now = turn.state, turn.now.ticks
    for alarm in [alarm for alarm, until in state.alarms.items() if until <= now]:
        turn.end_alarm(alarm)
    overdue = now >= max(state.opened_at, state.released_until) + state.settings.timing.held_open
    if Input.DOOR_CONTACT in state.inputs and overdue and not state.held_open:
        state.held_open = True
        turn.raise_alarm(Alarm.HELD, inf)


def _signal(state: State, now: float) -> Signal:
    if entry := state.entry:
        if entry.phase is not Phase.SETTLING:
            return Signal.SCANNING
        return Signal.AGAIN if entry.scans else Signal.PLACE
    if now < state.verdict_until:
        return state.verdict
    if now < state.released_until:
        return Signal.GRANTED
    if state.lent:
        return Signal.PLACE
    if state.lockdown:
        return Signal.DENIED
    return Signal.FAULT if state.faults else Signal.READY
