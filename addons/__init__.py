"""Scripts for `mitmdump -s`."""
