"""Generated histories of replicated clusters, in which the gate is asked before each step."""
