/* A memory map is a copy of its file. maps.h keeps a shared one coherent with reads and writes. */
#include "Python.h"

#include <sys/mman.h>

#include "maps.h"
#include "unmodeled.h"

enum { PAGE_BYTES = 4096 };

static struct shared_map {
    struct shared_map *next;
    char *data;
    size_t size;
    off_t offset;
    ino_t inode;
    int descriptor;
    bool is_writable;
} *shared_maps;

static void store_map(const struct shared_map *map)
{
    struct stat status;
    if (map->is_writable && fstat(map->descriptor, &status) == 0 && status.st_size > map->offset)
        (pwrite)(map->descriptor, map->data, Py_MIN((off_t)map->size, status.st_size - map->offset), map->offset);
}

void store_maps(void)
{
    for (struct shared_map *map = shared_maps; map; map = map->next)
        store_map(map);
}

ssize_t load_maps(ssize_t result)
{
    int error = errno;
    for (struct shared_map *map = shared_maps; map; map = map->next)
        (pread)(map->descriptor, map->data, map->size, map->offset);
    errno = error;
    return result;
}

/* Returns the link to the shared map that contains address, or else the end of the list. */
static struct shared_map **find_map(const char *address)
{
    struct shared_map **link = &shared_maps;
    while (*link && (address < (*link)->data || address >= (*link)->data + (*link)->size))
        link = &(*link)->next;
    return link;
}

static int share_map(struct shared_map map)
{
    for (struct shared_map *other = shared_maps; other; other = other->next) {
        bool overlaps = other->offset < map.offset + map.size && map.offset < other->offset + other->size;
        if (other->inode == map.inode && overlaps && (other->is_writable || map.is_writable))
            return fail_unsimulated("two shared maps of one file");
    }
    struct shared_map *entry = PyMem_RawMalloc(sizeof *entry);
    if (!entry || (map.descriptor = dup(map.descriptor)) < 0)
        return PyMem_RawFree(entry), -1;
    map.next = shared_maps;
    *(shared_maps = entry) = map;
    return 0;
}

static int check_file(int descriptor, bool needs_writing, struct stat *status)
{
    if (fstat(descriptor, status) < 0)
        return -1;
    int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
    if (access == O_WRONLY || (needs_writing && access != O_RDWR))
        return errno = EACCES, -1;
    return S_ISREG(status->st_mode) ? 0 : (errno = ENODEV, -1);
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    bool has_file = !(flags & MAP_ANONYMOUS), is_shared = flags & MAP_SHARED, is_writable = protection & PROT_WRITE;
    struct stat status;
    if (!size || offset % PAGE_BYTES || !(flags & MAP_TYPE))
        return errno = EINVAL, MAP_FAILED;
    if (has_file && check_file(descriptor, is_shared && is_writable, &status) < 0)
        return MAP_FAILED;
    char *data = PyMem_RawCalloc(1, size);
    if (!data)
        return errno = ENOMEM, MAP_FAILED;
    if (!has_file)
        return data;
    struct shared_map map = {NULL, data, size, offset, status.st_ino, descriptor, is_writable};
    if (pread(descriptor, data, size, offset) < 0 || (is_shared && share_map(map) < 0))
        return PyMem_RawFree(data), MAP_FAILED;
    return data;
}

int msync(void *address, size_t size, int flags)
{
    store_maps();
    return 0;
}

int munmap(void *address, size_t size)
{
    struct shared_map **link = find_map(address), *map = *link;
    if (map) {
        store_map(map);
        close(map->descriptor);
        *link = map->next;
        PyMem_RawFree(map);
    }
    PyMem_RawFree(address);
    return 0;
}

void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    struct shared_map *map = *find_map(address);
    char *data = size ? PyMem_RawRealloc(address, size) : NULL;
    if (!data)
        return errno = size ? ENOMEM : EINVAL, MAP_FAILED;
    if (size > old_size)
        memset(data + old_size, 0, size - old_size);
    if (map && size > old_size)
        (pread)(map->descriptor, data + old_size, size - old_size, map->offset + old_size);
    if (map)
        map->data = data, map->size = size;
    return data;
}
