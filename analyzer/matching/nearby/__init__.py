"""The last resort for layouts that no reader knows: a fact is retained near the words that it stood with."""
