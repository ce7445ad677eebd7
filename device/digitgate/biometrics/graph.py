"""Writing float32 .tflite encoders, with LiteRT's own schema and no TensorFlow."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from digitgate.biometrics.arrays import Array


def filter_bank(shape: tuple[int, int, int], filters: Array, stride: tuple[int, int] = (1, 1)) -> bytes:
    """Correlate (images, rows, columns) with (filters, height, width), zero-padded.

    The output is (images, rows / stride, columns / stride, filters).
    """
    return _convolution((*shape, 1), filters[..., None], stride)


def narrow_filter_bank(shape: tuple[int, int, int], filters: Array, stride: int) -> bytes:
    """The same at every row and every `stride`th column of narrow images, with each row's columns as channels.

    A few filters alone would leave most of a vector register idle.
    """
    images, rows, columns = shape
    reach = filters.shape[2] // 2
    padded = np.pad(filters, ((0, 0), (0, 0), (columns, columns)))
    starts = columns + reach - np.arange(stride // 2, columns, stride)
    kernels = np.concatenate([padded[:, :, None, start : start + columns] for start in starts])
    return _convolution((images, rows, 1, columns), kernels, (1, 1))


def _convolution(shape: tuple[int, int, int, int], filters: Array, stride: tuple[int, int]) -> bytes:
    images, rows, columns, _ = shape
    graph = _Graph()
    source = graph.tensor(shape)
    result = graph.tensor((images, -(-rows // stride[0]), -(-columns // stride[1]), len(filters)))
    options = schema.Conv2DOptionsT()
    options.padding = schema.Padding.SAME
    options.strideH, options.strideW = stride
    inputs = [source, graph.constant(filters), graph.constant(np.zeros(len(filters)))]
    graph.operator(schema.BuiltinOperator.CONV_2D, schema.BuiltinOptions.Conv2DOptions, options, inputs, result)
    return graph.finish([source], [result])


def projections(layers: Sequence[tuple[Array, Array]]) -> bytes:
    """For each (weights, bias), an input x of (1, n) and an output `x @ weights.T + bias` of (1, m)."""
    graph = _Graph()
    sources, results = [], []
    for weights, bias in layers:
        sources.append(graph.tensor((1, weights.shape[1])))
        results.append(graph.tensor((1, weights.shape[0])))
        graph.operator(
            schema.BuiltinOperator.FULLY_CONNECTED,
            schema.BuiltinOptions.FullyConnectedOptions,
            schema.FullyConnectedOptionsT(),
            [sources[-1], graph.constant(weights), graph.constant(bias)],
            results[-1],
        )
    return graph.finish(sources, results)


class _Graph:
    def __init__(self) -> None:
        self._graph = schema.SubGraphT()
        self._graph.tensors, self._graph.operators = [], []
        self._model = schema.ModelT()
        self._model.version, self._model.subgraphs, self._model.operatorCodes = 3, [self._graph], []
        self._model.buffers = [schema.BufferT()]  # the format reserves the first, for tensors without data

    def tensor(self, shape: Sequence[int], buffer: int = 0) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.type, tensor.buffer = list(shape), schema.TensorType.FLOAT32, buffer
        tensor.name = f"tensor{len(self._graph.tensors)}"
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def constant(self, values: Array) -> int:
        buffer = schema.BufferT()
        buffer.data = np.ascontiguousarray(values, "<f4").ravel().view(np.uint8)
        self._model.buffers.append(buffer)
        return self.tensor(values.shape, len(self._model.buffers) - 1)

    def operator(self, builtin: int, options_type: int, options: Any, inputs: list[int], output: int) -> None:
        code = schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = builtin
        operator = schema.OperatorT()
        operator.opcodeIndex, operator.inputs, operator.outputs = len(self._model.operatorCodes), inputs, [output]
        operator.builtinOptionsType, operator.builtinOptions = options_type, options
        self._model.operatorCodes.append(code)
        self._graph.operators.append(operator)

    def finish(self, inputs: list[int], outputs: list[int]) -> bytes:
        self._graph.inputs, self._graph.outputs = inputs, outputs
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
