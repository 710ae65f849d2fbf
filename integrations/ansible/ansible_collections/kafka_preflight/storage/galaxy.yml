---
namespace: kafka_preflight
name: storage
version: 1.1.0
readme: README.md
authors: [kafka-preflight maintainers]
description: Ask kafka-preflight before a Kafka or ZooKeeper node is formatted, restarted or migrated
license: [Apache-2.0]
tags: [infrastructure, storage, kafka]
