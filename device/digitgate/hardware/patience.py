"""How long a device may be silent before it counts as hung. Its warm-up is measured, since no two models share one."""

STALL = 5.0  # seconds beyond the longest silence that has ever ended in an answer
RELEARN = 10  # one in this many tries in a row gets all the time allowed, in case the device has only become slower


class Patience:
    def __init__(self, at_most: float) -> None:
        self.at_most = at_most
        self._warm_up: float | None = None
        self._misses = 0

    @property
    def seconds(self) -> float:
        if self._warm_up is None or self._misses % RELEARN == RELEARN - 1:
            return self.at_most
        return min(self.at_most, self._warm_up + STALL)

    def answered(self, longest_silence: float) -> None:
        self._warm_up, self._misses = max(self._warm_up or 0, longest_silence), 0

    def ran_out(self) -> None:
        self._misses += 1
