/* Preloaded into `fuin` by the crash tests. It counts the writes to files and to stdout, and reports
 * each on stderr as the byte 1. From write number FAULT_AT on, the disk is full; or with FAULT=kill,
 * the process is killed just before that write. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int writes;

static bool fails(void) {
    const char *at = getenv("FAULT_AT"), *fault = getenv("FAULT");
    syscall(SYS_write, STDERR_FILENO, "\1", 1);
    if (!at || ++writes < atoi(at)) return false;
    if (fault && !strcmp(fault, "kill")) raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

static bool fails_on(int fd) {
    struct stat file;
    return (fd == STDOUT_FILENO || (!fstat(fd, &file) && S_ISREG(file.st_mode))) && fails();
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

ssize_t write(int fd, const void *bytes, size_t count) {
    return fails_on(fd) ? -1 : REAL(write)(fd, bytes, count);
}

ssize_t pwrite(int fd, const void *bytes, size_t count, off_t offset) {
    return fails_on(fd) ? -1 : REAL(pwrite)(fd, bytes, count, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset) {
    return fails_on(fd) ? -1 : REAL(pwrite64)(fd, bytes, count, offset);
}

int fsync(int fd) {
    return fails() ? -1 : REAL(fsync)(fd);
}

int fdatasync(int fd) {
    return fails() ? -1 : REAL(fdatasync)(fd);
}

int rename(const char *from, const char *to) {
    return fails() ? -1 : REAL(rename)(from, to);
}
