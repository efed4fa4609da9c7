#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/base/bytes.h"
#include "lib/base/time.h"
#include "lib/record/definitions.h"

namespace shaderlog {

// What was bound and labelled when a command ran. Many commands share one.
struct Context {
  std::string pipeline;  // Its debug name.
  std::vector<ShaderId> shaders;
  std::vector<std::string> labels;  // Outermost first.

  bool operator==(const Context&) const = default;

  // Returns an upper bound on the size of its encoding.
  size_t EncodedSize() const;
};

const std::shared_ptr<const Context>& EmptyContext();

// Which piece of a program's work something belongs to. What can't be known is absent.
struct Origin {
  std::optional<uint64_t> dispatch;
  std::optional<uint64_t> submit;
  std::optional<uint64_t> frame;
  Timestamp time = 0;  // When it was submitted.
  std::shared_ptr<const Context> context = EmptyContext();

  bool operator==(const Origin& other) const;
};

// Encodes a series of origins compactly. It writes each number as a difference from the previous origin's,
// and each context only once.
class OriginWriter {
 public:
  // An upper bound on the encoding of one origin, without its context.
  static constexpr size_t kMaxBytes = 48;

  explicit OriginWriter(ByteWriter& out) : out_(out) {}
  // The contexts must outlive the writer.
  void Write(const Origin& origin);

 private:
  ByteWriter& out_;
  uint64_t dispatch_ = 0, submit_ = 0, frame_ = 0, time_ = 0;
  const Context* context_ = nullptr;
  std::unordered_map<const Context*, uint32_t> context_numbers_;
};

// Decodes the series that an OriginWriter wrote. It throws on malformed input.
class OriginReader {
 public:
  explicit OriginReader(ByteReader& in) : in_(in) {}
  Origin Read();

 private:
  ByteReader& in_;
  uint64_t dispatch_ = 0, submit_ = 0, frame_ = 0, time_ = 0;
  size_t context_ = 0;
  std::vector<std::shared_ptr<const Context>> contexts_;
};

}  // namespace shaderlog
