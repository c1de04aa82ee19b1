"""An example on loopback: a scripted agent, the recorder, a scripted provider and a compressor."""
