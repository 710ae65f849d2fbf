#include "file_source.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "call_filter.hpp"
#include "preflight/base/parallel.hpp"

namespace preflight {
namespace {

// Large enough to hide the system call, small enough to stay in the processor's cache.
constexpr std::int64_t window_size = std::int64_t{256} << 10;
constexpr std::size_t page_bytes = 4096;
constexpr int do_not_cache = 0x80;  // RWF_DONTCACHE, from Linux 6.14
constexpr std::int64_t drop_stride = std::int64_t{32} << 20;
constexpr std::int64_t largest_tracked_file = std::int64_t{16} << 30;

std::int64_t page_size() { return ::sysconf(_SC_PAGESIZE); }

}  // namespace

std::size_t Reading::threads() const {
  return options_.threads > 0 ? options_.threads : usable_cores();
}

bool Reading::is_out_of_time() const {
  return options_.deadline && std::chrono::steady_clock::now() > *options_.deadline;
}

void Reading::count(std::int64_t bytes) {
  using namespace std::chrono_literals;
  const auto total = bytes_ += bytes;
  heartbeat_.beat(bytes);
  if (options_.bytes_per_second <= 0) return;
  const std::chrono::duration<double> due(static_cast<double>(total) /
                                          static_cast<double>(options_.bytes_per_second));
  for (auto left = due - (std::chrono::steady_clock::now() - began_); left > 0s;
       left = due - (std::chrono::steady_clock::now() - began_)) {
    std::this_thread::sleep_for(std::min<decltype(left)>(left, 50ms));
    heartbeat_.beat();
  }
}

FileSource::FileSource(OpenFile file, Reading& reading, Cache cache)
    : file_(std::move(file)), reading_(reading), cache_(cache) {}

FileSource::~FileSource() { drop_pages_read_up_to(file_.size + page_size()); }

std::int64_t FileSource::skip_hole(std::int64_t position) const {
  const auto data = ::lseek(file_.descriptor.get(), position, SEEK_DATA);
  if (data < 0 && errno == ENXIO) return std::max(position, file_.size);
  if (data < 0 && errno != EINVAL) expected_error(errno, file_.path);
  if (data < 0) return position;
  return std::min<std::int64_t>(data, std::max(position, file_.size));
}

void FileSource::note_cached_pages() {
  cache_ = Cache::use;
  if (file_.size > largest_tracked_file || is_in_a_filtered_unit()) return;
  const auto length = static_cast<std::size_t>(file_.size);
  void* mapped = ::mmap(nullptr, length, PROT_READ, MAP_SHARED, file_.descriptor.get(), 0);
  if (mapped == MAP_FAILED) return;
  was_cached_.resize(static_cast<std::size_t>((file_.size + page_size() - 1) / page_size()));
  if (::mincore(mapped, length, was_cached_.data()) != 0) was_cached_.clear();
  ::munmap(mapped, length);
}

void FileSource::drop_pages_read_up_to(std::int64_t position) {
  if (was_cached_.empty()) return;
  const auto page = page_size();
  const auto end = std::min(was_cached_.size(), static_cast<std::size_t>(position / page));
  while (pages_settled_ < end) {
    const auto first = pages_settled_;
    const bool cached = (was_cached_[first] & 1U) != 0;
    while (pages_settled_ < end && ((was_cached_[pages_settled_] & 1U) != 0) == cached)
      ++pages_settled_;
    if (cached) continue;
    ::posix_fadvise(file_.descriptor.get(), static_cast<off_t>(first) * page,
                    static_cast<off_t>(pages_settled_ - first) * page, POSIX_FADV_DONTNEED);
  }
}

ssize_t FileSource::read_at(std::int64_t position, std::size_t count) {
  if (cache_ == Cache::leave_as_found) {
    const iovec into{buffer_, count};
    const auto got = ::preadv2(file_.descriptor.get(), &into, 1, position, do_not_cache);
    if (got >= 0 || (errno != EOPNOTSUPP && errno != EINVAL && errno != ENOSYS)) return got;
    note_cached_pages();
  }
  if (!was_cached_.empty())
    pages_settled_ = std::min(pages_settled_, static_cast<std::size_t>(position / page_size()));
  drop_pages_read_up_to(position / drop_stride * drop_stride);
  return ::pread(file_.descriptor.get(), buffer_, count, position);
}

std::string_view FileSource::window(std::int64_t position) {
  if (position < 0 || position >= file_.size) return {};
  const auto wanted = std::min(least_window, file_.size - position);
  if (position < buffer_at_ || position + wanted > buffer_at_ + filled_) {
    const auto count = static_cast<std::size_t>(std::min(window_size, file_.size - position));
    if (count > capacity_) {
      storage_ = std::make_unique_for_overwrite<char[]>(count + page_bytes);  // NOLINT(*-c-arrays)
      capacity_ = count;
    }
    // On AMD processors the kernel's copy slows down where source and target lie a few bytes apart
    // within their pages.
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.get());
    buffer_ = storage_.get() + (static_cast<std::uintptr_t>(position) - address) % page_bytes;
    if (hurried_ && reading_.is_out_of_time()) throw OutOfTime();
    const auto got = read_at(position, count);
    // The file is open, so not even a missing right is a harmless answer.
    if (const int error = errno; got < 0)
      throw IoError(file_.path, error_text(expected_error(error, file_.path)));
    buffer_at_ = position;
    filled_ = got;
    reading_.count(filled_);
  }
  return {buffer_ + (position - buffer_at_),
          static_cast<std::size_t>(buffer_at_ + filled_ - position)};
}

void note_unopened(const std::string& path, int error, Store store, ScanFacts& facts) {
  if (error == EACCES || error == EPERM) {
    facts.barred.add(path);
  } else if (error != ENOENT) {
    facts.add({.store = store,
               .fault = Fault::read_error,
               .effect = Effect::fails,
               .file = path,
               .detail = error_text(error)});
  }
}

}  // namespace preflight
