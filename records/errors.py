"""The errors that this package raises on purpose."""


class ProbesError(Exception):
    """Something that the user can put right. The message says what, and how."""


class NothingMeasured(ProbesError):
    """There was nothing to judge, which must never look like a pass."""


class MissingExtra(ProbesError):
    """A feature needs an optional dependency."""

    @classmethod
    def named(cls, extra: str, purpose: str) -> "MissingExtra":
        return cls(f"{purpose} needs the '{extra}' extra. In the checkout, run: pip install '.[{extra}]'")
