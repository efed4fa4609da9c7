// Any .npy file is either refused, or has elements that can all be read, and all be paired with threads.
#include <array>

#include "lib/base/bytes.h"
#include "tests/fuzz/fuzz.h"
#include "viewer-cli/reference/placement.h"

namespace shaderlog {
namespace {

void ReadNpy(std::string file) {
  std::optional<cli::NpyArray> array;
  if (Throws([&] { array.emplace(std::move(file)); }) || array->size() == 0) return;
  for (uint64_t i = 0; i < array->size(); ++i) array->At(i);

  for (const size_t components : {1, 2}) {
    std::optional<cli::Placement> placement;
    const SectionHeader command{.stage = Stage::kCompute, .grid = {{2, 2, 1}, {4, 3, 5}}};
    if (Throws([&] { placement.emplace(array->shape(), components, command); })) continue;
    Require(placement->items() * components == array->size());
    for (uint64_t item = 0; item < placement->items(); ++item)
      Require(placement->ItemOf(placement->KeyOf(item)) == item);
  }
}

std::string WithPreamble(std::string_view dictionary) {
  std::string file("\x93NUMPY\x02\x00", 8);
  ByteWriter(file).Fixed(static_cast<uint32_t>(dictionary.size()));
  return file += dictionary;
}

}  // namespace

// The input is tried as a file, as a change to a valid header, and as the choices for a valid file.
void Fuzz(std::string_view input) {
  ReadNpy(std::string(input));
  if (input.size() < 6) return;
  const auto choice = [&](size_t i, size_t count) { return static_cast<uint8_t>(input[i]) % count; };

  constexpr auto kTypes = std::to_array<std::pair<char, size_t>>(
      {{'b', 1}, {'i', 1}, {'i', 8}, {'u', 2}, {'f', 2}, {'f', 4}, {'f', 8}, {'f', 16}, {'c', 8}, {'c', 32}});
  const auto [kind, width] = kTypes[choice(0, kTypes.size())];
  cli::Shape shape;
  size_t bytes = width;
  for (size_t axis = 0; axis < choice(1, 4); ++axis) bytes *= shape.emplace_back(choice(2 + axis, 7));
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': {}, }}\n", "<>"[choice(5, 2)], kind,
                  width, choice(5, 4) < 2 ? "True" : "False", cli::DescribeShape(shape));
  std::string data(input);
  data.resize(bytes);
  Require(!Throws([&] { return cli::NpyArray(WithPreamble(dictionary) + data); }));
  ReadNpy(WithPreamble(dictionary) + data);

  dictionary.replace(choice(4, dictionary.size()), choice(3, 4), input.substr(6, choice(2, 32)));
  ReadNpy(WithPreamble(dictionary) + data);
}

}  // namespace shaderlog
