/* Unmodeled operations and limits, as docs/engines.md defines them. Include it after Python.h. */
#ifndef CHEF_UNMODELED_H
#define CHEF_UNMODELED_H

#include <stdbool.h>

/* The name of the type whose instances replace a missing module or function in a simulation. */
#define STAND_IN_TYPE_NAME "ChefStandIn"
/* Set once there is such an instance. */
extern bool has_stand_ins;

/* Records that the run cannot continue as it would on the user's machine. */
void report_limit(const char *name);
/* Reports an unmodeled operation, and returns whether to simulate it. What a standard module does as it is imported is
   neither reported nor simulated, and nor is the own work of a test framework. */
bool should_simulate(const char *name);
/* As should_simulate, for an operation that raises an exception otherwise. name becomes that exception's limit. */
bool simulate_or_raise(const char *name);
/* As simulate_or_raise, for an operation that has no simulation. */
void raise_unsimulated(const char *name);
/* Likewise for a system call. Returns -1 with ENOSYS. */
int fail_unsimulated(const char *name);
/* Makes name the limit of the next new exception. name must outlive the run. */
void set_next_error_limit(const char *name);
/* Returns a string that is never freed. */
const char *format_name(const char *format, ...);

/* Called when an exception reaches a Python frame, or ends the test. It decides the exception's limit. */
void note_raised(PyObject *error);
/* Forgets what an earlier run left pending. */
void reset_unmodeled(void);

/* The draws of a simulation. Each returns zero or an empty text first. */
enum { SIMULATED_TEXT_BYTES = 32 };
/* Fills buffer, of SIMULATED_TEXT_BYTES, with ASCII characters other than NUL, and returns their number. */
size_t draw_simulated_text(char *buffer);
/* Returns value, or in a simulation any number from 0 to maximum. */
int64_t simulate_number(const char *name, int64_t value, int64_t maximum);

/* Returns ASCII text that can be read without forking, or NULL. The concrete run that confirms a failure reads all. */
const char *get_concrete_text(PyObject *text);
/* Returns the only argument of an exception as get_concrete_text does, or else an empty string. */
const char *get_error_message(PyObject *error);

#endif
