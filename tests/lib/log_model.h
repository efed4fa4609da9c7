// Stands in for the GPU: log memory, and a writer that does to it what a rewritten shader does.
// It follows lib/packet/packet.h's description, and shares no code with the reader.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "lib/packet/packet_decoder.h"

namespace shaderlog {

// Packs a local id, or a workgroup size less one, into the word that a packet holds.
constexpr uint32_t ModelLocalId(const Extent& id) { return id[0] + 2048 * (id[1] + 2048 * id[2]); }

// What the active lanes of one subgroup log with one printf.
struct ModelPacket {
  uint32_t site_key = 0;
  uint32_t tag = 0;
  std::vector<uint32_t> geometry;
  std::vector<std::vector<uint32_t>> lanes;  // For each: its id words, then its values.
  bool may_use_reserve = false;
};

class LogModel {
 public:
  explicit LogModel(uint64_t capacity, uint32_t epoch = 1)
      : layout_(capacity), storage_(layout_.words * sizeof(uint32_t) / sizeof(LogHeader) + 1) {
    memory().Reset(epoch);
  }

  LogMemory memory() { return {layout_, reinterpret_cast<uint32_t*>(storage_.data())}; }

  // Returns the packet's offset, or nothing if it was counted as lost.
  std::optional<uint32_t> Write(const ModelPacket& packet) {
    LogHeader& header = memory().header();
    const auto lanes = static_cast<uint32_t>(packet.lanes.size());
    const auto size =
        static_cast<uint32_t>(4 + packet.geometry.size() + lanes * packet.lanes[0].size() + 3) & ~3U;
    std::optional<uint32_t> offset = Reserve(header.main_cursor, header.main_end, size);
    if (!offset && packet.may_use_reserve) offset = Reserve(header.reserve_cursor, header.reserve_end, size);
    if (offset) {
      Fill(packet, *offset);
    } else {
      AddWithCarry(header.lost_records, lanes);
      AddWithCarry(header.lost_words, size);
    }
    return offset;
  }

 private:
  static std::optional<uint32_t> Reserve(uint32_t& cursor, uint32_t end, uint32_t size) {
    const uint32_t offset = cursor;
    cursor += size;
    if (offset < end) return offset;
    cursor = end;
    return std::nullopt;
  }

  static void AddWithCarry(std::array<uint32_t, 2>& halves, uint32_t amount) {
    halves[0] += amount;
    if (halves[0] < amount) ++halves[1];
  }

  static uint32_t Chain(uint32_t state, const std::vector<uint32_t>& words) {
    for (const uint32_t word : words) {
      state = (state ^ word) * 0x9E3779B1;
      state ^= state >> 15;
    }
    return state;
  }

  void Fill(const ModelPacket& packet, uint32_t offset) {
    const auto lanes = static_cast<uint32_t>(packet.lanes.size());
    uint32_t* words = memory().words() + offset;
    words[0] = packet.site_key << 8 | lanes;
    words[1] = packet.tag;
    words[2] = Chain(memory().header().epoch, {offset, words[0], words[1]});
    words[3] = Chain(words[2], packet.geometry);
    uint32_t* columns = std::copy(packet.geometry.begin(), packet.geometry.end(), words + 4);
    for (uint32_t rank = 0; rank < lanes; ++rank) {
      const std::vector<uint32_t>& lane = packet.lanes[rank];
      for (size_t column = 0; column < lane.size(); ++column) columns[column * lanes + rank] = lane[column];
      words[3] += Chain(words[2] + rank, lane);
    }
  }

  LogLayout layout_;
  std::vector<LogHeader> storage_;  // Of this type for its alignment.
};

// A run in which command N is the only one of submit N.
class ModelCommands : public CommandSource {
 public:
  explicit ModelCommands(uint64_t count, Work work = {}) : count_(count), work_(work) {}

  uint64_t submitted() const override { return count_; }
  std::optional<Command> Find(uint64_t dispatch) override {
    if (dispatch >= count_) return std::nullopt;
    return Command{{dispatch, dispatch, 0}, work_};
  }

 private:
  uint64_t count_;
  Work work_;
};

// Adds a shader with one site, whose arguments are `words` unsigned integers. Its key is its id.
inline uint32_t DefineSite(Definitions& definitions, Stage stage, uint32_t words,
                           Level level = Level::kInfo) {
  const auto id = static_cast<uint32_t>(definitions.sites().size() + 1);
  definitions.Add({{{.id = ShaderId{id}, .stage = stage}},
                   {{.id = SiteId{id},
                     .shader = ShaderId{id},
                     .key = id,
                     .level = level,
                     .format = PrintfFormat("", std::vector<ArgumentType>(words))}}});
  return id;
}

}  // namespace shaderlog
