"""The words in which a compressor speaks of its own work, and not of the text."""

import re

ABOUT_COMPRESSION = re.compile(
    r"(?i)\b(?:omitted|truncated|elided|hidden|clipped|compress(?:ed|ion|or)?|showing|shown|tok(?:en)?s?"
    r"|chars|characters|savings|smaller|reduction|trimmed|pruned|folded|collapsed|condensed|compacted"
    r"|shortened|summari[sz]ed|dedup\w*|filter(?:ed)?|stripped|sampled|suppressed|dropped|preserved|kept"
    r"|saved|stored|original|ratio|reduced|passthrough|fallback)\b"
)
