/*
 * Fills a struct code_cache while walks read it. When the arena is full, the oldest lines go: those
 * that are still hot come back at the price of one walk a page.
 */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"
#include "code_cache.h"

struct code_writer;

/*
 * `cache` must be all zeros, and outlive the writer. Only the first `arena_bytes` of its arena are
 * used: a multiple of CODE_WRITER_MIN_ARENA_BYTES, up to CODE_ARENA_BYTES.
 */
#define CODE_WRITER_MIN_ARENA_BYTES (256 << 10)
struct code_writer *code_writer_create(struct code_cache *cache, uint32_t arena_bytes);
void code_writer_destroy(struct code_writer *writer);
DEFINE_AUTO_DESTROY(code_writer)

/* Decodes those lines of the page that are missing, or that lack an instruction. */
void code_writer_add_page(struct code_writer *writer, const struct code_request *request);
