"""Brokers with Kafka's own LocalTieredStorage as their remote storage."""
