#include "lib/spirv/probes/first_finding.h"

namespace shaderlog::spirv {

uint32_t FirstFinding::AddSite(Instruction instruction, SourceLine source, std::string text) {
  places_.push_back({instruction, std::move(source), std::move(text)});
  return static_cast<uint32_t>(places_.size());
}

void FirstFinding::Keep(Builder& code, Id site, Id word) {
  if (kept_site_ == 0) {
    kept_site_ = editor_.AddPrivate(editor_.Uint());
    kept_word_ = editor_.AddPrivate(editor_.Uint());
  }
  const Id is_first = code.IsZero(code.Uint(spv::OpLoad, {kept_site_}));
  for (const auto& [variable, value] : {std::pair(kept_site_, site), std::pair(kept_word_, word)}) {
    const Id kept = code.Uint(spv::OpLoad, {variable});
    code.Statement(spv::OpStore, {variable, code.Uint(spv::OpSelect, {is_first, value, kept})});
  }
}

void FirstFinding::NoteAtExit() {
  if (kept_site_ == 0) return;
  FunctionBuilder code(editor_, {});
  const Id site = code.Uint(spv::OpLoad, {kept_site_});
  const Id word = code.Uint(spv::OpLoad, {kept_word_});
  for (uint32_t i = 0; i < places_.size(); ++i) {
    const Id is_found = code.Bool(spv::OpIEqual, {site, code.Constant(i + 1)});
    findings_.Note(code, is_found, places_[i].instruction, places_[i].source,
                   Message(code, names_).Text(places_[i].text).Word(word, kind_));
  }
  editor_.RunAtExit(code.Finish());
}

}  // namespace shaderlog::spirv
