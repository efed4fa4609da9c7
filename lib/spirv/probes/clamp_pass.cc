// The bounds check for an index that a WGSL compiler has clamped. Tint and naga both index with
// UMin(index, length - 1), and so may a shader's author. This pass tells the two apart as far as it can:
// - A compiler that clamps a kind of index clamps them all, so an author's min() gets a second one around it.
// - Tint is the exception for what has a fixed length. It leaves out its clamp where it can prove the
//   index to be in range, so it can't be told from an author's min() that stands right in the brackets.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <unordered_map>

#include "lib/spirv/probes/findings.h"
#include "lib/spirv/probes/operations.h"
#include "lib/spirv/probes/passes.h"

namespace shaderlog::spirv {
namespace {

// An index into an array, a matrix or a vector.
struct Indexing {
  Instruction container;
  Id index = 0;
  bool is_in_buffer = false;
  std::string name;  // Of what is indexed.
  std::string_view verb;
};

// Adds the check to one entry point of a module from Tint or naga.
class ClampPass {
 public:
  ClampPass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        is_tint_(module_.Compiler() == "Tint"),
        clamps_buffers_(!logger.target().robust_buffer_access2),
        errors_(editor, logger, Check::kBounds, Level::kError),
        warnings_(editor, logger, Check::kBounds, Level::kWarn) {}

  void Run() {
    Walk(editor_, logger_, "bounds", [&](Instruction instruction, const SourceLines& lines) {
      for (const uint32_t word : instruction.From(0)) ++mentions_[word];
      for (Indexing& indexing : IndexingsOf(instruction)) {
        if (IsClamped(indexing)) {
          clamped_.push_back({instruction, lines.Current(), std::move(indexing)});
        } else if (!module_.IsGlobal(indexing.index) || IsUnsized(indexing)) {
          (FollowsBufferPolicy(indexing) ? clamps_buffers_ : clamps_others_) = false;
        }
      }
    });
    for (const Clamped& clamped : clamped_) TestClamp(clamped);
    errors_.LogAtExit();
    warnings_.LogAtExit();
  }

 private:
  struct Clamped {
    Instruction access;
    SourceLine source;
    Indexing indexing;
  };

  std::vector<Indexing> IndexingsOf(Instruction instruction) const {
    if (instruction.op() == spv::OpVectorExtractDynamic)
      return {{module_.TypeOf(instruction[2]), instruction[3], false, names_.Of(instruction[2]), "read"}};
    std::vector<Indexing> indexings;
    for (const Access& access : AccessesOf(module_, instruction)) {
      const PointerPath path(module_, access.pointer);
      const bool is_in_buffer =
          path.storage == spv::StorageClassStorageBuffer || path.storage == spv::StorageClassUniform;
      const bool has_descriptor = module_.Decoration(path.root, spv::DecorationBinding).has_value();
      for (size_t link = has_descriptor ? 1 : 0; link < path.links.size(); ++link) {
        const auto [container, index] = path.links[link];
        if (container.op() == spv::OpTypeStruct) continue;
        indexings.push_back({container, index, is_in_buffer, names_.OfPath(path, link),
                             access.IsRead()    ? "read"
                             : access.IsWrite() ? "write"
                                                : "use"});
      }
    }
    return indexings;
  }

  static bool IsUnsized(const Indexing& indexing) {
    return indexing.container.op() == spv::OpTypeRuntimeArray;
  }
  // Whether it is of the kind that a compiler leaves to robustBufferAccess2, where the device has that.
  bool FollowsBufferPolicy(const Indexing& indexing) const {
    return is_tint_ ? IsUnsized(indexing) : indexing.is_in_buffer;
  }

  bool IsGlsl(Instruction instruction, GLSLstd450 function) const {
    return GlslInstructionOf(module_, instruction) == static_cast<uint32_t>(function);
  }

  bool IsClamped(const Indexing& indexing) const {
    const Instruction clamp = module_.Definition(indexing.index);
    if (!IsGlsl(clamp, GLSLstd450UMin)) return false;
    const Instruction last = module_.Definition(clamp[5]);
    if (IsUnsized(indexing)) {
      return last.op() == spv::OpISub && module_.Definition(last[2]).op() == spv::OpArrayLength &&
             module_.Constant(last[3]) == 1;
    }
    const std::optional<uint32_t> length = FixedLength(module_, indexing.container);
    return length && module_.Constant(clamp[5]) == *length - 1;
  }

  // Tint's clamp has no name, and only the instruction that follows uses it. Those of further indices may
  // come between the two.
  bool CouldBeTints(Instruction clamp) const {
    const bool is_part_of_clamp = IsGlsl(module_.Definition(clamp[4]), GLSLstd450UMax);
    if (is_part_of_clamp || mentions_.at(clamp[1]) > 2 || !names_.Of(clamp[1]).starts_with('%')) return false;
    Instruction next = clamp;
    while (next.op() == spv::OpBitcast || IsGlsl(next, GLSLstd450UMin))
      next = Instruction(next.words().data() + next.words().size());
    return std::ranges::count(next.From(0), clamp[1]) != 0;
  }

  void TestClamp(const Clamped& clamped) {
    const Indexing& indexing = clamped.indexing;
    const Instruction clamp = module_.Definition(indexing.index);
    const bool is_uncertain = is_tint_ && !IsUnsized(indexing);
    if (!(is_uncertain                    ? CouldBeTints(clamp)
          : FollowsBufferPolicy(indexing) ? clamps_buffers_
                                          : clamps_others_))
      return;

    const Instruction given = module_.Definition(clamp[4]);
    const Instruction type = module_.TypeOf(given.op() == spv::OpBitcast && is_tint_ ? given[2] : given[1]);
    const bool is_signed = type.op() == spv::OpTypeInt && type[2] != 0;
    Builder code(editor_);
    const Id index = EmitIndex(code, clamp[4]);
    const Id last = EmitIndex(code, clamp[5]);
    const Id is_outside = code.Bool(spv::OpUGreaterThan, {index, last});
    Message message(code, names_);
    message.Text(fmt::format("out-of-bounds {} of {}, which {}{} clamped: index=", indexing.verb,
                             indexing.name, module_.Compiler(), is_uncertain ? " or a min()" : ""));
    message.Word(index, is_signed ? ScalarKind::kSigned : ScalarKind::kUnsigned);
    message.Text(" length=").Word(code.Uint(spv::OpIAdd, {last, code.Constant(1)}));
    (is_uncertain ? warnings_ : errors_).Note(code, is_outside, clamped.access, clamped.source, message);
    editor_.InsertBefore(clamped.access, code.Take());
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  bool is_tint_;
  bool clamps_buffers_;
  bool clamps_others_ = true;
  Findings errors_;
  Findings warnings_;
  std::vector<Clamped> clamped_;
  std::unordered_map<uint32_t, size_t> mentions_;  // How often each word is an operand or a result.
};

}  // namespace

void CheckClampedIndices(Editor& editor, Logger& logger) {
  const std::string compiler = editor.module().Compiler();
  if (compiler == "Tint" || compiler == "naga") ClampPass(editor, logger).Run();
}

}  // namespace shaderlog::spirv
