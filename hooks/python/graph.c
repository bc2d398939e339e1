#include "python/graph.h"

#include <sys/mman.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/peek.h"
#include "python/alone.h"
#include "recorder/events.h"
#include "stack/python.h"

enum { BATCH = 4096, FIRST_CAPACITY = 1 << 16, MAX_TYPES = 32 };

struct node {
    PyObject *object;    /* a reference of its own; NULL in a free place */
    uint32_t references; /* to it, from the objects that were counted */
    bool is_counted, is_reached;
};

struct type_set {
    const void *types[MAX_TYPES];
    size_t count;
};

static struct graph {
    struct node *nodes; /* open addressing, as uthash would take four times the room */
    size_t capacity, count;
    PyObject *get_referents, *get_refcount; /* borrowed from their modules */
    const void *integer_type;
    size_t type_offset;
    struct type_set atoms, containers;
} graph;

static const void *type_of(const PyObject *object)
{
    return *(void **)((const char *)object + graph.type_offset);
}

static bool is_in(const struct type_set *set, const void *type)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->types[i] == type)
            return true;
    return false;
}

/* Objects that were made together lie together, here too, which spares the cache. */
static struct node *place_of(const PyObject *object)
{
    uintptr_t address = (uintptr_t)object;
    for (size_t i = hash_mix(address >> 12) + (address >> 4);; i++) {
        struct node *node = &graph.nodes[i & (graph.capacity - 1)];
        if (!node->object || node->object == object)
            return node;
    }
}

static bool make_room(void)
{
    if (graph.count < graph.capacity / 2)
        return true;
    struct graph old = graph;
    size_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    struct node *nodes = arena_pages(capacity * sizeof *nodes);
    if (!nodes)
        return false;
    graph.nodes = nodes;
    graph.capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.nodes[i].object)
            *place_of(old.nodes[i].object) = old.nodes[i];
    if (old.nodes)
        munmap(old.nodes, old.capacity * sizeof *nodes);
    return true;
}

/* Valid until the next call; NULL if memory is short. */
static struct node *node_for(PyObject *object)
{
    if (!make_room())
        return NULL;
    struct node *node = place_of(object);
    if (!node->object) {
        py.Py_IncRef(object);
        node->object = object;
        graph.count++;
    }
    return node;
}

void graph_clear(void)
{
    struct graph old = graph;
    graph = (struct graph){0};
    for (size_t i = 0; i < old.capacity; i++)
        py.Py_DecRef(old.nodes[i].object);
    if (old.nodes)
        munmap(old.nodes, old.capacity * sizeof *old.nodes);
}

static void read_types(struct type_set *set, PyObject *tuple)
{
    for (set->count = 0; (ssize_t)set->count < py.PyObject_Size(tuple) && set->count < MAX_TYPES;
         set->count++)
        set->types[set->count] = py.PyTuple_GetItem(tuple, (ssize_t)set->count);
}

static PyObject *start(PyObject *self, PyObject *arguments)
{
    PyObject *atoms, *containers;
    if (!py.PyArg_ParseTuple(arguments, "OOOOO", &graph.get_referents, &graph.get_refcount,
                             &graph.integer_type, &atoms, &containers))
        return NULL;
    graph.type_offset = python_number(py.object_type, "__basicsize__") - sizeof(void *);
    read_types(&graph.atoms, atoms);
    read_types(&graph.containers, containers);
    return make_room() ? python_none() : py.PyErr_NoMemory();
}

struct walk {
    bool only_counts;
    struct ledger_claim for_addresses;
    PyObject *to_count, *to_follow; /* lists of those whose referents are yet to be seen */
    PyObject *found;
};

static void note_integer(const struct walk *walk, PyObject *integer)
{
    if (!walk->for_addresses.claim)
        return;
    uint64_t value = py.PyLong_AsUnsignedLongLongMask(integer);
    if (peek_may_be_address(value))
        event_claim(value, &walk->for_addresses);
}

static bool visit(struct walk *walk, PyObject *object, bool counts)
{
    const void *type = type_of(object);
    if (type == graph.integer_type)
        note_integer(walk, object);
    if (type == graph.integer_type || is_in(&graph.atoms, type))
        return true;
    struct node *node = node_for(object);
    if (!node)
        return false;
    node->references += counts;
    if (walk->only_counts ? node->is_counted : node->is_reached)
        return true;
    bool was_counted = node->is_counted;
    node->is_counted = true;
    node->is_reached = !walk->only_counts;
    if (!is_in(&graph.containers, type) && py.PyList_Append(walk->found, object) != 0)
        return false;
    /* The caller decides when to go on from a class. */
    if (!walk->only_counts && py.PyType_GetFlags((PyObject *)type) & Py_TPFLAGS_TYPE_SUBCLASS)
        return true;
    return py.PyList_Append(was_counted ? walk->to_follow : walk->to_count, object) == 0;
}

static bool visit_all(struct walk *walk, PyObject *list, bool counts)
{
    for (ssize_t i = 0, size = py.PyList_Size(list); i < size; i++)
        if (!visit(walk, py.PyList_GetItem(list, i), counts))
            return false;
    return true;
}

/* gc.get_referents is safe beside running threads in every build of Python. */
static bool visit_batch(struct walk *walk, PyObject *pending)
{
    alone_check();
    ssize_t end = py.PyList_Size(pending), begin = end > BATCH ? end - BATCH : 0;
    PYTHON_OWNED slice = py.PyList_GetSlice(pending, begin, end);
    PYTHON_OWNED batch = slice ? py.PySequence_Tuple(slice) : NULL;
    PYTHON_OWNED referents = batch ? py.PyObject_Call(graph.get_referents, batch, NULL) : NULL;
    return referents && py.PyList_SetSlice(pending, begin, end, NULL) == 0 &&
           visit_all(walk, referents, pending == walk->to_count);
}

static PyObject *walk_from(struct walk walk, PyObject *roots, bool roots_count)
{
    PYTHON_OWNED to_count = walk.to_count = py.PyList_New(0);
    PYTHON_OWNED to_follow = walk.to_follow = py.PyList_New(0);
    PYTHON_OWNED found = walk.found = py.PyList_New(0);
    bool is_sound = to_count && to_follow && found && visit_all(&walk, roots, roots_count);
    while (is_sound && (py.PyList_Size(to_count) || py.PyList_Size(to_follow)))
        is_sound = visit_batch(&walk, py.PyList_Size(to_count) ? to_count : to_follow);
    if (is_sound)
        return py.Py_BuildValue("O", found);
    return py.PyErr_Occurred() ? NULL : py.PyErr_NoMemory();
}

static PyObject *reach(PyObject *self, PyObject *arguments)
{
    PyObject *roots;
    int roots_count, claims, mark;
    if (!py.PyArg_ParseTuple(arguments, "Oppi", &roots, &roots_count, &claims, &mark))
        return NULL;
    struct ledger_claim claim = {claims ? RECORD_REFERENCED : RECORD_UNCLAIMED, 0, mark};
    return walk_from((struct walk){.for_addresses = claim}, roots, roots_count);
}

static PyObject *count(PyObject *self, PyObject *roots)
{
    return walk_from((struct walk){.only_counts = true}, roots, false);
}

static PyObject *stop_at(PyObject *self, PyObject *list)
{
    for (ssize_t i = 0; i < py.PyList_Size(list); i++) {
        struct node *node = node_for(py.PyList_GetItem(list, i));
        if (!node)
            return py.PyErr_NoMemory();
        node->is_counted = node->is_reached = true;
    }
    return python_none();
}

static PyObject *unreached(PyObject *self, PyObject *list)
{
    PYTHON_OWNED result = py.PyList_New(0);
    for (ssize_t i = 0; result && i < py.PyList_Size(list); i++) {
        PyObject *object = py.PyList_GetItem(list, i);
        if (!place_of(object)->is_reached && py.PyList_Append(result, object) != 0)
            return NULL;
    }
    return result ? py.Py_BuildValue("O", result) : NULL;
}

static PyObject *strays(PyObject *self, PyObject *arguments)
{
    PyObject *list;
    unsigned callers_references;
    if (!py.PyArg_ParseTuple(arguments, "OI", &list, &callers_references))
        return NULL;
    /* The graph has one too, and so has the call that asks. */
    uint64_t allowed = callers_references + 2;
    PYTHON_OWNED result = py.PyList_New(0);
    for (ssize_t i = 0; result && i < py.PyList_Size(list); i++) {
        PyObject *object = py.PyList_GetItem(list, i);
        PYTHON_OWNED argument = py.Py_BuildValue("(O)", object);
        PYTHON_OWNED total = argument ? py.PyObject_Call(graph.get_refcount, argument, NULL) : NULL;
        if (!total)
            return NULL;
        bool is_stray =
            py.PyLong_AsUnsignedLongLongMask(total) > place_of(object)->references + allowed;
        if (is_stray && py.PyList_Append(result, object) != 0)
            return NULL;
    }
    return result ? py.Py_BuildValue("O", result) : NULL;
}

/* gc.get_objects() leaves out what gc.freeze() has frozen. The collector keeps those objects in a
 * ring, through two words before each, that also passes through the interpreter's own state. */
static PyObject *ring_of(PyObject *self, PyObject *member)
{
    enum { LINK_WORDS = 2, LINK_FLAGS = 3, STATE_SIZE = 32 << 10 };
    PYTHON_OWNED result = py.PyList_New(0);
    bool has_rings = python_is_present && graph.type_offset == sizeof(void *);
    uintptr_t *first = (uintptr_t *)member - LINK_WORDS,
              state = (uintptr_t)py.PyInterpreterState_Get();
    for (uintptr_t *links = first; result && has_rings && links;) {
        if ((uintptr_t)links - state >= STATE_SIZE &&
            py.PyList_Append(result, (PyObject *)(links + LINK_WORDS)) != 0)
            return NULL;
        links = (uintptr_t *)(links[0] & ~(uintptr_t)LINK_FLAGS);
        if (links == first)
            break;
    }
    return result ? py.Py_BuildValue("O", result) : NULL;
}

const PyMethodDef graph_functions[] = {
    {"start", start, METH_VARARGS},   {"reach", reach, METH_VARARGS},
    {"count", count, METH_O},         {"stop_at", stop_at, METH_O},
    {"unreached", unreached, METH_O}, {"strays", strays, METH_VARARGS},
    {"ring_of", ring_of, METH_O},     {NULL},
};
