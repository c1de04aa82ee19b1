"""Views for a terminal: the report, one result, and where a value went. They draw on a `Screen`."""
