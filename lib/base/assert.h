#pragma once

namespace shaderlog {

// Prints the condition and its place to stderr, and aborts.
[[noreturn]] void AssertionFailed(const char* condition, const char* file, int line);

// The build's SHADERLOG_ASSERTS option. It is a variable so that changing the option recompiles only
// lib/base.
extern const bool kChecksAssertions;

}  // namespace shaderlog

// States an invariant: something that only a bug in shaderlog can make false. Bad input gets an Error.
// Test builds check it. Other builds compile the condition but never run it, so it must have no side effect.
#define SHADERLOG_ASSERT(...)                       \
  (!::shaderlog::kChecksAssertions || (__VA_ARGS__) \
       ? void()                                     \
       : ::shaderlog::AssertionFailed(#__VA_ARGS__, __FILE__, __LINE__))
