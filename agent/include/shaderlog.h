/* libshaderlog: turns a debug buffer that the program has mapped or copied into shaderlog records, whichever
 * API wrote it. Link with -lshaderlog. docs/buffers.md describes the layouts.
 *
 *   shaderlog_agent* agent;
 *   shaderlog_open("my GPU", &agent);
 *   shaderlog_read(agent, &(shaderlog_buffer){sizeof(shaderlog_buffer), "append:x=%f", data, size});
 *   shaderlog_close(agent);
 *
 * Any thread may make any call, and none keeps a pointer that it was given. With no daemon the calls succeed,
 * and one line on stderr says that nothing is stored.
 *
 * The ABI is stable: later versions only add functions, constants, and fields at the end of the struct. */
#ifndef SHADERLOG_H
#define SHADERLOG_H

/* NOLINTBEGIN: C has its own conventions. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHADERLOG_API __attribute__((visibility("default")))

typedef int32_t shaderlog_status;
enum {
  SHADERLOG_OK = 0,
  SHADERLOG_BAD_ARGUMENT = 1,
  SHADERLOG_BAD_LAYOUT = 2,
  SHADERLOG_BAD_BUFFER = 3, /* It is too short, or its count makes no sense. The run gets a notice too. */
  SHADERLOG_FAILED = 4      /* The system refused something, or this is a forked child. */
};

typedef int32_t shaderlog_level;
enum { SHADERLOG_TRACE, SHADERLOG_DEBUG, SHADERLOG_INFO, SHADERLOG_WARN, SHADERLOG_ERROR, SHADERLOG_FATAL };

/* For shaderlog_buffer.flags. */
enum {
  /* The count was reset since this buffer was last read. Without the flag, a reset goes unnoticed if the
   * buffer then starts with exactly what it held before. */
  SHADERLOG_WAS_RESET = 1,
  /* The dispatch is that of the agent's last read, and not a new one. */
  SHADERLOG_SAME_DISPATCH = 2
};

/* What a buffer holds after one dispatch. All the fields after `size` may be zero. */
typedef struct shaderlog_buffer {
  size_t struct_size; /* sizeof(shaderlog_buffer) */
  const char* layout; /* "append:FORMAT", "text", "text:N" or "slots:FORMAT" */
  const void* data;
  size_t size; /* In bytes. */
  /* The dispatch's shape, from which workgroup and local ids follow. A zero y or z counts as 1. */
  uint32_t groups[3];
  uint32_t group_size[3];
  /* Shown with its records. Reads with the same name and layout are of one buffer, and report what is new. */
  const char* name;
  const uint32_t* cursor; /* A count that is kept elsewhere. The entries then start at `data`. */
  uint64_t flags;
} shaderlog_buffer;

typedef struct shaderlog_agent shaderlog_agent;

/* Starts a run. `device` is what `shaderlog runs` shows for it, and may be null. The options are those of the
 * SHADERLOG_* variables, which `shaderlog run` sets. */
SHADERLOG_API shaderlog_status shaderlog_open(const char* device, shaderlog_agent** agent);

/* Counts a dispatch, and sends the buffer's records. They then survive a crash of the program. */
SHADERLOG_API shaderlog_status shaderlog_read(shaderlog_agent* agent, const shaderlog_buffer* buffer);

/* Adds a record from the host, in order with the reads. */
SHADERLOG_API shaderlog_status shaderlog_message(shaderlog_agent* agent, shaderlog_level level,
                                                 const char* text);

SHADERLOG_API shaderlog_status shaderlog_end_frame(shaderlog_agent* agent);

/* Ends the run, and returns when the daemon has it all. No other call may be using the agent, which may be
 * null. The run of an agent that is never closed ends when the program exits. */
SHADERLOG_API void shaderlog_close(shaderlog_agent* agent);

/* What went wrong in this thread's last call that failed. Valid until its next one does. */
SHADERLOG_API const char* shaderlog_last_error(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
