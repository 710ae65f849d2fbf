// The service's Java: which one it is, and what Kafka's own code says when it is run with it.
#pragma once

#include "preflight/config/config_file.hpp"
#include "preflight/probes/discovery.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {

/// As kafka-run-class.sh chooses it. Nothing is run.
[[nodiscard]] std::optional<JavaFacts> find_java(const NodeQuery& query, const Service& service);

/// Has the jars of the release that is judged load these settings. `facts` has the service's user
/// and its Java.
[[nodiscard]] KafkaAnswer ask_kafka(const NodeQuery& query, const Service& service,
                                    const Settings& effective, const Facts& facts,
                                    Heartbeat& heartbeat);

}  // namespace preflight
