/* Lines of the user's source files, for the report. */
#pragma once

/* The line without its indentation and cut to a readable length, or NULL. Each file is read once.
 */
const char *source_line(const char *path, int line);
