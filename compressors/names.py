"""From a name, as users type it, to a compressor."""

import contextlib
import difflib
import math
from importlib.metadata import entry_points

from headroom_probes.compressors.baselines import Last, Mask, Passthrough, Truncate
from headroom_probes.compressors.options import checked_options, read_options
from headroom_probes.compressors.protocol import DEFAULT_TIMEOUT, Compressor, CompressorError
from headroom_probes.records.text.public_names import public_name, without_secrets_of

ENTRY_POINTS = "headroom_probes.compressors"
_BUILT_IN = ("reference", "headroom", "truncate", "mask", "last:N", "passthrough")
_YIELD_TO_PLUGINS = ("headroom-proxy", "rtk", "distil", "toon", "llmlingua", "clear-tool-uses")
"""Built in too, but a plugin that has one of these names keeps it."""


def load_router(name: str = "reference", *, timeout: float = DEFAULT_TIMEOUT) -> Compressor:
    """The compressor with this name. A call to it is cut off after `timeout` seconds.

    The names are `reference[:SHARE]`, `headroom[:KEY=VALUE,…]`, `truncate[:CHARACTERS or SHARE]`,
    `mask[:RESULTS]`, `last:N`, `passthrough`, `headroom-proxy[:ARGS]`, `rtk`, `toon`, `distil`, `llmlingua`
    and `clear-tool-uses` (the last three with `[:KEY=VALUE,…]`), a URL, `cmd:COMMAND`, `py:module:attr`, and
    those of entry points.
    The compressor's own `name` has any credentials hidden.
    """
    return load_compressor(name, timeout, lazy=False)


def load_compressor(name: str, timeout: float, *, lazy: bool) -> Compressor:
    """With `lazy`, Headroom checks its options now, but loads its models only if it is used."""
    if not 0 < timeout < math.inf:
        raise CompressorError(f"The timeout must be a number of seconds above 0, not {timeout:g}.")
    try:
        compressor = _load(name, timeout, lazy=lazy)
    except CompressorError as error:
        error.args = (without_secrets_of(name, str(error)),)
        raise error from None
    compressor.name = public_name(compressor.name)
    return compressor


def _load(name: str, timeout: float, *, lazy: bool) -> Compressor:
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
        case "last" if argument:
            return Last(
                int(_number(name, 0, "how many messages to keep, as in last:50", whole=True)), name=name
            )
        case "reference":
            from headroom_probes.compressors.reference import Reference

            return Reference(_number(name, 0.3, "the share to keep, as in reference:0.5", most=1), name=name)
        case "headroom":
            from headroom_probes.compressors.headroom import Headroom

            return Headroom(name, read_options(argument), timeout, lazy=lazy)
        case "http" | "https":
            from headroom_probes.compressors.server import Server

            address, _, config = name.partition("#")
            server = Server(address, read_options(config), timeout)
            server.name += f"#{config}" if config else ""
            return server
        case "cmd":
            from headroom_probes.compressors.command import Command

            return Command(name, argument, timeout)
    if scheme in _YIELD_TO_PLUGINS and not entry_points(group=ENTRY_POINTS, name=name):
        return _load_adapter(name, timeout)
    from headroom_probes.compressors.python import load_python

    return load_python(name, argument if scheme == "py" else _registered(name), timeout)


def _load_adapter(name: str, timeout: float) -> Compressor:
    from headroom_probes.compressors.adapters import distil, headroom_proxy, llmlingua, rtk, toon
    from headroom_probes.compressors.clear_tool_uses import ClearToolUses, Rule

    scheme, _, argument = name.partition(":")
    match scheme:
        case "clear-tool-uses":
            return ClearToolUses(name, checked_options(name, read_options(argument), Rule))
        case "headroom-proxy":
            return headroom_proxy.HeadroomProxy(name, argument, timeout)
        case "distil":
            return distil.Distil(name, checked_options(name, read_options(argument), distil.Options), timeout)
        case "llmlingua":
            options = checked_options(name, read_options(argument), llmlingua.Options)
            return llmlingua.LLMLingua(name, options, timeout)
    if argument:
        raise CompressorError(f"Cannot load {name}: {scheme} takes no options.")
    return rtk.Rtk(name, timeout) if scheme == "rtk" else toon.Toon(name, timeout)


def without_each_option(name: str) -> dict[str, str]:
    """For each option in a compressor's name, the name without it. The proxy's ARGS count as one."""
    scheme, _, argument = name.partition(":")
    if scheme == "headroom-proxy":
        return {argument: scheme} if argument.strip() else {}
    if scheme in ("http", "https"):
        # `none` leaves a key out, where leaving it out of the name would send our own default.
        options = [option for option in name.partition("#")[2].split(",") if "=" in option]
        unset = {option: option.partition("=")[0] + "=none" for option in options}
        return {
            option: f"{name},{last}"
            for option, last in unset.items()
            if read_options(option) != read_options(last)
        }
    if scheme not in ("headroom", "distil", "llmlingua", "clear-tool-uses"):
        return {}
    options = [option for option in argument.split(",") if option]
    return {option: f"{scheme}:{','.join(o for o in options if o != option)}" for option in options}


def _registered(name: str) -> str:
    targets = {entry.name: f"{entry.module}:{entry.attr or ''}" for entry in entry_points(group=ENTRY_POINTS)}
    if name in targets:
        return targets[name]
    names = list(dict.fromkeys([*_BUILT_IN, *_YIELD_TO_PLUGINS, *sorted(targets)]))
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
