/*
 * Pools whose blocks are Python objects: CuPy's, pyopencl's and PyCUDA's. Their types are given
 * wrappers when their module is imported. A block is known by the address of its object.
 */
#pragma once

/* A function to run in place of entry, which initialises the module at path; or NULL. */
void *objects_bind_import(const char *path, void *entry);
