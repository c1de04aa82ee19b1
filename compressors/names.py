"""From a name, as users type it, to a compressor."""

import contextlib
import difflib
import json
import math
from importlib.metadata import entry_points

from headroom_probes.compressors.baselines import Mask, Passthrough, Truncate
from headroom_probes.compressors.protocol import DEFAULT_TIMEOUT, Compressor, CompressorError
from headroom_probes.records.text.public_names import public_name, without_secrets_of

ENTRY_POINTS = "headroom_probes.compressors"
_BUILT_IN = ("reference", "headroom", "truncate", "mask", "passthrough")


def load_router(name: str = "reference", *, timeout: float = DEFAULT_TIMEOUT) -> Compressor:
    """The compressor with this name. A call to it is cut off after `timeout` seconds.

    The names are `reference[:SHARE]`, `headroom[:KEY=VALUE,…]`, `truncate[:CHARACTERS or SHARE]`,
    `mask[:RESULTS]`, `passthrough`, a URL, `cmd:COMMAND`, `py:module:attr`, and those of entry points.
    The compressor's own `name` has any credentials hidden.
    """
    if not 0 < timeout < math.inf:
        raise CompressorError(f"The timeout must be a number of seconds above 0, not {timeout:g}.")
    try:
        compressor = _load(name, timeout)
    except CompressorError as error:
        error.args = (without_secrets_of(name, str(error)),)
        raise error from None
    compressor.name = public_name(compressor.name)
    return compressor


def _load(name: str, timeout: float) -> Compressor:
    scheme, _, argument = name.partition(":")
    match scheme:
        case "passthrough" if not argument:
            return Passthrough()
        case "truncate":
            wanted = "the characters to keep, as in truncate:2000, or their share, as in truncate:0.25"
            return Truncate(_number(name, 2000, wanted), name=name)
        case "mask":
            return Mask(
                int(_number(name, 3, "how many results to keep, as in mask:10", whole=True)), name=name
            )
        case "reference":
            from headroom_probes.compressors.reference import Reference

            return Reference(_number(name, 0.3, "the share to keep, as in reference:0.5", most=1), name=name)
        case "headroom":
            from headroom_probes.compressors.headroom import Headroom

            return Headroom(name, _options(argument), timeout)
        case "http" | "https":
            from headroom_probes.compressors.server import Server

            address, _, config = name.partition("#")
            server = Server(address, _options(config), timeout)
            server.name += f"#{config}" if config else ""
            return server
        case "cmd":
            from headroom_probes.compressors.command import Command

            return Command(name, argument, timeout)
    from headroom_probes.compressors.python import load_python

    return load_python(name, argument if scheme == "py" else _registered(name), timeout)


def _registered(name: str) -> str:
    targets = {entry.name: f"{entry.module}:{entry.attr or ''}" for entry in entry_points(group=ENTRY_POINTS)}
    if name in targets:
        return targets[name]
    names = [*_BUILT_IN, *sorted(targets)]
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise CompressorError(
        f"No compressor is named {name!r}.{hint} "
        f"Use {', '.join(names)}, an http:// URL, cmd:COMMAND or py:module:attr."
    )


def _number(name: str, default: float, wanted: str, *, most: float = 2**53, whole: bool = False) -> float:
    scheme, colon, argument = name.partition(":")
    if not colon:
        return default
    with contextlib.suppress(ValueError):
        number = int(argument) if whole else float(argument)
        if 0 <= number <= most:
            return number
    raise CompressorError(f"Cannot read {name!r}. After '{scheme}:' comes {wanted}.")


def _options(text: str) -> dict[str, object]:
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
