"""Tells whether a text has a word, a token or some digits anywhere, read as a fact or not."""

import functools
import re

from headroom_probes.analyzer.formats.document import Document

plain_words = re.compile(r"[^\W_]++").findall
digit_runs = re.compile(r"\d++(?:\.\d++)?").findall


class Vocabulary:
    def __init__(self, document: Document) -> None:
        sources = dict.fromkeys(cell.source for row in document.rows for cell in row.cells)
        sources.update((page.source, None) for page in document.pages)
        self.texts = [source.text for source in sources]
        """The text itself, and every string that was decoded from it."""

    @functools.cached_property
    def words(self) -> set[str]:
        """In lower case."""
        return {word for text in self.texts for word in plain_words(text.lower())}

    @functools.cached_property
    def digits(self) -> set[str]:
        found = {each for text in self.texts for each in digit_runs(text)}
        return found | {part for each in found if "." in each for part in each.split(".")}

    @functools.cached_property
    def tokens(self) -> set[str]:
        """Whatever could be a path, URL or hash, and the parts of each."""
        found: set[str] = set()
        for text in self.texts:
            for run in set(re.findall(r"[\w./\\@+~%$:*?=&#-]++", text)):
                found.update((run, run.rstrip(".:/")), re.split("[:=]", run))
                found.update(re.split(r"[/\\:=]", run), plain_words(run))
        return found
