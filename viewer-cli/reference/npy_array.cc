#include "viewer-cli/reference/npy_array.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "lib/base/bytes.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/printf/argument.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kMaxAxes = 64;  // As in NumPy.

struct NpyDictionary {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

// Parses a header's Python literal, such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  NpyDictionary Parse() {
    NpyDictionary dictionary;
    List("{", "}", [&] {
      const std::string_view key = String();
      Expect(":");
      if (key == "descr") {
        if (Accept("[")) Fail("it is a structured array; save one of its fields");
        dictionary.descr = String();
      } else if (key == "fortran_order") {
        dictionary.fortran_order = Accept("True");
        if (!*dictionary.fortran_order) Expect("False");
      } else if (key == "shape") {
        Shape& shape = dictionary.shape.emplace();
        List("(", ")", [&] {
          if (shape.size() == kMaxAxes) Fail("it has more than {} axes", kMaxAxes);
          shape.push_back(Number());
        });
      } else {
        Fail("its header has the unknown key '{:.40}'", Printable(key));
      }
    });
    if (!Trim(rest_).empty()) Malformed("its end");
    return dictionary;
  }

 private:
  [[noreturn]] void Malformed(std::string_view expected) const {
    Fail("its header is malformed: expected {} at '{}'", expected, Printable(Trim(rest_.substr(0, 20))));
  }

  bool Accept(std::string_view token) {
    rest_ = Trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) Malformed(fmt::format("'{}'", token));
  }

  template <typename ParseItem>
  void List(std::string_view open, std::string_view close, const ParseItem& parse_item) {
    Expect(open);
    while (!Accept(close)) {
      parse_item();
      if (!Accept(",")) return Expect(close);
    }
  }

  std::string_view String() {
    const char quote = Accept("'") ? '\'' : Accept("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) Malformed("a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  uint64_t Number() {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error != std::errc()) Malformed("a length");
    rest_.remove_prefix(end - rest_.begin());
    return number;
  }

  std::string_view rest_;
};

// Returns the text of the header's dictionary, which the data follows.
std::string_view FindDictionary(std::string_view file) {
  if (file.empty()) Fail("it is empty");
  if (file.starts_with("PK"))
    Fail("it is a zip archive, as numpy.savez writes; save one array with numpy.save");
  if (!file.starts_with(kNpyMagic)) Fail("it isn't a .npy file, as numpy.save writes");
  ByteReader reader(file.substr(kNpyMagic.size()));
  const auto require = [&](size_t bytes) {
    if (reader.rest().size() < bytes) Fail("it is truncated within its header");
  };
  require(2 + sizeof(uint32_t));
  const auto [major, minor] = reader.Fixed<std::array<uint8_t, 2>>();
  if (major < 1 || major > 3 || minor != 0)
    Fail("its format is version {}.{}, and only 1.0 to 3.0 are known", major, minor);
  const size_t length = major == 1 ? reader.Fixed<uint16_t>() : reader.Fixed<uint32_t>();
  require(length);
  return reader.Raw(length);
}

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace

std::string DescribeShape(std::span<const uint64_t> shape) {
  std::vector<std::string> lengths;
  for (const uint64_t length : shape) lengths.push_back(std::to_string(length));
  return fmt::format("({}{})", Join(lengths, ", "), shape.size() == 1 ? "," : "");
}

NpyArray::NpyArray(std::string file) : file_(std::move(file)) {
  const std::string_view text = FindDictionary(file_);
  data_offset_ = text.data() + text.size() - file_.data();
  const auto [descr, fortran_order, shape] = DictionaryParser(text).Parse();
  if (!descr || !fortran_order || !shape)
    Fail("its header lacks one of 'descr', 'fortran_order' and 'shape'");
  const bool is_complex = SetType(*descr);

  shape_ = *shape;
  size_ = is_complex ? 2 : 1;
  uint64_t wanted = size_ * element_bytes_;
  for (const uint64_t length : shape_) {
    if (*fortran_order) strides_.push_back(size_);
    if (__builtin_mul_overflow(wanted, length, &wanted))
      Fail("its shape, {}, is too large", DescribeShape(shape_));
    size_ *= length;
  }
  const uint64_t present = file_.size() - data_offset_;
  if (present < wanted)
    Fail("it is truncated: it has {} of its {} of data", Grouped(present), Counted(wanted, "byte"));
  if (present > wanted)
    Fail("it has {} after its array; save one array to a file", Counted(present - wanted, "byte"));
  if (is_complex) shape_.push_back(2);
  if (is_complex && *fortran_order) strides_.push_back(1);
}

bool NpyArray::SetType(std::string_view descr) {
  // The widest floats are numpy.longdouble, which is taken to be this machine's.
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16", "c8", "c16", "c32"});
  static_assert(sizeof(long double) == 16);
  const std::string_view type = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (std::ranges::count(kTypes, type) == 0) {
    Fail("its dtype, '{}', isn't a type of number{}", Printable(descr.substr(0, 40)),
         type.starts_with('O') ? ": it holds Python objects" : "");
  }
  const bool is_complex = type.front() == 'c';
  is_big_endian_ = descr.front() == '>';
  kind_ = is_complex ? 'f' : type.front();
  element_bytes_ = std::stoul(std::string(type.substr(1))) / (is_complex ? 2 : 1);
  return is_complex;
}

uint64_t NpyArray::PlaceInFile(uint64_t index) const {
  if (strides_.empty()) return index;
  uint64_t place = 0;
  for (size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis])
    place += index % shape_[axis] * strides_[axis];
  return place;
}

long double NpyArray::At(uint64_t index) const {
  std::array<char, sizeof(long double)> bytes{};
  std::memcpy(bytes.data(), &file_[data_offset_ + PlaceInFile(index) * element_bytes_], element_bytes_);
  if (is_big_endian_) std::reverse(bytes.begin(), bytes.begin() + element_bytes_);
  if (kind_ == 'b') return bytes[0] != 0;
  if (kind_ == 'u') return Load<uint64_t>(bytes.data());
  if (kind_ == 'i') {
    const size_t unused_bits = 64 - 8 * element_bytes_;
    return Load<int64_t>(bytes.data()) << unused_bits >> unused_bits;
  }
  switch (element_bytes_) {
    case 2:
      return FloatFromHalf(Load<uint16_t>(bytes.data()));
    case 4:
      return Load<float>(bytes.data());
    case 8:
      return Load<double>(bytes.data());
    default:
      return Load<long double>(bytes.data());
  }
}

}  // namespace shaderlog::cli
