/* File names and folders, for both programs. Buffers hold PATH_MAX bytes. */
#pragma once

#include <stdbool.h>

/* Joins name to folder unless it is absolute. False, with errno set, if that is too long. */
bool path_join(char *joined, const char *folder, const char *name);

/* The part after the last slash. */
const char *path_base(const char *path);

/* Makes the folder for records: the one asked for, with its parents, or else a new private one
 * under temporary, which may be NULL. Relative names count from base. Returns 0 or a negative
 * errno, and sets folder either way. */
int path_make_record_folder(char *folder, const char *base, const char *asked,
                            const char *temporary);

/* Strips the white space around a value in place, such as the CR from a file saved on Windows. */
char *path_trim(char *value);
