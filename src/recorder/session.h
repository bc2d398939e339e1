/* Gives a process its record and its reporter. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "record/control.h"

/* Set under the slow-path lock before recording starts, and constant until a fork. */
extern struct session {
    pid_t pid;
    bool in_run;                  /* `gpuleak run` gives the verdict */
    struct control *control;      /* NULL if there is nobody to talk to */
    char failure[PATH_MAX + 128]; /* why there is no record */
} session;

/* False if nothing can be recorded. Ends the process if an option is bad. Needs the lock. */
bool session_open(void);
