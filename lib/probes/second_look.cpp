#include "second_look.hpp"

#include <mutex>
#include <thread>

#include "preflight/base/parallel.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

using namespace std::chrono_literals;
using Time = std::chrono::system_clock::time_point;

bool is_the_same(const Damage& left, const Damage& right) {
  return left.file == right.file && left.fault == right.fault && left.position == right.position;
}

/// By the inode's time of change, which a rename sets too. Some filesystems keep whole seconds.
bool is_untouched_since(const Segment& segment, Time began) {
  const auto limit = std::chrono::system_clock::to_time_t(began - 2s);
  return std::ranges::all_of(name_list(".log", ".index", ".timeindex", ".txnindex"),
                             [&](std::string_view ending) {
                               const auto status = status_of(sibling(segment.file, ending));
                               return status.error == ENOENT ||
                                      (status.error == 0 && status.data.stx_ctime.tv_sec < limit);
                             });
}

void look_again(Suspect& suspect, const LogDirState& dir, Time began, Reading& reading) {
  const auto& first = suspect.plan;
  auto again = plan_partition(LogFiles({}, first.path), dir, first.only_file, reading);
  for (auto& segment : again.log.segments) {
    const auto is_here = [&](const Damage& each) {
      return sibling(each.file, ".log") == segment.file;
    };
    if (std::ranges::none_of(suspect.damage, is_here)) continue;
    const auto earlier = std::ranges::find(first.log.segments, segment.file, &Segment::file);
    if (earlier != first.log.segments.end() && earlier->scan &&
        earlier->has_index == segment.has_index && is_untouched_since(segment, began)) {
      segment = *earlier;
    } else {
      // One that cannot be opened has been deleted, and its damage with it.
      std::ignore = read_segment(segment, again, dir, reading);
    }
  }
  const auto now = assess_data_log(again.log);
  std::erase_if(suspect.damage, [&](const Damage& before) {
    return std::ranges::none_of(now, [&](const Damage& each) { return is_the_same(each, before); });
  });
}

}  // namespace

void drop_passing_damage(std::span<Suspect> suspects, LogDirState dir, Time began,
                         const Reading& first, IoFaults& faults) {
  const auto is_cleared = [](const Suspect& suspect) { return suspect.damage.empty(); };
  std::mutex faults_mutex;
  for (const auto pause : {20ms, 200ms}) {
    if (std::ranges::all_of(suspects, is_cleared)) return;
    std::this_thread::sleep_for(pause);
    // Its bytes were counted the first time.
    Reading reading(first.options(), first.heartbeat());
    dir.cleaned_up_to = read_offsets(parent_path(suspects.front().plan.path), cleaner_checkpoint);
    in_parallel(suspects.size(), reading.threads(), [&](std::size_t place) {
      reading.heartbeat().beat();
      try {
        if (!is_cleared(suspects[place])) look_again(suspects[place], dir, began, reading);
      } catch (const IoError& error) {
        const std::scoped_lock lock(faults_mutex);
        note_fault(error, faults);
        suspects[place].damage.clear();
      } catch (const OutOfTime&) {
        return;  // What was found stands.
      }
    });
  }
}

}  // namespace preflight
