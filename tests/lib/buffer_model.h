#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lib/debug_buffer/buffer_decoder.h"

namespace shaderlog {

// Stands in for the store behind a MessageBatcher. It checks each batch as the daemon does, and keeps a line
// for each record. In the line "7@1: x=2", 7 is the thread, 1 is the workgroup's x, and the rest is the
// message.
class MessageRecorder {
 public:
  explicit MessageRecorder(Grid grid = {}) {
    definitions_.Add({{{ShaderId{1}}}});
    batcher.From({.name = "log", .shader = ShaderId{1}, .grid = grid});
  }

  const Definitions& definitions() const { return definitions_; }
  std::vector<std::string> Take() {
    batcher.Flush();
    return std::exchange(lines_, {});
  }

  MessageBatcher batcher{[this](Site site) { return Define(std::move(site)); },
                         [this](const Batch& batch) { Write(batch); }};

 private:
  SiteId Define(Site site) {
    site.id = static_cast<SiteId>(definitions_.sites().size() + 1);
    definitions_.Add({{}, {site}});
    return site.id;
  }

  void Write(const Batch& batch) {
    CheckAgainst(batch, definitions_);
    const RowIndex index(batch);
    std::array<uint32_t, kMaxRecordWords> words;
    for (Row row = 0; row < batch.size(); ++row) {
      const Section& section = index.SectionOf(row);
      const InvocationIds ids = ExpandKey(section.stage, section.grid, batch.invocations[row]);
      std::string& line = lines_.emplace_back();
      if (ids.thread) line += std::to_string(*ids.thread);
      if (ids.workgroup) line += "@" + std::to_string((*ids.workgroup)[0]);
      if (ids.thread) line += ": ";
      definitions_.site(index.TableOf(row).site).format.AppendMessage(line, index.ValuesOf(row, words));
    }
  }

  Definitions definitions_;
  std::vector<std::string> lines_;
};

}  // namespace shaderlog
