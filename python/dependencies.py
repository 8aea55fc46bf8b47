"""Tells scikit-build-core what a wheel depends on."""

from collections.abc import Mapping


def dynamic_metadata(settings: Mapping[str, object], project: object) -> dict[str, list[str]]:
    # Only the portable wheel needs nanobind's backend, which is not built for every Python.
    backend = ["nanobind-backend>=1"] if settings["portable"] else []
    return {"dependencies": ["numpy>=2", *backend]}
