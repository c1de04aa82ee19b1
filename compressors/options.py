"""The `KEY=VALUE,…` that follows a compressor's name."""

import json
from collections.abc import Mapping

import msgspec

from headroom_probes.compressors.protocol import CompressorError


def read_options(text: str) -> dict[str, object]:
    options: dict[str, object] = {}
    for option in filter(None, text.split(",")):
        key, equals, value = (part.strip() for part in option.partition("="))
        if not key or not equals:
            raise CompressorError(f"Cannot read the option {option!r}. Write KEY=VALUE, with commas between.")
        try:
            options[key] = json.loads(value.lower().replace("none", "null"))
        except ValueError:
            options[key] = value
    return options


def checked_options[T: msgspec.Struct](name: str, options: Mapping[str, object], kind: type[T]) -> T:
    """The options as a `kind`. One that it lacks, or a value of the wrong type, is an error."""
    known = kind.__struct_fields__
    if unknown := [key for key in options if key not in known]:
        raise CompressorError(
            f"Cannot load {name}: it has no option {unknown[0]!r}. There are: {', '.join(known)}."
        )
    try:
        return msgspec.convert(options, kind)
    except msgspec.ValidationError as error:
        raise CompressorError(f"Cannot load {name}: {str(error).replace('`$.', '`')}.") from None
