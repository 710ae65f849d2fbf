"""Writes lib/releases/tables/ from Kafka's own jars."""
