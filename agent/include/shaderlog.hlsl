// Levels and asserts for shaderlog. They are plain printf calls, so any printf tool can show them.
//
//   #include "shaderlog.hlsl"
//
//   LOG_WARN("weight=%f in cell %u", weight, cell);
//   ASSERT(index < count);
//   ASSERT_MSG(index < count)("index=%u count=%u", index, count);
//
// A failed assert logs an error, and the shader carries on. `shaderlog run --fail-on error` then fails.
//
// Not every compiler can join strings. So a level comes from a call of its own that ends in " >>", and shaderlog
// joins that to the next call when it rewrites the shader. Other tools show the two one after the other.
#ifndef SHADERLOG_HLSL
#define SHADERLOG_HLSL

#define LOG_TRACE printf("trace: >>"), printf
#define LOG_DEBUG printf("debug: >>"), printf
#define LOG_INFO printf("info: >>"), printf
#define LOG_WARN printf("warn: >>"), printf
#define LOG_ERROR printf("error: >>"), printf
#define LOG_FATAL printf("fatal: >>"), printf

#define ASSERT(condition) if (condition) {} else printf("error: assertion failed")
#define ASSERT_MSG(condition) if (condition) {} else printf("error: assertion failed: >>"), printf

#endif
