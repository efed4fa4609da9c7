#include "viewer-cli/dap/request.h"

#include <algorithm>
#include <utility>

#include "lib/base/error.h"

namespace shaderlog::cli::dap {
namespace {

// Reads a message without building it. It notes what an error's reply needs, and refuses deep nesting, since
// copying a value recurses.
class Skimmer : public nlohmann::json_sax<Json> {
 public:
  explicit Skimmer(Request& request) : request_(request) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t value) override {
    if (IsAt("seq") && value <= INT32_MAX) request_.seq = static_cast<int32_t>(value);
    return true;
  }
  bool string(string_t& value) override {
    if (IsAt("command")) request_.command = value.substr(0, kMaxEchoedBytes);
    return true;
  }
  bool key(string_t& name) override {
    key_ = name;
    return true;
  }
  bool start_object(size_t /*size*/) override { return Enter(); }
  bool start_array(size_t /*size*/) override { return Enter(); }
  bool end_object() override { return Leave(); }
  bool end_array() override { return Leave(); }
  bool parse_error(size_t byte, const std::string& /*token*/, const Json::exception& /*error*/) override {
    request_.problem = fmt::format("the message isn't valid JSON in UTF-8, at byte {}", byte);
    return false;
  }

 private:
  static constexpr size_t kMaxDepth = 64, kMaxEchoedBytes = 256;

  bool IsAt(std::string_view name) const { return depth_ == 1 && key_ == name; }
  bool Enter() {
    if (++depth_ <= kMaxDepth) return true;
    request_.problem = fmt::format("the message is nested more than {} deep", kMaxDepth);
    return false;
  }
  bool Leave() {
    --depth_;
    return true;
  }

  Request& request_;
  size_t depth_ = 0;
  std::string key_;
};

[[noreturn]] void FailField(const std::string& name, const Json& value, std::string_view wanted) {
  if (value.is_null()) Fail("'{}' is missing", name);
  Fail("'{}' must be {}", name, wanted);
}

}  // namespace

const Json& Arguments::Get(const std::string& name) const {
  static const Json absent;
  const auto found = object_->find(name);
  return found == object_->end() ? absent : *found;
}

std::string Arguments::Text(const std::string& name, const std::optional<std::string>& fallback) const {
  const Json& value = Get(name);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_string()) FailField(name, value, "a string");
  return value.get<std::string>();
}

int32_t Arguments::Integer(const std::string& name, std::optional<int32_t> fallback) const {
  const Json& value = Get(name);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_number_integer() || value.get<double>() < INT32_MIN || value.get<double>() > INT32_MAX)
    FailField(name, value, "a 32-bit integer");
  return value.get<int32_t>();
}

bool Arguments::Flag(const std::string& name, bool fallback) const {
  const Json& value = Get(name);
  if (value.is_null()) return fallback;
  if (!value.is_boolean()) FailField(name, value, "true or false");
  return value.get<bool>();
}

Arguments Arguments::Object(const std::string& name) const {
  const Json& value = Get(name);
  if (!value.is_null() && !value.is_object()) FailField(name, value, "an object");
  return Arguments(value);
}

std::vector<Arguments> Arguments::Objects(const std::string& name) const {
  const Json& list = Get(name);
  if (!list.is_null() &&
      !(list.is_array() && std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_object))))
    FailField(name, list, "a list of objects");
  return {list.begin(), list.end()};
}

std::vector<std::string> Arguments::Texts(const std::string& name) const {
  const Json& list = Get(name);
  if (list.is_null()) return {};
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string)))
    FailField(name, list, "a list of strings");
  return list.get<std::vector<std::string>>();
}

std::optional<Request> Request::From(const MessageReader::Message& message) {
  Request request;
  Skimmer skimmer(request);
  Json::sax_parse(message.content, &skimmer);
  if (!message.problem.empty()) request.problem = message.problem;
  if (!request.problem.empty()) return request;
  try {
    const Json whole = Json::parse(message.content);
    if (!whole.is_object()) Fail("a message must be a JSON object");
    const Arguments fields(whole);
    if (fields.Text("type") == "response") return std::nullopt;
    if (fields.Text("type") != "request") Fail("'type' must be 'request'");
    if (fields.Integer("seq") < 0) Fail("'seq' can't be negative");
    if (fields.Text("command").empty()) Fail("'command' is empty");
    // Lua has one kind of table, so its clients may send an empty object as a list.
    if (fields.Get("arguments") != Json::array()) request.arguments = fields.Object("arguments").json();
  } catch (const Error& error) {
    request.problem = error.what();
  }
  return request;
}

}  // namespace shaderlog::cli::dap
