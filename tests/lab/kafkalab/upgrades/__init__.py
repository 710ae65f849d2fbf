"""Real upgrades, downgrades and feature changes, each with the gate asked first."""
