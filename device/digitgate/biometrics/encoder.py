"""Running a .tflite encoder through LiteRT."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from digitgate.biometrics.arrays import Array, Floats

_STDERR, _HUSH = 2, threading.Lock()


@contextmanager
def _hushed() -> Iterator[None]:
    """LiteRT announces its delegate on standard error, and has no setting against it."""
    with _HUSH, Path(os.devnull).open("w") as nowhere:
        stderr = os.dup(_STDERR)
        try:
            os.dup2(nowhere.fileno(), _STDERR)
            yield
        finally:
            os.dup2(stderr, _STDERR)
            os.close(stderr)


class Encoder:
    """Safe to share between threads. Raises ValueError for bytes that are no float32 graph."""

    def __init__(self, graph: bytes) -> None:
        try:
            self._interpreter = Interpreter(model_content=graph, num_threads=1)
            with _hushed():
                self._interpreter.allocate_tensors()
        except RuntimeError as error:
            raise ValueError(f"its encoder does not run: {error}") from error
        self._inputs = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()
        if any(port["dtype"] != np.float32 for port in self._inputs + self._outputs):
            raise ValueError("its encoder is not float32")
        self.input_shapes: list[tuple[int, ...]] = [tuple(port["shape"].tolist()) for port in self._inputs]
        self.output_shapes: list[tuple[int, ...]] = [tuple(port["shape"].tolist()) for port in self._outputs]
        self._lock = threading.Lock()

    def __call__(self, *inputs: Array) -> list[Floats]:
        """Each input is reshaped to what the graph takes."""
        with self._lock:
            for port, values in zip(self._inputs, inputs, strict=True):
                self._interpreter.set_tensor(port["index"], np.asarray(values, np.float32).reshape(port["shape"]))
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(port["index"]) for port in self._outputs]
