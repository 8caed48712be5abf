/* Names that the project's interpreter has and the image lacks. The table is searched only after a look-up has
   failed. */
#include "Python.h"
#include "pycore_runtime.h"

#include "chef_python.h"
#include "frames.h"
#include "names.h"
#include "unmodeled.h"

int project_version = PY_MINOR_VERSION;
PyObject *create_stand_in;

static int compare_key(const void *key, const void *entry)
{
    return strcmp(key, ((const struct missing_name *)entry)->key);
}

static uint32_t get_versions(const char *key)
{
    const struct missing_name *entry = bsearch(key, missing_names, missing_name_count, sizeof *entry, compare_key);
    return entry ? entry->versions : 0;
}

bool is_listed_name(const char *key)
{
    return get_versions(key);
}

/* A version outside the table counts as the nearest that is in it. */
static bool has_project_version(uint32_t versions)
{
    return versions >> Py_MAX(oldest_listed_version, Py_MIN(project_version, newest_listed_version)) & 1;
}

const char *find_missing_name(const char *key, const char *description)
{
    uint32_t versions = get_versions(key);
    if (!has_project_version(versions))
        return NULL;
    if (versions >> PY_MINOR_VERSION & 1)
        return format_name("%s, which Chef's CPython lacks", description);
    return format_name("%s, which Python 3.%d has and 3.%d lacks", description, project_version, PY_MINOR_VERSION);
}

/* Returns the first entry whose key starts with prefix, or else the one that would follow it. */
static const struct missing_name *find_first_entry(const char *prefix)
{
    size_t low = 0, high = missing_name_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(missing_names[middle].key, prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return missing_names + low;
}

/* Returns the first entry from this one whose key starts with prefix, and that holds for the project, or NULL. */
static const struct missing_name *find_next_entry(const struct missing_name *entry, const char *prefix)
{
    for (; entry->key && !strncmp(entry->key, prefix, strlen(prefix)); entry++)
        if (has_project_version(entry->versions))
            return entry;
    return NULL;
}

static const char *find_member(const char *owner, char separator, const char *name)
{
    char key[160], description[sizeof key];
    if (strlen(owner) + 1 + strlen(name) >= sizeof key)
        return NULL;
    char *separator_address = stpcpy(key, owner);
    *separator_address = separator;
    strcpy(separator_address + 1, name);
    if (!has_project_version(get_versions(key)))
        return NULL;
    snprintf(description, sizeof description, "%s.%s", owner, name);
    return find_missing_name(key, description);
}

static bool is_standard_class(PyTypeObject *type)
{
    if (!PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))
        return true;
    const char *module = get_concrete_text(PyDict_GetItemWithError(type->tp_dict, &_Py_ID(__module__)));
    PyObject *package = module ? PyUnicode_FromStringAndSize(module, strcspn(module, ".")) : NULL;
    PyObject *names = PySys_GetObject("stdlib_module_names");
    bool is_standard = package && names && PyFrozenSet_Check(names) && PySet_Contains(names, package) > 0;
    Py_XDECREF(package);
    return is_standard;
}

/* A class is keyed by its bare name, as its module changes from version to version. */
static const char *find_class_member(PyTypeObject *type, const char *name)
{
    for (Py_ssize_t i = 0; type->tp_mro && i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        PyTypeObject *base = (PyTypeObject *)PyTuple_GET_ITEM(type->tp_mro, i);
        const char *limit = find_member(_PyType_Name(base), ':', name);
        if (limit && is_standard_class(base))
            return limit;
    }
    return NULL;
}

static const char *get_module_name(PyObject *module)
{
    return get_concrete_text(PyDict_GetItemWithError(PyModule_GetDict(module), &_Py_ID(__name__)));
}

static const char *find_attribute(PyObject *object, const char *name)
{
    if (PyModule_Check(object)) {
        const char *module = get_module_name(object);
        return module ? find_member(module, '.', name) : NULL;
    }
    if (!find_member("", ':', name))
        return NULL;
    const char *limit = PyType_Check(object) ? find_class_member((PyTypeObject *)object, name) : NULL;
    return limit ? limit : find_class_member(Py_TYPE(object), name);
}

/* Failed look-ups on instances are frequent, and this rules out nearly all of them. */
static bool may_be_listed(PyObject *object, PyObject *name)
{
    Py_ssize_t length = PyUnicode_GET_LENGTH(name);
    if (PyModule_Check(object) || CHEF_SYMBOLIC(length))
        return PyModule_Check(object);
    Py_UCS4 middle = PyUnicode_READ_CHAR(name, length / 2);
    return !CHEF_SYMBOLIC(middle) && has_project_version(member_filter[length % FILTER_SIZE][middle % FILTER_SIZE]);
}

bool should_simulate_probe(const char *limit)
{
    struct _PyInterpreterFrame *prober = find_importer();
    return (is_test_running || !prober || get_frame_origin(prober) != ORIGIN_STANDARD) && should_simulate(limit);
}

PyObject *resolve_missing_attribute(PyObject *object, PyObject *name)
{
    if (!may_be_listed(object, name) || !create_stand_in || get_current_origin() == ORIGIN_INTERNAL)
        return NULL;
    const char *text = get_concrete_text(name);
    if (!text || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_AttributeError)))
        return NULL;
    PyObject *error = PyErr_GetRaisedException();
    const char *limit = find_attribute(object, text);
    if (!limit || !should_simulate_probe(limit)) {
        if (limit && error)
            ((PyBaseExceptionObject *)error)->chef_limit = limit;
        PyErr_SetRaisedException(error);
        return NULL;
    }
    Py_XDECREF(error);
    return PyObject_CallFunction(create_stand_in, "Os", name, limit);
}

static bool is_listing_observed(void)
{
    return create_stand_in &&
           (get_current_origin() == ORIGIN_USER || is_in_standard_file(get_current_frame(), STRING_LIST("inspect.py")));
}

static int add_stand_in(PyObject *module, const char *name, const char *limit)
{
    PyObject *names = PyModule_GetDict(module), *public_names = PyDict_GetItemWithError(names, &_Py_ID(__all__));
    if (PyDict_GetItemString(names, name))
        return 0;
    PyObject *key = PyUnicode_FromString(name);
    PyObject *stand_in = key ? PyObject_CallFunction(create_stand_in, "Os", key, limit) : NULL;
    int result = stand_in ? PyDict_SetItem(names, key, stand_in) : -1;
    if (result == 0 && *name != '_' && public_names && PyList_Check(public_names))
        result = PyList_Append(public_names, key);
    Py_XDECREF(key);
    Py_XDECREF(stand_in);
    return result;
}

int complete_module(PyObject *module)
{
    char prefix[80];
    const char *module_name = is_listing_observed() ? get_module_name(module) : NULL;
    if (!module_name || (size_t)snprintf(prefix, sizeof prefix, "%s.", module_name) >= sizeof prefix)
        return 0;
    const struct missing_name *entry = find_next_entry(find_first_entry(prefix), prefix);
    const char *limit = entry ? format_name("the list of the names in %s", module_name) : NULL;
    if (!limit || !should_simulate_probe(limit))
        return 0;
    for (; entry; entry = find_next_entry(entry + 1, prefix))
        if (!strchr(entry->key + strlen(prefix), '.') && add_stand_in(module, entry->key + strlen(prefix), limit) < 0)
            return -1;
    return 0;
}

void check_class_listing(PyObject *object)
{
    PyObject *bases = (PyType_Check(object) ? (PyTypeObject *)object : Py_TYPE(object))->tp_mro;
    /* Every class lists the members of object, which is last. */
    for (Py_ssize_t i = 0; bases && is_listing_observed() && i < PyTuple_GET_SIZE(bases) - 1; i++) {
        PyTypeObject *base = (PyTypeObject *)PyTuple_GET_ITEM(bases, i);
        char prefix[80];
        snprintf(prefix, sizeof prefix, "%s:", _PyType_Name(base));
        if (!find_next_entry(find_first_entry(prefix), prefix) || !is_standard_class(base))
            continue;
        const char *limit = format_name("the list of the names in %s", _PyType_Name(base));
        if (should_simulate_probe(limit))
            report_limit(limit);
    }
}

PyObject *surplus_names;

int set_project_version(int minor)
{
    project_version = minor;
    Py_XSETREF(surplus_names, minor == PY_MINOR_VERSION ? NULL : PySet_New(NULL));
    const struct missing_name *entry = find_next_entry(find_first_entry("!"), "!");
    for (; surplus_names && entry; entry = find_next_entry(entry + 1, "!")) {
        const char *name = entry->key + strlen(entry->key);
        while (!strchr("!.:", name[-1]))
            name--;
        PyObject *text = PyUnicode_FromString(name);
        if (!text || PySet_Add(surplus_names, text) < 0)
            Py_CLEAR(surplus_names);
        Py_XDECREF(text);
    }
    return PyErr_Occurred() ? -1 : 0;
}

/* Returns the limit of a name that the project's version lacks, or NULL. */
static const char *find_surplus_member(const char *owner, const char *separator, const char *name)
{
    char key[160];
    snprintf(key, sizeof key, "!%s%s%s", owner, separator, name);
    if (!has_project_version(get_versions(key)))
        return NULL;
    return format_name("%s%s%s, which Python 3.%d has and 3.%d lacks", owner, *owner ? "." : "", name, PY_MINOR_VERSION,
                       project_version);
}

/* The entry of a class also has the members that it inherits. So the first standard class decides. */
static const char *find_surplus_attribute(PyObject *object, PyObject *name)
{
    const char *text = PyUnicode_CHECK_INTERNED(name) ? PyUnicode_DATA(name) : get_concrete_text(name);
    if (!text || get_current_origin() != ORIGIN_USER || PySet_Contains(surplus_names, name) <= 0)
        return NULL;
    if (PyModule_Check(object))
        return get_module_name(object) ? find_surplus_member(get_module_name(object), ".", text) : NULL;
    PyObject *bases = (PyType_Check(object) ? (PyTypeObject *)object : Py_TYPE(object))->tp_mro;
    for (Py_ssize_t i = 0; bases && i < PyTuple_GET_SIZE(bases); i++) {
        PyTypeObject *base = (PyTypeObject *)PyTuple_GET_ITEM(bases, i);
        if (is_standard_class(base))
            return find_surplus_member(_PyType_Name(base), ":", text);
        if (PyDict_Contains(base->tp_dict, name))
            break;
    }
    return NULL;
}

bool is_surplus_attribute(PyObject *object, PyObject *name)
{
    return find_surplus_attribute(object, name);
}

bool hide_surplus_attribute(PyObject *object, PyObject *name)
{
    const char *limit = PyUnicode_CheckExact(name) ? find_surplus_attribute(object, name) : NULL;
    return limit && should_simulate(limit);
}

PyObject *raise_hidden_attribute(PyObject *name)
{
    return PyErr_Format(PyExc_AttributeError, "object has no attribute '%U'", name);
}

int hide_surplus_module(PyObject *name)
{
    const char *text = get_current_origin() == ORIGIN_USER ? get_concrete_text(name) : NULL;
    const char *limit = text ? find_surplus_member("", "", text) : NULL;
    if (!limit || !should_simulate(limit))
        return 0;
    PyErr_Format(PyExc_ModuleNotFoundError, "No module named '%U'", name);
    return -1;
}

/* Copies the function's name from a message such as "Path.copy() got an unexpected keyword argument 'x'". */
static bool parse_function_name(const char *message, char *name, size_t capacity)
{
    const char *end = strstr(message, "()");
    if (!end || (!strstr(message, "keyword argument") && !strstr(message, "() takes at most")))
        return false;
    for (const char *const *method = STRING_LIST(".__init__", ".__new__"); *method; method++)
        if ((size_t)(end - message) > strlen(*method) && !strncmp(end - strlen(*method), *method, strlen(*method)))
            end -= strlen(*method);
    const char *start = end;
    while (start > message && start[-1] != '.' && start[-1] != ' ')
        start--;
    return (size_t)snprintf(name, capacity, "%.*s", (int)(end - start), start) < capacity;
}

static const char *find_keyword(const char *function, const char *keyword, size_t length)
{
    char key[160], description[sizeof key];
    snprintf(key, sizeof key, "%s(%.*s", function, (int)length, keyword);
    snprintf(description, sizeof description, "the parameter %.*s of %s()", (int)length, keyword, function);
    return find_missing_name(key, description);
}

static const char *find_rejected_keyword(const char *message)
{
    char function[64];
    if (!parse_function_name(message, function, sizeof function))
        return NULL;
    const char *quote = strchr(message, '\''), *limit = NULL;
    if (quote)
        return find_keyword(function, quote + 1, strcspn(quote + 1, "',"));
    PyObject *keywords = get_call_keywords(get_current_frame());
    for (Py_ssize_t i = 0; keywords && !limit && i < PyTuple_GET_SIZE(keywords); i++) {
        const char *keyword = get_concrete_text(PyTuple_GET_ITEM(keywords, i));
        limit = keyword ? find_keyword(function, keyword, strlen(keyword)) : NULL;
    }
    return limit;
}

/* Finds the special method that a class lacks, from a message such as "type 'memoryview' is not subscriptable". */
static const char *find_rejected_operator(const char *message)
{
    static const struct { const char *phrase, *method; } operators[] = {
        {"' is not subscriptable", "__class_getitem__"}, {"object is not subscriptable", "__getitem__"},
        {"item assignment", "__setitem__"}, {"item deletion", "__delitem__"}, {"not iterable", "__iter__"},
        {"non-iterable", "__iter__"}, {"argument of type", "__contains__"}, {"not reversible", "__reversed__"},
        {"not an iterator", "__next__"}, {"has no len()", "__len__"}, {"not callable", "__call__"},
        {"the context manager protocol", "__enter__"}, {"asynchronous context manager", "__aenter__"},
        {"as an integer", "__index__"}, {"float() argument", "__float__"}, {"int() argument", "__int__"},
        {"for |", "__or__"}, {"for &", "__and__"}, {"for ^", "__xor__"}, {"for +", "__add__"}, {"for -", "__sub__"},
        {"for *", "__mul__"}, {"for /", "__truediv__"}, {"for //", "__floordiv__"}, {"for %", "__mod__"},
        {"for divmod", "__divmod__"}, {"replace() does not support", "__replace__"},
    };
    const char *limit = NULL;
    for (size_t i = 0; !limit && i < Py_ARRAY_LENGTH(operators); i++) {
        /* Any word of the message may be the class, with or without its module. */
        const char *word = strstr(message, operators[i].phrase) ? message : "";
        for (size_t length; !limit && *word; word += length + (word[length] != '\0')) {
            char name[64];
            snprintf(name, sizeof name, "%.*s", (int)(length = strcspn(word, " '.")), word);
            limit = length ? find_member(name, ':', operators[i].method) : NULL;
        }
    }
    return limit;
}

const char *find_version_limit(PyObject *error)
{
    if (project_version == PY_MINOR_VERSION)
        return NULL;
    if (Py_IS_TYPE(error, (PyTypeObject *)PyExc_TypeError)) {
        const char *message = get_error_message(error), *limit = find_rejected_keyword(message);
        return limit ? limit : find_rejected_operator(message);
    }
    if (!Py_IS_TYPE(error, (PyTypeObject *)PyExc_NameError))
        return NULL;
    const char *name = get_concrete_text(((PyNameErrorObject *)error)->name);
    return name ? find_member("builtins", '.', name) : NULL;
}
