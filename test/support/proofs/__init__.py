"""Random shaders that test the layer's proofs against Python. See docs/testing.md."""
