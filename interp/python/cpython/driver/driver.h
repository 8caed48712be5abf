/* The driver of the cpython engine: the exports of docs/engines.md.
 * What chef_run needs is here in C; loading and reporting are in symapi/python/chef/_engine. */
#ifndef CHEF_DRIVER_H
#define CHEF_DRIVER_H

#include "Python.h"

#include <stdbool.h>

#include "chef_python.h"
#include "frames.h"

/* plan.c: how to draw one value. symapi/python/_chef.pyi describes each kind. */

typedef struct Plan Plan;
struct Plan {
    /* Returns a new reference, or NULL with an exception. */
    PyObject *(*draw)(const Plan *);
    Py_ssize_t count;
    Plan *parts;
    /* The bounds of an integer, of a size, or of a float's rank. */
    long long low, high;
    /* References are borrowed from the tuple that the plan was read from. */
    union {
        PyObject *constant;
        const Plan *compiled;
        bool prefer_first;
        bool nan;
        struct { PyObject *nearest, *farthest; } wide;
        struct { PyObject *ranges; Py_UCS4 least, greatest; } text;
        struct { unsigned label; int is_list; } span;
        struct { PyObject *target, *keywords; } call;
    };
};

/* Returns a capsule that holds the plan. */
PyObject *compile_plan(PyObject *tuple);
/* Returns the plan in a capsule, or NULL with an exception. */
const Plan *get_plan(PyObject *capsule);

/* draw.c */

PyObject *draw_constant(const Plan *), *draw_boolean(const Plan *), *draw_integer(const Plan *),
    *draw_wide(const Plan *), *draw_float(const Plan *), *draw_bytes(const Plan *), *draw_text(const Plan *),
    *draw_choice(const Plan *), *draw_list(const Plan *), *draw_span(const Plan *), *draw_tuple(const Plan *),
    *draw_call(const Plan *), *draw_compiled(const Plan *);
/* Draws an integer within inclusive bounds, which may be symbolic. */
int64_t draw_between(int64_t low, int64_t high);
/* Draws a concrete number below count, as a choice among that many plans does. */
Py_ssize_t draw_index(Py_ssize_t count);
/* Reports whether the draws are the one usual way to reach their value. The VM explores only those. */
bool assume_canonical(bool condition);
/* Draws a value for each part. On failure it leaves nothing to release. */
bool draw_parts(const Plan *plan, PyObject **values);
PyObject *call_target(const Plan *call, PyObject **arguments);
void release_all(PyObject **values, Py_ssize_t count);
/* Numbers the floats in order, with 0 for 0.0 and -1 for -0.0. */
int64_t get_float_rank(double value);

/* run.c */

/* The objects that the Python side has passed to _chef.configure. */
extern struct settings {
    PyObject *rejected, *unsupported, *find_limit;
    /* Those of _chef.set_fixture_hooks, or NULL. */
    PyObject *set_up, *tear_down;
    /* The number of frames that count as being below a test. */
    int runner_depth;
} settings;

/* Draws the arguments, calls the test and reports its outcome. *error gets the exception, or NULL. */
enum chef_outcome run_test(const Plan *call, PyObject *allowed, PyObject **error);
/* Reports whether an exception is how pytest or unittest skips a test, or marks it as an expected failure. */
bool is_skip(PyObject *error);
/* Makes this the exception of the running test, whatever it goes on to do. */
void abandon_test(PyObject *error);
/* Sets the tests of chef_run from a list of (capsule, allowed). */
bool install_tests(PyObject *list);

/* limits.c */

/* Returns the limit that an exception is if it ends a test, or NULL. */
const char *find_error_limit(PyObject *error);

/* stack.c */

/* A deeper stack loses frames from its middle, and a longer chain of exceptions its first ones. */
enum { OUTER_FRAMES = 16, INNER_FRAMES = 48, MAX_CAUSES = 8 };

static inline bool is_frame_kept(int index, int depth)
{
    return index < OUTER_FRAMES || index >= depth - INNER_FRAMES;
}

int get_line(PyCodeObject *code, int offset);
uint64_t compute_error_key(PyObject *error);
PyObject *get_error_stack(PyObject *error);
/* Returns the exception that the code raised error for, or NULL. The reference is borrowed. */
PyObject *get_direct_cause(PyObject *error);
/* Returns the first exception in that chain that has a frame in the code under test, or NULL. Likewise borrowed. */
PyObject *find_cause(PyObject *error);

/* helpers.c */

enum helper_kind { NOT_HELPER, ALWAYS_RAISES, RAISES_ON_PARAMETER };
/* Classifies a function that failed at the instruction of this index. callee_kind is that of the next frame inwards. */
enum helper_kind classify_helper(PyCodeObject *code, int index, enum helper_kind callee_kind);

/* where.c */

void reply_where(void);

/* environment.c: a name is a bytes. */

PyObject *should_simulate_variable(PyObject *name);
PyObject *draw_variable_value(void);
PyObject *forget_variable(PyObject *name);
PyObject *list_simulated_variables(void);

/* json.c: one reply is written at a time. */

void write_json_raw(const char *text);
void write_json_number(long number);
void write_json_string(PyObject *text);
/* Writes a dict, list, str, bool or int. */
void write_json_value(PyObject *value);
void send_json(void);

/* module.c */

PyObject *create_module(void);

#endif
