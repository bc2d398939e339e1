/* Runs the gpuleak program on behalf of this process, unnoticed by it. */
#pragma once

/* Finds the program and keeps the environment for it. Needs the slow-path lock. */
void launch_prepare(char **environment);

/* Runs `gpuleak watch MODE ARGUMENT [DETAIL]` and waits. Returns its exit status, or says on
 * standard error why it did not run and returns -1. The process gets no SIGCHLD and no child that
 * wait() sees. Safe in a signal handler. */
int launch_watch(const char *mode, const char *argument, const char *detail);

/* The same, with another descriptor for its standard error. */
int launch_watch_into(int error_stream, const char *mode, const char *argument, const char *detail);
