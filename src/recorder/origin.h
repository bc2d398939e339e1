/*
 * How the process was started. A program may change its folder, environment and standard error
 * before its first GPU call, and the report must still go where the user asked.
 * All but origin_note need the slow-path lock.
 */
#pragma once

/* Remembers the present state, the first time that it is called. */
void origin_note(void);

/* "" if it is unknown. */
const char *origin_directory(void);

/* A GPULEAK_ variable or TMPDIR, trimmed, or "". The result lies in buffer, of PATH_MAX bytes. */
const char *origin_variable(const char *name, char *buffer);

/* The present environment without preloads, plus those of these variables that were dropped from
 * it. A copy in the arena, or NULL. */
char **origin_environment(void);

/* A descriptor for the user's standard error, or -1. It stays the program's. Safe in a signal
 * handler, without the lock. */
int origin_error_stream(void);
