"""Quorums whose members change: controllers, and ZooKeeper servers."""
