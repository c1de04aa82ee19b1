"""The mitmproxy addon and the Headroom hook."""
