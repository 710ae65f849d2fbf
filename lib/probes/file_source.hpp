#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "preflight/formats/bytes.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/scan.hpp"

namespace preflight {

/// What the threads of one worker share while they read: its pace, its totals and its heartbeat.
class Reading {
 public:
  Reading(const ScanOptions& options, Heartbeat& heartbeat)
      : options_(options), heartbeat_(heartbeat) {}

  [[nodiscard]] const ScanOptions& options() const { return options_; }
  [[nodiscard]] Heartbeat& heartbeat() const { return heartbeat_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t threads() const;
  [[nodiscard]] bool is_out_of_time() const;
  /// Counts bytes that were just read, and waits as long as the rate limit asks.
  void count(std::int64_t bytes);

 private:
  const ScanOptions& options_;
  Heartbeat& heartbeat_;
  std::atomic<std::int64_t> bytes_ = 0;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

/// Thrown from a source that was told to hurry, once the options' deadline has passed.
class OutOfTime : public std::exception {};

/// Reads with pread: a mapped file would raise SIGBUS on an I/O error, or when a broker truncates
/// it.
class FileSource : public ByteSource {
 public:
  enum class Cache : std::uint8_t { use, leave_as_found };

  FileSource(OpenFile file, Reading& reading, Cache cache = Cache::use);
  FileSource(const FileSource&) = delete;
  FileSource(FileSource&&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  FileSource& operator=(FileSource&&) = delete;
  ~FileSource() override;

  void hurry() { hurried_ = true; }
  /// Why it could not be opened, or 0.
  [[nodiscard]] int open_error() const { return file_.error; }
  [[nodiscard]] std::int64_t size() const override { return file_.size; }
  [[nodiscard]] std::string_view window(std::int64_t position) override;
  [[nodiscard]] std::int64_t skip_hole(std::int64_t position) const override;

 private:
  [[nodiscard]] ssize_t read_at(std::int64_t position, std::size_t count);
  void note_cached_pages();
  void drop_pages_read_up_to(std::int64_t position);

  OpenFile file_;
  Reading& reading_;
  Cache cache_;
  std::unique_ptr<char[]> storage_;  // NOLINT(*-c-arrays): a vector would fill it with zeros first
  char* buffer_ = nullptr;
  std::size_t capacity_ = 0;
  std::int64_t buffer_at_ = 0;
  std::int64_t filled_ = 0;
  bool hurried_ = false;

  /// Where the kernel cannot read past its cache: a byte for each page, odd if it was cached
  /// before.
  std::vector<unsigned char> was_cached_;
  std::size_t pages_settled_ = 0;
};

/// Notes a file that is barred, or is no file. One that has vanished is no damage.
void note_unopened(const std::string& path, int error, Store store, ScanFacts& facts);

}  // namespace preflight
