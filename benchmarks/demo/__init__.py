"""An example on loopback: a scripted agent, the recorder, a compressing proxy and a scripted provider."""
