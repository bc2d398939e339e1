/* Writes large JSON documents piece by piece. Each function takes over the value's reference. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The text lives on the heap of heap.h. */
char *json_stream_text(json_t *value);

void json_stream_value(json_t *value, FILE *out);

/* An object without its closing brace, so that long members can follow. */
void json_stream_open(json_t *object, FILE *out);

json_t *json_strings(const char *const *texts, size_t count);
