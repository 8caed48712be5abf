/* What stock CPython has on Linux, from the tables that `go generate` writes. Include it after Python.h. */
#ifndef CHEF_NAMES_H
#define CHEF_NAMES_H

#include <stdbool.h>

/* The recipe defines these. The names are sorted. */

/* A name that the image lacks, and a bit for each minor version that has it. A key that starts with "!" is of a surplus
   name: one that the image has, and these versions lack. */
extern const struct missing_name { const char *key; uint32_t versions; } missing_names[];
extern const size_t missing_name_count;
extern const int oldest_listed_version, newest_listed_version;
/* The versions that have a missing member of any class, by the length of its name and its middle character. */
enum { FILTER_SIZE = 32 };
extern const uint32_t member_filter[FILTER_SIZE][FILTER_SIZE];

/* The integers of the built-in modules that describe the system. Each list ends with an entry of zeros. */
struct linux_constant { const char *name; int64_t value; };
extern const struct linux_module { const char *name; const struct linux_constant *constants; } linux_modules[];

/* constants.c */

/* Gives a new module the constants that it has on Linux. Returns -1 with an exception on failure. */
int add_linux_constants(PyObject *module);

/* names.c */

/* The minor version of the project's interpreter. */
extern int project_version;
/* The last part of each name that is surplus in that version, or NULL if it is the image's. */
extern PyObject *surplus_names;
/* Sets both. Returns -1 with an exception on failure. */
int set_project_version(int minor);
/* Makes a stand-in from a name and a limit. */
extern PyObject *create_stand_in;

/* Returns the limit of a key in missing_names, or NULL if the project's interpreter lacks that name too. */
const char *find_missing_name(const char *key, const char *description);
/* Reports whether any version has the name of this key, and the image lacks it. */
bool is_listed_name(const char *key);
/* Follows a failed look-up of an attribute. If the project's interpreter has it, the look-up is unmodeled: in a
   simulation this clears any exception and returns a stand-in. It returns NULL otherwise. */
PyObject *resolve_missing_attribute(PyObject *object, PyObject *name);
/* Precedes a listing of a module's names, which is unmodeled if it lacks any. A simulation adds stand-ins for those.
   Returns -1 with an exception on failure. */
int complete_module(PyObject *module);
/* Precedes dir(object), which is unmodeled if its class lacks a member. */
void check_class_listing(PyObject *object);
/* The four functions below need surplus_names. A use of a surplus name by the code under test is unmodeled, and fails in
   a simulation. */
bool is_surplus_attribute(PyObject *object, PyObject *name);
/* Precedes a look-up, and returns whether it is to fail. */
bool hide_surplus_attribute(PyObject *object, PyObject *name);
PyObject *raise_hidden_attribute(PyObject *name);
/* Precedes an import, and returns -1 with an exception if it is to fail. */
int hide_surplus_module(PyObject *name);
/* Reports a probe for something that the image lacks, and returns whether to simulate it. */
bool should_simulate_probe(const char *limit);
/* Returns the limit of a new exception if it is about a built-in, a keyword or an operator of the project's version, or
   else NULL. */
const char *find_version_limit(PyObject *error);

/* version.c */

/* Returns a sys.__getattr__ that serves the names in values, as _chef.create_version_getter describes them. */
PyObject *create_version_getter(PyObject *values);

#endif
