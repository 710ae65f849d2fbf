#include "preflight/gate/diagnose.hpp"

#include <unistd.h>

#include <cerrno>

#include "options.hpp"
#include "output.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

void read_log(const std::string& path, LogReader& reader) {
  const auto file = path == "-" ? OpenFile{Descriptor(::dup(STDIN_FILENO))} : open_input(path);
  if (file.error != 0) throw UsageError(path + ": " + error_text(file.error));
  std::string buffer(std::size_t{256} << 10U, '\0');
  const auto next = [&] {
    const auto got = ::read(file.descriptor.get(), buffer.data(), buffer.size());
    if (got < 0) throw UsageError(path + ": " + error_text(errno));
    return std::string_view(buffer).substr(0, static_cast<std::size_t>(got));
  };
  std::optional first = next();
  const bool compressed = first->starts_with(gzip_magic);
  const Stream bytes = [&] { return first ? *std::exchange(first, std::nullopt) : next(); };
  bool damaged = false;
  reader.read(path, compressed ? gunzip(bytes, &damaged) : bytes);
  if (damaged) throw UsageError(path + ": the gzip data is damaged or cut short");
}

}  // namespace

int run_diagnose(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  if (arguments.operands.empty()) throw UsageError("diagnose needs a log file, or - for stdin");
  LogReader reader;
  for (const auto& path : arguments.operands) read_log(path, reader);
  std::optional<Report> now;
  if (arguments.flag("config") || arguments.flag("from-env")) {
    const auto facts = collect_facts(node_query(arguments));
    now = judge_node(
        request_for(arguments, facts.service.pid ? operations::restart : operations::start), facts,
        {});
  }
  const auto diagnosis = reader.diagnosis(now);
  output.write(output.format() == Format::json ? to_json(diagnosis)
                                               : render_diagnosis(diagnosis, output.terminal()));
  return diagnosis.storage_cause_found ? 1 : 0;
}

}  // namespace preflight
