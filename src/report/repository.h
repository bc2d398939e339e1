/* Source files as code-scanning services name them. */
#pragma once

/* The nearest folder at or above the present one that has a .git, or else the present one; as a
 * URI that ends in a slash. */
const char *repository_root_uri(void);

/* A URI relative to that, or NULL for a file that lies outside it. */
const char *repository_relative_uri(const char *file);

/* A file: URI, or a relative one for a relative path. */
const char *repository_plain_uri(const char *file);
