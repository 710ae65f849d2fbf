// What to do about a replica that lacks records: who must lead before its broker starts.
#pragma once

#include "preflight/rules/rule.hpp"
#include "preflight/view/election.hpp"

namespace preflight {

struct Order {
  /// A warning where the replica only catches up.
  Level level = Level::warn;
  /// What the start leads to.
  std::string consequence;
  /// Empty where no order helps, so that the loss can only be mended or accepted.
  std::string remedy;
  bool irreversible = false;
  bool retryable = false;
  /// The remedy is an unclean election, which picks the right broker now.
  bool elects = false;
  bool is_refetched = false;
  /// No other broker has the records.
  bool is_last_copy = false;
};

[[nodiscard]] Order order_for(const Context& c, const Replica& replica);
/// For a partition of which nothing shows the other replicas.
[[nodiscard]] std::string ask_for_the_replicas(const Context& c);
[[nodiscard]] std::string election_command(std::span<const Replica* const> replicas);

/// Gathers replicas that lack records, into one finding for each order.
class Shortfalls {
 public:
  explicit Shortfalls(const Context& c) : c_(c) {}

  void add(const Replica& replica, std::string detail) {
    add(replica, std::move(detail), order_for(c_, replica));
  }
  void add(const Replica& replica, std::string detail, Order order);
  [[nodiscard]] Outcome outcome() const;

 private:
  struct Group {
    Order order;
    Tally tally;
    std::vector<const Replica*> replicas;
  };

  const Context& c_;
  std::map<std::string, Group> groups_;
};

}  // namespace preflight
