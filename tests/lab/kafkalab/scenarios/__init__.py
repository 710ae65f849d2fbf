"""Every scenario, by the area that it tests."""

from . import (
    config,
    formatting,
    generated,
    layout,
    loading,
    logs,
    machine,
    meta,
    migration,
    zookeeper,
)

SCENARIOS = [
    *meta.SCENARIOS,
    *formatting.SCENARIOS,
    *layout.SCENARIOS,
    *config.SCENARIOS,
    *machine.SCENARIOS,
    *logs.SCENARIOS,
    *zookeeper.SCENARIOS,
    *migration.SCENARIOS,
    *generated.SCENARIOS,
    *loading.SCENARIOS,
]
