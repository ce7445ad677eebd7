"""What a door can sense, and what it can show."""

from enum import StrEnum


class Input(StrEnum):
    EXIT_BUTTON = "exit_button"
    DOOR_CONTACT = "door_contact"  # active while the door is open
    TAMPER = "tamper"
    FIRE = "fire"
    PRESENCE = "presence"  # active while a hand is on the glass


class Signal(StrEnum):
    READY = "ready"
    PLACE = "place"
    SCANNING = "scanning"
    AGAIN = "again"
    GRANTED = "granted"
    DENIED = "denied"
    FAULT = "fault"
