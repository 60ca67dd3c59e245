/* Memory that is handed out piece by piece and freed at once. */
#pragma once

#include <glib.h>

typedef struct arena arena;

arena *arena_new(void);
void arena_free(arena *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(arena, arena_free)

/* Zeroed, aligned to 16 bytes, never NULL. */
void *arena_alloc(arena *memory, size_t size) __attribute__((returns_nonnull));
#define arena_array(memory, type, count) ((type *)arena_alloc(memory, sizeof(type) * (count)))
