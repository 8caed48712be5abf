/* Searches and comparisons that give a symbolic result where CPython's own would branch on each character. */
#include "Python.h"

#include "chef_python.h"

enum { COUNT, FORWARDS, BACKWARDS };
/* Past this, a position is too large an expression, and a search branches. */
enum { MAX_FUSED = 64 };

int chef_matches(int width, const void *text, Py_ssize_t at, const void *needle, Py_ssize_t length)
{
    int equal = 1;
    for (Py_ssize_t i = 0; i < length; i++) {
        int same = chef_opaque(PyUnicode_READ(width, text, at + i) == PyUnicode_READ(width, needle, i));
        if (chef_is_symbolic_value(same))
            equal = chef_opaque(equal & same);
        else if (!same)
            return 0;
    }
    return equal;
}

Py_ssize_t chef_search(int width, const void *text, Py_ssize_t length, const void *needle, Py_ssize_t needle_length,
                       Py_ssize_t max_count, int mode)
{
    needle_length = chef_concretize(needle_length);
    Py_ssize_t last = length - needle_length, found = -1, count = 0;
    /* A search that stops early need not learn the length. */
    if (mode == FORWARDS && (chef_is_symbolic_value(last) || last > MAX_FUSED)) {
        for (Py_ssize_t at = 0; chef_opaque(at <= last); at++)
            if (chef_matches(width, text, at, needle, needle_length))
                return at;
        return -1;
    }
    last = (Py_ssize_t)chef_concretize((size_t)last);
    if (mode == COUNT && needle_length == 1 && max_count > last) {
        for (Py_ssize_t at = 0; at <= last; at++)
            count += chef_matches(width, text, at, needle, 1);
        return count;
    }
    if (mode == COUNT) {
        for (Py_ssize_t at = 0; at <= last && count < max_count; at++)
            if (chef_concretize(chef_matches(width, text, at, needle, needle_length)))
                count++, at += needle_length - 1;
        return count;
    }
    for (; last > MAX_FUSED; last--)
        if (chef_matches(width, text, last, needle, needle_length))
            return last;
    /* The match that counts is the one seen last. */
    for (Py_ssize_t i = 0; i <= last; i++) {
        Py_ssize_t at = mode == FORWARDS ? last - i : i;
        found = chef_opaque(chef_matches(width, text, at, needle, needle_length)) ? at : found;
        found = chef_opaque(found);
    }
    return found;
}

Py_UCS4 chef_widest(int width, const void *text, Py_ssize_t length)
{
    static const Py_UCS4 limits[] = {0x7f, 0xff, 0xffff};
    for (int class = 0; class < width && class < 3; class++) {
        int fits = 1;
        for (Py_ssize_t i = 0; i < length; i++)
            fits = chef_opaque(fits & (PyUnicode_READ(width, text, i) <= limits[class]));
        if (fits)
            return limits[class];
    }
    return width == 1 ? 0xff : width == 2 ? 0xffff : 0x10ffff;
}

/* Defers the inputs in which a text has a character that is not plain, as each kind of those forks anew. */
void chef_prefer_plain(int width, const void *text, Py_ssize_t length, int (*is_plain)(Py_UCS4))
{
    int plain = 1;
    for (Py_ssize_t i = 0; i < length; i++) {
        Py_UCS4 c = PyUnicode_READ(width, text, i);
        if (chef_is_symbolic_value(c))
            plain = chef_opaque(plain & is_plain(c));
    }
    chef_prefer(plain);
}

int chef_is_unescaped(Py_UCS4 c)
{
    return chef_opaque(c - ' ' < 0x7f - ' ') & chef_opaque(c != '\'') & chef_opaque(c != '"') & chef_opaque(c != '\\');
}

int chef_is_not_padding(Py_UCS4 c)
{
    return chef_opaque(c > ' ') & chef_opaque(c != '_') & chef_opaque(c != '+');
}

int chef_compared_text(PyObject *text, PyObject *constant)
{
    return PyUnicode_IS_COMPACT_ASCII(text) && PyUnicode_IS_COMPACT_ASCII(constant) &&
           chef_compared(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), PyUnicode_DATA(constant),
                         PyUnicode_GET_LENGTH(constant));
}
