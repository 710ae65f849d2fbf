#include "option_values.hpp"

#include <CLI/Error.hpp>
#include <CLI/Option.hpp>
#include <CLI/Validators.hpp>

#include "preflight/base/error.hpp"

namespace preflight {
namespace {

template <class Number>
std::optional<Number> validated(const Arguments& arguments, std::string_view name,
                                CLI::Validator (*make_validator)(), std::string_view expected) {
  const auto given = arguments.value(name);
  if (!given) return std::nullopt;
  auto text = *given;
  Number number{};
  std::string problem;
  try {
    problem = make_validator()(text);
  } catch (const CLI::ValidationError& error) {
    problem = error.what();
  }
  if (problem.empty() && CLI::detail::lexical_cast(text, number) && number > 0) return number;
  throw UsageError(fmt::format("--{} is \"{}\", but must be {}", name, *given, expected));
}

}  // namespace

Patience patience_of(const Arguments& arguments) {
  const auto seconds = validated<double>(
      arguments, "timeout", []() -> CLI::Validator { return CLI::Range(0.1, 86400.0); },
      "from 0.1 to 86400 seconds");
  return seconds ? Patience{std::chrono::milliseconds(static_cast<std::int64_t>(*seconds * 1000))}
                 : Patience{};
}

std::chrono::milliseconds wait_of(const Arguments& arguments) {
  if (arguments.value("wait") == "0") return {};
  const auto seconds = validated<double>(
      arguments, "wait", []() -> CLI::Validator { return CLI::Range(0.0, 604800.0); },
      "from 0 to 604800 seconds");
  return std::chrono::milliseconds(static_cast<std::int64_t>(seconds.value_or(0) * 1000));
}

std::int64_t rate_limit_of(const Arguments& arguments) {
  const auto size = [] {
    return CLI::AsSizeValue(false) & CLI::Range(std::int64_t{64} << 10, INT64_MAX);
  };
  return validated<std::int64_t>(arguments, "rate-limit", size,
                                 "bytes a second, from 64K, such as 50M")
      .value_or(0);
}

unsigned threads_of(const Arguments& arguments) {
  return validated<unsigned>(
             arguments, "threads", []() -> CLI::Validator { return CLI::Range(1, 256); },
             "from 1 to 256")
      .value_or(0);
}

}  // namespace preflight
