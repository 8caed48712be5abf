#include "Python.h"
#include "opcode_ids.h"
#include "pycore_code.h"
#include "pycore_frame.h"
#include "pycore_pystate.h"

#include "frames.h"

bool is_test_running;

/* Returns what follows prefix in text, or NULL. text may be NULL. */
static const char *skip_prefix(const char *text, const char *prefix)
{
    while (text && *prefix)
        text = *text == *prefix++ ? text + 1 : NULL;
    return text;
}

static const char *get_ascii(PyObject *text)
{
    return text && PyUnicode_Check(text) && PyUnicode_IS_ASCII(text) ? PyUnicode_DATA(text) : NULL;
}

bool is_internal_code(PyCodeObject *code)
{
    const char *file = get_ascii(code->co_filename);
    return skip_prefix(file, "/chef/lib/chef/") || skip_prefix(file, "<frozen importlib._bootstrap");
}

/* __name__ is the first key of a module's globals. A look-up could run code, or meet a table that is being resized. */
static const char *get_module_name(_PyInterpreterFrame *frame)
{
    PyObject *key, *name;
    Py_ssize_t position = 0;
    return PyDict_Next(frame->f_globals, &position, &key, &name) && key == &_Py_ID(__name__) ? get_ascii(name) : NULL;
}

static bool is_framework(const char *module_name)
{
    for (const char *const *package = STRING_LIST("pytest", "_pytest", "pluggy", "hypothesis"); *package; package++) {
        const char *rest = skip_prefix(module_name, *package);
        if (rest && (!*rest || *rest == '.'))
            return true;
    }
    return false;
}

static enum origin compute_origin(_PyInterpreterFrame *frame)
{
    PyCodeObject *code = _PyFrame_GetCode(frame);
    const char *file = get_ascii(code->co_filename);
    if (is_internal_code(code))
        return ORIGIN_INTERNAL;
    if (skip_prefix(file, "/chef/lib/site-packages/"))
        return ORIGIN_FRAMEWORK;
    if (skip_prefix(file, "/chef/lib/") || skip_prefix(file, "<frozen ") ||
        skip_prefix(get_ascii(code->co_qualname), "__create_fn__."))
        return ORIGIN_STANDARD;
    return is_framework(get_module_name(frame)) ? ORIGIN_FRAMEWORK : ORIGIN_USER;
}

enum origin get_frame_origin(_PyInterpreterFrame *frame)
{
    PyCodeObject *code = _PyFrame_GetCode(frame);
    if (!code->_co_chef_origin)
        code->_co_chef_origin = compute_origin(frame);
    return code->_co_chef_origin;
}

/* A system call runs with no current thread, as it has released the interpreter's lock. */
_PyInterpreterFrame *get_current_frame(void)
{
    PyThreadState *thread = running_thread_count ? PyGILState_GetThisThreadState() : _PyRuntime.main_tstate;
    return thread ? _PyThreadState_GetFrame(thread) : NULL;
}

_PyInterpreterFrame *get_outer_frame(_PyInterpreterFrame *frame)
{
    return _PyFrame_GetFirstComplete(frame->previous);
}

enum origin get_current_origin(void)
{
    _PyInterpreterFrame *frame = get_current_frame();
    return frame ? get_frame_origin(frame) : ORIGIN_USER;
}

static bool is_listed_file(const char *file, const char *const *files)
{
    const char *path = skip_prefix(file, "/chef/lib/"), *frozen_name = skip_prefix(file, "<frozen ");
    for (; *files; files++) {
        size_t stem_length = strlen(*files) - strlen(".py");
        if (path ? !strcmp(path, *files) : frozen_name && !strncmp(frozen_name, *files, stem_length) &&
                                               frozen_name[stem_length] == '>')
            return true;
    }
    return false;
}

/* The cache goes by address. It keeps each file's name alive, and a list is static. */
bool is_in_standard_file(_PyInterpreterFrame *frame, const char *const *files)
{
    static struct cached { PyObject *file; const char *const *files; bool is_listed; } cache[61];
    if (!frame || get_frame_origin(frame) != ORIGIN_STANDARD)
        return false;
    PyObject *file = _PyFrame_GetCode(frame)->co_filename;
    struct cached *entry = &cache[((uintptr_t)file ^ (uintptr_t)files) % Py_ARRAY_LENGTH(cache)];
    if (entry->file != file || entry->files != files)
        *entry = (struct cached){Py_NewRef(file), files, is_listed_file(get_ascii(file), files)};
    return entry->is_listed;
}

_PyInterpreterFrame *find_caller(const char *const *skipped_files)
{
    _PyInterpreterFrame *frame = get_current_frame();
    while (is_in_standard_file(frame, skipped_files))
        frame = get_outer_frame(frame);
    return frame;
}

_PyInterpreterFrame *find_importer(void)
{
    const char *const *files = STRING_LIST("importlib/__init__.py", "importlib.util.py", "pkgutil.py");
    _PyInterpreterFrame *frame = get_current_frame();
    while (frame && (get_frame_origin(frame) == ORIGIN_INTERNAL || is_in_standard_file(frame, files)))
        frame = get_outer_frame(frame);
    return frame;
}

bool is_importing_standard_module(void)
{
    _PyInterpreterFrame *frame = get_current_frame();
    for (; frame && get_frame_origin(frame) >= ORIGIN_STANDARD; frame = get_outer_frame(frame)) {
        PyCodeObject *code = _PyFrame_GetCode(frame);
        if (get_frame_origin(frame) == ORIGIN_STANDARD && !(code->co_flags & CO_OPTIMIZED) &&
            PyUnicode_EqualToUTF8(code->co_name, "<module>"))
            return true;
    }
    return false;
}

bool is_framework_working(void)
{
    if (is_test_running)
        return false;
    _PyInterpreterFrame *frame = get_current_frame();
    while (frame && get_frame_origin(frame) >= ORIGIN_STANDARD)
        frame = get_outer_frame(frame);
    /* The user's code names the module that this one imports. */
    return frame && get_frame_origin(frame) == ORIGIN_FRAMEWORK &&
           !PyUnicode_EqualToUTF8(_PyFrame_GetCode(frame)->co_name, "importorskip");
}

int get_opcode_after_call(_PyInterpreterFrame *frame, int *argument)
{
    PyCodeObject *code = _PyFrame_GetCode(frame);
    int index = _PyInterpreterFrame_LASTI(frame);
    if (_Py_GetBaseOpcode(code, index) != CALL)
        return 0;
    index += 1 + INLINE_CACHE_ENTRIES_CALL;
    *argument = _PyCode_CODE(code)[index].op.arg;
    return _Py_GetBaseOpcode(code, index);
}

/* A call with keywords follows the load of their names. */
PyObject *get_call_keywords(_PyInterpreterFrame *frame)
{
    PyCodeObject *code = frame ? _PyFrame_GetCode(frame) : NULL;
    int index = frame ? _PyInterpreterFrame_LASTI(frame) : 0;
    if (index < 2 || _Py_GetBaseOpcode(code, index) != CALL_KW || _Py_GetBaseOpcode(code, index - 1) != LOAD_CONST)
        return NULL;
    _Py_CODEUNIT *load = _PyCode_CODE(code) + index - 1;
    int constant = load->op.arg | (load[-1].op.code == EXTENDED_ARG ? load[-1].op.arg << 8 : 0);
    PyObject *keywords =
        constant < PyTuple_GET_SIZE(code->co_consts) ? PyTuple_GET_ITEM(code->co_consts, constant) : NULL;
    return keywords && PyTuple_CheckExact(keywords) ? keywords : NULL;
}
