#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "lib/spirv/probes/bounds_table_reader.h"
#include "lib/spirv/probes/names.h"
#include "lib/spirv/probes/non_uniform.h"

namespace shaderlog::spirv {

// One index that may be out of bounds. The ids are of generated values.
struct IndexTest {
  // What sets the length.
  enum Limit : uint8_t { kDeclaration, kDescriptorCount, kBufferRange };

  std::string name;  // Of what is indexed.
  Id index = 0;
  Id length = 0;
  Id is_inside = 0;
  bool is_signed = false;
  Limit limit = kDeclaration;
  // Where it fails, its pointer leads past the buffer, so the driver drops a write and reads zero.
  bool driver_guards = false;
};

IndexTest EmitIndexTest(Builder& code, Id index, Id length, std::string name);
// Emits `index`, or 0 if it fails its test.
Id EmitSafeIndex(Builder& code, const IndexTest& test, Id index);

enum class BufferKind : uint8_t { kNone, kStorage, kUniform };
// Returns which kind of descriptor a pointer leads into.
BufferKind BufferKindOf(const Module& module, const PointerPath& path);
bool IsRobust(const Robustness& robustness, BufferKind kind);

// Tests each index at its access chain, and replaces one that is out of bounds with a harmless one, which is
// usually 0. Indices within a robust buffer are only tested, so that the program keeps its results.
class IndexTester {
 public:
  struct Pointer {
    Words safe_indices;  // One for each link of its path.
    std::vector<IndexTest> tests;
    bool is_non_uniform = false;  // Its descriptor is, by a mark on it or on anything that is made of it.
  };

  IndexTester(Editor& editor, Logger& logger, const Names& names, BoundsTableReader& table)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(names),
        table_(table),
        marks_(editor) {}

  // Takes instructions in the module's order. Returns whether this one only derives a pointer.
  bool Follow(Instruction instruction);
  const Pointer& Of(Id pointer) const;
  // Whether the driver can be asked for the range of the storage buffer that a pointer leads into.
  bool CanAskRange(const Pointer& pointer) const {
    return !pointer.is_non_uniform || logger_.target().non_uniform_sizes;
  }

 private:
  void TestChain(Instruction instruction, const Chain& chain);
  Id TestLink(Builder& code, const PointerPath& path, size_t link, Pointer& pointer);
  Id TestDescriptor(Builder& code, const PointerPath& path, Pointer& pointer);
  Id MakeSafe(Builder& code, const IndexTest& test, Id index);
  bool IsDescriptorIndex(const PointerPath& path, size_t link) const;
  std::string_view WithoutLength(const PointerPath& path, size_t link) const;
  Id EmitRuntimeLength(Builder& code, const PointerPath& path, const Pointer& pointer);

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  const Names& names_;
  BoundsTableReader& table_;
  const NonUniformMarks marks_;
  const Pointer untested_;
  std::unordered_map<Id, Pointer> pointers_;
};

}  // namespace shaderlog::spirv
