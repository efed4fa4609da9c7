#include "viewer-cli/commands/import_buffer.h"

#include <unistd.h>

#include <filesystem>

#include "lib/base/units.h"
#include "lib/client/upload.h"
#include "lib/config/paths.h"
#include "lib/debug_buffer/buffer_decoder.h"
#include "lib/spirv/outputs.h"
#include "viewer-cli/commands/import_dump_file.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/input_file.h"
#include "viewer-cli/launch/agent_environment.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

constexpr ShaderId kAnyShader{1};

uint32_t ParseWord(std::string_view text) {
  const uint64_t number = ParseNumber(text);
  if (number > UINT32_MAX) Fail<UsageError>("'{}' doesn't fit in 32 bits", text);
  return static_cast<uint32_t>(number);
}

Extent ParseExtent(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ',');
  Extent extent{1, 1, 1};
  if (parts.size() > extent.size()) Fail<UsageError>("'{}' has more than three parts", text);
  std::ranges::transform(parts, extent.begin(), ParseWord);
  if (std::ranges::count(extent, 0U) != 0) Fail<UsageError>("'{}' has a part that is 0", text);
  return extent;
}

// Uploads a dump as a run with one dispatch. It starts the run only when there is something to send, so a
// dump that fails to decode leaves no run.
class DumpRun {
 public:
  DumpRun(const Endpoints& endpoints, const std::string& name, const Grid& grid)
      : socket_(endpoints.socket()), provenance_{name, kAnyShader, {0, 0, 0, Now()}, grid} {
    provenance_.origin.context = std::make_shared<Context>(Context{.shaders = {kAnyShader}});
    batcher_.From(provenance_);
  }

  MessageBatcher& batcher() { return batcher_; }

  RunId Finish(const BufferLoss& loss) {
    batcher_.Flush();
    return Started().Finish(
        {.dispatches = 1, .submits = 1, .lost_entries = loss.entries, .lost_text_bytes = loss.text_bytes});
  }

 private:
  client::Upload& Started() {
    if (upload_) return *upload_;
    upload_.emplace(socket_, RunIdentity{.uuid = NewLaunchId(),
                                         .pid = static_cast<uint32_t>(getpid()),
                                         .program = provenance_.name,
                                         .driver = "shaderlog import",
                                         .started = Now(),
                                         .host = HostName()});
    upload_->Send(DefinitionList{{{kAnyShader}}});
    const Extent& groups = provenance_.grid.groups;
    upload_->Send(Command{provenance_.origin, {.indirect = groups == Extent(), .size = groups}});
    return *upload_;
  }

  SiteId Define(Site site) {
    ++sites_;
    site.id = SiteId{sites_};
    Started().Send(DefinitionList{{}, {site}});
    return site.id;
  }

  std::string socket_;
  Provenance provenance_;
  std::optional<client::Upload> upload_;
  uint32_t sites_ = 0;
  MessageBatcher batcher_{[this](Site site) { return Define(std::move(site)); },
                          [this](const Batch& batch) { Started().Send(batch); }};
};

}  // namespace

std::vector<Flag> BufferImport::Flags() {
  const std::string group = "For a dumped buffer";
  return {{"--layout", "LAYOUT", "append:FORMAT, text, text:N, slots or slots:FORMAT",
           [this](const std::string& value) { layout_ = BufferLayout::Parse(value); }, group},
          {"--cursor", "N", "Its count, if the file doesn't start with one",
           [this](const std::string& value) { cursor_ = ParseWord(value); }, group},
          {"--groups", "X[,Y,Z]", "The dispatch's workgroups",
           [this](const std::string& value) { grid_.groups = ParseExtent(value); }, group},
          {"--group-size", "X[,Y,Z]", "The size of each",
           [this](const std::string& value) { grid_.group_size = ParseExtent(value); }, group},
          {"--shader", "FILE.spv", "The shader that wrote it, for that size and for the fields of slots",
           [this](const std::string& value) { shader_path_ = value; }, group},
          {"--binding", "SET.BINDING", "Which of that shader's buffers it is",
           [this](const std::string& value) { binding_ = value; }, group}};
}

bool BufferImport::IsWanted() const {
  if (!layout_ && (cursor_ || grid_ != Grid() || !shader_path_.empty() || binding_)) {
    Fail<UsageError>("the options for a dumped buffer need --layout");
  }
  return layout_.has_value();
}

Run BufferImport::Import(const Endpoints& endpoints, const std::string& path) {
  if (!shader_path_.empty()) ReadShader();
  if (layout_->needs_reflection())
    Fail<UsageError>("--layout slots needs --shader, or a format as in slots:%u");
  if (grid_.groups != Extent() && !grid_.IsKnown()) Fail<UsageError>("--groups needs --group-size");
  const std::string name = path == "-" ? "stdin" : std::filesystem::path(path).filename().string();
  DumpFile file(path);
  Client client = ConnectOrLaunch(endpoints);
  DumpRun run(endpoints, name, grid_.IsKnown() ? grid_ : Grid());
  RunId id{};
  try {
    id = run.Finish(file.Decode(*layout_, cursor_, run.batcher()));
  } catch (const Error& error) {
    Fail("can't import {}: {}", name, error.what());
  }
  return client.AskOne<Run>(
      ListRequest{ListRequest::kRuns, {{"run", std::to_string(static_cast<uint64_t>(id))}}});
}

void BufferImport::ReadShader() {
  const spirv::Words words = ReadModuleFile(shader_path_);
  const spirv::Module module(words);
  spirv::Outputs outputs = OutputsOf(module, FindEntryPoint(module, std::nullopt, std::nullopt));
  if (grid_.group_size == Extent()) {
    std::ranges::transform(outputs.group_size, grid_.group_size.begin(), &spirv::GroupLength::value);
  }
  if (!layout_->needs_reflection()) return;

  std::vector<std::string> bindings;
  for (const auto& buffer : outputs.buffers)
    bindings.push_back(fmt::format("{}.{}", buffer.set, buffer.binding));
  const auto chosen =
      binding_ || bindings.size() != 1 ? std::ranges::find(bindings, binding_) : bindings.begin();
  if (chosen == bindings.end()) {
    Fail<UsageError>("--binding must name a buffer that {} writes: {}", shader_path_,
                     bindings.empty() ? "there is none" : Join(bindings, ", "));
  }
  spirv::WrittenBuffer& buffer = outputs.buffers[chosen - bindings.begin()];
  if (!buffer.element) Fail("{}; give a format, as in slots:%u", buffer.problem);
  if (buffer.element->is_cut_short)
    PrintNotice("its elements are larger than a record, so their last fields are left out");
  layout_->element = std::move(buffer.element->layout);
}

}  // namespace shaderlog::cli
