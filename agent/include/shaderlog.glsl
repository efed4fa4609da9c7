// Levels and asserts for shaderlog. They are plain debugPrintfEXT calls, so any printf tool can show them.
//
//   #extension GL_GOOGLE_include_directive : require
//   #include "shaderlog.glsl"
//
//   LOG_WARN("weight=%f in cell %u", weight, cell);
//   ASSERT(index < count);
//   ASSERT_MSG(index < count)("index=%u count=%u", index, count);
//
// A failed assert logs an error, and the shader carries on. `shaderlog run --fail-on error` then fails.
//
// Not every compiler can join strings. So a level comes from a call of its own that ends in " >>", and shaderlog
// joins that to the next call when it rewrites the shader. Other tools show the two one after the other.
#ifndef SHADERLOG_GLSL
#define SHADERLOG_GLSL

#extension GL_EXT_debug_printf : require

#define LOG_TRACE debugPrintfEXT("trace: >>"), debugPrintfEXT
#define LOG_DEBUG debugPrintfEXT("debug: >>"), debugPrintfEXT
#define LOG_INFO debugPrintfEXT("info: >>"), debugPrintfEXT
#define LOG_WARN debugPrintfEXT("warn: >>"), debugPrintfEXT
#define LOG_ERROR debugPrintfEXT("error: >>"), debugPrintfEXT
#define LOG_FATAL debugPrintfEXT("fatal: >>"), debugPrintfEXT

#define ASSERT(condition) if (condition) {} else debugPrintfEXT("error: assertion failed")
#define ASSERT_MSG(condition) if (condition) {} else debugPrintfEXT("error: assertion failed: >>"), debugPrintfEXT

#endif
