"""Virtual cards. They share no protocol code with the driver, so that the two cannot agree on a mistake."""

from digitgate_sim.card.badge import VirtualBadge
from digitgate_sim.card.desfire import VirtualCard
from digitgate_sim.card.samples import cloned_serial, copied, forged, issued

__all__ = ["VirtualBadge", "VirtualCard", "cloned_serial", "copied", "forged", "issued"]
