"""Every scenario, by the area that it tests."""

from . import config, formatting, layout, machine, meta

SCENARIOS = [
    *meta.SCENARIOS,
    *formatting.SCENARIOS,
    *layout.SCENARIOS,
    *config.SCENARIOS,
    *machine.SCENARIOS,
]
