#pragma once

// Compiles a function twice, and picks the one with wider vectors where the processor has them.
// The choice is made as the program loads, which is too early for a sanitizer's runtime.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define SHADERLOG_VECTORIZED [[gnu::target_clones("avx2", "default")]]
#else
#define SHADERLOG_VECTORIZED
#endif
