/* WASI has no owners or permissions, so the host gives those of its files in a call of its own. This file keeps the
   attributes of each file that the code has made or changed, if they differ from the default. */
#include "Python.h"

#include "chef.h"
#include "unmodeled.h"

enum { PERMISSIONS = 07777, BUCKET_COUNT = 64, BLOCK_BYTES = 4096, SECTOR_BYTES = 512 };

static struct entry {
    struct entry *next;
    ino_t inode;
    chef_attributes attributes;
} *buckets[BUCKET_COUNT];

static mode_t creation_mask = 022;
/* Set once the code has denied the owner of a file anything. Until then, the host alone denies reading. */
static bool has_restrictions;

mode_t umask(mode_t mask)
{
    mode_t previous = creation_mask;
    creation_mask = mask & 0777;
    return previous;
}

static struct entry *find_entry(ino_t inode)
{
    struct entry *entry = buckets[inode % BUCKET_COUNT];
    while (entry && entry->inode != inode)
        entry = entry->next;
    return entry;
}

static mode_t get_default_permissions(mode_t type)
{
    return S_ISDIR(type) ? 0755 : S_ISLNK(type) ? 0777 : S_ISCHR(type) ? 0666 : S_ISFIFO(type) ? 0600 : 0644;
}

static int set_attributes(const struct stat *status, chef_attributes attributes)
{
    struct entry *entry = find_entry(status->st_ino), **bucket = &buckets[status->st_ino % BUCKET_COUNT];
    chef_attributes present = {status->st_mode & PERMISSIONS, {status->st_uid, status->st_gid}};
    if (!memcmp(&attributes, &present, sizeof present))
        return 0;
    if (!entry) {
        if (!(entry = malloc(sizeof *entry)))
            return -1;
        *entry = (struct entry){*bucket, status->st_ino};
        *bucket = entry;
    }
    entry->attributes = attributes;
    has_restrictions |= (attributes.permissions & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR);
    return 0;
}

static int set_permissions(const struct stat *status, mode_t permissions)
{
    return set_attributes(status, (chef_attributes){permissions, {status->st_uid, status->st_gid}});
}

static int complete_status(int result, struct stat *status)
{
    if (result < 0)
        return result;
    /* WASI has no type for a pipe. */
    mode_t type = status->st_mode & S_IFMT ? status->st_mode & S_IFMT : S_IFIFO;
    /* A link may have the number of a file that was removed, and has no mode of its own. */
    struct entry *entry = S_ISLNK(type) ? NULL : find_entry(status->st_ino);
    chef_attributes attributes = {get_default_permissions(type), {getuid(), getgid()}};
    chef_file_attributes(&attributes);
    attributes = entry ? entry->attributes : attributes;
    status->st_mode = type | attributes.permissions;
    status->st_uid = attributes.owner.user;
    status->st_gid = attributes.owner.group;
    status->st_blksize = BLOCK_BYTES;
    status->st_blocks = (status->st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * (BLOCK_BYTES / SECTOR_BYTES);
    return 0;
}

int linux_fstat(int descriptor, struct stat *status)
{
    return complete_status((fstat)(descriptor, status), status);
}

int linux_fstatat(int directory, const char *path, struct stat *status, int flags)
{
    check_process_effects();
    return complete_status((fstatat)(directory, path, status, flags), status);
}

int linux_fchmod(int descriptor, mode_t mode)
{
    struct stat status;
    return fstat(descriptor, &status) < 0 ? -1 : set_permissions(&status, mode & PERMISSIONS);
}

int linux_fchmodat(int directory, const char *path, mode_t mode, int flags)
{
    struct stat status;
    if (fstatat(directory, path, &status, flags) < 0)
        return -1;
    return S_ISLNK(status.st_mode) ? (errno = ENOTSUP, -1) : set_permissions(&status, mode & PERMISSIONS);
}

void set_initial_mode(int descriptor, mode_t mode)
{
    struct stat status;
    /* The file may have the number of one that was removed. */
    if (fstat(descriptor, &status) == 0)
        set_attributes(&status, (chef_attributes){mode & ~creation_mask & PERMISSIONS, {getuid(), getgid()}});
}

/* The user may be root, whom no mode restricts, or in more groups. */
static bool is_denied(const struct stat *status, int access)
{
    int shift = status->st_uid == getuid() ? 6 : status->st_gid == getgid() ? 3 : 0;
    bool is_granted = (status->st_mode >> shift & access) == (mode_t)access;
    return !is_granted && !should_simulate("the privileges of root");
}

static int check_parent(int directory, const char *path)
{
    const char *end = path + strlen(path);
    while (end > path && end[-1] == '/')
        end--;
    while (end > path && end[-1] != '/')
        end--;
    char parent[PATH_MAX];
    struct stat status;
    snprintf(parent, sizeof parent, "%.*s.", (int)(end - path), path);
    return fstatat(directory, parent, &status, 0) == 0 && is_denied(&status, W_OK) ? (errno = EACCES, -1) : 0;
}

int check_permission(int directory, const char *path, int access, int may_create)
{
    struct stat status;
    check_process_effects();
    if (!has_restrictions && !may_create && !(access & W_OK))
        return 0;
    if (fstatat(directory, path, &status, 0) < 0)
        return may_create ? check_parent(directory, path) : 0;
    return is_denied(&status, access) ? (errno = EACCES, -1) : 0;
}

int linux_faccessat(int directory, const char *path, int access, int flags)
{
    struct stat status;
    if (fstatat(directory, path, &status, flags & AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    bool is_executable = status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    if (access & X_OK && !is_executable)
        return errno = EACCES, -1;
    return is_denied(&status, access & ~X_OK) ? (errno = EACCES, -1) : 0;
}

int linux_mkdirat(int directory, const char *path, mode_t mode)
{
    if (check_permission(directory, path, F_OK, true) < 0 || (mkdirat)(directory, path, mode) < 0)
        return -1;
    return fchmodat(directory, path, mode & ~creation_mask & (S_ISVTX | 0777), 0);
}

DIR *linux_opendir(const char *path)
{
    return check_permission(AT_FDCWD, path, R_OK, false) < 0 ? NULL : (opendir)(path);
}

int linux_unlinkat(int directory, const char *path, int flags)
{
    check_process_effects();
    return check_parent(directory, path) < 0 ? -1 : (unlinkat)(directory, path, flags);
}

int fchownat(int directory, const char *path, uid_t user, gid_t group, int flags)
{
    struct stat status;
    if (fstatat(directory, path, &status, flags) < 0)
        return -1;
    chef_owner owner = {user == (uid_t)-1 ? status.st_uid : user, group == (gid_t)-1 ? status.st_gid : group};
    if (owner.user == status.st_uid && owner.group == status.st_gid)
        return 0;
    if (getuid() == 0 && !S_ISLNK(status.st_mode))
        return set_attributes(&status, (chef_attributes){status.st_mode & PERMISSIONS, owner});
    raise_unsimulated("another owner of a file");
    return errno = EPERM, -1;
}
