// What a run's records refer to: its shaders, and the places in them that log.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "lib/printf/printf_format.h"
#include "lib/record/level.h"
#include "lib/record/persistent_vector.h"
#include "lib/record/probes.h"
#include "lib/record/stage.h"
#include "lib/record/step.h"

namespace shaderlog {

struct SharedAccessEvent;

// Shader ids and site ids each count from 1 within a run.
enum class ShaderId : uint32_t {};
enum class SiteId : uint32_t {};

// One entry point of one SPIR-V module.
struct Shader {
  ShaderId id{};
  uint64_t hash = 0;  // The hash of the whole module, as the program supplied it.
  Stage stage = Stage::kCompute;
  std::string entry;
  std::string name;  // The module's debug name.
  std::string compiler;
  uint32_t sites = 0;
  std::string problem;      // Why its sites aren't captured. Empty if they are.
  uint32_t skipped = 0;     // How many instructions a trace or a check had to leave out.
  std::string skipped_why;  // The first few reasons for that.

  // False for a placeholder that stands for the host, or for the unknown shaders that wrote a buffer.
  bool has_module() const { return hash != 0; }
  // Returns the hash as sixteen hexadecimal digits.
  std::string HashText() const;
};

// Ids that only some sites have. Each that is present takes words ahead of the arguments, in this order.
struct ExtraIds {
  bool view = false;
  bool sample = false;
  bool tess_coord = false;  // Three floats.

  bool operator==(const ExtraIds&) const = default;

  uint32_t words() const { return uint32_t{view} + uint32_t{sample} + 3 * uint32_t{tess_coord}; }
};

// What tells the fragments of one pixel apart. Each that is present takes a word after the arguments, in this
// order. The protocol lists them as arguments too, so that a peer that doesn't know them can read the
// records.
struct FragmentFields {
  static constexpr ArgumentType kDepthType{ScalarKind::kFloat}, kPrimitiveType{ScalarKind::kUnsigned};

  bool depth = false;
  bool primitive = false;

  bool operator==(const FragmentFields&) const = default;

  uint32_t words() const { return uint32_t{depth} + uint32_t{primitive}; }
};

// What a site's records mean. The order is that of Site::Detail.
enum class SiteKind : uint8_t {
  kMessage,           // A printf, one form of message in a debug buffer, or a message from the host.
  kFinding,           // A place where a check can find a fault.
  kStep,              // A traced instruction.
  kSharedAccess,      // Input for the race check. Its records are never stored.
  kInvocationHeader,  // Gives an invocation's ids to its compact packets, and has no records.
};

// One place in a shader that logs. For a message in a debug buffer, the buffer's name stands for the file.
struct Site {
  struct Message {};
  struct InvocationHeader {};
  // The large alternatives are shared, since sites are copied often.
  using Detail = std::variant<Message, Check, std::shared_ptr<const Step>,
                              std::shared_ptr<const SharedAccessEvent>, InvocationHeader>;

  static constexpr uint32_t kNoKey = ~0U;  // For a site that no packet comes from.

  SiteId id{};
  ShaderId shader{};
  // The number that its packets carry. Unlike the id, it doesn't depend on the order in which shaders load.
  // Consecutive sites with the same key share their packets.
  uint32_t key = 0;
  Level level = Level::kInfo;
  SourceLine source;
  ExtraIds extra_ids;
  PrintfFormat format;
  Detail detail;
  FragmentFields fragment;

  SiteKind kind() const { return static_cast<SiteKind>(detail.index()); }
  // Each is empty unless the site is of its kind.
  std::optional<Check> check() const;
  const Step* step() const;
  const SharedAccessEvent* event() const;

  bool has_compact_packets() const {
    return kind() != SiteKind::kMessage && kind() != SiteKind::kInvocationHeader;
  }
  // Returns the number of words in each of its records: the extra ids, the arguments, then the fragment
  // fields.
  uint32_t words() const { return extra_ids.words() + format.words() + fragment.words(); }
  // These return the index of a fragment field's word, if the site has the field.
  std::optional<uint32_t> depth_word() const;
  std::optional<uint32_t> primitive_word() const;
  // Returns the types of the arguments, followed by those of the fragment fields.
  std::vector<ArgumentType> ValueTypes() const;
};

// Shaders and sites that are announced together.
struct DefinitionList {
  static constexpr size_t kMaxEntries = 128;  // This many fit in one message with room to spare.

  std::vector<Shader> shaders;
  std::vector<Site> sites;
};

// Holds all the shaders and sites of a run. Not thread-safe, but a copy takes constant time, so each thread
// can have its own snapshot.
class Definitions {
 public:
  // Adds shaders and sites, whose new ids must follow on from the known ones. A known shader takes its new
  // name, problem and counts, and a known site is ignored. Throws if an entry is inconsistent or exceeds a
  // limit, but keeps the entries before it.
  void Add(const DefinitionList& list);
  // Returns what was added or changed since the snapshot `known`, in lists that each fit in a message.
  std::vector<DefinitionList> Since(const Definitions& known) const;

  // Returns whether these sites would leave a sixteenth of each limit free. That part is kept for sites that
  // are defined one at a time.
  bool HasRoomFor(std::span<const Site> sites) const;

  // Both throw for an unknown id.
  const Shader& shader(ShaderId id) const;
  const Site& site(SiteId id) const;

  const PersistentVector<Shader>& shaders() const { return shaders_; }
  const PersistentVector<Site>& sites() const { return sites_; }
  // The fragment fields whose names some site has given to an argument.
  FragmentFields shadowed_fields() const { return shadowed_fields_; }

 private:
  void AddShader(const Shader& shader);
  void AddSite(const Site& site);
  // Adds texts to the run's total. Throws, and adds nothing, if one of them or the total is over its limit.
  void CountText(std::span<const std::string_view> texts);
  void CountText(std::initializer_list<std::string_view> texts) { CountText(std::span(texts)); }

  PersistentVector<Shader> shaders_;
  PersistentVector<Site> sites_;
  size_t text_bytes_ = 0;
  FragmentFields shadowed_fields_;
};

// Returns "blur.comp:14", a buffer's name, or "site 3" if the shader has no line information.
std::string PlaceOf(const Site& site);

}  // namespace shaderlog
