"""Generated migrations to KRaft and back, with real Kafka as the judge of each gate."""
