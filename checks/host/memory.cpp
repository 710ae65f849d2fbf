// Whether the host's memory can be trusted.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome memory_errors(const Context& c) {
  Outcome out;
  if (const auto count = c.node.facts.machine.memory_errors.value_or(0); count > 0)
    out.warn(c.node.facts.host, fmt::format("The kernel has counted {} since the host booted.",
                                            counted(count, "uncorrected memory error")));
  return out;
}

constexpr Rule memory_errors_rule{
    .id = "host.memory-errors",
    .nodes = every_node,
    .needs = {Need::memory_errors},
    .check = memory_errors,
    .summary = "The host has had memory errors that could not be corrected.",
    .why =
        "Records pass through the page cache on their way to the disk, so faulty memory can damage them. "
        "The count comes from the kernel's EDAC driver, which most virtual machines do not have.",
    .example =
        "A memory module in the host of broker 3 changes a batch of orders-0 before it reaches the disk. "
        "The disk is healthy, but a consumer later fails on the checksum of that batch.",
    .remedy =
        "Replace the memory module that the kernel's log names. "
        "Then check Kafka's logs for damage: kafka-preflight verify",
    .source = "/sys/devices/system/edac/mc",
    .cause = Cause::corruption,
};

}  // namespace

Rules host_memory_rules() { return {memory_errors_rule}; }

}  // namespace preflight
