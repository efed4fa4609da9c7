#include "lib/record/origin.h"

#include "lib/record/limits.h"

namespace shaderlog {
namespace {

// These flags say which of an origin's numbers follow.
constexpr uint32_t kHasDispatch = 1, kHasSubmit = 2, kHasFrame = 4;
// This value stands alone. The origin equals the previous one, except that it has the next dispatch number.
constexpr uint32_t kIsNextDispatch = 8;

void WriteContext(ByteWriter& out, const Context& context) {
  out.String(context.pipeline);
  out.Varint(context.shaders.size());
  for (const ShaderId shader : context.shaders) out.Varint(static_cast<uint32_t>(shader));
  out.Varint(context.labels.size());
  for (const std::string& label : context.labels) out.String(label);
}

Context ReadContext(ByteReader& in) {
  const auto read_name = [&] { return std::string(in.Raw(in.AtMost(kMaxLabelBytes, "a name's length"))); };
  Context context{read_name()};
  context.shaders.resize(in.AtMost(kMaxCommandShaders, "a command's number of shaders"));
  for (ShaderId& shader : context.shaders) shader = ShaderId{in.AtMost(kMaxShaders, "a shader id")};
  context.labels.resize(in.AtMost(kMaxLabelDepth, "a command's number of labels"));
  for (std::string& label : context.labels) label = read_name();
  return context;
}

}  // namespace

size_t Context::EncodedSize() const {
  size_t size = 8 + pipeline.size() + 3 * shaders.size();
  for (const std::string& label : labels) size += 2 + label.size();
  return size;
}

const std::shared_ptr<const Context>& EmptyContext() {
  // Never destroyed: the agent's threads may outlive static destructors.
  static const auto* empty = new std::shared_ptr<const Context>(std::make_shared<Context>());
  return *empty;
}

bool Origin::operator==(const Origin& other) const {
  return dispatch == other.dispatch && submit == other.submit && frame == other.frame && time == other.time &&
         (context == other.context || *context == *other.context);
}

void OriginWriter::Write(const Origin& origin) {
  const bool has_same_context = origin.context.get() == context_;
  context_ = origin.context.get();
  if (has_same_context && origin.time == time_ && origin.dispatch == dispatch_ + 1 &&
      origin.submit == submit_ && origin.frame == frame_) {
    ++dispatch_;
    return out_.Varint(kIsNextDispatch);
  }
  out_.Varint((origin.dispatch ? kHasDispatch : 0) | (origin.submit ? kHasSubmit : 0) |
              (origin.frame ? kHasFrame : 0));
  if (origin.dispatch) out_.Step(*origin.dispatch, dispatch_);
  if (origin.submit) out_.Step(*origin.submit, submit_);
  if (origin.frame) out_.Step(*origin.frame, frame_);
  out_.Step(origin.time, time_);
  const auto [entry, is_new] =
      context_numbers_.try_emplace(origin.context.get(), static_cast<uint32_t>(context_numbers_.size()));
  out_.Varint(entry->second);
  if (is_new) WriteContext(out_, *origin.context);
}

Origin OriginReader::Read() {
  const uint32_t present = in_.AtMost(kIsNextDispatch, "an origin's flags");
  if (present == kIsNextDispatch) {
    if (contexts_.empty()) Fail("the first origin claims to follow another");
    ++dispatch_;
    return {dispatch_, submit_, frame_, time_, contexts_[context_]};
  }
  const auto read_if = [&](uint32_t flag, uint64_t& previous) {
    return (present & flag) != 0 ? std::optional(in_.Step(previous)) : std::nullopt;
  };
  const auto read_context = [&] {
    context_ = in_.AtMost(contexts_.size(), "a context's number");
    if (context_ == contexts_.size()) contexts_.push_back(std::make_shared<Context>(ReadContext(in_)));
    return contexts_[context_];
  };
  // A braced list is evaluated in order.
  return {read_if(kHasDispatch, dispatch_), read_if(kHasSubmit, submit_), read_if(kHasFrame, frame_),
          in_.Step(time_), read_context()};
}

}  // namespace shaderlog
