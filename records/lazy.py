"""Imports a package's public names on first use, so that a command loads only what it needs."""

import importlib
from collections.abc import Callable, Mapping


def lazy_names(package: str, homes: Mapping[str, tuple[str, ...]]) -> Callable[[str], object]:
    """A package's `__getattr__`. `homes` lists the names by the module that defines them."""

    def find(name: str) -> object:
        for home, names in homes.items():
            if name in names:
                return getattr(importlib.import_module(f"headroom_probes.{home}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
