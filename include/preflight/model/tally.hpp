#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace preflight {

struct Example {
  std::string path;
  std::string detail;
};

/// Any number of like things, in bounded space.
struct Tally {
  static constexpr std::size_t most_examples = 5;

  std::int64_t count = 0;
  std::vector<Example> examples;

  [[nodiscard]] Example first() const { return examples.empty() ? Example{} : examples.front(); }
  [[nodiscard]] bool wants_example() const { return examples.size() < most_examples; }
  void add(std::string path, std::string detail = {}, std::int64_t stands_for = 1) {
    count += stands_for;
    if (wants_example()) examples.push_back({std::move(path), std::move(detail)});
  }
};

}  // namespace preflight
