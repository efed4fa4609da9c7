// Finds the scalars of a replay's values, and follows them back through copies.
#pragma once

#include <optional>
#include <string_view>

#include "lib/debugger/replay.h"

namespace shaderlog::debugger {

// Where one scalar is to be found.
struct Source {
  enum class Kind : uint8_t {
    kEvent,     // It is in the value that the event `number` made or stored.
    kConstant,  // It is in the constant whose id is `number`.
    // It has no value, because:
    kUnset,         // Nothing has been stored in it.
    kOptimizedOut,  // The compiler has dropped it.
    kNotRead,  // It is in memory that the invocation doesn't touch, or that others may have changed since.
    kNotRecorded,  // Traces don't hold its kind of value.
  };

  Kind kind = Kind::kNotRecorded;
  uint32_t number = 0;
  Path path;
};

struct Reading {
  std::optional<Scalar> scalar;
  Source::Kind why_absent = Source::Kind::kNotRecorded;
};

// Returns text such as "<optimized out>".
std::string_view DescribeAbsence(Source::Kind kind);

// The paths must lead to scalars.
Source SourceOfId(const Replay& replay, Id id, Path path, Moment moment);
// Shared memory has what the invocation last saw there, or will see next, provided that no barrier comes
// between.
Source SourceInMemory(const Replay& replay, const Memory::Address& address, Moment moment);
// Returns what the invocation itself stored in that access, which is a write.
Source SourceOfWrite(const Replay& replay, const Memory::Address& address, Memory::Access write);
// Returns the address of a scalar that an event loads or stores.
Memory::Address AddressOf(const Replay& replay, const Source& access);

// If the source merely passes the scalar on, this returns where it got it. Loads count only from private
// memory.
std::optional<Source> CopiedFrom(const Replay& replay, const Source& source);
Reading Read(const Replay& replay, Source source);

}  // namespace shaderlog::debugger
