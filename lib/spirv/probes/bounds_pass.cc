// The bounds check. IndexTester tests the indices of access chains. This file reports those only where the
// pointer is used, since a shader may make a pointer that it never uses. There it also tests the bytes of the
// access, against the descriptor's range or the program's buffers.
#include <algorithm>

#include "lib/spirv/probes/byte_range.h"
#include "lib/spirv/probes/findings.h"
#include "lib/spirv/probes/guard.h"
#include "lib/spirv/probes/index_tests.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/storage_ranges.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

constexpr EnumNames<Access::Kind, 6> kAccessNames{
    {"read", "write", "atomic read", "atomic write", "use", "use"}};
constexpr std::string_view kUnknownExtent = "bounds: the extent of a cooperative vector or a tensor";

using Conditions = std::vector<Id>;

Conditions Besides(Conditions conditions, std::span<const Id> more) {
  conditions.insert(conditions.end(), more.begin(), more.end());
  return conditions;
}

// The bytes of an access, and how many its memory has.
struct ByteTest {
  Id offset = 0;
  Id bytes = 0;
  Id range = 0;
};

// One use of a pointer, while its tests are emitted.
struct TestedUse {
  Builder& code;
  Instruction instruction;
  const SourceLines& lines;
  Access access;
  const IndexTester::Pointer& pointer;
  Conditions& guard;  // The instruction is to run only where these hold.
};

// A tensor load hands its callback an address within a bound buffer, which the program needn't know.
bool DecodesTensors(const Editor& editor) {
  return std::ranges::any_of(editor.functions(), [&](std::span<const Instruction> function) {
    return std::ranges::any_of(function, [&](Instruction instruction) {
      return instruction.op() == spv::OpCooperativeMatrixLoadTensorNV &&
             !CallbacksOf(editor.module(), instruction).empty();
    });
  });
}

Instruction BeforeCasts(const Module& module, Id address) {
  constexpr int kMaxCasts = 4;  // Those of a malformed module may form a cycle.
  constexpr std::array kCasts{spv::OpBitcast, spv::OpConvertUToPtr, spv::OpConvertPtrToU};
  Instruction source = module.Definition(address);
  for (int casts = 0; casts < kMaxCasts && std::ranges::count(kCasts, source.op()) != 0; ++casts)
    source = module.Definition(source[2]);
  return source;
}

// Adds the bounds check to one entry point.
class BoundsPass {
 public:
  BoundsPass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        robustness_(logger.target().robustness),
        names_(module_),
        table_(editor, logger),
        storage_ranges_(editor),
        indices_(editor, logger, names_, table_),
        errors_(editor, logger, Check::kBounds, Level::kError),
        legal_(editor, logger, Check::kBounds, Level::kInfo),
        decodes_tensors_(DecodesTensors(editor)) {}

  void Run() {
    Walk(editor_, logger_, "bounds", [&](Instruction instruction, const SourceLines& lines) {
      const spv::Op op = instruction.op();
      if (const std::optional<Id> base = BaseOfArithmetic(instruction); base && !IsAddressed(*base))
        Fail("pointer arithmetic has no known length");
      if (op == spv::OpTensorReadARM || op == spv::OpTensorWriteARM) Fail("a tensor's coordinates");
      if (op == spv::OpVectorExtractDynamic || op == spv::OpVectorInsertDynamic)
        return TestComponent(instruction, lines);
      if (!indices_.Follow(instruction)) TestUses(instruction, lines);
    });
    table_.ReadAtEntry();
    errors_.LogAtExit();
    legal_.LogAtExit();
  }

 private:
  bool IsAddressed(Id pointer) const {
    return module_.TypeOf(pointer)[1] == spv::StorageClassPhysicalStorageBuffer;
  }

  // A vector that is a value, rather than in memory, is indexed with no access chain.
  void TestComponent(Instruction instruction, const SourceLines& lines) {
    const bool is_read = instruction.op() == spv::OpVectorExtractDynamic;
    const Id vector = instruction[2];
    const Id index = instruction[is_read ? 3 : 4];
    const Instruction type = module_.TypeOf(vector);
    if (type.op() != spv::OpTypeVector) Fail("a vector of a type that it doesn't know");
    if (module_.Constant(index).value_or(type[2]) < type[2]) return;

    Builder code(editor_);
    const IndexTest test = EmitIndexTest(code, index, code.Constant(type[2]), names_.Of(vector));
    const Id is_outside = code.Not(test.is_inside);
    errors_.Note(code, is_outside, instruction, lines.Current(),
                 Describe(code, is_read ? Access::kRead : Access::kWrite, test, false));
    const Id safe = EmitSafeIndex(code, test, index);
    const Id scalar = type[1];
    const Id old = code.Value(spv::OpVectorExtractDynamic, scalar, {vector, safe});
    if (is_read) {
      code.Statement(spv::OpSelect, {scalar, instruction[1], test.is_inside, old, editor_.Null(scalar)});
    } else {
      const Id written = code.Value(spv::OpSelect, scalar, {test.is_inside, instruction[3], old});
      code.Statement(spv::OpVectorInsertDynamic, {type[0], instruction[1], vector, written, safe});
    }
    editor_.Replace(instruction, code.Take());
  }

  void TestUses(Instruction instruction, const SourceLines& lines) {
    Builder code(editor_);
    Conditions guard;
    const std::vector<Access> accesses = AccessesOf(module_, instruction);
    for (const Access& access : accesses) {
      const TestedUse use{code, instruction, lines, access, indices_.Of(access.pointer), guard};
      if (access.kind != Access::kEscape) {
        TestUse(use);
      } else if (!use.pointer.tests.empty()) {
        logger_.Skip("bounds: a pointer goes where it can't be followed");
      }
    }
    const auto does_all = [&](const IndexTest& test) {
      return test.driver_guards && guard == Conditions{test.is_inside};
    };
    if (!guard.empty() && std::ranges::any_of(indices_.Of(accesses[0].pointer).tests, does_all))
      guard.clear();
    const Id is_allowed = guard.empty() ? 0 : code.All(guard);
    if (const Words tests = code.Take(); !tests.empty()) editor_.InsertBefore(instruction, tests);
    if (!guard.empty())
      Guard(editor_, logger_.push_block(), instruction, is_allowed,
            indices_.Of(accesses[0].pointer).safe_indices);
  }

  // One mistake is to make one finding, so each test counts only where those that it rests on have passed.
  void TestUse(const TestedUse& use) {
    const PointerPath path(module_, use.access.pointer);
    const Conditions reached = ReportIndices(use, IndexTest::kDescriptorCount, {});
    use.guard = Besides(use.guard, reached);
    if (BufferKindOf(module_, path) != BufferKind::kNone) return TestBufferUse(use, path, reached);

    const Conditions declared = ReportIndices(use, IndexTest::kDeclaration, {});
    use.guard = Besides(use.guard, declared);
    if (!use.access.IsRead() && !use.access.IsWrite()) return;
    if (IsAddressed(use.access.pointer)) return TestAddress(use, path, declared);
    if (!use.access.runs_on) return;
    if (const std::optional<ByteTest> bytes = MeasureInArray(use, path))
      ReportBytes(use, path, *bytes, declared, false);
  }

  void TestBufferUse(const TestedUse& use, const PointerPath& path, Conditions reached) {
    const bool is_robust = IsRobust(robustness_, BufferKindOf(module_, path)) &&
                           (!use.access.runs_on || robustness_.cooperative_matrices);
    const bool touches = use.access.IsRead() || use.access.IsWrite();
    const bool has_range =
        BufferKindOf(module_, path) == BufferKind::kUniform || indices_.CanAskRange(use.pointer);
    if (touches && !has_range)
      logger_.Skip("bounds: this driver can't tell the range of a NonUniform buffer");
    if (touches && has_range && robustness_.null_descriptors && !is_robust &&
        module_.Decoration(path.root, spv::DecorationBinding)) {
      const Id is_bound = use.code.Not(use.code.IsZero(EmitRange(use, path)));
      Message message(use.code, names_);
      message.Text(
          fmt::format("{} of {}, whose descriptor is null:", kAccessNames[use.access.kind], NameOf(path)));
      Report(use, legal_, reached, is_bound, message);
      reached.push_back(is_bound);
    }
    Conditions in_range = ReportElement(use, path, reached, is_robust);
    // The test of an unsized array's index has covered the bytes.
    const bool needs_bytes = touches && has_range && (in_range.empty() || use.access.runs_on);
    const std::optional<ByteTest> bytes = needs_bytes ? MeasureInBuffer(use, path) : std::nullopt;
    if (is_robust) {
      // An index past a declared length is still an error if it lands on other data.
      if (bytes) in_range.push_back(ReportBytes(use, path, *bytes, Besides(reached, in_range), true));
      ReportIndices(use, IndexTest::kDeclaration, Besides(reached, in_range));
      return;
    }
    in_range = Besides(in_range, ReportIndices(use, IndexTest::kDeclaration, reached));
    use.guard = Besides(use.guard, in_range);
    if (bytes) ReportBytes(use, path, *bytes, Besides(reached, in_range), false);
  }

  // Reports the index into an unsized array, if there is one. The array's length leaves out an element that
  // is only partly in range, such as a last vec3 with no padding, but an access may use that part.
  Conditions ReportElement(const TestedUse& use, const PointerPath& path, const Conditions& given,
                           bool is_legal) {
    const auto test = std::ranges::find(use.pointer.tests, IndexTest::kBufferRange, &IndexTest::limit);
    if (test == use.pointer.tests.end()) return {};
    Builder& code = use.code;
    const bool may_use_part = use.access.IsExact() && !FillsElement(module_, path) &&
                              module_.Decoration(path.root, spv::DecorationBinding) &&
                              (is_legal || CanGuard(module_, use.instruction));
    Id is_inside = test->is_inside;
    if (const std::optional<Id> end =
            may_use_part ? EmitEndInElement(code, use.instruction, use.access, test->length) : std::nullopt) {
      const Id fits = code.Bool(spv::OpULessThanEqual, {*end, EmitRange(use, path)});
      const Id more = code.Uint(spv::OpSelect, {fits, code.Constant(1), code.Constant(0)});
      is_inside = code.Bool(spv::OpULessThan, {test->index, code.Uint(spv::OpIAdd, {test->length, more})});
    }
    Report(use, is_legal ? legal_ : errors_, given, is_inside,
           Describe(code, use.access.kind, *test, is_legal));
    return {is_inside};
  }

  // Emits the range of the descriptor that a path starts from.
  Id EmitRange(const TestedUse& use, const PointerPath& path) {
    const bool is_array = !path.links.empty() && IsArrayOfBlocks(module_, path.links[0].container);
    if (is_array && use.pointer.tests.empty()) Fail("an access chain whose base was skipped");
    if (BufferKindOf(module_, path) == BufferKind::kUniform) {
      const std::optional<uint32_t> fixed = is_array ? module_.Constant(path.links[0].index) : 0;
      return fixed ? table_.EmitUniformRange(use.code, path.root, *fixed)
                   : table_.EmitUniformRangeAt(use.code, path.root, use.pointer.tests[0].index);
    }
    return storage_ranges_.Emit(use.code, path.root,
                                is_array ? std::optional(use.pointer.safe_indices[0]) : std::nullopt,
                                use.pointer.is_non_uniform);
  }

  std::optional<ByteTest> MeasureInBuffer(const TestedUse& use, const PointerPath& path) {
    if (const std::optional<BufferRange> touched = EmitBufferRange(use.code, use.instruction, use.access))
      return ByteTest{touched->first_byte, touched->bytes, EmitRange(use, path)};
    const bool has_binding = module_.Decoration(path.root, spv::DecorationBinding).has_value();
    logger_.Skip(std::string(has_binding && use.access.runs_on
                                 ? kUnknownExtent
                                 : "bounds: the range of a buffer in a heap, or behind a computed pointer"));
    return std::nullopt;
  }

  // For a cooperative matrix in workgroup memory. It may run on through the rows of an array of arrays.
  std::optional<ByteTest> MeasureInArray(const TestedUse& use, const PointerPath& path) {
    Builder& code = use.code;
    const auto is_array = [&](size_t link) { return path.links[link].container.op() == spv::OpTypeArray; };
    const std::optional<CooperativeRows> matrix = !path.links.empty() && is_array(path.links.size() - 1)
                                                      ? EmitCooperativeRows(code, use.instruction)
                                                      : std::nullopt;
    if (!matrix) {
      logger_.Skip(std::string(kUnknownExtent));
      return std::nullopt;
    }
    ByteTest test{code.Constant(0), EmitSpan(code, *matrix), code.Constant(matrix->element_bytes)};
    for (size_t link = path.links.size(); link > 0 && is_array(link - 1); --link) {
      const auto [array, index] = path.links[link - 1];
      test.offset = EmitSaturatingAdd(code, test.offset,
                                      EmitSaturatingMultiply(code, EmitIndex(code, index), test.range));
      test.range = code.Uint(spv::OpIMul, {test.range, EmitLength(code, array)});
    }
    return test;
  }

  void TestAddress(const TestedUse& use, const PointerPath& path, const Conditions& given) {
    Builder& code = use.code;
    if (decodes_tensors_) return logger_.Skip("bounds: the addresses in a shader that decodes tensors");
    const std::optional<Id> bytes = EmitAccessBytes(code, use.instruction, use.access);
    if (!bytes) return logger_.Skip(std::string(kUnknownExtent));
    const auto words_of = [&](Id pointer) { return code.BitsOf(pointer, module_.Definition(pointer)[0], 2); };
    const std::vector<Id> address = words_of(use.access.pointer);
    const std::vector<Id> base = words_of(path.root);
    const std::string what = fmt::format("{} of {}", kAccessNames[use.access.kind], NameOf(path));
    const auto describe = [&](std::string_view text) {
      Message message(code, names_);
      return message.Text(text).Text(": address=").Address(address);
    };

    const Id is_inside = table_.EmitIsInBuffer(code, address, *bytes);
    const Id has_base = IsAddress(code, base);
    Report(use, errors_, Besides(given, std::array{code.Not(has_base)}), is_inside,
           describe(what + " through a null pointer"));
    Report(
        use, errors_, Besides(given, std::array{has_base}), is_inside,
        describe(fmt::format("out-of-bounds {}, outside every buffer", what)).Text(" bytes=").Word(*bytes));
    use.guard.push_back(is_inside);

    const auto [promised, needed] = AlignmentOfAccess(module_, use.instruction);
    if (promised <= 1) return;
    // Compilers have promised a member the alignment of its struct. An aligned base isn't to blame for that.
    const Id is_usable = code.Not(code.HasAny(address[0], needed - 1));
    const Id breaks_promise =
        code.All(std::array{code.HasAny(address[0], promised - 1), code.HasAny(base[0], promised - 1)});
    const Id is_aligned = code.All(std::array{is_usable, code.Not(breaks_promise)});
    Report(use, errors_, Besides(given, std::array{is_inside}), is_aligned,
           describe("misaligned " + what).Text(fmt::format(" alignment={}", promised)));
    use.guard.push_back(is_usable);
  }

  // Reports the pointer's indices that have one kind of limit. Returns whether each is inside.
  Conditions ReportIndices(const TestedUse& use, IndexTest::Limit limit, const Conditions& given) {
    Conditions are_inside;
    for (const IndexTest& test : use.pointer.tests) {
      if (test.limit != limit) continue;
      Report(use, errors_, given, test.is_inside, Describe(use.code, use.access.kind, test, false));
      are_inside.push_back(test.is_inside);
    }
    return are_inside;
  }

  // Returns whether they are inside. A read that is only partly outside goes ahead, since the program may
  // need the other part.
  Id ReportBytes(const TestedUse& use, const PointerPath& path, ByteTest test, const Conditions& given,
                 bool is_legal) {
    Builder& code = use.code;
    const Id is_inside =
        code.Bool(spv::OpULessThanEqual, {EmitSaturatingAdd(code, test.offset, test.bytes), test.range});
    Message message = DescribeStray(code, use.access.kind, NameOf(path), is_legal);
    message.Text("offset=")
        .Word(test.offset)
        .Text(" bytes=")
        .Word(test.bytes)
        .Text(" range=")
        .Word(test.range);
    Report(use, is_legal ? legal_ : errors_, given, is_inside, message);
    if (!is_legal)
      use.guard.push_back(use.access.IsRead() ? code.Bool(spv::OpULessThan, {test.offset, test.range})
                                              : is_inside);
    return is_inside;
  }

  // Notes a finding where `given` hold and `is_fine` doesn't.
  static void Report(const TestedUse& use, Findings& findings, Conditions given, Id is_fine,
                     Message message) {
    given.push_back(use.code.Not(is_fine));
    const Id is_found = use.code.All(given);
    findings.Note(use.code, is_found, use.instruction, use.lines.Current(), std::move(message));
  }

  Message DescribeStray(Builder& code, Access::Kind kind, std::string_view name, bool is_legal) const {
    Message message(code, names_);
    return message.Text(fmt::format("out-of-bounds {} of {}{}: ", kAccessNames[kind], name,
                                    is_legal ? ", which robust access allows" : ""));
  }

  Message Describe(Builder& code, Access::Kind kind, const IndexTest& test, bool is_legal) const {
    Message message = DescribeStray(code, kind, test.name, is_legal);
    message.Text("index=").Word(test.index, test.is_signed ? ScalarKind::kSigned : ScalarKind::kUnsigned);
    return message.Text(" length=").Word(test.length);
  }

  // Names what a path leads to. An address that was loaded goes by the name of its place, even after a cast.
  std::string NameOf(const PointerPath& path, int most_loads = 3) const {
    std::string name = names_.OfPath(path, path.links.size());
    const Instruction source = BeforeCasts(module_, path.root);
    const std::string number = fmt::format("%{}", path.root);
    if (most_loads == 0 || source.op() != spv::OpLoad || !name.starts_with(number)) return name;
    return NameOf(PointerPath(module_, source[2]), most_loads - 1) + name.substr(number.size());
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  const Robustness robustness_;
  Names names_;
  BoundsTableReader table_;
  StorageRanges storage_ranges_;
  IndexTester indices_;
  Findings errors_;
  Findings legal_;
  const bool decodes_tensors_;
};

}  // namespace

void CheckBounds(Editor& editor, Logger& logger) { BoundsPass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
