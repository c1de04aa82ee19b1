"""One result of a recording, made into a regression test for its compressor."""
