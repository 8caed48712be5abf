/* Whose code a frame runs. Include it after Python.h. */
#ifndef CHEF_FRAMES_H
#define CHEF_FRAMES_H

#include <stdbool.h>

struct _PyInterpreterFrame;

enum origin {
    /* The code under test. */
    ORIGIN_USER = 1,
    /* pytest and its relatives. */
    ORIGIN_FRAMEWORK,
    /* The standard library, and the methods that it generates for a dataclass. */
    ORIGIN_STANDARD,
    /* The chef package and the import system. A stack leaves these out. */
    ORIGIN_INTERNAL,
};

/* Set while a test's arguments are drawn and while it runs. */
extern bool is_test_running;

/* Reports whether code is of ORIGIN_INTERNAL. */
bool is_internal_code(PyCodeObject *code);
/* It only reads, so it is safe in a stopped interpreter. */
enum origin get_frame_origin(struct _PyInterpreterFrame *frame);
/* Returns the innermost Python frame, or NULL. */
struct _PyInterpreterFrame *get_current_frame(void);
/* Returns the frame that called this one, or NULL. */
struct _PyInterpreterFrame *get_outer_frame(struct _PyInterpreterFrame *frame);
/* Returns the origin of the innermost frame, or ORIGIN_USER if there is none. */
enum origin get_current_origin(void);
/* Reports whether frame, which may be NULL, runs one of a static list of standard files, such as "os.py". */
bool is_in_standard_file(struct _PyInterpreterFrame *frame, const char *const *files);
/* Returns the innermost frame that runs none of these files, or NULL. */
struct _PyInterpreterFrame *find_caller(const char *const *skipped_files);
/* Returns the innermost frame outside the import system, or NULL. */
struct _PyInterpreterFrame *find_importer(void);
/* Reports whether a standard module is being imported, and has called none of the user's code. */
bool is_importing_standard_module(void);
/* Reports whether a test framework is collecting, setting up or tearing down, and has called none of the user's code. */
bool is_framework_working(void);
/* Returns the opcode after the call that frame is making and stores its argument, or returns 0. */
int get_opcode_after_call(struct _PyInterpreterFrame *frame, int *argument);
/* Returns a borrowed tuple of the keywords that are written in the call that frame is making, or NULL. */
PyObject *get_call_keywords(struct _PyInterpreterFrame *frame);

/* A static list of strings that ends with NULL. */
#define STRING_LIST(...) ({ static const char *const list[] = {__VA_ARGS__, NULL}; list; })

#endif
