"""The envelope of every template: a format version, the pipeline that made it, then the method's own bytes."""

from digitgate.errors import DigitgateError

VERSION = 1
PIPELINE_BYTES = 4
HEADER_BYTES = 1 + PIPELINE_BYTES


class TemplateError(DigitgateError):
    """A template that is malformed, or that another model made."""


def wrap(pipeline: str, body: bytes) -> bytes:
    return bytes([VERSION]) + bytes.fromhex(pipeline) + body


def pipeline_of(template: bytes) -> str:
    if len(template) <= HEADER_BYTES or template[0] != VERSION:
        raise TemplateError("the template is damaged, or from a newer digitgate: enrol the person again")
    return template[1:HEADER_BYTES].hex()


def unwrap(pipeline: str, template: bytes) -> bytes:
    if (maker := pipeline_of(template)) != pipeline:
        raise TemplateError(
            f"the template was made by pipeline {maker}, not {pipeline}: install that model, or enrol the person again"
        )
    return bytes(template[HEADER_BYTES:])
