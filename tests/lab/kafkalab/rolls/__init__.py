"""Clusters that are restarted node by node, under load."""
