"""Stages nodes, asks the gate, and lets real Kafka and ZooKeeper decide."""
