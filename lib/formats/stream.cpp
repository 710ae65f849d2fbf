// Mirrors ZooKeeper's SnapStream, and snappy-java's SnappyInputStream.
#include "preflight/formats/stream.hpp"

#include <snappy.h>

#include <memory>

#include "zlib_sums.hpp"

namespace preflight {
namespace {

class Inflater {
 public:
  Inflater(Stream compressed, bool* damaged)
      : compressed_(std::move(compressed)), damaged_(damaged) {
    constexpr int gzip_only = 16;
    status_ = inflateInit2(&state_, MAX_WBITS + gzip_only);
  }
  Inflater(const Inflater&) = delete;
  Inflater(Inflater&&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  Inflater& operator=(Inflater&&) = delete;
  ~Inflater() { inflateEnd(&state_); }

  std::string_view next() {
    state_.next_out = reinterpret_cast<Bytef*>(output_.data());
    state_.avail_out = static_cast<uInt>(output_.size());
    while (state_.avail_out == output_.size() && (status_ == Z_OK || status_ == Z_STREAM_END)) {
      if (state_.avail_in == 0) {
        const auto input = compressed_();
        if (input.empty() && status_ == Z_STREAM_END) return {};
        state_.next_in = zlib_bytes(input);
        state_.avail_in = static_cast<uInt>(input.size());
      }
      if (status_ == Z_STREAM_END) inflateReset(&state_);
      status_ = inflate(&state_, Z_NO_FLUSH);
    }
    if (damaged_ != nullptr) *damaged_ = status_ != Z_OK && status_ != Z_STREAM_END;
    return std::string_view(output_).substr(0, output_.size() - state_.avail_out);
  }

 private:
  Stream compressed_;
  bool* damaged_;
  z_stream state_{};
  int status_ = Z_OK;
  std::string output_ = std::string(std::size_t{128} << 10U, '\0');
};

}  // namespace

Stream plain_stream(ByteSource& file) {
  return [&file, position = std::int64_t{0}]() mutable {
    const auto bytes = file.window(position).substr(0, std::size_t{1} << 30U);
    position += std::ssize(bytes);
    return bytes;
  };
}

Stream gunzip(Stream compressed, bool* damaged) {
  return [inflater = std::make_shared<Inflater>(std::move(compressed), damaged)] {
    return inflater->next();
  };
}

Stream snappy_stream(ByteSource& file) {
  constexpr std::int64_t header_size = 16;
  constexpr std::size_t largest_block = std::size_t{16} << 20U;
  return [&file, position = header_size, spare = std::string(),
          output = std::string()]() mutable -> std::string_view {
    const std::size_t length = Cursor(file.window(position)).read<std::uint32_t>();
    if (length == 0 || length > largest_block) return {};
    const auto block = file.read(position + 4, length, spare);
    std::size_t plain_size = 0;
    if (!snappy::GetUncompressedLength(block.data(), block.size(), &plain_size) ||
        plain_size > largest_block)
      return {};
    output.resize(plain_size);
    if (!snappy::RawUncompress(block.data(), block.size(), output.data())) return {};
    position += 4 + std::ssize(block);
    return output;
  };
}

}  // namespace preflight
