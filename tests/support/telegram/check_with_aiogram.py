"""Validates the fake Bot API's replies with aiogram's models.

Reads a JSON array of [method, reply] from stdin and prints how many replies passed.
"""

import json
import sys
from collections.abc import Iterator

from aiogram import methods
from aiogram.methods.base import Response
from pydantic import BaseModel


def unknown_fields(value: object) -> Iterator[str]:
    """aiogram keeps fields that it does not know, which would let a misspelt optional one pass."""
    if isinstance(value, list):
        for item in value:
            yield from unknown_fields(item)
    elif isinstance(value, BaseModel):
        yield from (f"{type(value).__name__}.{name}" for name in value.model_extra or {})
        for name in type(value).model_fields:
            yield from unknown_fields(getattr(value, name))


def main() -> None:
    replies = json.load(sys.stdin)
    for method, reply in replies:
        returning = getattr(methods, method[0].upper() + method[1:]).__returning__
        parsed = Response[returning].model_validate(reply)  # type: ignore[valid-type]
        if unknown := list(unknown_fields(parsed)):
            sys.exit(f"The reply to {method} has unknown fields: {', '.join(unknown)}")
    print(len(replies))


if __name__ == "__main__":
    main()
